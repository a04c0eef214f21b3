"""The data, and Bayes' theorem where no rule gives its integral."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.model.expression import Variable
from bayeslang.model.factors import Condition, ObservedDraws
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Step
from bayeslang.questions.elements import central
from bayeslang.questions.explain.likelihoods import Likelihood, OfDraws, OfVectors
from bayeslang.questions.explain.problem import MOST_LINES, Problem, few
from bayeslang.questions.notation import MOST_ITEMS, Unwritable
from bayeslang.render.equations import Caption, Code, Formula, Line, Quotient, Row, Symbol
from bayeslang.render.numbers import round_step
from bayeslang.render.tables import Columns

_MOST_DATA, _GRID_POINTS = 12, 7


def statements_of(problem: Problem) -> list[Line]:
    """The observations that bear on the question, in the script's words."""
    factors = problem.informed.factors
    texts = dict.fromkeys(problem.statements[factor] for factor in factors if factor in problem.statements)
    lines: list[Line] = [(each.code,) for each in few(texts)]
    if len(texts) > len(lines):
        lines.append((f"… and {len(texts) - len(lines):,} more statements.",))
    if given := problem.question.given:
        lines.append(("What is given, ", Code(given), ", counts as an observation."))
    return lines


def data_step(problem: Problem) -> Step:
    lines = statements_of(problem)
    if not problem.integrated or not (likelihoods := _likelihoods(problem)):
        return Step("The data", tuple(lines))
    lists = [each for each in likelihoods if each.length]
    is_table = len(lists) == 1 and lists[0].length <= _MOST_DATA and lists[0].has_own_rows
    unlisted = (
        [] if is_table else [each for each in lists if each.length > MOST_ITEMS or not each.has_own_rows]
    )
    for position, each in enumerate(likelihoods):
        opening: Row = (" × ",) if position else (*_of_unknowns(problem, "L"), " ∝ ")
        values = () if is_table or each in unlisted else each.values
        caption = Caption("" if position else "likelihood")
        lines.append((caption, Formula((*opening, *each.row)), *each.remark, *values))
    if problem.has_conditions:
        lines.append((Caption(""), "where the conditions hold, and 0 elsewhere"))
    lines += problem.glossary(problem.integrated)
    if not all(each.has_own_rows for each in unlisted):
        lines.append(
            ("The data matter only through a few sums, so a few rows with those sums stand for them.",)
        )
    if unlisted:
        lines.append(("A letter with the subscript ", Formula((Symbol("i"),)), " is one row's value."))
    if not is_table and any("w" in each.columns for each in lists):
        lines.append((Formula((Symbol("w", "i"),)), " is how many times that row counts."))
    return Step("The data and their likelihood", tuple(lines), lists[0].columns if is_table else None)


def _likelihoods(problem: Problem) -> list[Likelihood]:
    """Those of all the draws, or of none: some alone would not be the likelihood."""
    factors = [f for f in problem.informed.factors if f.variables and not isinstance(f, Condition)]
    statements = {factor: each for factor in factors if (each := problem.statements.get(factor))}
    joint = {each for each in statements.values() if each.is_joint_normal}
    factors = [factor for factor in factors if statements.get(factor) not in joint]
    draws = [factor for factor in factors if isinstance(factor, ObservedDraws)]
    if len(draws) < len(factors) or len(factors) + len(joint) > MOST_LINES:
        return []
    taken = {problem.whole(variable).name for variable in problem.variables}
    try:
        return [*(OfDraws(problem.notation, each, taken) for each in draws), *(OfVectors() for _ in joint)]
    except Unwritable:
        return []


def _of_unknowns(problem: Problem, letter: str) -> Row:
    return Symbol(letter), "(", *problem.names(problem.integrated), ")"


def theorem_steps(problem: Problem) -> Iterator[Step]:
    if not (unknowns := problem.integrated):
        return
    product = (*problem.density(unknowns), " ", *_of_unknowns(problem, "L"))
    posterior = Formula((*problem.updated(unknowns), " = ", Quotient(product, (Symbol("Z"),))))
    integral: Row = (Symbol("Z"), " = ", *problem.integral(product, unknowns))
    evidence = _evidence(problem)
    lines: list[Line] = [
        *([] if _likelihoods(problem) else problem.glossary(unknowns)),
        (Caption("posterior"), posterior),
        (Caption("evidence"), Formula((*integral, " = ", evidence) if evidence else integral)),
    ]
    if problem.has_conditions:
        lines.append(("A condition has the likelihood 1 where it holds, and 0 elsewhere.",))
    if problem.answer.method == str(Method.SAMPLING):
        lines.append(("There are too many unknowns for a grid, so integrals are averages over draws.",))
    left = [each for each in unknowns if len(unknowns) == 1 or each in problem.plan.integrated]
    is_alone = (
        len(left) == 1
        and not problem.plan.sampled
        and (unknowns == left or len(problem.plan.integrated) == 1)
    )
    table = _grid(problem, left[0], evidence) if evidence and is_alone else None
    if table and len(unknowns) > 1:
        name = Formula(problem.notation.term(left[0]))
        lines.append(
            ("Only ", name, " is integrated numerically. Its likelihood here is averaged over the rest.")
        )
    yield Step("Bayes' theorem", tuple(lines), table)


def _evidence(problem: Problem) -> Weight | None:
    """None under an improper prior, and where it would take more sampling than the answer did."""
    if problem.plan.sampled and problem.question.word != "evidence":
        return None
    try:
        return problem.informed.evidence()
    except BayesError:
        return None


def _grid(problem: Problem, unknown: Variable, evidence: Weight) -> Columns | None:
    """For one unknown: the theorem at a few round values."""
    posterior = problem.informed
    if unknown.size is not None or unknown.law.parents:
        return None
    try:
        before, after = posterior.prior.marginal(unknown), posterior.marginal(unknown)
        if before.atoms() or after.atoms():
            return None
        low, high = central(after, Fraction(1, 50))
        if not 1e-9 * abs(high) < high - low < np.inf:  # No short numbers lie between.
            return None
        x = _round_points(low, high)
        prior, density = before.density(x), after.density(x)
    except BayesError:
        return None
    if np.any(prior.is_zero):
        return None
    product = density * evidence
    columns = {"prior": prior, "likelihood": product / prior, "prior × likelihood": product}
    return {unknown.name: x, **columns, "÷ Z = posterior": density}


def _round_points(low: float, high: float) -> Array:
    """Multiples of 1, 2 or 5 times a power of ten, strictly between the ends."""
    step = round_step((high - low) / (_GRID_POINTS + 1))
    points: Array = np.arange(np.floor(low / step) + 1, np.ceil(high / step)) * step + 0.0
    return points
