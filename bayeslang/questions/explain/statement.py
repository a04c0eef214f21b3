"""The prior, the data, and Bayes' theorem where no rule gives its integral."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.model.expression import Variable, in_order
from bayeslang.model.factors import Condition, Observation
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Step
from bayeslang.questions.explain import kernels
from bayeslang.questions.explain.notation import Unwritable, is_row_number
from bayeslang.questions.explain.problem import MOST_LINES, Problem, few
from bayeslang.render.equations import Caption, Code, Formula, Line, Quotient, Row, Symbol
from bayeslang.render.tables import Columns

_LONGEST_CODE, _MOST_DATA, _GRID_POINTS = 160, 12, 7


def prior_step(problem: Problem) -> Step:
    lines = [_prior(problem, variable) for variable in problem.variables[:MOST_LINES]]
    if more := len(problem.variables) - len(lines):
        lines.append((f"… and {more:,} more.",))
    if problem.informed.factors:
        return Step("The model", tuple(lines))
    title = "No observation bears on it" if problem.posterior.factors else "Nothing is observed"
    return Step(title, (("So the answer is the prior's.",), *lines))


def _prior(problem: Problem, variable: Variable) -> Line:
    notation = problem.notation
    name, each = notation.term(variable), f", for each of {variable.size:,} elements" if variable.size else ""
    try:
        if is_row_number(variable):
            raise Unwritable
        line: Line = (
            Formula((*name, " ~ ", *notation.law(variable.law))),
            "" if variable.law.sums_to_one else each,
        )
    except Unwritable:
        declared = problem.statements.get(variable)
        line = (_code(declared),) if declared else (Formula(name), f" is as it was declared{each}")
    if variable in problem.integrated and not variable.law.is_discrete:
        with suppress(Unwritable):
            density = problem.density([variable], in_order(variable.law.parents))
            line += (", so ", Formula((*density, " ∝ ", *kernels.of_prior(notation, variable))))
    return line


def _code(text: str) -> Code:
    text = " ".join(text.split())
    return Code(text if len(text) <= _LONGEST_CODE else f"{text[:70]} … {text[-70:]}")


def data_step(problem: Problem) -> Step:
    factors = problem.informed.factors
    texts = dict.fromkeys(problem.statements[factor] for factor in factors if factor in problem.statements)
    lines: list[Line] = [(_code(text),) for text in few(texts)]
    if len(texts) > len(lines):
        lines.append((f"… and {len(texts) - len(lines):,} more statements.",))
    if given := problem.question.given:
        lines.append(("What is given, ", Code(given), ", counts as an observation."))
    if not problem.integrated or not (likelihoods := _likelihoods(problem)):
        return Step("The data", tuple(lines))
    for position, likelihood in enumerate(likelihoods):
        opening: Row = (" × ",) if position else (*_of_unknowns(problem, "L"), " ∝ ")
        lines.append((Caption("" if position else "likelihood"), Formula((*opening, *likelihood.row))))
    if len(likelihoods) < len(factors):
        lines.append((Caption(""), "where the conditions hold, and 0 elsewhere"))
    columns = [each.columns for each in likelihoods if each.columns]
    if len(columns) == 1 and len(columns[0]["i"]) <= _MOST_DATA:  # type: ignore[arg-type]
        return Step("The data and their likelihood", tuple(lines), columns[0])
    if columns:
        lines.append(("A letter with the subscript ", Formula((Symbol("i"),)), " is one row's value."))
    if any("w" in each for each in columns):
        lines.append((Formula((Symbol("w", "i"),)), " is how many times that row counts."))
    return Step("The data and their likelihood", tuple(lines))


def _likelihoods(problem: Problem) -> list[kernels.Likelihood]:
    """Those of all the draws, or of none: some alone would not be the likelihood."""
    factors = [factor for factor in problem.informed.factors if not isinstance(factor, Condition)]
    observations = [factor for factor in factors if isinstance(factor, Observation)]
    if len(observations) < len(factors) or len(factors) > MOST_LINES:
        return []
    taken = {variable.name for variable in problem.variables}
    try:
        return [kernels.Likelihood(problem.notation, factor, taken) for factor in observations]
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
        *problem.glossary(unknowns),
        (Caption("posterior"), posterior),
        (Caption("evidence"), Formula((*integral, " = ", evidence) if evidence else integral)),
    ]
    if any(isinstance(factor, Condition) for factor in problem.informed.factors):
        lines.append(("A condition has the likelihood 1 where it holds, and 0 elsewhere.",))
    if problem.answer.method == str(Method.SAMPLING):
        lines.append(("There are too many unknowns for a grid, so integrals are averages over draws.",))
    yield Step("Bayes' theorem", tuple(lines), _grid(problem, evidence) if evidence else None)


def _evidence(problem: Problem) -> Weight | None:
    """None under an improper prior, and where it would take more sampling than the answer did."""
    if problem.plan.sampled and problem.question.word != "evidence":
        return None
    try:
        return problem.informed.evidence()
    except BayesError:
        return None


def _grid(problem: Problem, evidence: Weight) -> Columns | None:
    """For one unknown: the theorem at a few round values."""
    (unknown, *others), posterior = problem.integrated, problem.informed
    if others or unknown.size is not None:
        return None
    try:
        before, after = posterior.prior.marginal(unknown), posterior.marginal(unknown)
        if before.atoms() or after.atoms():
            return None
        low, high = (to_float(after.quantile(0.02, upper).value) for upper in (False, True))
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
    unit = 10.0 ** np.floor(np.log10((high - low) / _GRID_POINTS))
    step = next(unit * k for k in (1, 2, 5, 10) if (high - low) / (unit * k) <= _GRID_POINTS + 1)
    points: Array = np.arange(np.floor(low / step) + 1, np.ceil(high / step)) * step + 0.0
    return points
