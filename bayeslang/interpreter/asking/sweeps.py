"""A question for each element of a list, planned once.

The position in the list becomes an unknown, which the question and those inside it are all given. So the
statements run once, and one batch has all the answers. What it cannot give is left to be asked row by row.
"""

import math
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from itertools import compress

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.inference.cases.batch_case import BatchCase
from bayeslang.inference.cases.batches import BatchPlan, plan_along
from bayeslang.inference.cases.input_columns import InputColumns
from bayeslang.inference.network import Network
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.asking import changes, direct
from bayeslang.interpreter.asking.asked_alone import may_be_round, spot_rows
from bayeslang.interpreter.asking.conditions import Conditions
from bayeslang.interpreter.asking.inner_answers import (
    PLANNED,
    asked_of_vectors,
    averaged,
    is_one_unknown,
    with_event,
)
from bayeslang.interpreter.asking.posing import Posed, as_number, operands, pose
from bayeslang.interpreter.context import propagation
from bayeslang.interpreter.context.scope import QuestionRow, Scope
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.values.types import Quantity
from bayeslang.model.expression import Point, Term, Variable, size_of, variables_of
from bayeslang.model.factors import Condition
from bayeslang.model.inputs import RowNumbers
from bayeslang.numerics.arithmetic import Array, scalar, to_float
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import Weight
from bayeslang.questions.accuracy import meets_every_aim
from bayeslang.questions.answers import Answer, Number
from bayeslang.questions.answers.simple import single
from bayeslang.questions.ask import ask
from bayeslang.questions.question import Question
from bayeslang.questions.widening import widened
from bayeslang.syntax import tree

_FEWEST, _FEWEST_INTEGRALS = 12, 25
"""Fewer rows are as quick one by one."""
_NEARLY_SURE = 1 - 1e-6
"""A larger chance is shown by its distance from 1, whose digits a sum or an integral loses."""
_POSITION: ContextVar[Variable | None] = ContextVar("position", default=None)
Answers = dict[int, Answer]


def answers(
    scope: Scope, node: tree.Question, count: int, local: tuple[str, Quantity] | None = None
) -> Answers:
    """By position, in the lists after `given` and `with` or else in the one that a `local` runs through."""
    is_listed = node.word in (*PLANNED, "credible") and not (node.callee and scope.is_variable(node.word))
    if count < _FEWEST or not is_listed or scope.rerun or _POSITION.get() is not None:
        return {}
    try:
        return _Sweep(scope, node, count, local).answers()
    except (BayesError, FloatingPointError):
        check_time()
        return {}  # Asked alone, a row that is at fault will say why.


def given_too(posed: Posed) -> tuple[Variable, ...]:
    """The position, if a list is being swept and this question inside it depends on that."""
    if (position := _POSITION.get()) is None:
        return ()
    given, terms = posed.conditions, [*posed.question.terms, *posed.conditions.variables]
    factors = [*posed.posterior.factors_linked_to(terms), *posed.posterior.givens] if terms else ()
    if terms and position not in Network.of(factors, terms).laws:
        return ()
    require(bool(given.variables) and not given.events and not given.drawn and _is_plain(posed))
    return (position,)


def check_not_swept() -> None:
    """For what takes the model as it is, and so cannot be given the position."""
    require(_POSITION.get() is None)


def require(holds: object) -> None:
    """Gives up a plan that several rows or runs would share. Its caller then asks each alone."""
    if not holds:
        raise BayesError("this differs from row to row in more than its numbers")


def _is_plain(posed: Posed) -> bool:
    """A list with no unknown but the position would be a sample, whose statistics are asked for."""
    terms = [each.term for each in posed.question.subjects]
    return bool(terms) and all(variables_of([term]) - {_POSITION.get()} for term in terms)


