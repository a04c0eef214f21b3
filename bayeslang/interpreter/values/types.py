"""The values that expressions have."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np

from bayeslang.data.table import DataTable
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import NUMBER, TUPLE, kind_of
from bayeslang.model.expression import Expr, Term, Variable, as_array, as_numeric, as_value, size_of
from bayeslang.model.inputs import Letter
from bayeslang.model.laws import Law
from bayeslang.numerics.arithmetic import Array, Floats, Number, Numeric, Value, one_number
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.syntax import tree


class Outcome(Variable):
    """A variable declared by `likelihood`: drawn afresh for each observation."""

    __slots__ = ()


def has_rows(term: Term) -> TypeGuard[Expr]:
    """Whether a term has an element for each row of a table, through a column or an outcome's law."""
    for variable in term.variables if isinstance(term, Expr) else ():
        if type(variable) not in (Variable, Letter) and (
            type(variable) is not Outcome or _is_drawn_by_row(variable)
        ):
            return True
    return False


def _is_drawn_by_row(outcome: Variable) -> bool:
    law = getattr(outcome, "law", None)
    # Remembered, as outcomes may form a long chain.
    return law is not None and law.cache.computed("has rows", lambda: any(map(has_rows, law.parents)))


class Quantity(NamedTuple):
    """A number, an event or a label, or a list or table of them; constant or random."""

    term: Term
    kind: str = NUMBER
    keys: Keys | None = None
    error: Floats = 0.0
    method: Method = Method.EXACT
    """With `error`, these make a constant an `Estimate`. A random term has neither."""
    weight: Weight | None = None
    """For a computed probability, odds or evidence: the form that does not under- or overflow."""

    @staticmethod
    def of(number: Estimate | Weight, kind: str = NUMBER, keys: Keys | None = None) -> "Quantity":
        weight = number if isinstance(number, Weight) else None
        value, error, method = number.estimate() if isinstance(number, Weight) else number
        if method == Method.EXACT:
            return Quantity(value, kind, keys)
        return Quantity(value, kind, keys, error, method, weight)

    @property
    def constant(self) -> Value:
        """The term, where it is known to be constant. The next three also know of what sort."""
        return as_value(self.term)

    @property
    def numeric(self) -> Numeric:
        return as_numeric(self.term)

    @property
    def number(self) -> Number:
        return one_number(self.constant)

    @property
    def array(self) -> Array:
        return as_array(self.term)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.numeric, self.error if self.kind == NUMBER else 0.0, self.method)

    @property
    def is_approximate(self) -> bool:
        return self.method != Method.EXACT

    @property
    def is_list(self) -> bool:
        return size_of(self.term) is not None or has_rows(self.term)

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.term, Expr)

    @property
    def is_table(self) -> bool:
        return self.keys is not None and self.keys.of_table

    @property
    def key_values(self) -> Array | None:
        return None if self.keys is None else self.keys.values


class Tuple(NamedTuple):
    items: "tuple[ScriptValue, ...]"


class Items(NamedTuple):
    """A list or table that is no vector: of lists, tuples or distributions, or of a random length."""

    items: "tuple[ScriptValue, ...]"
    keys: Keys | None = None
    present: tuple[Term, ...] | None = None
    """For each item, the event that it is in the list."""


class Range(NamedTuple):
    """The whole numbers from `low` to `high`, which may be random."""

    low: int | Expr
    high: int | Expr

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.low, Expr) and not isinstance(self.high, Expr)


class Set(NamedTuple):
    members: Quantity | Items | Range


class MixtureTable(NamedTuple):
    """A table whose keys are distributions or unknowns, which can only be a mixture."""

    members: "tuple[ScriptValue, ...]"
    weights: Quantity | Items


class Choice(NamedTuple):
    """The option at a random position, where the use decides whether they are lists or distributions."""

    position: Quantity
    options: "tuple[ScriptValue, ...]"


class Distribution(NamedTuple):
    law: Law
    kind: str = NUMBER
    """Of its draws."""
    keys: Keys | None = None
    """Of its parameters, where they are lists."""
    of_counts: bool = False
    """Whether it is a multinomial, whose `law` is that of one trial."""


class JointNormal(NamedTuple):
    """An `mvnormal`. Each of its lists is `Items` if the elements are lists, with one value for each draw."""

    mean: Quantity | Items
    sd: Quantity | Items
    matrix: Quantity | Items
    """Row by row. It is the covariance of the parts once each is divided by its `sd`."""


class Correlations(NamedTuple):
    """An `lkj`."""

    size: int
    eta: Term


class Function(NamedTuple):
    definition: tree.Let
    closure: dict[str, Any]
    """The `Binding` of each name that it mentions."""
    cost: int
    """How many calls one call leads to."""


class Chain(NamedTuple):
    """An indexed unknown or a sequence while it is declared: the elements so far, and perhaps this one."""

    keys: Keys
    earlier: "Sequence[ScriptValue]"
    present: Quantity | None = None


class Unevaluated(NamedTuple):
    """What a name stands for in a script that is checked and not run."""

    name: tree.Name | None = None
    statement: tree.Statement | None = None
    """The one that defines it."""


ScriptValue: TypeAlias = (
    Quantity
    | Tuple
    | Items
    | Range
    | Set
    | MixtureTable
    | Choice
    | Distribution
    | JointNormal
    | Correlations
    | Function
    | Chain
    | Unevaluated
    | DataTable
)


def constant(value: Value) -> Quantity | Items | Tuple:
    """A Python scalar, tuple or array as the language's value."""
    if isinstance(value, np.ndarray):
        return constant_list(value)
    return Tuple(tuple(map(constant, value))) if isinstance(value, tuple) else Quantity(value, kind_of(value))


def constant_list(values: Array) -> Quantity | Items:
    kind = kind_of(values)
    return Items(tuple(map(constant, values))) if kind == TUPLE else Quantity(values, kind)
