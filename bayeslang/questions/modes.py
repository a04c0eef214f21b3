"""Where a distribution is highest."""

import numpy as np

from bayeslang.distributions.affine import Affine
from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.masses import masses
from bayeslang.distributions.table import Table
from bayeslang.distributions.truncated import Truncated
from bayeslang.numerics.arithmetic import scalar, to_float
from bayeslang.numerics.estimate import Estimate, Method


def single_peak(marginal: Marginal) -> Estimate | None:
    """The mode by formula, for a family with one peak or a batch of those."""
    if isinstance(marginal, Affine):
        peak = single_peak(marginal.base) if marginal.has_density else None
        return peak and marginal.moved(peak)
    peak = marginal.mode() if isinstance(marginal, Family | Truncated) else None
    return None if peak is None or np.isnan(to_float(peak.value)).any() else peak


def mode(marginal: Marginal) -> tuple[Estimate, bool]:
    """The first mode, and whether another value ties with it. Point masses outrank any density."""
    if peak := single_peak(marginal):
        return peak, False
    if atoms := marginal.atoms():
        ranks = (marginal.masses if isinstance(marginal, Table) else masses(atoms.weights)).ranks()
        best = np.flatnonzero(ranks == ranks.min())
        value = scalar(atoms.values[best[0]])
        rounding = Estimate.of(value) if isinstance(value, float) else Estimate(value, 0.0, Method.EXACT)
        return rounding._replace(method=max(rounding.method, atoms.weights.method)), len(best) > 1
    from bayeslang.questions.relief import Relief

    if isinstance(marginal, Affine):
        peaks = Relief(marginal.base).summits()
        return marginal.moved(peaks[-1 if marginal.reverses else 0]), len(peaks) > 1
    peaks = Relief(marginal).summits()
    return peaks[0], len(peaks) > 1
