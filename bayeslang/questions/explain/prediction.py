"""A new draw: its law, averaged over the posterior of its parameters."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import partial

from bayeslang.distributions.family import Family
from bayeslang.errors import BayesError
from bayeslang.inference.symbolic.densities import density
from bayeslang.model import laws
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected, structure
from bayeslang.model.expression import Expr, Term, Variable, applies, as_numeric, in_order, variables_of
from bayeslang.model.formulas import SymbolicPowers
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.answers import Step
from bayeslang.questions.explain.conjugacy import law_of
from bayeslang.questions.explain.kernels import product
from bayeslang.questions.explain.problem import Problem
from bayeslang.questions.notation import Notation, Unwritable, call, constant, joined, of_family
from bayeslang.render.equations import Caption, Code, Formula, Line, Quotient, Row, Symbol, Words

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
    derive = (
        _total_variance if law.family.is_gaussian else _mean_chance if predictive.is_event else _integrated
    )
    result = Formula((*problem.notation.term(outcome), " ~ ", *of_family(predictive)))
    return [*derive(problem, outcome, law, predictive), (Caption("result"), result)]


def _integrated(problem: Problem, y: Variable, law: laws.Parametric, predictive: Family) -> list[Line]:
    """For a count: its chance times its parent's density, with their exponents added, and the integral."""
    if not law.family.counts_events or any(map(problem.is_discrete, law.parents)):
        return []
    notation, (parent, *others) = problem.notation, law.parents

    def unevaluated(name: str, *arguments: Term) -> Term:
        """Its value may overflow, and would tell a reader less."""
        return notation.symbol(name, call(name, *map(notation.term, arguments)))

    factors = partial(density, Γ=partial(unevaluated, "Γ"), B=partial(unevaluated, "B"))
    rows = [_quotient(notation, factors(law_of(predictive), y))]
    is_own = not others and any(each is parent for each in law.parameters)
    if is_own and isinstance(posterior := problem.posterior.marginal(parent), Family):
        outside: SymbolicPowers = []
        inside: dict[Hashable, tuple[Term | None, Term]] = {}
        for x, n in (*factors(law, y), *factors(law_of(posterior), parent)):
            if parent in variables_of([x or 0, n]):
                key = structure(x or 0)
                inside[key] = x, collected(ops.add(inside[key][1], n)) if key in inside else n
            else:
                outside.append((x, n))
        integral = problem.integral(product(notation, list(inside.values())), [parent])
        rows.insert(0, (*_quotient(notation, outside), " ", *integral))
    lines: list[Line] = [(Caption(""), Formula((" = ", *row))) for row in rows]
    lines[-1] += (", where B is the beta function",) * ("B(" in "".join(predictive.formula))
    return lines


def _quotient(notation: Notation, powers: SymbolicPowers) -> Row:
    """With the reciprocals below the line, and no power computed."""
    top, bottom = list[Row](), list[Row]()
    for x, n in powers:
        if x is None:
            top.append(call("exp", notation.term(n)))
        elif not ops.is_number(n, 1):
            top.append(notation.power(x, n)[0])
        elif applies(x, ops.divide) and ops.is_number(x.arguments[0], 1):
            bottom.append(notation.factor(x.arguments[1]))
        else:
            top.append(notation.factor(x))
    row = joined(top, (" ",)) or ("1",)
    return (Quotient(row, joined(bottom, (" ",))),) if bottom else row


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
