"""The questions that every method of inference answers."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from bayeslang.distributions.marginal import Marginal
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, Variable, applies
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight

if TYPE_CHECKING:
    from numpy.random import Generator

Query = Literal["evidence", "probability", "mean", "marginal"]
"""The questions that may call for different methods in one network."""


class Sampler(NamedTuple):
    """How some draws were made."""

    kind: Literal["laws", "particles", "importance", "chains"]
    collapsed: tuple[Variable, ...] = ()
    """Lists that were integrated out, group by group."""
    summed: tuple[Variable, ...] = ()
    cost: int = 0
    """Roughly how many numbers one draw computed."""


class Moments(Protocol):
    """The questions that a marginal passes on. Terms are scalars."""

    def mean(self, term: Term) -> Estimate: ...

    def sample(self, terms: Sequence[Term], count: int, rng: "Generator") -> list[Array]:
        """Joint draws, a column for each term."""

    def variance(self, term: Term) -> Estimate:
        """The mean square about the mean, in which nothing cancels."""
        if applies(term, ops.add):  # A constant would only cost digits.
            term = ops.add(*(part for part in term.arguments if isinstance(part, Expr)))
        centre = self.mean(term)
        if math.isinf(to_float(centre.value)):
            return centre._replace(value=math.inf)
        spread = self.mean_square(ops.subtract(term, centre.value))
        return spread.plus(Estimate(0, centre.error**2, centre.method))

    def mean_square(self, deviation: Term) -> Estimate:
        return self.mean(ops.power(deviation, 2))


class Solver(Moments, Protocol):
    """One method at work on one network."""

    @property
    def evidence(self) -> Weight: ...

    def probability(self, event: Term) -> Weight: ...

    def marginal(self, term: Term) -> Marginal: ...


class MarginalOfTerm(Marginal):
    """The distribution of a term, whose moments and draws are questions for its solver."""

    def __init__(self, solver: Moments, term: Term) -> None:
        self.solver, self.term = solver, term

    def mean(self) -> Estimate:
        return self.solver.mean(self.term)

    def variance(self) -> Estimate:
        return self.solver.variance(self.term)

    def sample(self, rng: "Generator", count: int) -> Array:
        return self.solver.sample([self.term], count, rng)[0]
