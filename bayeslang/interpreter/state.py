"""The model so far. It is immutable, so a statement that fails changes nothing and `undo` is free."""

from collections.abc import Callable, Hashable, Mapping, Set
from itertools import count
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from rpds import HashTrieMap, List

from bayeslang.errors import BayesError, Span
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.sources import NO_SOURCES, ErrorSources, Perturbation
from bayeslang.interpreter.values import Meaning
from bayeslang.model.expression import Term
from bayeslang.model.factors import Factor

if TYPE_CHECKING:
    from bayeslang.interpreter.asking.questions import Posed

Observed = tuple[tuple[Factor, ...], "Observed"] | None
"""Each observation's factors, newest first, as `Posterior` takes them."""
UNDO_DEPTH = 100
next_serial = count().__next__


class Hazard(NamedTuple):
    """An event under which an expression is undefined. It is an error where it has positive probability."""

    fault: Term
    error: Callable[[], BayesError]


class Summary(NamedTuple):
    """A question such as `mean(y)` about a list of unknowns, which gives a constant for each element."""

    word: str
    subject: Span
    is_named: bool = False
    """Whether it came through a `let`."""


class Entry:
    """What one statement added to the model. It is complete before it joins one, and compared by identity."""

    uses: "Mapping[str, Binding]" = MappingProxyType({})
    """The names that it read, which `save` must define first."""
    needs: "tuple[Entry, ...]" = ()
    """Other statements that `save` must keep for it."""
    asked_of: "tuple[Entry, ...]" = ()
    """All that was in force, if it put a question."""
    parents: "frozenset[Entry]" = frozenset()
    """The unknowns and derived quantities that it rests on."""
    has_prior = False
    """Whether it is, or rests on, an unknown declared by `prior`."""
    hazards: tuple[Hazard, ...] = ()
    factors: tuple[Factor, ...] = ()
    summary: Summary | None = None
    """The one that left a `let` with nothing random."""
    script: Callable[..., str] | None = None
    """Its text for a script saved in a given folder, where that is not what was written."""
    was_retracted = False
    """Whether this observation has ever been taken out of a model that kept the statements after it."""
    sources: ErrorSources = NO_SOURCES
    """The computed numbers whose errors it inherits."""
    replay: "Replay | None" = None
    """How to make it again with those numbers moved. A constant has none, as it holds its whole error."""

    def __init__(self, role: str, names: tuple[str, ...], span: Span | None) -> None:
        self.role, self.names, self.span = role, names, span
        """`role` is the statement's word, or "given" for a bound value or a loop's variable."""
        self.serial = next_serial()

    @property
    def is_random(self) -> bool:
        return bool(self.parents) or self.role in ("prior", "likelihood")


class Replay:
    """A statement's values by name, or its factors, under each perturbation that has been needed."""

    def __init__(self, evaluate: Callable[[Perturbation], Any]) -> None:
        self.evaluate = evaluate
        self.results: dict[Perturbation, Any] = {}


def replayed(entry: Entry, perturbation: Perturbation) -> Any:
    """What an entry would have made, or None if that is what it did make."""

    def is_due(each: Entry) -> bool:
        return bool(
            each.replay and perturbation not in each.replay.results and perturbation.moves(each.sources)
        )

    due, pending = set[Entry](), [entry]
    while pending:
        if is_due(each := pending.pop()) and each not in due:
            due.add(each)
            pending += [binding.entry for binding in each.uses.values()]
    for each in sorted(due, key=lambda each: each.serial):  # Oldest first, or a long chain would recurse.
        assert each.replay is not None
        each.replay.results[perturbation] = each.replay.evaluate(perturbation)
    return entry.replay.results.get(perturbation) if entry.replay else None


class Binding(NamedTuple):
    value: Meaning
    entry: Entry


