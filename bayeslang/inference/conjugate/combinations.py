"""Normal unknowns that a question sees through a few linear combinations become as many normal scalars."""

from functools import partial
from itertools import islice

import numpy as np

from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.forms import exchanged, needed, through_forms
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import AffineForm, affine, subterms
from bayeslang.model.expression import (
    Expr,
    Point,
    Reduction,
    Substitution,
    Term,
    Variable,
    applies,
    as_numeric,
    as_value,
    variables_of,
)
from bayeslang.model.laws import Parametric, is_family
from bayeslang.model.products import positive, quotient, simplified, square
from bayeslang.model.vectors import elements, stack, total
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Floats, Numeric, Value, abs, is_exact, to_float
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.triangular import gram_schmidt

MOST_COMBINATIONS = 3
"""More would be sampled in any case, and are better left independent given their parents."""
LONGEST_SUM = 2000
MOST_UNKNOWN_SLOPES = 8
"""Written out as terms, a chain's variance grows with the square of the number of such slopes."""

Loadings = dict[Expr, Term]
"""How much of each unknown's own noise, its difference from its mean, a combination holds."""


def reduced_to_combinations(network: Network, terms: list[Term]) -> tuple[Network, list[Term]]:
    scalars, parts = _with_sums_written_out(network, terms)
    means = linear_normals(scalars)
    if len(means) < 2:
        return network, terms
    basis = _Basis()
    laws, parts = exchanged(scalars, parts, means, through_forms(means, basis.express))
    if len(basis.forms) > min(MOST_COMBINATIONS, len(means) - 1):
        return network, terms
    variances: Loadings = {variable: square(scalars.laws[variable].terms[1]) for variable in means}
    slopes = [slope for form in means.values() for slope in form.slopes.values() if isinstance(slope, Expr)]
    find = _batched if len(slopes) > MOST_UNKNOWN_SLOPES else _regressions
    found, noises = iter(find(list(basis.forms.values()), means, variances)), list[Term]()
    for variable in basis.forms:
        mean = ops.add(next(found), *(ops.multiply(next(found), noise) for noise in noises))
        variable.law = Parametric(Normal, mean, ops.sqrt(next(found)))
        noises.append(ops.subtract(variable, mean))
    return needed(laws, network, parts), parts


def _regressions(
    forms: list[AffineForm], means: dict[Variable, AffineForm], variances: Loadings
) -> list[Term]:
    """For each combination: its mean, its slope on the noise of each before it, and its own variance."""
    parts = [_expanded(form, means) for form in forms]
    product = partial(_covariance, variances=variances)
    found = list(gram_schmidt([loadings for _, loadings in parts], product, _less, quotient))
    return [x for k, own, _ in found for x in (parts[k][0], *(slopes[k] for *_, slopes in found[:k]), own)]


def _less(a: Loadings, slope: Term, b: Loadings) -> Loadings:
    return a | {key: ops.subtract(a.get(key, 0), ops.multiply(slope, x)) for key, x in b.items()}


