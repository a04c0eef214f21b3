"""The model so far. It is immutable, so a statement that fails changes nothing and `undo` is free."""

from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import islice
from typing import NamedTuple

from rpds import HashTrieMap, List

from bayeslang.errors import Span
from bayeslang.inference.cases.partition import FactorHistory
from bayeslang.inference.network import Declared
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.values.entries import Binding, Entries, Entry, oldest_first, replayed
from bayeslang.interpreter.values.error_sources import Perturbation
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.model.expression import variables_of
from bayeslang.model.factors import Factor


class Model(NamedTuple):
    posterior: Posterior
    names: "HashTrieMap[str, Binding]" = HashTrieMap()
    priors: "HashTrieMap[str, Binding]" = HashTrieMap()
    labels: "HashTrieMap[str, tuple[Span, Entry]]" = HashTrieMap()
    """Where each bare label was last written as one."""
    log: "List[Entry]" = List()
    """The observations and the random definitions, newest first."""
    inexact: "List[Entry]" = List()
    """The observations that inherit errors."""
    facts: "HashTrieMap[Hashable, Entry]" = HashTrieMap()
    """The last observation of each value of an unknown. It may have been dropped since."""

    def seen_through(self, names: Mapping[str, Binding]) -> "Model":
        """With only these names, and nothing observed."""
        priors = {name: each for name, each in names.items() if each.entry.role == "prior"}
        return Model(Posterior(), HashTrieMap(names), HashTrieMap(priors), self.labels)

    def entries(self) -> list[Entry]:
        """All that is in force, oldest first."""
        return list(Entries(self.log, self.names))

    def latest(self, count: int) -> tuple[list[Entry], int]:
        """The last few of its `entries`, and how many come before them. No earlier observation is visited."""
        fixed = {entry for _, entry in self.names.values() if not entry.is_random}
        found = oldest_first(fixed.union(islice(self.log, count)))
        del found[: max(len(found) - count, 0)]
        return found, len(self.log) + len(fixed) - len(found)

    @property
    def declared(self) -> Declared:
        priors = self.priors
        return Declared(
            priors, lambda: variables_of(x.term for x, _ in priors.values() if isinstance(x, Quantity))
        )

    def defining(self, entry: Entry, values: Mapping[str, ScriptValue]) -> "Model":
        names, priors = self.names, self.priors
        for name, value in values.items():
            binding = Binding(value, entry)
            names = names.insert(name, binding)
            if entry.role == "prior":
                priors = priors.insert(name, binding)
        log = self.log.push_front(entry) if entry.is_random else self.log
        return Model(self.posterior, names, priors, self.labels, log, self.inexact, self.facts)

    def observing(self, entry: Entry, posterior: Posterior | None = None) -> "Model":
        """`posterior` is the one with the entry's factors, if that has been made."""
        log = self.log.push_front(entry)
        if not entry.factors:
            return self._replace(log=log)
        posterior = posterior or self.posterior.observing(*entry.factors)
        inexact = self.inexact.push_front(entry) if entry.sources else self.inexact
        return Model(posterior, self.names, self.priors, self.labels, log, inexact, self.facts)

    def perturbed_posterior(self, perturbation: Perturbation) -> Posterior:
        if not any(perturbation.moves(entry.sources) for entry in self.inexact):
            return self.posterior

        def factors(count: int) -> tuple[Factor, ...]:
            entries = list(islice((entry for entry in self.log if entry.factors), count))[::-1]
            return tuple(f for entry in entries for f in replayed(entry, perturbation) or entry.factors)

        return self.posterior.variant(perturbation, factors)

    def retracting(self, observations: "Set[Entry]") -> "Model":
        """The model as if these observations had not been made."""
        kept = [entry for entry in self.log if entry not in observations]
        for entry in observations:
            entry.was_retracted = True
        inexact = List([entry for entry in self.inexact if entry not in observations])
        return self._replace(posterior=Posterior(_chained(reversed(kept))), log=List(kept), inexact=inexact)

    def without(self, old: Entry) -> "tuple[Model, list[Entry]]":
        """The model with neither a random definition nor what rests on it, and those, oldest first."""
        log, observed, later = self.log, self.posterior.history, []
        while (entry := next(iter(log))) is not old:
            later.append(entry)
            log, observed = log.drop_first(), observed[1] if observed and entry.factors else observed
        log, dropped = log.drop_first(), {old: None}
        for entry in reversed(later):
            if any(parent in dropped for parent in entry.parents):
                dropped[entry] = None
            else:
                log, observed = log.push_front(entry), _chained([entry], observed)
        names, priors = self.names, self.priors
        for name in (name for entry in dropped for name in entry.names):
            names, priors = names.discard(name), priors.discard(name)
        gone = [factor for entry in dropped for factor in entry.factors]
        posterior = self.posterior.retracting(gone, observed) if gone else self.posterior
        inexact = List([entry for entry in self.inexact if entry not in dropped])
        return Model(posterior, names, priors, self.labels, log, inexact, self.facts), list(dropped)


def _chained(entries: Iterable[Entry], earlier: FactorHistory = None) -> FactorHistory:
    """The factors of entries that come oldest first, after the `earlier` ones."""
    for entry in entries:
        earlier = (entry.factors, earlier) if entry.factors else earlier
    return earlier
