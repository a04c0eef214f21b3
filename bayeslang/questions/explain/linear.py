"""Regression: coefficients that enter a normal mean linearly are updated together."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.model import laws
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, same, subterms
from bayeslang.model.expression import Expr, Term, Variable, size_of, variables_of
from bayeslang.model.factors import Factor, NormalSummary, Observation, ObservedDraws
from bayeslang.model.ranges import is_whole
from bayeslang.model.vectors import total
from bayeslang.numerics import arithmetic
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.questions.answers import Step
from bayeslang.questions.explain.problem import Problem, few
from bayeslang.questions.notation import Unwritable, call
from bayeslang.questions.question import Subject
from bayeslang.render.equations import Caption, Formula, Line, Piece, Power, Quotient, Row, Symbol, Words
from bayeslang.render.tables import Columns

_MOST_COEFFICIENTS, _WIDEST_MATRIX = 24, 5
_X, _Y, _P, _PRIOR_P = Symbol("X"), Symbol("y"), Symbol("P"), Symbol("P", "0")
_TRANSPOSED = Power((_X,), (Words("T"),))


def linear_unknowns(problem: Problem) -> list[Variable]:
    """Normal unknowns that are updated together. The plan may name a scalar after each element."""
    updates = problem.plan.updates
    names = {update.variable.name.partition("[")[0] for update in updates if is_linear(update.rule)}
    normal = {
        u.variable
        for u in updates
        if isinstance(u.posterior, laws.Parametric) and u.posterior.family.is_gaussian
    }
    for law in filter(None, map(_normal_law, problem.informed.factors)):
        if len(in_mean := normal & variables_of(law.parameters[:1])) > 1 and affine(
            law.parameters[0], in_mean
        ):
            names |= {variable.name for variable in in_mean}
    return [variable for variable in problem.variables if variable.name in names]


def _normal_law(factor: Factor) -> laws.Parametric | None:
    law = _law(factor) if isinstance(factor, Observation | NormalSummary) else None
    return law if law and law.family.is_gaussian else None


def linear_steps(problem: Problem) -> Iterator[Step]:
    if not (unknowns := linear_unknowns(problem)):
        return
    count = sum(variable.size or 1 for variable in unknowns)
    coefficients = _coefficients(problem, unknowns)
    others = [v for v in problem.variables if v not in unknowns and v in problem.behind_data]
    given: Line = (" given ", Formula(problem.listed(others))) if others else ()
    is_log = any(law.family.has_log_location for law in map(_law, problem.informed.factors) if law)
    opening: Line = (
        "With ",
        Formula(problem.listed(unknowns)),
        f" as one vector of {count:,} coefficients, the mean of the {'logs of the ' * is_log}data ",
        Formula((_Y,)),
        ", less any constant, is ",
        Formula((_X,)),
        " times that vector. Completing the square makes its posterior normal",
        *given,
        ".",
    )
    sd, products = _normal_equations(problem, unknowns, coefficients if len(coefficients) == count else {})
    lines = [opening, *_update(problem, sd)]
    if others and all(variable.law.is_proper for variable in unknowns):
        lines.append(_marginal(problem, sd, given[1]))
    yield Step("The coefficients are updated together", tuple(lines), products)
    if table := _moments(problem, coefficients):
        remarks: list[Line] = [("These average over ", given[1], ".")] if others else []
        if len(coefficients) < count:
            remarks.append((f"They are {len(coefficients)} of the {count:,}.",))
        yield Step("Each coefficient's posterior", (), table, tuple(remarks))


def _law(factor: Factor) -> laws.Parametric | None:
    return (
        factor.law if isinstance(factor, ObservedDraws) and isinstance(factor.law, laws.Parametric) else None
    )


def _variance(problem: Problem, sd: Term | None) -> Row | None:
    """`sd` is that of every row, or None if they differ."""
    try:
        return None if sd is None else problem.notation.term(ops.power(sd, 2))
    except Unwritable:
        return None


def _marginal(problem: Problem, sd: Term | None, others: Piece) -> Line:
    """What is left of the likelihood once the coefficients are integrated out."""
    variance = _variance(problem, sd)
    noise: Row = (Power((Symbol("W"),), ("-1",)),) if variance is None else (*variance, " ", Symbol("I"))
    covariance = (*noise, " + ", _X, " ", Power((_PRIOR_P,), ("-1",)), " ", _TRANSPOSED)
    law = call("mvnormal", (_X, " ", Symbol("m", "0")), covariance)
    return "Integrating them out leaves ", Formula((_Y, " ~ ", *law)), " as the likelihood of ", others, "."


def is_linear(rule: str) -> bool:
    return "linear" in rule


def _update(problem: Problem, sd: Term | None) -> list[Line]:
    variance = _variance(problem, sd)

    def weighted(last: Symbol) -> Row:
        if variance is None:
            return _TRANSPOSED, " ", Symbol("W"), " ", last
        return (Quotient((_TRANSPOSED, " ", last), variance),)

    mean: Row = (Power((_P,), ("-1",)), " (", _PRIOR_P, " ", Symbol("m", "0"), " + ", *weighted(_Y), ")")
    weights: Line = (" ", Formula((Symbol("W"),)), " is the precision of the data.") * (variance is None)
    return [
        (Caption("precision"), Formula((_P, " = ", _PRIOR_P, " + ", *weighted(_X)))),
        (Caption("mean"), Formula((Symbol("m"), " = ", *mean))),
        (
            Formula((Symbol("m", "0"),)),
            " and ",
            Formula((_PRIOR_P,)),
            " are the prior's mean and precision (its inverse covariance, 0 if it is flat).",
            *weights,
        ),
    ]


def _coefficients(problem: Problem, unknowns: list[Variable]) -> dict[str, Term]:
    """Each scalar by its name. Of many, those that are asked about and the first few."""
    subjects = (Subject(each, each.name, problem.question.keys.get(each)) for each in unknowns)
    every = {each.words: each.term for subject in subjects for each in subject.elements()}
    if len(every) <= _MOST_COEFFICIENTS:
        return every
    parts = list(islice(subterms(*problem.terms), 100))
    asked = (name for name, term in every.items() if any(same(term, part) for part in parts))
    shown = {*few(every), *few(asked)}
    return {name: term for name, term in every.items() if name in shown}


def _normal_equations(
    problem: Problem, unknowns: list[Variable], coefficients: dict[str, Term]
) -> tuple[Term | None, Columns | None]:
    """The sd of the rows and the sums of products, if the data have one sd."""
    data, *others = problem.informed.factors
    if others or not isinstance(data, ObservedDraws) or not (law := _normal_law(data)):
        return None, None
    mean, sd = law.parameters
    are_counts = isinstance(data, NormalSummary) or (
        not isinstance(data.weight, Expr) and is_whole(data.weight)
    )
    if size_of(sd) is not None or not are_counts:
        return None, None
    form = affine(mean, unknowns) if 0 < len(coefficients) <= _WIDEST_MATRIX and data.size else None
    if form is None or variables_of([form.offset, data.data[0], *form.slopes.values()]):
        return sd, None
    slopes = {name: s for name, x in coefficients.items() for atom, s in form.slopes.items() if same(atom, x)}
    if not len(slopes) == len(form.slopes) == len(coefficients):
        return sd, None
    counts = ops.multiply(np.ones(data.size or 1, dtype=int), data.weight)

    def products(column: Term) -> Estimate:
        sums = [total(ops.multiply(counts, slope, column)) for slope in slopes.values()]
        return Estimate.of(arithmetic.array(sums))

    matrix = {f"XᵀX, {name}": products(slope) for name, slope in slopes.items()}
    return sd, {
        "row": arithmetic.array(list(slopes)),
        **matrix,
        "Xᵀy": products(ops.subtract(data.data[0], form.offset)),
    }


def _moments(problem: Problem, coefficients: dict[str, Term]) -> Columns | None:
    """None where each would be another round of sampling."""
    if problem.answer.method == str(Method.SAMPLING):
        return None
    posterior, terms = problem.posterior, coefficients.values()
    try:
        means = [posterior.mean(term) for term in terms]
        sds = [posterior.variance(term).sqrt() for term in terms]
    except BayesError:
        return None
    names = arithmetic.array(list(coefficients))
    return {"coefficient": names, "mean": Estimate.stack(means), "sd": Estimate.stack(sds)}
