"""Means in closed form, by linearity, independence and the law of total expectation."""

from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np

from bayeslang.errors import UndefinedError, no_mean
from bayeslang.inference.network import Network, parents_of
from bayeslang.model import algebra, vectors
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, applications, derivative
from bayeslang.model.expression import (
    Apply,
    Expr,
    Point,
    Reduction,
    Term,
    Variable,
    applies,
    as_numeric,
    mentions,
    substitute,
    variables_of,
)
from bayeslang.model.functionals import of_formula
from bayeslang.model.laws import Law, Parametric
from bayeslang.model.products import monomial, powers
from bayeslang.model.ranges import bounds
from bayeslang.numerics.arithmetic import abs, is_exact, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time

_FORMULA_ERROR = 1e-13


def expectation(
    term: Term,
    network: Network,
    integrate: Callable[[Term], Estimate],
    mean_is_finite: Callable[[Term], bool],
) -> Estimate:
    """The mean of `term`; `integrate` gives the means of the parts that have no closed form."""
    check_time()
    if not isinstance(term, Expr):
        return Estimate.of(as_numeric(term))

    def mean(part: Term) -> Estimate:
        return expectation(part, network, integrate, mean_is_finite)

    if isinstance(term, Apply) and term.operator is vectors.total and _has_separate_elements(term):
        return mean(ops.add(*vectors.elements(term.arguments[0])))
    if applies(term, ops.add):
        if _is_one_integral(term, network):
            return integrate(term)
        if (total := _of_sum(term, network, mean)) is None:
            # The mean exists unless the values on its other side of 0 diverge too.
            side = -1 if to_float((total := integrate(term)).value) > 0 else 1
            _check_finite(integrate(ops.maximum(ops.multiply(side, term), 0)))
        elif _has_cancelled(term, total):
            total = min(total, integrate(term), key=lambda estimate: estimate.error)
        return total
    factors = [ops.power(base, exponent) for base, exponent in powers(term)]
    if len(factors) > 1 and len(groups := network.independent_groups(factors)) > 1:
        return _of_product([ops.multiply(*group) for group in groups], mean)
    needed = network.pruned([term])
    parents = parents_of(needed.laws)
    leaves = [
        v for v in reversed(needed.laws) if v.size is None and v not in parents and v not in network.informed
    ]
    if (simpler := _square_of_sum(term, {leaf: needed.laws[leaf] for leaf in leaves})) is not None:
        return mean(simpler)
    for variable in leaves:
        if found := _by_total_expectation(variable, needed.laws[variable], term, mean):
            scatter = _scatter(variable, needed.laws[variable], term)
            if scatter is not None and np.isfinite(to_float(found.value)) and not mean_is_finite(scatter):
                _check_finite(mean(scatter))
            return found
    return integrate(term)


def _has_separate_elements(total: Apply) -> bool:
    """False where one element costs as much as all of them, as in a scan."""
    return not any(isinstance(part.operator, Reduction) and part.size for part in applications(total))


def _is_one_integral(term: Apply, network: Network) -> bool:
    """Whether a sum has no part with a closed form, so that a slight one need not be integrated alone."""
    random = all(isinstance(part, Expr) for part in term.arguments)
    return random and term.variables <= network.informed and len(network.pruned([term]).parts()) == 1


def _of_sum(term: Apply, network: Network, mean: Callable[[Term], Estimate]) -> Estimate | None:
    """None where the parts diverge but might cancel."""
    tied = [x for x in term.arguments if isinstance(x, Expr) and x.variables <= network.informed]
    parts = [x for x in term.arguments if not any(x is each for each in tied)]
    together = 1 < len(tied) < len(term.arguments)
    try:
        total = reduce(Estimate.plus, map(mean, [*parts, ops.add(*tied)] if together else term.arguments))
    except UndefinedError:
        total = None
    if total is not None and total.value == total.value:
        return total
    if len(network.independent_groups(term.arguments)) == len(term.arguments):
        raise no_mean()
    return None


def _has_cancelled(term: Apply, total: Estimate) -> bool:
    """Whether subtracting a constant has taken an integral's digits."""
    constant, size = term.arguments[0], abs(to_float(total.value))
    close = not isinstance(constant, Expr) and abs(constant) > 100 * size
    return bool(close and total.method == Method.QUADRATURE and total.error > 1e-8 * size)


def _of_product(factors: list[Term], mean: Callable[[Term], Estimate]) -> Estimate:
    means = list(map(mean, factors))
    for position, part in enumerate(means):
        others = (bounds(factor) for factor in factors[:position] + factors[position + 1 :])
        if np.isinf(to_float(part.value)) and any(x.low < 0 < x.high for x in others):
            raise no_mean()
    return reduce(Estimate.times, means)