class _Sweep:
    def __init__(
        self, scope: Scope, node: tree.Question, count: int, local: tuple[str, Quantity] | None
    ) -> None:
        self._outer, self._node, self._local, self._count = scope, node, local, count
        self._position = Variable("row", law=RowNumbers(np.arange(count)))
        self._alone = cache(self._asked_alone)

    def answers(self) -> Answers:
        self._alone(0)  # It shows at little cost if the answers are sampled, or inherit errors.
        if not (found := dict(self._batch(scope := self._scope(self._position)))):
            return {}
        if (method := _inherited(scope)) != Method.EXACT:
            found = {row: widened(answer, [], method) for row, answer in found.items()}
        rows = sorted(found)
        places = spot_rows(len(rows), _method(found[rows[0]]) == Method.QUADRATURE)
        require(all(_agree(found[rows[i]], self._alone(rows[i])) for i in places))
        return _without_ties(found, self._node.word in ("prob", "cdf"))

    def _scope(self, position: int | Variable) -> Scope:
        scope = self._outer.afresh()
        scope.locals, scope.closure = self._outer.locals, self._outer.closure
        scope.row = None if self._local else QuestionRow(position)
        if self._local:
            scope.locals = {**scope.locals, self._local[0]: lists.item_at(self._local[1], position)}
        return scope

    def _posed(self, scope: Scope, are_events_applied: bool) -> Posed:
        """Events that are not applied come back as its variables."""
        with changes.applied(scope, self._node) as node:
            given = operands(scope, node)
            events, variables = given.conditions[:2]
            require(not variables and not given.conditions.drawn and direct.value(scope, node, given) is None)
            if not are_events_applied:
                given = given._replace(conditions=Conditions(variables=events, words=given.conditions.words))
            posed = pose(scope, node, given, node.word)
        terms = [*posed.question.terms, posed.question.argument, *events]
        require(len(posed.about) == 1 and not any(map(size_of, terms)))
        is_statement = isinstance(scope.statement, tree.Ask) and scope.statement.question.span == node.span
        return posed if is_statement else as_number(posed)

    def _asked_alone(self, row: int) -> Answer:
        posed = self._posed(scope := self._scope(row), True)
        require(not posed.posterior.letters(posed.question.terms))
        answer = widened(ask(posed.posterior, posed.question), [], _inherited(scope))
        require(not answer.notes and _method(answer) < Method.SAMPLING)
        return answer

    def _planned(self, scope: Scope) -> tuple[Question, BatchPlan, InputColumns]:
        token = _POSITION.set(self._position)
        try:
            posed = self._posed(scope, False)
            require(_is_plain(posed))
        finally:
            _POSITION.reset(token)
        question, events = with_event(posed.question), posed.conditions.variables
        term = question.subject.term
        factors = [
            *posed.posterior.factors_linked_to([term, self._position, *events]),
            *map(Condition, events),
        ]
        return question, *plan_along(self._position, self._count, factors, term, question.word == "prob")

    def _batch(self, scope: Scope) -> Iterator[tuple[int, Answer]]:
        question, plan, columns = self._planned(scope)
        case, is_event = plan.formulas, question.word in ("prob", "odds")
        if case and is_one_unknown(case, is_event):
            for rows in _alike(case, columns):
                yield from self._by_formula(question, case, columns, rows)
        elif case and question.word == "prob" and (chances := case.chances_by_runs(columns)):
            yield from ((row, single(each)) for row, each in enumerate(chances) if each is not None)
        elif found := self._mixture(question, plan, columns) or self._integrals(question, plan, columns):
            yield from _numbers(found, question.word == "prob")
        elif case and not scope.sources.tables:  # Their errors may be too large in any row.
            yield from _filled_in(question, case, columns, np.flatnonzero(~case.evidence(columns).is_zero))

    def _is_found_by(self, method: Method) -> bool:
        """The ends of a list are often special, as a weight of 0 is, so the rows beside them are tried."""
        return all(_method(self._alone(row)) == method for row in (1, self._count - 2))

    def _mixture(self, question: Question, plan: BatchPlan, columns: InputColumns) -> Estimate | None:
        is_event = question.word == "prob"
        are_plain = all(case.has_formulas and is_one_unknown(case, is_event) for case in plan.cases)
        if not (plan.cases and are_plain and question.word in ("prob", "mean")):
            return None
        if not self._is_found_by(Method.CLOSED_FORM):
            return None
        return plan.mixed(
            columns, [asked_of_vectors(question, x.as_vectors(columns, True)) for x in plan.cases]
        )

    def _integrals(self, question: Question, plan: BatchPlan, columns: InputColumns) -> Estimate | None:
        """Along one axis, as double integrals are quicker alone. A row with several peaks has no bound."""
        is_worth_it = self._count >= _FEWEST_INTEGRALS and plan.is_integrable and plan.axes == 1
        if not (is_worth_it and self._is_found_by(Method.QUADRATURE)):
            return None
        found = averaged(plan, question.word, columns, False)
        is_sound = np.all([case.has_one_peak(columns) for case in plan.cases], axis=0)
        return found and found._replace(error=np.where(is_sound, found.error, np.inf))

    def _by_formula(
        self, question: Question, case: BatchCase, columns: InputColumns, rows: Array
    ) -> Iterator[tuple[int, Answer]]:
        """An array is exact as a whole or not at all, so it will not do where only some rows are."""
        (term,), possible = case.as_vectors({v: x[rows] for v, x in columns.items()}, False)
        require(bool(possible.any()))
        found, rows = _asked(question, term), rows[possible]
        alone = (_method(self._alone(row)) for row in rows[[0, -1]].tolist())
        if _method(found) != Method.EXACT and Method.EXACT in alone:
            return _filled_in(question, case, columns, rows)
        return ((row, found.at(place)) for place, row in enumerate(rows.tolist()))


