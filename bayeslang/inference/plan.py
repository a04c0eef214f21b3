"""What was done to answer a question, for `explain` to tell."""

from typing import NamedTuple

from bayeslang.model.expression import Variable
from bayeslang.model.factors import Factor
from bayeslang.model.laws import Law


class Update(NamedTuple):
    """One conjugate step: `factors` took `variable` from `prior` to `posterior`."""

    variable: Variable
    prior: Law
    posterior: Law
    factors: tuple[Factor, ...]
    rule: str


class Plan(NamedTuple):
    updates: tuple[Update, ...] = ()
    summed: tuple[Variable, ...] = ()
    integrated: tuple[Variable, ...] = ()
    """By quadrature."""
    sampled: tuple[Variable, ...] = ()
