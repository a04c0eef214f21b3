"""The posterior mean as a weighted average of the data's estimate and the prior mean."""

from collections.abc import Callable, Sequence

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.errors import BayesError
from bayeslang.model import laws
from bayeslang.model.algebra import is_element, same
from bayeslang.model.expression import Expr, Substitution, Variable, size_of
from bayeslang.model.factors import Factor, Observation, Summary
from bayeslang.numerics.arithmetic import Value, add, divide, power, subtract
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.answers import Number, Step
from bayeslang.questions.elements import marginal_of
from bayeslang.questions.explain.conjugacy import known_family
from bayeslang.questions.explain.problem import Problem
from bayeslang.render.equations import Formula, Words

_of = Estimate.of
_SAMPLE_SIZES: dict[str, Callable[[Value, Value], Value]] = {
    "beta": add,
    "gamma": lambda shape, rate: rate,
    "invgamma": lambda shape, scale: subtract(shape, 1),
    "normal": lambda mean, sd: divide(1, power(sd, 2)),
}
"""How much data a distribution is worth. An update adds the data's own to it."""
_MEAN_PARAMETERS = {"beta": {"bernoulli", "binomial"}, "gamma": {"poisson"}, "normal": {"normal"}}
"""The data whose sample mean estimates an unknown of this family."""


def weighted_average(problem: Problem, answer: Number) -> Step | None:
    """The posterior mean between the data's estimate and the prior mean."""
    pair = _before_and_after(problem)
    if (
        pair is None
        or pair[0].name != pair[1].name
        or pair[0].name not in _SAMPLE_SIZES
        or not pair[0].proper
    ):
        return None
    old, new = (_SAMPLE_SIZES[each.name](*each.values) for each in pair)
    if not 0 < old < new:
        return None
    share, (prior_mean, mean) = _of(divide(old, new)), (each.mean() for each in pair)
    gap = mean.minus(answer.estimate)
    if abs(gap.value) > gap.error:  # Something other than the update has moved the mean.
        return None
    data_share = _of(divide(subtract(new, old), new))
    sample = mean.minus(share.times(prior_mean)).over(data_share)
    is_mean = _is_sample(problem.informed.factors, problem.question.subject.term, pair[0].name)
    called = Words(" (the sample mean)" if is_mean else " (the data's own estimate)")
    line = data_share, " × ", sample, called, " + ", share, " × ", prior_mean, Words(" (the prior mean)")
    return Step(
        "The Bayes estimator is a weighted average",
        ((Formula((*line, " = ", mean)),), ("The more data, the less the prior weighs.",)),
    )


def _is_sample(factors: Sequence[Factor], unknown: Expr, prior: str) -> bool:
    """Whether the data are plain draws, all alike, whose mean is the unknown."""
    spreads = []
    for factor in factors:
        if not isinstance(factor, Observation | Summary) or not isinstance(factor.law, laws.Parametric):
            return False
        name, parameters = factor.law.family.name, factor.law.parameters
        mean, *spread = parameters[1:] if name == "binomial" else parameters
        is_whole = not isinstance(factor.weight, Expr) and np.all(factor.weight % 1 == 0)
        if (
            name not in _MEAN_PARAMETERS.get(prior, ())
            or not any(mean is v for v in unknown.variables)
            or not is_whole
        ):
            return False
        spreads += spread
    return all(size_of(spread) is None and same(spread, spreads[0]) for spread in spreads)


def _before_and_after(problem: Problem) -> tuple[Family, Family] | None:
    term, plan, posterior = problem.question.subject.term, problem.plan, problem.informed
    for update in plan.updates:
        pair = update.prior, update.posterior
        normal = all(isinstance(law, laws.Parametric) and law.family.name == "normal" for law in pair)
        if update.variable is term and normal and not any(isinstance(law.terms[0], Expr) for law in pair):
            # An unknown spread that scales both leaves the weights as they are.
            unit = Substitution(dict.fromkeys(update.prior.parents | update.posterior.parents, 1))
            before, after = (known_family(law.map(unit)) for law in pair)
            return (before, after) if before and after else None
    if not plan.updates or plan.integrated or plan.sampled or len(plan.updates) > 1 or not _is_unknown(term):
        return None
    try:
        first, second = marginal_of(posterior.prior, term), marginal_of(posterior, term)
    except BayesError:
        return None
    if isinstance(first, Family) and isinstance(second, Family):
        return type(second)(1, 1) if (first.name, second.name) == ("uniform", "beta") else first, second
    return None


def _is_unknown(term: Expr) -> bool:
    return isinstance(term, Variable) or is_element(term)