def _batched(forms: list[AffineForm], means: dict[Variable, AffineForm], variances: Loadings) -> list[Term]:
    """The same as elements of one vector, worked out in numbers when it is needed."""
    every = [*variances.values(), *(x for f in means.values() for x in (f.offset, *f.slopes.values()))]
    unknown = list(dict.fromkeys(term for term in every if isinstance(term, Expr)))

    def numbers(*values: Floats) -> Value:
        at = Point(dict(zip(unknown, values, strict=True))).value  # type: ignore[arg-type]
        known = {
            v: AffineForm(at(f.offset), {a: at(s) for a, s in f.slopes.items()}) for v, f in means.items()
        }
        results = _regressions(centred, known, {v: at(variance) for v, variance in variances.items()})
        return np.array(np.broadcast_arrays(*map(to_float, map(as_value, results)), *values)[: len(results)])

    centred = [form._replace(offset=0) for form in forms]
    vector = Reduction("normal combinations", numbers, len(forms) * (len(forms) + 3) // 2)(*unknown)
    cells, results = iter(elements(vector)), []
    for count, form in enumerate(forms):
        results += [ops.add(form.offset, next(cells)), *islice(cells, count), positive(next(cells))]
    return results


class _Basis:
    """Variables for as few combinations as span those that have been asked for."""

    def __init__(self) -> None:
        self.forms: dict[Variable, AffineForm] = {}
        self._echelon: dict[Expr, tuple[dict[Expr, Numeric], Term]] = {}
        """For each leading unknown, slopes with 1 for it, and their combination in the new variables."""

    def express(self, form: AffineForm) -> Term:
        slopes, known = {atom: as_numeric(s) for atom, s in form.slopes.items() if s != 0}, form.offset
        for leader, (row, term) in self._echelon.items():
            if multiple := slopes.get(leader, 0):
                known = ops.add(known, ops.multiply(multiple, term))
                for atom, slope in row.items():
                    _reduce(slopes, atom, arithmetic.multiply(multiple, slope))
        if not slopes:
            return known
        variable = Variable(" and ".join(map(repr, form.slopes)))
        self.forms[variable] = form
        if len(self.forms) <= MOST_COMBINATIONS:
            leader = max(slopes, key=lambda atom: abs(slopes[atom]))
            row = {atom: arithmetic.divide(slope, slopes[leader]) for atom, slope in slopes.items()}
            self._echelon[leader] = row, ops.divide(ops.subtract(variable, known), slopes[leader])
        return variable


def _reduce(slopes: dict[Expr, Numeric], atom: Expr, amount: Numeric) -> None:
    left = arithmetic.subtract(slopes.pop(atom, 0), amount)
    if left != 0 if is_exact(left) else abs(to_float(left)) > 16 * EPSILON * abs(to_float(amount)):
        slopes[atom] = left


def linear_normals(network: Network) -> dict[Variable, AffineForm]:
    """The free normal scalars that are jointly normal given the other unknowns, with their means."""
    means: dict[Variable, AffineForm] = {}
    downstream: set[Variable] = set()
    for variable, law in network.laws.items():
        form = None
        if variable.size is None and is_family(law, Normal) and variable not in network.informed:
            mean, sd = law.terms
            if downstream.isdisjoint(law.parents) and not any(v in means for v in variables_of([sd])):
                linear = frozenset(parent for parent in law.parents if parent in means)
                form = law.cache.computed((affine, linear), partial(affine, mean, linear))
        if form is not None:
            means[variable] = form
        elif any(parent in means or parent in downstream for parent in law.parents):
            downstream.add(variable)
    return means


def _expanded(form: AffineForm, means: dict[Variable, AffineForm]) -> tuple[Term, Loadings]:
    """A combination's mean and loadings, by putting each unknown's own mean in its place, children first."""
    pending = {atom: [slope] for atom, slope in form.slopes.items()}
    offsets, loadings = [form.offset], {}
    for variable in reversed(means):
        check_time()
        if variable in pending:
            loading = loadings[variable] = ops.add(*pending.pop(variable))
            offsets.append(ops.multiply(loading, means[variable].offset))
            for parent, slope in means[variable].slopes.items():
                pending.setdefault(parent, []).append(ops.multiply(loading, slope))
    return ops.add(*offsets), loadings  # type: ignore[return-value]


def _covariance(a: Loadings, b: Loadings, variances: Loadings) -> Term:
    parts = [ops.multiply(a[key], b[key], variances[key]) for key in a if key in b]
    # Only constant loadings leave a scale to be found, and others would be slow to search.
    constant = not any(isinstance(loading, Expr) for loading in (*a.values(), *b.values()))
    return simplified(ops.add(*parts)) if constant else ops.add(*parts)


def _with_sums_written_out(network: Network, terms: list[Term]) -> tuple[Network, list[Term]]:
    """With a scalar for each element of the free indexed normals that `terms` add up."""
    summed = variables_of(term for term in subterms(*terms) if applies(term, total))
    for variable in reversed(network.laws):
        law, size = network.laws[variable], variable.size or 0
        if (
            variable in summed
            and variable not in network.informed
            and 0 < size <= LONGEST_SUM
            and is_family(law, Normal)
        ):
            items = stack(*vectors.scalars(variable, law))
            network, terms = (
                network.substituted({variable: items}),
                list(map(Substitution({variable: items}), terms)),
            )
    return network, terms
