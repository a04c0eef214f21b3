"""Inputs: values that are known but not yet given, so that one plan serves a whole batch of them."""

import math
from collections.abc import Iterable
from typing import TypeGuard

import numpy as np

from bayeslang.errors import Span, needs_values
from bayeslang.model.expression import Expr, Reduction, Term, Variable, in_order, rewriter, variables_of
from bayeslang.model.laws import Categorical, Law, TermChange
from bayeslang.model.ranges import bounds, is_whole
from bayeslang.numerics.arithmetic import Array, Value, abs, is_exact, to_float
from bayeslang.numerics.branching import everywhere
from bayeslang.numerics.interval import LINE, Interval

_VAST = 1e100


class Input(Variable):
    """A leaf that stands for any one value of the term that it is `like`. Nothing sums or updates it."""

    __slots__ = ()

    def __init__(self, like: Term) -> None:
        super().__init__("input", law=_Supplied(bounds(like), is_whole(like)))


class Letter(Input):
    """A constant that `symbol` declares, so that the answers that rest on it are formulas.

    If it `has_value`, it stands for what will be bound to a name, while a script is planned.
    """

    __slots__ = ()

    def __init__(
        self, name: str, support: Interval = LINE, whole: bool = False, has_value: bool = False
    ) -> None:
        Variable.__init__(self, name, law=_Supplied(support, whole))
        self.law.has_atoms = has_value  # A formula is for values in general, so no single one is a case.


class RowNumbers(Categorical):
    """The law of the position in a list for which a question is answered all at once."""


def is_stated(term: Term) -> bool:
    """Whether a term may stand where a constant must: it is a formula, or follows from such a position."""
    laws = (getattr(each, "law", None) for each in variables_of([term]))
    return is_formula(term) or (isinstance(term, Expr) and all(type(law) is RowNumbers for law in laws))


def letters_in(term: Term) -> list[Variable]:
    return in_order(each for each in variables_of([term]) if type(each) is Letter)


def check_values(variables: Iterable[Variable], span: Span | None = None) -> None:
    """Raises an error if one of them is a symbol."""
    if letters := in_order(each for each in variables if type(each) is Letter):
        raise needs_values((each.name for each in letters), f"`{span.text}`" if span else "this", span)


def is_formula(term: Term | None) -> TypeGuard[Expr]:
    """Whether a term has symbols in it, and nothing random."""
    return isinstance(term, Expr) and all(type(each) is Letter for each in term.variables)


def is_given(term: Term) -> bool:
    """Whether a term is a constant once the inputs have their values."""
    return all(isinstance(variable, Input) for variable in variables_of([term]))


def lists_as_inputs(columns: dict[Variable, Array]) -> TermChange:
    """A change that puts an input in place of each constant list, which it adds to `columns`."""

    def as_input(term: Term) -> Term | None:
        if not isinstance(term, np.ndarray):
            return None
        columns[leaf := Input(term)] = term
        return leaf

    return rewriter(as_input)


def as_list(leaf: Letter, size: int) -> Term:
    """A letter whose value will be a list. Planning takes vectors apart, so the leaf itself has no size."""
    return Reduction("as list", lambda values: values, size, picks=slice(1))(leaf)


def _is_ordinary(value: Value) -> bool:
    size = abs(to_float(value))
    return is_exact(value) and everywhere((size < _VAST) & ((size > 1 / _VAST) | (value == 0)))


is_ordinary = Reduction("is ordinary", _is_ordinary, is_step=True)
"""Whether a number is exact and far from the limits of floats, so that no error or check follows it."""
is_finite = Reduction("is finite", lambda value: everywhere(abs(to_float(value)) < math.inf), is_step=True)


class _Supplied(Law):
    """It tells only where an input lies."""

    has_atoms = True
    possible_values = None

    def __init__(self, support: Interval, whole: bool) -> None:
        self.support, self.is_whole = support, whole

    @property
    def terms(self) -> tuple[Term, ...]:
        return ()

    def map(self, change: TermChange) -> Law:
        return self

    @property
    def ends(self) -> tuple[Term, Term]:
        return self.support[:2]
