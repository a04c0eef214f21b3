"""Where a distribution is highest."""

import math

import numpy as np

from bayeslang.distributions.affine import AffineImage
from bayeslang.distributions.close_calls import rivals, too_close
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.marginal import Atoms, Marginal, formula_mode
from bayeslang.distributions.masses import masses
from bayeslang.distributions.table import Table
from bayeslang.errors import overflow
from bayeslang.numerics.arithmetic import Array, are_labels, scalar, to_float
from bayeslang.numerics.estimate import Estimate, Method


def mode(marginal: Marginal) -> tuple[Estimate, bool]:
    """The first mode, and whether another value ties with it. Point masses outrank any density."""
    if peak := formula_mode(marginal):
        return peak, False
    if isinstance(marginal, Discrete) and (turn := marginal.last_rise()) is not None:
        if turn != turn:
            raise overflow()
        first = max(math.ceil(turn) - 1, 0)
        return Estimate(first, 0.0, Estimate.of(turn).method), bool(turn == first + 1 <= marginal.support[1])
    if (atoms := marginal.atoms()) and len(rivals(atoms.weights)):
        return _among_rivals(marginal.finer_atoms() or atoms), False
    if atoms:
        best = (marginal.masses if isinstance(marginal, Table) else masses(atoms.weights)).greatest()
        return point(atoms.values, best[0], atoms.weights.method), len(best) > 1
    if marginal.method == Method.SAMPLING and (peak := marginal.mode()):  # It can draw until it is sure.
        return peak, False
    from bayeslang.questions.density_grid import DensityGrid

    if isinstance(marginal, AffineImage):
        peaks = DensityGrid(marginal.base).modes()
        return marginal.moved(peaks[-1 if marginal.reverses else 0]), len(peaks) > 1
    peaks = DensityGrid(marginal).modes()
    return peaks[0], len(peaks) > 1


def _among_rivals(atoms: Atoms) -> Estimate:
    """The value that was drawn most. Its error reaches to those that may be likelier."""
    best, others = (
        point(atoms.values, int(atoms.weights.logs.argmax()), Method.SAMPLING),
        rivals(atoms.weights),
    )
    if not len(others):
        return best
    if are_labels(atoms.values) or atoms.values.dtype == bool:
        raise too_close("the mode")
    return best._replace(error=float(np.abs(to_float(atoms.values[others]) - best.floats).max()))


def point(values: Array, position: int, method: Method = Method.EXACT) -> Estimate:
    """One of the values that have mass. A float has its rounding."""
    value = scalar(values[position])
    if isinstance(value, float):
        return Estimate(value, Estimate.of(value).error, max(method, Method.CLOSED_FORM))
    return Estimate(value, 0.0, method)
