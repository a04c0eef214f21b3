"""What the expressions of one statement can see, and what they were found to rest on."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, ParamSpec, TypeVar

from bayeslang.caching import cached_property
from bayeslang.data.reads import Gaps, Reads
from bayeslang.errors import BayesError, Span
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.values.constant_errors import perturbed
from bayeslang.interpreter.values.entries import Binding, DomainCheck, ElementSummary, Entry, replayed
from bayeslang.interpreter.values.error_sources import NO_SOURCES, ErrorSources, LazyAnswers, Perturbation
from bayeslang.interpreter.values.inspection import is_constant, keys_of, labels_of
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import LABEL
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Term, Variable, size_of
from bayeslang.numerics.arithmetic import Array, Value, scalar
from bayeslang.numerics.estimate import Method
from bayeslang.syntax import tree

P = ParamSpec("P")
T = TypeVar("T")
PREDEFINED = {
    "pi": Quantity(math.pi, error=math.ulp(math.pi), method=Method.CLOSED_FORM),
    "inf": Quantity(math.inf),
}
BYTES_PER_PART = 250


class Asked(NamedTuple):
    """A question inside an expression, and its value."""

    value: ScriptValue
    terms: tuple[Term, ...] = ()
    """Those that it was put in."""
    table: LazyAnswers | None = None
    """If it is given variables, its answers for their values."""
    locals: Mapping[str, ScriptValue] | None = None
    """Those that it saw, if it rests on no other number with an error."""


class QuestionRow:
    """One row of a question that has lists in place of single values, after `given` or `with`."""

    def __init__(self, position: int | Variable, lists: Mapping[str, Array] = {}) -> None:
        """A position that is a variable stands for all the rows."""
        self.position, self.count, self.lists = position, 0, dict(lists)
        """The lists are kept by the words of what they are values of."""
        self.evaluated: dict[Span, ScriptValue] = {}
        """The lists that are the same in every row, which the rows of one question share."""

    @property
    def key(self) -> dict[str, Value]:
        assert isinstance(self.position, int)
        return {name: scalar(values[self.position]) for name, values in self.lists.items()}

    def takes(self, name: str, values: Array, span: Span) -> int | Variable:
        """The position of this row's element."""
        if not len(values) or self.count not in (0, len(values)):
            message = f"lists pair up, but this one has {len(values):,} values and another {self.count:,}"
            raise BayesError(message if len(values) else "this list is empty", None, span)
        self.count, self.lists[name] = len(values), values
        return self.position


class Round(NamedTuple):
    """Where a comprehension has come to in a list of known values, for its questions to answer ahead."""

    name: str
    values: Quantity
    position: int
    locals: Mapping[str, ScriptValue]
    answers: dict[Hashable, Any]
    """Those of each question, for all the rounds."""


class Compared(NamedTuple):
    """A number that is compared: with another, or else with the nearest of some keys."""

    number: Term
    other: Term = 0
    nearest: Callable[[Term], Term] | None = None


class Rerun(NamedTuple):
    """How a statement is evaluated again, to see how far the errors that it inherits move its result."""

    perturbation: Perturbation
    asked: Mapping[Span, list[Asked]]
    """The questions of the first run."""
    compared: Mapping[Span, list[Compared]]
    """Its comparisons."""
    answers_stand: bool
    """Whether those answers have their whole errors by now, so that none is asked again."""


