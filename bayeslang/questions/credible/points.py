"""The most probable point masses."""

import numpy as np

from bayeslang.distributions.marginal import Atoms, Marginal
from bayeslang.distributions.masses import masses
from bayeslang.distributions.table import Table, are_labels
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, scalar
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.questions.answers import Region


def likeliest_points(marginal: Marginal, atoms: Atoms, level: Value) -> Region:
    """The fewest points that reach the level, which together they do. Ties go to the earlier value."""
    mass = marginal.masses if isinstance(marginal, Table) else masses(atoms.weights)
    share = level
    if marginal.has_density:
        share = min(arithmetic.divide(level, atoms.weights.sum().estimate().value), 1)
    order = np.argsort(mass.ranks(), kind="stable")
    _, last, _ = mass.only(order).reaching(share)
    chosen = np.sort(order[: last + 1])
    held = (mass.total(chosen) if isinstance(marginal, Table) else atoms.weights[chosen].sum()).estimate()
    region = Region(level=level, shape="shortest", held=held)
    if are_labels(atoms.values):
        return region.replace(labels=tuple(atoms.values[chosen].tolist()))
    # With a density, the values between two points are possible too, so no points are neighbours.
    runs = np.split(chosen, 1 + np.flatnonzero((np.diff(chosen) > 1) | marginal.has_density))
    return region.replace(
        ends=tuple((point(atoms.values, run[0]), point(atoms.values, run[-1])) for run in runs)
    )


def point(values: Array, position: int, method: Method = Method.EXACT) -> Estimate:
    value = scalar(values[position])
    if isinstance(value, float):
        return Estimate(value, Estimate.of(value).error, max(method, Method.CLOSED_FORM))
    return Estimate(value, 0.0, method)
