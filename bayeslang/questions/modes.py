"""Where a distribution is highest."""

import math

from bayeslang.distributions.affine import Affine
from bayeslang.distributions.batches import formula_mode
from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.masses import masses
from bayeslang.distributions.table import Table
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Value, scalar
from bayeslang.numerics.estimate import Estimate, Method

_LINEAR_RATIOS = frozenset({"binomial", "poisson", "negbinomial", "geometric"})


def last_rise(marginal: Marginal) -> Value:
    """For a count whose neighbouring masses have a ratio linear in 1 / k: the k at which that ratio is 1."""
    if not isinstance(marginal, Family) or marginal.name not in _LINEAR_RATIOS:
        return None
    mean, variance = marginal.mean().value, marginal.variance().value
    return mean + 1 - arithmetic.divide(variance, mean) if variance else None


def mode(marginal: Marginal) -> tuple[Estimate, bool]:
    """The first mode, and whether another value ties with it. Point masses outrank any density."""
    if peak := formula_mode(marginal):
        return peak, False
    if (turn := last_rise(marginal)) is not None:
        first = max(math.ceil(turn) - 1, 0)
        return Estimate(first, 0.0, Estimate.of(turn).method), turn == first + 1 <= marginal.support[1]
    if atoms := marginal.atoms():
        best = (marginal.masses if isinstance(marginal, Table) else masses(atoms.weights)).greatest()
        value = scalar(atoms.values[best[0]])
        rounding = Estimate.of(value) if isinstance(value, float) else Estimate(value, 0.0, Method.EXACT)
        return rounding._replace(method=max(rounding.method, atoms.weights.method)), len(best) > 1
    if marginal.method == Method.SAMPLING and hasattr(marginal, "mode"):  # It can draw until it is sure.
        return marginal.mode(), False
    from bayeslang.questions.density_grid import DensityGrid

    if isinstance(marginal, Affine):
        peaks = DensityGrid(marginal.base).modes()
        return marginal.moved(peaks[-1 if marginal.reverses else 0]), len(peaks) > 1
    peaks = DensityGrid(marginal).modes()
    return peaks[0], len(peaks) > 1
