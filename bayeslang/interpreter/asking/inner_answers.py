"""A question's answer for each value of the variables that it is given."""

import math
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

from bayeslang.errors import ImpossibleError
from bayeslang.inference.cases.batch_case import BatchCase, BatchTerms
from bayeslang.inference.cases.batches import BatchPlan
from bayeslang.inference.cases.input_columns import InputColumns
from bayeslang.inference.closed_forms.moments import mean_of_sum, variance_of_sum
from bayeslang.inference.posterior import Posterior
from bayeslang.inference.reweighting import Reweighted, can_reweight
from bayeslang.interpreter.asking.answer_tables import AnswerTable
from bayeslang.interpreter.asking.conditions import Conditions
from bayeslang.interpreter.operands.elementwise import can_hit_a_point
from bayeslang.interpreter.values.error_sources import Perturbation
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, applications
from bayeslang.model.breakpoints import meetings
from bayeslang.model.expression import Expr, Point, Term, Variable, substitute, variables_of
from bayeslang.model.functionals import of_formula
from bayeslang.model.inputs import Input
from bayeslang.model.laws import Law
from bayeslang.model.ranges import sign
from bayeslang.model.solving import solve_linear
from bayeslang.model.vectors import take
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import HALF, Array, Number, Value, to_float
from bayeslang.numerics.estimate import Estimate, Method, magnitude
from bayeslang.numerics.interval import Interval
from bayeslang.questions.ask import ask
from bayeslang.questions.question import Question

_RANGES = {"prob": Interval(0, 1), "cdf": Interval(0, 1), "correlation": Interval(-1, 1)}
_SIGNED = ("mean", "median", "mode", "quantile", "covariance", "loo")
_MOST_INTEGRALS, _MOST_WORK = 500, 30_000_000
"""Either takes a few seconds: so many integrals one by one, or so many likelihoods."""
_NODES = 100
"""About as many values of a continuous variable are needed."""
_DRAWS, _DRAWS_TO_COMPARE = 20_000, 200_000
"""Where a threshold decides, a small error in each case is a large one in their sum."""
PLANNED = ("prob", "cdf", "pdf", "odds", "mean", "median", "mode", "quantile", "sd", "variance")