class Model(NamedTuple):
    posterior: Posterior
    names: "HashTrieMap[str, Binding]" = HashTrieMap()
    priors: "HashTrieMap[str, Binding]" = HashTrieMap()
    labels: "HashTrieMap[str, tuple[Span, Entry]]" = HashTrieMap()
    """Where each bare label was last written as one."""
    log: "List[Entry]" = List()
    """The observations and the random definitions, newest first."""
    observed: Observed = None
    """The factors of those observations, from which a posterior without the latest is made at once."""
    inexact: "List[Entry]" = List()
    """The observations that inherit errors."""
    facts: "HashTrieMap[Hashable, Entry]" = HashTrieMap()
    """The last observation of each value of an unknown. It may have been dropped since."""

    def entries(self) -> list[Entry]:
        """All that is in force, oldest first."""
        found = {binding.entry for binding in self.names.values()}.union(self.log)
        return sorted(found, key=lambda entry: entry.serial)

    def defining(self, entry: Entry, values: Mapping[str, Meaning]) -> "Model":
        names, priors = self.names, self.priors
        for name, value in values.items():
            binding = Binding(value, entry)
            names = names.insert(name, binding)
            if entry.role == "prior":
                priors = priors.insert(name, binding)
        log = self.log.push_front(entry) if entry.is_random else self.log
        return Model(self.posterior, names, priors, self.labels, log, self.observed, self.inexact, self.facts)

    def observing(self, entry: Entry) -> "Model":
        log = self.log.push_front(entry)
        if not entry.factors:
            return self._replace(log=log)
        posterior, observed = self.posterior.observing(*entry.factors), (entry.factors, self.observed)
        inexact = self.inexact.push_front(entry) if entry.sources else self.inexact
        return Model(posterior, self.names, self.priors, self.labels, log, observed, inexact, self.facts)

    def perturbed_posterior(self, perturbation: Perturbation) -> Posterior:
        if not any(perturbation.moves(entry.sources) for entry in self.inexact):
            return self.posterior
        entries = (entry for entry in reversed(list(self.log)) if entry.factors)
        factors = tuple(f for entry in entries for f in replayed(entry, perturbation) or entry.factors)
        return self.posterior.variant(factors)

    def retracting(self, observations: "Set[Entry]") -> "Model":
        """The model as if these observations had not been made."""
        kept = [entry for entry in self.log if entry not in observations]
        observed: Observed = None
        for entry in reversed(kept):
            observed = (entry.factors, observed) if entry.factors else observed
        for entry in observations:
            entry.was_retracted = True
        inexact = List([entry for entry in self.inexact if entry not in observations])
        return self._replace(
            posterior=Posterior(observed), log=List(kept), observed=observed, inexact=inexact
        )

    def without(self, old: Entry) -> "tuple[Model, list[Entry]]":
        """The model with neither a random definition nor what rests on it, and those, oldest first."""
        log, observed, later = self.log, self.observed, []
        while (entry := next(iter(log))) is not old:
            later.append(entry)
            log, observed = log.drop_first(), observed[1] if observed and entry.factors else observed
        log, dropped = log.drop_first(), {old: None}
        for entry in reversed(later):
            if any(parent in dropped for parent in entry.parents):
                dropped[entry] = None
            else:
                log, observed = (
                    log.push_front(entry),
                    (entry.factors, observed) if entry.factors else observed,
                )
        names, priors = self.names, self.priors
        for name in (name for entry in dropped for name in entry.names):
            names, priors = names.discard(name), priors.discard(name)
        posterior = Posterior(observed) if any(entry.factors for entry in dropped) else self.posterior
        inexact = List([entry for entry in self.inexact if entry not in dropped])
        return Model(posterior, names, priors, self.labels, log, observed, inexact, self.facts), list(dropped)


class State(NamedTuple):
    model: Model
    past: tuple[Model, ...] = ()
    changes: int = 0
    """How many statements have changed the model and are not undone."""
    question: "Posed | None" = None
    """The last one, for `explain`."""

    def changed(self, model: Model) -> "State":
        return State(model, (*self.past[1 - UNDO_DEPTH :], self.model), self.changes + 1, self.question)

    def undone(self) -> "State":
        if not self.past:
            hint = (
                f"`undo` goes back at most {UNDO_DEPTH} statements, and fewer when memory is short"
                if self.changes
                else None
            )
            raise BayesError("there is nothing to undo", hint)
        return State(self.past[-1], self.past[:-1], self.changes - 1, self.question)
