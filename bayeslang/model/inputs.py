"""Inputs: values that are known but not yet given, so that one plan serves a whole batch of them."""

from collections.abc import Iterable
from typing import TypeGuard

from bayeslang.errors import Span, needs_values
from bayeslang.model.expression import Expr, Term, Variable, in_order, variables_of
from bayeslang.model.laws import Categorical, Change, Law
from bayeslang.model.ranges import bounds, is_whole
from bayeslang.numerics.interval import LINE, Interval


class Input(Variable):
    """A leaf that stands for any one value of the term that it is `like`. Nothing sums or updates it."""

    __slots__ = ()

    def __init__(self, like: Term) -> None:
        super().__init__("input", law=_Supplied(bounds(like), is_whole(like)))


class Letter(Input):
    """A constant that `symbol` declares. It has no value, so the answers that rest on it are formulas."""

    __slots__ = ()

    def __init__(self, name: str, support: Interval = LINE, whole: bool = False) -> None:
        Variable.__init__(self, name, law=_Supplied(support, whole))
        self.law.has_atoms = False  # A formula is for values in general, so no single one is a case.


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


class _Supplied(Law):
    """It tells only where an input lies."""

    has_atoms = True
    possible_values = None

    def __init__(self, support: Interval, whole: bool) -> None:
        self.support, self.is_whole = support, whole

    @property
    def terms(self) -> tuple[Term, ...]:
        return ()

    def map(self, change: Change) -> Law:
        return self

    @property
    def ends(self) -> tuple[Term, Term]:
        return self.support[:2]