def _filled_in(
    question: Question, case: BatchCase, columns: InputColumns, rows: Array
) -> Iterator[tuple[int, Answer]]:
    """Each row's numbers are put into the one plan."""
    for row in rows.tolist():
        yield row, _asked(question, *case.at({v: scalar(x[row]) for v, x in columns.items()}))


def _asked(question: Question, term: Term) -> Answer:
    answer = ask(Posterior(), question.about(term))
    require(not answer.notes)
    return answer


def _alike(case: BatchCase, columns: InputColumns) -> list[Array]:
    """The rows in which the same parameters are whole, as that decides whether a formula is rational."""
    point = Point(columns, 1)
    terms = [term for law in case.laws.values() for term in law.terms]
    groups, firsts = row_groups([to_float(point.value(x)) % 1 == np.zeros(point.count) for x in (0, *terms)])
    return [np.flatnonzero(groups == group) for group in range(len(firsts))]


def _numbers(found: Estimate, is_chance: bool) -> Iterator[tuple[int, Answer]]:
    """The rows that need no note, but for the two ends, which may have better answers."""
    kept = meets_every_aim(found) & ((not is_chance) | (found.floats < _NEARLY_SURE))
    for row in (np.flatnonzero(kept[1:-1]) + 1).tolist():
        value, error = float((number := found.at(row)).floats), float(number.error)
        yield row, single(Weight(math.log(value), error / value, found.method) if is_chance else number)


def _without_ties(found: Answers, is_chance: bool) -> Answers:
    """A row that may be a round number is asked alone, where symmetry or a finer method can tell."""
    numbers = {row: x.estimate for row, x in found.items() if isinstance(x, Number) and x.estimate.error}
    ties = set(
        compress(numbers, may_be_round(Estimate.stack(list(numbers.values())), is_chance) if numbers else ())
    )
    return {row: answer for row, answer in found.items() if row not in ties}


def _inherited(scope: Scope) -> Method:
    """That of the numbers which it rests on. Their errors would have to be followed row by row."""
    require(not (scope.sources | scope.upstream).so_far().values)
    return propagation.method(scope)


def _method(answer: Answer) -> Method:
    return max(each.method for each in answer.estimates())


def _agree(a: Answer, b: Answer) -> bool:
    is_as_exact = _method(a) == Method.EXACT or _method(b) != Method.EXACT
    return (
        type(a) is type(b)
        and is_as_exact
        and not any(map(Estimate.contradicts, a.estimates(), b.estimates()))
    )
