"""Many linear combinations of normal unknowns, such as a fitted curve, as one batch of marginals."""

import numpy as np

from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.combinations import linear_normals
from bayeslang.inference.conjugate.predictives import collapsed
from bayeslang.inference.network import Network, ancestry
from bayeslang.model import operators as ops
from bayeslang.model.algebra import AffineForm, affine
from bayeslang.model.expression import Expr, Point, Variable, applies, as_value, size_of, variables_of
from bayeslang.model.laws import Law, Parametric
from bayeslang.model.products import alike, factorised, square
from bayeslang.model.vectors import stack
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.limits import check_time

SHORTEST = 13
"""A shorter list is quick enough element by element, where its variances stay exact."""
MOST_CELLS = 10_000_000
CANCELLATION = 1e4


def normals(network: Network, vector: Expr) -> Law | None:
    """The law of each element on its own, if they are all normal, or all Student by one unknown variance."""
    size = size_of(vector) or 0
    if size < SHORTEST:
        return None
    laws = ancestry(variables_of([vector]), network.laws)
    if not network.informed.isdisjoint(laws):
        return None
    means = linear_normals(Network(laws))
    if not means or not vector.variables <= means.keys() or len(means) * (size + len(means)) > MOST_CELLS:
        return None
    scales = [factorised(square(laws[variable].terms[1])) for variable in means]
    if len(alike(scales, lambda scale: scale.unit)) > 1 or not all(map(_is_constant, means.values())):
        return None
    variances = _variances(vector, means, to_float(np.array([scale.constant for scale in scales])))
    noise = Variable("noise", law=Parametric(Normal, 0, ops.sqrt(scales[0].unit)))
    rest, _ = collapsed(Network(ancestry([noise], laws)), [noise], chains=True)
    if variances is None or (law := rest.laws[noise]).parents:
        return None
    centre = Point()
    for variable in means:
        centre.known[variable] = centre.value(laws[variable].terms[0])
    assert isinstance(law, Parametric)
    *df, _, scale = law.parameters
    return Parametric(law.family, *df, centre.value(vector), to_float(as_value(scale)) * np.sqrt(variances))


def _is_constant(form: AffineForm) -> bool:
    return not variables_of([form.offset, *form.slopes.values()])


def _variances(vector: Expr, means: dict[Variable, AffineForm], noises: Array) -> Array | None:
    """From each element's loadings on the unknowns' own noises; None if digits would cancel."""
    position: dict[Expr, int] = {variable: number for number, variable in enumerate(means)}
    loadings = np.zeros((len(means), vector.size or 0))
    parts = enumerate(vector.arguments) if applies(vector, stack) else [(slice(None), vector)]
    for rows, part in parts:
        if (form := affine(part, means)) is None or not _is_constant(form):
            return None
        for atom, slope in form.slopes.items():
            loadings[position[atom], rows] = to_float(as_value(slope))
    sizes = np.abs(loadings)
    for variable in reversed(means):
        check_time()
        own = position[variable]
        for parent, slope in means[variable].slopes.items():
            loadings[position[parent]] += to_float(as_value(slope)) * loadings[own]
            sizes[position[parent]] += np.abs(to_float(as_value(slope)) * loadings[own])
    variances = noises @ loadings**2
    return variances if np.all(variances * CANCELLATION**2 > noises @ sizes**2) else None
