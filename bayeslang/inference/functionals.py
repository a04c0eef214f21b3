"""Functions of any law, such as the `cdf` of a mixture, as terms in its parameters."""

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Operator, Term, Variable
from bayeslang.model.functionals import of_formula, of_marginal
from bayeslang.model.laws import Categorical, Law, Mixture, PointMass, Switch
from bayeslang.numerics.arithmetic import HALF


def functional(name: str, law: Law, *arguments: Term) -> Term:
    """`name` is one of mean, median, sd, variance, quantile, pdf, cdf, logpdf and logcdf."""
    if name == "sd":
        return ops.sqrt(functional("variance", law))
    if name == "median":
        return functional("quantile", law, HALF)
    if law.has_formula:
        return of_formula(name, law, *arguments)
    if isinstance(law, Switch):
        return ops.select(law.index, *(functional(name, branch, *arguments) for branch in law.branches))
    if not law.parents and law.size is None:
        marginal = Posterior().marginal(Variable("x", law=law))
        return Operator(name, lambda *values: of_marginal(name, marginal, *values))(*arguments)
    return _of_parts(name, law, *arguments)


def _of_parts(name: str, law: Law, *arguments: Term) -> Term:
    if name in ("logpdf", "logcdf"):
        return fn.log(_of_parts(name.removeprefix("log"), law, *arguments))
    if isinstance(law, PointMass):
        comparison = {"cdf": ops.at_most, "pdf": ops.equal}.get(name)
        return comparison(law.value, *arguments) if comparison else 0 if name == "variance" else law.value
    if isinstance(law, Categorical):
        law = Mixture(tuple(map(PointMass, law.values.tolist())), tuple(law.shares))
    if not isinstance(law, Mixture) or name == "quantile":
        raise BayesError(
            f"`{name}` of this distribution has no formula in its unknown parameters",
            "declare it with `likelihood y ~ …`, and ask about `y`",
        )
    parts = [functional(name, component, *arguments) for component in law.components]
    if name == "variance":
        gaps = (ops.subtract(functional("mean", part), functional("mean", law)) for part in law.components)
        parts = [ops.add(within, ops.power(gap, 2)) for within, gap in zip(parts, gaps, strict=True)]
    return ops.add(*map(ops.multiply, law.weights, parts))
