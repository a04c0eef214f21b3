"""Inputs: values that are known but not yet given, so that one plan serves a whole batch of them."""

from bayeslang.model.expression import Term, Variable, variables_of
from bayeslang.model.laws import Change, Law
from bayeslang.model.ranges import bounds, is_whole


class Input(Variable):
    """A leaf that stands for any one value of the term that it is `like`. Nothing sums or updates it."""

    __slots__ = ()

    def __init__(self, like: Term) -> None:
        super().__init__("input", law=_Supplied(like))


def is_given(term: Term) -> bool:
    """Whether a term is a constant once the inputs have their values."""
    return all(isinstance(variable, Input) for variable in variables_of([term]))


class _Supplied(Law):
    """It tells only where an input lies."""

    has_atoms = True
    possible_values = None

    def __init__(self, like: Term) -> None:
        self.support, self.is_whole = bounds(like), is_whole(like)

    @property
    def terms(self) -> tuple[Term, ...]:
        return ()

    def map(self, change: Change) -> Law:
        return self

    @property
    def ends(self) -> tuple[Term, Term]:
        return self.support[:2]