class InnerAnswers(AnswerTable):
    def __init__(self, posterior: Posterior, question: Question, conditions: Conditions) -> None:
        super().__init__(posterior, conditions.variables, question.words)
        self._question, self._conditions = question, conditions
        self.bounds = _RANGES.get(question.word, Interval(-math.inf if question.word in _SIGNED else 0))
        self._inputs: list[Variable] = [Input(variable) for variable in conditions.variables]
        self._plans: dict[int | None, tuple[Question, BatchPlan] | None] = {}
        self._samples: dict[tuple[int | None, bool], Reweighted] = {}
        self._chances: dict[Number, InnerAnswers] = {}

    def estimates(self) -> Iterable[Estimate]:
        return [*super().estimates(), *(x for table in self._chances.values() for x in table.estimates())]

    def values(
        self, row: int | None, perturbation: Perturbation | None, threshold: Number | None, *given: Value
    ) -> Value:
        """A quantile is above a threshold where the chance of being below that is less than its level."""
        question = self._question
        is_quantile = question.word in ("median", "quantile") and _has_density(question.subject.term)
        if threshold is None or not is_quantile or row is not None or self._continuous:
            return super().values(row, perturbation, threshold, *given)
        if threshold not in self._chances:
            below = question._replace(word="cdf", argument=threshold)
            self._chances[threshold] = InnerAnswers(self._posterior, below, self._conditions)
        level = HALF if question.word == "median" else question.argument
        chance = self._chances[threshold].values(None, perturbation, level, *given)
        return arithmetic.add(
            threshold, arithmetic.simplest(np.sign(to_float(arithmetic.subtract(level, chance))))
        )

    def term(self, arguments: Sequence[Term], row: int | None, perturbation: Perturbation | None) -> Term:
        """Given a continuous variable, a formula if there is one, for the outer question to work on."""
        if not self._continuous or (formula := self._formula(row)) is None:
            return super().term(arguments, row, perturbation)
        self._method = max(self._method, Method.CLOSED_FORM)
        return substitute(formula, dict(zip(self._inputs, arguments, strict=True)))

    def needs_draws(self, row: int | None) -> bool:
        planned = self._planned(row) if self._continuous else None
        return super().needs_draws(row) or bool(planned and _is_slow(planned[1], _NODES))

    def _single(self, given: tuple[Value, ...]) -> Estimate | None:
        try:
            return ask(self._conditions.at(self._posterior, given), self._question).estimate  # type: ignore[attr-defined, no-any-return]
        except ImpossibleError:
            return None

    def _planned(self, row: int | None) -> tuple[Question, BatchPlan] | None:
        """The question about one element, and its plan."""
        question = self._question
        if row not in self._plans and len(question.subjects) == 1 and question.word in PLANNED:
            term, at = question.subject.term, cast(Term, question.argument)
            term, at = (term, at) if row is None else (take(term, row), at if at is None else take(at, row))
            subject = question.subject._replace(term=term, keys=None)
            question = with_event(question._replace(subjects=(subject,), argument=at))
            given = dict(zip(self._inputs, self._variables, strict=True))
            plan = self._posterior.batch_plan(given, [question.subject.term], question.word == "prob")
            self._plans[row] = question, plan
        return self._plans.get(row)

    def _formula(self, row: int | None) -> Term | None:
        planned = self._planned(row)
        case = planned and planned[1].formulas
        return _formula(planned[0], case) if planned and case else None

    def _has_formulas(self, row: int | None) -> bool:
        planned = self._planned(row)
        if not planned or not (case := planned[1].formulas):
            return False
        return is_one_unknown(case) or self._formula(row) is not None

    def _batch(self, columns: list[Array], row: int | None, is_compared: bool) -> Estimate | None:
        if (planned := self._planned(row)) is None:
            return None
        (question, plan), values = planned, dict(zip(self._inputs, columns, strict=True))
        if (case := plan.formulas) and self._has_formulas(row):
            if len(case.laws) > 1 and (formula := self._formula(row)) is not None:
                return _evaluated(formula, case, values)
            return asked_of_vectors(
                question, case.as_vectors(values, is_compared and question.word == "prob")
            )
        if plan.is_finite and len(plan.cases) == 1 and not self._continuous:
            return None  # One by one, a finite model's answers are exact.
        is_slow = _is_slow(plan, _NODES ** len(self._continuous) if self._continuous else len(columns[0]))
        if is_slow or not plan.is_integrable:
            found = self._reweighted(question, columns, row, is_compared, is_slow)
            if found or not plan.is_integrable:
                return found
        if any(case.may_hide_a_peak(values) for case in plan.cases):
            return None
        return averaged(plan, question.word, values, is_compared)

    def _reweighted(
        self, question: Question, columns: list[Array], row: int | None, is_compared: bool, is_slow: bool
    ) -> Estimate | None:
        """Where each case alone would be sampled, or an integral for each `is_slow`."""
        term = question.subject.term
        if question.word not in ("prob", "mean") or not can_reweight(self._posterior, self._variables, term):
            return None
        if (row, is_compared) not in self._samples:
            alone = self._method_alone(columns)
            if alone < (Method.QUADRATURE if is_slow else Method.SAMPLING):
                return None
            if not np.isfinite(self._posterior.mean(term).floats):
                return None
            is_settled_later = alone < Method.SAMPLING and not self._continuous
            draws = _DRAWS_TO_COMPARE if is_compared and not is_settled_later else _DRAWS
            self._samples[row, is_compared] = Reweighted(self._posterior, self._variables, term, draws)
        return self._samples[row, is_compared].means(columns)


def with_event(question: Question) -> Question:
    """A `cdf` as the `prob` that it is."""
    if question.word != "cdf":
        return question
    event = ops.at_most(question.subject.term, cast(Term, question.argument))
    return question.about(event)._replace(word="prob")