def _by_total_expectation(
    variable: Variable, law: Law, term: Expr, mean: Callable[[Term], Estimate]
) -> Estimate | None:
    """The mean, if one variable that nothing depends on can be averaged out by its own moments."""
    if not mentions(term, variable):
        return None
    if not law.parents and (found := _own_moment(variable, law, term)):
        return found
    degree = algebra.degree(term, variable)
    if degree > 2 or (law.parents and not isinstance(law, Parametric)):
        return None
    centre = of_formula("mean", law)
    spread = of_formula("variance", law) if degree == 2 else 0
    if any(not isinstance(x, Expr) and not np.isfinite(to_float(x)) for x in (centre, spread)):
        diverges = degree == 2 and term.variables == {variable}
        return (
            mean(ops.multiply(derivative(derivative(term, variable), variable), np.inf)) if diverges else None
        )
    result = mean(averaged_out(term, variable, centre, spread))
    if all(isinstance(x, Expr) or is_exact(x) for x in (centre, spread)):
        return result
    error = result.error + _FORMULA_ERROR * np.nan_to_num(abs(to_float(result.value)), posinf=0.0)
    return Estimate(result.value, error, max(result.method, Method.CLOSED_FORM))


def _scatter(variable: Variable, law: Law, term: Term) -> Term | None:
    """How far a variable moves a term about its mean, where that may have no bound on either side."""
    if (
        not law.parents
        or not isinstance(law, Parametric)
        or np.isfinite(to_float(np.array(bounds(term)[:2]))).any()
    ):
        return None
    scale = (
        ops.sqrt(of_formula("variance", law))
        if law.family.scale is None
        else law.parameters[law.family.scale]
    )
    scatter = ops.multiply(fn.absolute(derivative(term, variable)), scale)
    return scatter if bounds(scatter).high == np.inf and not mentions(scatter, variable) else None


def _check_finite(scatter: Estimate) -> None:
    """Parts of a mean may cancel while the tails are too heavy for a mean."""
    if scatter.value == np.inf:
        raise no_mean()


def _own_moment(variable: Variable, law: Law, term: Expr) -> Estimate | None:
    """A mean that the family itself has a formula for."""
    if term.variables != {variable}:
        return None
    if (form := affine(term, {variable})) is not None:
        return (
            law.distribution(Point())
            .mean()
            .affine(as_numeric(form.offset), as_numeric(form.slopes[variable]))
        )
    if not isinstance(law, Parametric) or law.support.low < 0:
        return None
    marginal = law.distribution(Point())
    if applies(term, fn.log) and term.arguments[0] is variable:
        return marginal.mean_log()
    power = monomial(term, variable)
    moment = power and marginal.moment(power[1])
    return Estimate.of(as_numeric(power[0])).times(moment) if power and moment else None


def _square_of_sum(term: Expr, leaves: dict[Expr, Law]) -> Term | None:
    """A term with the same mean, without many leaves at once. One by one they take quadratic time."""
    if len(leaves) < 3 or not applies(term, ops.power) or not ops.is_number(term.arguments[1], 2):
        return None
    form = affine(term.arguments[0], variables_of(leaves))
    if form is None or not all(isinstance(leaves.get(leaf), Parametric) for leaf in form.slopes):
        return None
    centres, spreads = ([of_formula(word, leaves[x]) for x in form.slopes] for word in ("mean", "variance"))
    if not all(map(is_exact, spreads)) or not all(isinstance(x, Expr) or is_exact(x) for x in centres):
        return None
    centre = algebra.collected(mean_of_sum(form, centres))
    return ops.add(ops.power(centre, 2), variance_of_sum(form, spreads))


def averaged_out(term: Term, variable: Variable, mean: Term, variance: Term) -> Term:
    """E f(x) = f(E x) + f'' Var x / 2, for a term that is at most quadratic. If linear, it may be given 0."""
    at_mean = substitute(term, {variable: mean})
    if ops.is_number(variance, 0):
        return at_mean
    curvature = derivative(derivative(term, variable), variable)
    return ops.add(at_mean, ops.multiply(curvature, ops.divide(variance, 2)))


def mean_of_sum(form: algebra.AffineForm, means: Iterable[Term]) -> Term:
    """`means` are those of the form's unknowns, in order."""
    return ops.add(form.offset, *map(ops.multiply, form.slopes.values(), means))


def variance_of_sum(form: algebra.AffineForm, variances: Iterable[Term]) -> Term:
    """For independent unknowns."""
    squares = (ops.power(slope, 2) for slope in form.slopes.values())
    return ops.add(*map(ops.multiply, squares, variances))
