"""The posterior mean as a weighted average of the data's estimate and the prior mean."""

from collections.abc import Sequence

from bayeslang.distributions.family import Family
from bayeslang.errors import BayesError
from bayeslang.model import laws
from bayeslang.model import operators as ops
from bayeslang.model.algebra import same
from bayeslang.model.expression import Expr, Substitution, Term, as_numeric, size_of, variables_of
from bayeslang.model.factors import Factor, NormalSummary, Observation
from bayeslang.model.formulas import by_name, read, summary
from bayeslang.model.ranges import is_whole
from bayeslang.numerics.arithmetic import abs
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.answers import Number, Step
from bayeslang.questions.elements import marginal_of
from bayeslang.questions.explain.conjugacy import as_member, known_family, law_of
from bayeslang.questions.explain.linear import linear_unknowns
from bayeslang.questions.explain.problem import Problem, is_unknown
from bayeslang.render.equations import Formula, Words


def average(prior: laws.Parametric, posterior: laws.Parametric) -> list[Term] | None:
    """The data's share and their own estimate, and the prior's share and mean, in numbers or in letters."""
    family = posterior.family
    prior, size = as_member(prior, family), family.as_prior and family.as_prior.sample_size
    if not size or prior.family is not family or not prior.is_proper:
        return None
    old, new = (read(size, by_name(family, each.terms)) for each in (prior, posterior))
    (before, _), (after, _) = filter(None, (summary("mean", family, x.terms) for x in (prior, posterior)))
    share, rest = ops.divide(old, new), ops.divide(ops.subtract(new, old), new)
    return [rest, ops.divide(ops.subtract(after, ops.multiply(share, before)), rest), share, before]


def weighted_average(problem: Problem, answer: Number) -> Step | None:
    """The posterior mean between the data's estimate and the prior mean."""
    pair = None if linear_unknowns(problem) else _before_and_after(problem)
    if pair is None or (found := average(*map(law_of, pair))) is None:
        return None
    data_share, sample, share, prior_mean = (Estimate.of(as_numeric(each)) for each in found)
    if not (share.value > 0 and data_share.value > 0):
        return None
    gap = (mean := pair[1].mean()).minus(answer.estimate)
    if abs(gap.number) > float(gap.error):  # Something other than the update has moved the mean.
        return None
    sample = sample._replace(error=sample.error + (mean.error + prior_mean.error) / data_share.floats)
    is_mean = _is_sample(problem.informed.factors, problem.question.subject.term)
    called = Words(" (the sample mean)" if is_mean else " (the data's own estimate)")
    line = data_share, " × ", sample, called, " + ", share, " × ", prior_mean, Words(" (the prior mean)")
    return Step(
        "The Bayes estimator is a weighted average",
        ((Formula((*line, " = ", mean)),), ("The more data, the less the prior weighs.",)),
    )


def _is_sample(factors: Sequence[Factor], unknown: Term) -> bool:
    """Whether the data are plain draws, all alike, whose mean is the unknown."""
    spreads: list[Term] = []
    for factor in factors:
        if not isinstance(factor, Observation | NormalSummary) or not isinstance(factor.law, laws.Parametric):
            return False
        position, parameters = factor.law.family.mean_parameter, factor.law.parameters
        is_counted = not isinstance(factor.weight, Expr) and is_whole(factor.weight)
        if (
            position is None
            or not is_counted
            or not any(parameters[position] is v for v in variables_of([unknown]))
        ):
            return False
        spreads += parameters[position + 1 :]
    return all(size_of(spread) is None and same(spread, spreads[0]) for spread in spreads)


def _before_and_after(problem: Problem) -> tuple[Family, Family] | None:
    term, plan, posterior = problem.question.subject.term, problem.plan, problem.informed
    for update in plan.updates:
        pair = update.prior, update.posterior
        normal = all(isinstance(law, laws.Parametric) and law.family.is_gaussian for law in pair)
        if update.variable is term and normal and not any(isinstance(law.terms[0], Expr) for law in pair):
            # An unknown spread that scales both leaves the weights as they are.
            unit = Substitution(dict.fromkeys(update.prior.parents | update.posterior.parents, 1))
            before, after = (known_family(law.map(unit)) for law in pair)
            return (before, after) if before and after else None
    if not plan.updates or plan.integrated or plan.sampled or len(plan.updates) > 1 or not is_unknown(term):
        return None
    try:
        first, second = marginal_of(posterior.prior, term), marginal_of(posterior, term)
    except BayesError:
        return None
    if isinstance(first, Family) and isinstance(second, Family):
        return first, second
    return None