class Scope:
    """`Evaluator` adds `value`, through which the modules for each kind of expression recur."""

    locals: Mapping[str, ScriptValue] = {}
    """Parameters, and the variables of comprehensions."""
    closure: Mapping[str, Binding] | None = None
    """Inside a function, the names as they were when it was defined."""
    guard: tuple[Term, ...] = ()
    """The events under which the present expression is reached."""
    density: Callable[[tree.Call], ScriptValue] | None = None
    """Inside a declaration, the rule for `density(…)`."""
    keys: Keys | None = None
    """Inside a declaration, those that its lists and columns are put in the order of."""
    foreseen: frozenset[object] = frozenset()
    """Inside the declaration of a chain, the labels that its later elements may take."""
    loop_start: int | None = None
    """Inside a `for`, the serial number below those of all that it has added."""
    last_asked = 0
    """The serial number above those of all that the latest question saw."""
    steps = parts = 0
    """How many expressions it has evaluated, and how many of those gave more than a plain constant."""
    entry: Entry | None = None
    """What the statement adds to the model."""
    gaps: Gaps | None = None
    """The columns with missing cells that an earlier start of this statement met."""
    sources: ErrorSources = NO_SOURCES
    """The computed numbers that the statement uses."""
    upstream: ErrorSources = NO_SOURCES
    """Those that it uses only inside questions, whose answers then stand for them."""
    outer_sources: ErrorSources = NO_SOURCES
    """Inside a question, those that the statement used before it."""
    work: "Callable[[Scope], object] | None" = None
    """What the statement evaluates, so that it can be done again."""
    rerun: Rerun | None = None
    row: QuestionRow | None = None
    """Of the question under way; None where it can have only one."""
    round: Round | None = None
    changes = ""
    """The words after its `with`."""
    digits = 6
    """Those to which numbers are written."""

    def __init__(self, model: Model, given: Mapping[str, Binding], statement: tree.Statement) -> None:
        self.model, self.given, self.statement = model, given, statement
        self.uses: dict[str, Binding] = {}
        self.needs: list[Entry] = []
        self.parents: set[Entry] = set()
        self.checks: list[DomainCheck] = []
        self.labels: dict[str, Span] = {}
        self.notes: list[str] = []
        self.queries: dict[Hashable, Any] = {}
        """What has been read of tables."""
        self.summaries: list[ElementSummary] = []
        self.computed: list[Quantity] = []
        """The computed numbers that it has made itself."""
        self.asked: dict[Span, list[Asked]] = {}
        """The questions put at each place. Their values rest on the model as it is now."""
        self.compared: dict[Span, list[Compared]] = {}
        """The comparisons at each place, once the statement `inherits` an error."""

    def afresh(self) -> "Scope":
        """A scope for the same statement, which has read nothing yet."""
        scope = type(self)(self.model, self.given, self.statement)
        scope.digits = self.digits
        scope.gaps, scope.row, scope.changes = self.gaps, self.row, self.changes
        return scope

    @property
    def posterior(self) -> Posterior:
        return self.model.perturbed_posterior(self.rerun.perturbation) if self.rerun else self.model.posterior

    @property
    def inherits(self) -> bool:
        """Whether the statement has used a computed number so far."""
        return bool(self.sources or self.upstream or self.outer_sources)

    def value_in_every_row(self, node: tree.Expression) -> ScriptValue:
        """`value`. A list that gives a question its rows is evaluated once, and not for each row."""
        if self.row is None or self.locals or self.closure or self.changes or self.rerun:
            return self.value(node)
        if (value := self.row.evaluated.get(node.span)) is None:
            value = self.value(node)
            if is_constant(value) and value.is_list and not (value.is_approximate or self.inherits):
                self.row.evaluated[node.span] = value
        return value

    @cached_property
    def reads(self) -> Reads:
        return Reads(self.note, self.gaps)

    def value(self, node: tree.Expression) -> ScriptValue:
        raise NotImplementedError

    def within(
        self, attribute: str, setting: object, work: Callable[P, T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        """The result of `work` with one attribute changed."""
        before = getattr(self, attribute)
        setattr(self, attribute, setting)
        try:
            return work(*arguments, **named)
        finally:
            setattr(self, attribute, before)

    def where(self, condition: Term, work: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
        """The result of work that matters only where `condition` holds."""
        return self.within("guard", (*self.guard, condition), work, *arguments, **named)

    def value_with(self, names: Mapping[str, ScriptValue], node: tree.Expression) -> ScriptValue:
        return self.within("locals", {**self.locals, **names}, self.value, node)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def binding(self, name: str) -> Binding | None:
        if self.closure is not None:
            return self.closure.get(name)
        return self.given.get(name) or self.model.names.get(name)

    def rests_on_a_prior(self) -> bool:
        return any(parent.has_prior for parent in self.parents)

    def is_variable(self, name: str) -> bool:
        return name in self.locals or self.binding(name) is not None

    def read(self, name: str, binding: Binding) -> ScriptValue:
        entry = binding.entry
        if self.closure is None:
            self.uses[name] = binding
            if entry.role == "given":
                self.parents.update(entry.parents)
            elif entry.is_random:
                self.parents.add(entry)
        if entry.summary:
            self.summaries.append(entry.summary._replace(is_named=True))
        for fault, error in entry.checks:
            self.checks.append(DomainCheck(guarded(fault, self.guard), error))
        return self._inherit(name, binding) if entry.sources else binding.value

    def use(self, number: Quantity) -> Quantity:
        """A computed number, as a source of error for the rest of the statement."""
        self.sources |= ErrorSources.of(number.estimate)
        self.computed.append(number)
        return perturbed(number, self.rerun.perturbation) if self.rerun else number

    def _inherit(self, name: str, binding: Binding) -> ScriptValue:
        value, entry = binding
        self.sources |= entry.sources
        if self.rerun is None:
            return value
        if is_constant(value):
            return perturbed(value, self.rerun.perturbation)
        values: Mapping[str, ScriptValue] | None = replayed(entry, self.rerun.perturbation)
        return values[name] if values else value

    def lookup(self, name: str) -> ScriptValue | None:
        if name in self.locals:
            return self.locals[name]
        if (binding := self.binding(name)) is not None:
            return self.read(name, binding)
        if name in self.labels:
            return Quantity(name, LABEL)
        if written := self.model.labels.get(name):
            self.needs.append(written[1])
            return Quantity(name, LABEL)
        return PREDEFINED.get(name) or self._quoted_label(name)

    def _quoted_label(self, name: str) -> Quantity | None:
        """A label that came in quotes, from data or from the application can be written bare too."""
        for owner, binding in self.bindings():
            keys = keys_of(binding.value)
            if (keys is not None and keys.mentions(name)) or name in labels_of(binding.value):
                self.uses[owner] = binding
                return Quantity(name, LABEL)
        return None

    def bindings(self) -> Iterator[tuple[str, Binding]]:
        """Every name in force; first those just read, which a label most likely goes with."""
        yield from list(self.uses.items())
        yield from self.given.items()
        yield from self.model.names.items()

    def declared(self, span: Span) -> tuple[str, Span] | None:
        """Where the name at `span` was declared, for an error's second place."""
        binding = span.end - span.start < 100 and self.binding(span.text)
        return ("declared here", binding.entry.span) if binding and binding.entry.span else None

    def placed(self, error: BayesError, span: Span) -> BayesError:
        """An error about the value at `span`, which also shows where that was declared."""
        error.related = error.related or self.declared(span)
        return error.at(span)


def guarded(fault: Term, guard: Iterable[Term]) -> Term:
    for condition in guard:
        if size_of(condition) not in (None, size_of(fault)):
            condition = ops.less(0, vectors.total(condition))
        fault = ops.both(condition, fault)
    return fault
