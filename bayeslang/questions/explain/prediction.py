"""A new draw: its law, averaged over the posterior of its parameters."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from bayeslang.distributions.family import Family
from bayeslang.errors import BayesError
from bayeslang.model import laws
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Variable, as_numeric, in_order, variables_of
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.answers import Step
from bayeslang.questions.explain.problem import Problem
from bayeslang.questions.notation import Unwritable, call, constant, of_family
from bayeslang.render.equations import Caption, Code, Formula, Line, Power, Quotient, Row, Symbol, Ways, Words

_MOST_PREDICTIONS = 2


def prediction_steps(problem: Problem) -> Iterator[Step]:
    asked = in_order(variables_of(problem.terms))
    fresh = [v for v in asked if v.law.parents and v not in problem.behind_data and v.size is None]
    for outcome in fresh[:_MOST_PREDICTIONS] if not problem.is_pinned else ():
        if not all(map(problem.is_discrete, outcome.law.parents)) or problem.question.word == "predict":
            yield _prediction(problem, outcome)


def _prediction(problem: Problem, outcome: Variable) -> Step:
    lines: list[Line] = []
    if not outcome.name.isidentifier() and "[" not in outcome.name:
        problem.notation.rename(outcome, letter := (Symbol("y", "new"),))
        lines.append((Formula(letter), " stands for ", Code(outcome.name), "."))
    parents, name = in_order(outcome.law.parents), problem.notation.term(outcome)
    lines += problem.glossary(parents)
    with suppress(Unwritable):
        lines.append((Caption("model"), Formula((*name, " ~ ", *problem.notation.law(outcome.law)))))
    lines.append((Caption("average"), Formula(problem.predictive(name, parents))))
    if not problem.plan.sampled:
        with suppress(BayesError, Unwritable):
            lines += _closed_form(problem, outcome)
    over = "posterior" if problem.informed.factors else "prior"
    return Step(f"To predict {outcome.name}, average its distribution over the {over}", tuple(lines))


def _closed_form(problem: Problem, outcome: Variable) -> list[Line]:
    law, predictive = outcome.law, problem.posterior.marginal(outcome)
    if not isinstance(predictive, Family) or not isinstance(law, laws.Parametric):
        return []
    derive = _DERIVATIONS.get((law.family.name, predictive.name))
    result = Formula((*problem.notation.term(outcome), " ~ ", *of_family(predictive)))
    return [*(derive(problem, outcome, law, predictive) if derive else ()), (Caption("result"), result)]


def _beta_binomial(problem: Problem, y: Variable, law: laws.Parametric, predictive: Family) -> list[Line]:
    write, (n, a, b), p = problem.notation.term, predictive.values, law.parameters[1]
    ways, before = (Ways(constant(n), write(y)),), call("B", constant(a), constant(b))
    first, second = ops.add(a, y), ops.subtract(ops.add(b, n), y)
    lines: list[Line] = []
    if isinstance(p, Variable):
        powers = ops.power(p, ops.subtract(first, 1)), ops.power(ops.subtract(1, p), ops.subtract(second, 1))
        integral = problem.integral(write(ops.multiply(*powers)), [p])
        lines.append((Caption(""), Formula((" = ", Quotient(ways, before), " ", *integral))))
    after = call("B", write(first), write(second))
    return [
        *lines,
        (
            Caption(""),
            Formula((" = ", *ways, " ", Quotient(after, before))),
            ", where B is the beta function",
        ),
    ]


def _poisson_gamma(problem: Problem, y: Variable, law: laws.Parametric, predictive: Family) -> list[Line]:
    write, (shape, p) = problem.notation.term, predictive.values
    ways = Quotient(call("Γ", write(ops.add(shape, y))), (*call("Γ", constant(shape)), " ", *write(y), "!"))
    powers = (
        Power(("(", *constant(p), ")"), constant(shape)),
        " ",
        Power(("(", *constant(1 - p), ")"), write(y)),
    )
    return [(Caption(""), Formula((" = ", ways, " ", *powers)), ", since the integrand is a gamma density's")]


def _total_variance(problem: Problem, y: Variable, law: laws.Parametric, predictive: Family) -> list[Line]:
    """The draw's own variance and the doubt about its mean add up."""
    mean, sd = law.parameters
    variance = ops.power(sd, 2)
    noise = problem.posterior.mean(variance) if isinstance(sd, Expr) else Estimate.of(as_numeric(variance))
    doubt = problem.posterior.variance(mean) if isinstance(mean, Expr) else Estimate.of(0)
    if noise.value == float("inf"):
        return []
    total: Row = (
        noise,
        Words(" (the draw's own)"),
        " + ",
        doubt,
        Words(" (its mean's)"),
        " = ",
        noise.plus(doubt),
    )
    return [(Caption("variance"), Formula(total))]


def _mean_chance(problem: Problem, y: Variable, law: laws.Parametric, predictive: Family) -> list[Line]:
    chance = call("P", (*problem.notation.term(y), " = 1", *problem.given_data))
    mean = call("E", (*problem.notation.term(law.parameters[0]), *problem.given_data))
    return [(Caption("so"), Formula((*chance, " = ", *mean, " = ", *constant(predictive.values[0]))))]


_DERIVATIONS: dict[tuple[str, str], Callable[[Problem, Variable, laws.Parametric, Family], list[Line]]] = {
    ("binomial", "betabinomial"): _beta_binomial,
    ("poisson", "negbinomial"): _poisson_gamma,
    ("normal", "normal"): _total_variance,
    ("normal", "student"): _total_variance,
    ("bernoulli", "bernoulli"): _mean_chance,
}
"""By the family of the draw, and that of its prediction."""
