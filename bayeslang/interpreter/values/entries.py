"""What each statement has added to the model, and the bindings of names to values."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from types import MappingProxyType
from typing import Any, NamedTuple

from bayeslang.errors import BayesError, Span
from bayeslang.graphs import reachable
from bayeslang.interpreter.values.error_sources import NO_SOURCES, ErrorSources, Perturbation
from bayeslang.interpreter.values.types import ScriptValue
from bayeslang.model.expression import Term
from bayeslang.model.factors import Factor
from bayeslang.syntax import tree

next_serial = count().__next__


class DomainCheck(NamedTuple):
    """An event under which an expression is undefined. It is an error where it has positive probability."""

    fault: Term
    error: Callable[[], BayesError]


class ElementSummary(NamedTuple):
    """A question such as `mean(y)` about a list of unknowns, which gives a constant for each element."""

    word: str
    subject: Span
    is_named: bool = False
    """Whether it came through a `let`."""


class Entries:
    """Those of a model, oldest first. It shares the model's log, so each statement may keep its own."""

    def __init__(self, log: "Iterable[Entry]", names: "Mapping[str, Binding] | None" = None) -> None:
        self.log, self.names = log, names
        """Without `names`, it has only the observations."""

    def __iter__(self) -> "Iterator[Entry]":
        if self.names is None:
            return reversed([entry for entry in self.log if entry.role == "observe"])
        return iter(oldest_first({binding.entry for binding in self.names.values()}.union(self.log)))

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)


class Provenance(NamedTuple):
    """The statement that made an entry and what it saw, so that `with` can run it again."""

    statement: tree.Statement
    uses: "Mapping[str, Binding]"
    observations: "Iterable[Entry]" = ()
    """Those in force, if it put a question."""
    run: Callable[[Any, tree.Statement], Any] | None = None
    """From a `Model` and a statement to the next model. None if it cannot be run again."""
    depth: int = 0
    """The longest chain of redefinitions behind it."""
    forgotten: frozenset[str] = frozenset()
    """The names that it rests on through statements which are no longer kept."""
    observed_depth: int = 0
    """At least the `depth` of each observation in force after it."""


class Entry:
    """What one statement added to the model. It is complete before it joins one, and compared by identity."""

    uses: "Mapping[str, Binding]" = MappingProxyType({})
    """The names that it read, which `save` must define first."""
    needs: "tuple[Entry, ...]" = ()
    """Other statements that `save` must keep for it."""
    asked_of: "Iterable[Entry]" = ()
    """All that was in force, if it put a question."""
    parents: "frozenset[Entry]" = frozenset()
    """The unknowns and derived quantities that it rests on."""
    has_prior = False
    """Whether it is, or rests on, an unknown declared by `prior`."""
    checks: tuple[DomainCheck, ...] = ()
    factors: tuple[Factor, ...] = ()
    stated: Callable[..., list[Factor]] | None = None
    """For an observation: from a scope and its statement to its factors, before equal rows are merged."""
    summary: ElementSummary | None = None
    """The one that left a `let` with nothing random."""
    script: Callable[..., str] | None = None
    """Its text for a script saved in a given folder, where that is not what was written."""
    was_retracted = False
    """Whether this observation has ever been taken out of a model that kept the statements after it."""
    sources: ErrorSources = NO_SOURCES
    """The computed numbers whose errors it inherits."""
    replay: "Replay | None" = None
    """How to make it again with those numbers moved. A constant has none, as it holds its whole error."""
    origin: Provenance | None = None
    """None if it rests on nothing, and is no unknown."""
    names_observed: frozenset[str] | None = None
    """Once it is needed: at least the names that this observation and the earlier ones rest on."""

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

    def felt(each: Entry) -> Perturbation:
        """Runs that differ only in their ties share what has none, and so the work that was done on it."""
        return perturbation if each.sources.has_thresholds else perturbation._replace(undecided=None)

    def due(entries: Iterable[Entry]) -> list[Entry]:
        moved = (each for each in entries if perturbation.moves(each.sources))
        return [each for each in moved if each.replay and felt(each) not in each.replay.results]

    found = reachable(due([entry]), lambda each: due(binding.entry for binding in each.uses.values()))
    for each in oldest_first(found):  # Or a long chain would recurse.
        assert each.replay is not None
        each.replay.results[felt(each)] = each.replay.evaluate(felt(each))
    return entry.replay.results.get(felt(entry)) if entry.replay else None


def read_by(entry: Entry) -> list[Entry]:
    """The entries that its statement saw."""
    origin = entry.origin
    return [*(binding.entry for binding in origin.uses.values()), *origin.observations] if origin else []


def oldest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.serial)


class Binding(NamedTuple):
    value: ScriptValue
    entry: Entry
