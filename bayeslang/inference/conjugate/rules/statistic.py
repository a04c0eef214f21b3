"""What every rule supplies."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayeslang.inference.conjugate import marginal_likelihoods
from bayeslang.inference.conjugate.evidence import Evidence
from bayeslang.inference.conjugate.grouping import Grouping
from bayeslang.inference.conjugate.priors import Prior
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, common_size, size_of
from bayeslang.model.factors import Censored, Factor, Observation, Potential
from bayeslang.model.laws import Law
from bayeslang.model.ranges import bounds, is_whole
from bayeslang.numerics.arithmetic import are_labels


class Statistic:
    """Sufficient statistics for one unknown, with a value for each group of `grouping`.

    The data's likelihood is that of the statistics times the factors in `rest`, which do not mention it.
    """

    rule: str
    grouping: Grouping
    rest: Sequence[Factor]

    def prior(self, law: Law) -> Prior | None:
        """`law` in the family that these statistics update."""
        raise NotImplementedError

    def posterior(self, prior: Any) -> Law:
        raise NotImplementedError

    def evidence(self, prior: Any) -> list[Evidence]:
        """The probability of the statistics under `prior`, for each group."""
        raise NotImplementedError

    def likelihood(self, x: Term) -> Evidence | None:
        """The same where the unknown is `x`."""
        return None

    def factors(self, prior: Law) -> list[Factor]:
        return [evidence.over(self.grouping.groups) for evidence in self.evidence(prior)]

    def pooled(self, others: Sequence[Any]) -> list["Statistic"] | None:
        """These statistics and later ones, to be taken in turn; None if they need different families."""
        return [self, *others] if all(other.rule == self.rule for other in others) else None


StatisticReader = Callable[[Observation | Censored, Expr, Grouping], Statistic | None]
"""Reads a factor in which the unknown appears as the given term."""


def is_count(term: Term) -> bool:
    if type(term) is int:
        return term >= 0
    return not are_labels(term) and is_whole(term) and bool(bounds(term).low >= 0)


def split(
    count: Term, exposure: Term, weight: Term, grouping: Grouping, totals: tuple[Term, Term]
) -> Potential:
    """The probability of each row's `count`, given the `totals` of count and exposure in its group."""
    rows = (count, exposure, weight, *map(grouping.at_rows, totals))
    if grouping.rows is not None and common_size(rows) is None:
        rows = (ops.multiply(count, np.ones(grouping.rows, dtype=np.int64)), *rows[1:])
    events = totals[0]
    if grouping.groups is not None and size_of(events) is None:
        events = ops.multiply(events, np.ones(grouping.groups, dtype=np.int64))
    return Potential(
        partial(marginal_likelihoods.split, grouping.groups is not None, grouping.rows is not None),
        *rows,
        events,
    )