def is_one_unknown(case: BatchCase, or_interval: bool = False) -> bool:
    """Whether the term is linear in the only unknown, or says that this lies in an interval."""
    if len(case.laws) != 1:
        return False
    return (_chance if or_interval else affine)(case.terms[0], case.laws) is not None


def averaged(plan: BatchPlan, word: str, columns: InputColumns, is_compared: bool) -> Estimate | None:
    match word:
        case "prob":
            return plan.probability(columns, is_compared)
        case "mean":
            return plan.mean(columns)
        case "variance" | "sd":
            return plan.variance(columns).sqrt() if word == "sd" else plan.variance(columns)
    return None


def _is_slow(plan: BatchPlan, count: int) -> bool:
    return count * plan.work > _MOST_WORK or (count > _MOST_INTEGRALS and not plan.is_integrable)


def asked_of_vectors(question: Question, vectors: BatchTerms) -> Estimate:
    (term,), possible = vectors
    value, error, method = ask(Posterior(), question.about(term)).estimate  # type: ignore[attr-defined]
    places = np.where(possible, possible.cumsum() - 1, -1)
    padded = value if possible.all() else arithmetic.joined([value, np.array([math.nan])])
    return Estimate(padded[places], np.append(np.broadcast_to(error, len(value)), 0.0)[places], method)


def _has_density(term: Term) -> bool:
    """As `max(x, 0)` has not."""
    return (
        isinstance(term, Expr)
        and not can_hit_a_point(term)
        and not any(meetings(x, True) for x in applications(term))
    )


def _evaluated(formula: Term, case: BatchCase, columns: dict[Variable, Array]) -> Estimate:
    """Its terms may cancel, so each value has the rounding of the largest."""
    values = to_float(Point({v: to_float(x) for v, x in columns.items()}, 1).value(formula))
    values = np.where(case.evidence(columns).is_zero, math.nan, values)
    return Estimate(values, 1e-13 * float(np.nanmax(magnitude(values), initial=0.0)))


def _formula(question: Question, case: BatchCase) -> Term | None:
    """The answer as a term in the inputs."""
    (term,), word = case.terms, question.word
    laws = {variable: law for variable, law in case.laws.items() if variable in variables_of([term])}
    if not all(law.is_proper for law in laws.values()):
        return None
    if word == "prob":
        return _chance(term, laws)
    if (form := affine(term, laws) if laws else None) is None or not laws.keys() >= form.slopes.keys():
        return None if laws else {"mean": term, "median": term, "sd": 0, "variance": 0}.get(word)
    own = [laws[variable] for variable in form.slopes]  # type: ignore[index]
    if word == "mean":
        return mean_of_sum(form, (of_formula("mean", law) for law in own))
    if word in ("variance", "sd"):
        total = variance_of_sum(form, (of_formula("variance", law) for law in own))
        return ops.sqrt(total) if word == "sd" else total
    (slope, law), *others = zip(form.slopes.values(), own, strict=True)
    if word not in ("median", "quantile") or others or isinstance(slope, Expr) or law.is_discrete:
        return None
    level = HALF if word == "median" else question.argument
    return ops.add(
        form.offset, ops.multiply(slope, of_formula("quantile", law, level if sign(slope) > 0 else 1 - level))
    )


def _chance(event: Term, laws: dict[Variable, Law]) -> Term | None:
    if len(laws) != 1:
        return None if laws else ops.where(event, 1, 0)
    ((variable, law),) = laws.items()
    if (ends := solve_linear(event, variable, law.is_discrete)) is None:
        return None
    low = ops.subtract(ends.low, 1) if law.is_discrete else ends.low
    if ops.is_infinite(ends.low) or ops.is_infinite(ends.high):
        return of_formula("cdf", law, ends.high) if ops.is_infinite(ends.low) else of_formula("sf", law, low)
    return ops.maximum(ops.subtract(of_formula("cdf", law, ends.high), of_formula("cdf", law, low)), 0)
