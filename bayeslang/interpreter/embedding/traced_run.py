"""A script that is interpreted and planned once, with an input in place of each bound number or list.

The interpreter's checks on those inputs become guards. A run whose values fail one, or that meets an error,
is left to the interpreter, which says what is wrong.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple, cast

from bayeslang.distributions.parameters import NOT_NEGATIVE, POSITIVE
from bayeslang.errors import LimitError
from bayeslang.files import Files
from bayeslang.inference.kept_plans import FormulasAt, KeptPlan, NeedsSolver
from bayeslang.inference.possibility import positive_where
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.asking import answers
from bayeslang.interpreter.asking.conditions import Conditions
from bayeslang.interpreter.asking.posing import Posed
from bayeslang.interpreter.asking.sweeps import require
from bayeslang.interpreter.context.domain_checks import postponing
from bayeslang.interpreter.embedding.plain_scripts import LONGEST_LIST
from bayeslang.interpreter.interpreter import Interpreter
from bayeslang.interpreter.observing.observation import compacted
from bayeslang.interpreter.statements.state import State
from bayeslang.interpreter.values.entries import Binding, Entry
from bayeslang.interpreter.values.kinds import NUMBER
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.model import operators as ops
from bayeslang.model.algebra import structure
from bayeslang.model.expression import Expr, Point, Term, always, size_of
from bayeslang.model.inputs import Letter, as_list, is_formula, is_given, is_ordinary
from bayeslang.numerics.branching import anywhere, everywhere
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.interval import LINE, Interval
from bayeslang.questions.answers import Answer
from bayeslang.questions.ask import ask
from bayeslang.questions.question import Question
from bayeslang.syntax import tree


class Kind(NamedTuple):
    """What a plan may assume of an input."""

    is_whole: bool
    support: Interval
    size: int | None = None

    def leaf(self, name: str) -> Letter:
        return Letter(name, self.support, self.is_whole, has_value=True)

    def binding(self, leaf: Letter) -> Binding:
        term = leaf if self.size is None else as_list(leaf, self.size)
        return Binding(Quantity(term), Entry("given", (leaf.name,), None))


_COUNT = Kind(True, POSITIVE)
_TERM = attrgetter("term")


def input_kind(value: ScriptValue) -> Kind | None:
    """None unless it is an exact number, or a plain list of them."""
    if type(value) is not Quantity or value.kind != NUMBER or value.keys or value.method != Method.EXACT:
        return None
    if type(value.term) is int and 0 < value.term < 2**63:
        return _COUNT
    if (size := size_of(x := value.numeric)) == 0 or (size or 0) > LONGEST_LIST:
        return None
    support = LINE if anywhere(x < 0) else NOT_NEGATIVE if anywhere(x == 0) else POSITIVE
    return Kind(everywhere(x % 1 == 0), support, size) if is_ordinary.function(x) else None


class _Asked(NamedTuple):
    statement: tree.Ask
    question: Question
    conditions: Conditions
    posterior: Posterior
    """Before what is given."""


class TracedRun:
    def __init__(self, statements: Sequence[tree.Statement], state: State, kinds: Mapping[str, Kind]) -> None:
        self.is_confirmed = False
        """Whether it has given the interpreter's own answers."""
        self._leaves = [kind.leaf(name) for name, kind in kinds.items()]
        given = {leaf.name: kinds[leaf.name].binding(leaf) for leaf in self._leaves}
        interpreter = Interpreter(state, Files(None), given, 6)
        with postponing() as guards:
            self._asked = [asked for each in statements if (asked := _traced(interpreter, each))]
        guards += map(positive_where, interpreter.state.model.posterior.factors)
        posteriors = dict.fromkeys(each.posterior for each in self._asked)
        self._plans = {each: self._plan(each) for each in posteriors}
        self._guards = _guards([*guards, *(each for plan in self._plans.values() for each in plan.guards)])
        self._places = [{"line": x.statement.line, "query": x.statement.span.text} for x in self._asked]

    @staticmethod
    def of(
        statements: Sequence[tree.Statement], state: State, kinds: Mapping[str, Kind]
    ) -> "TracedRun | None":
        """None where the script cannot be planned without the values."""
        try:
            return TracedRun(statements, state, kinds)
        except Exception:  # Whatever the cause, the interpreter can still run it.
            return None

    def _plan(self, posterior: Posterior) -> KeptPlan:
        asked = [[*x.question.terms, *x.conditions.events] for x in self._asked if x.posterior is posterior]
        require(plan := KeptPlan.of(posterior.factors, asked))
        return cast(KeptPlan, plan)

    def answers(self, values: Sequence[Quantity]) -> list[Answer] | None:
        """From a value for each input, in order. None where the interpreter must run."""
        point, found = Point(), []
        point.known.update(zip(self._leaves, map(_TERM, values), strict=True))
        filled: dict[Posterior, _Filled] = {}
        for guard in self._guards:
            if (holds := point.value(guard)) is not True and not always(holds):
                return None
        for asked, place in zip(self._asked, self._places, strict=True):
            plan = self._plans[asked.posterior]
            try:
                if (answer := _by_formula(asked, plan, point)) is None:
                    if asked.posterior not in filled:
                        filled[asked.posterior] = _filled_in(plan, point)
                    answer = _by_solver(asked, *filled[asked.posterior])
            except LimitError as error:
                raise error.at(asked.statement.span) from None
            except Exception:
                return None
            found.append(answer.replace(**place))
        return found


def _traced(interpreter: Interpreter, statement: tree.Statement) -> _Asked | None:
    """Runs a statement, or poses its question."""
    if not isinstance(statement, tree.Ask):
        require(not interpreter.execute(statement))  # It has no notes.
        return None
    scope = interpreter.scope(statement)
    posed = cast(Posed, answers.prepare(scope, statement.question))
    require(not (scope.notes or scope.sources or scope.upstream or scope.model.inexact))
    require(isinstance(posed, Posed) and not isinstance(posed.question.argument, Expr))
    require(not (posed.conditions.variables or posed.conditions.drawn))
    require(
        not any(is_given(term) or size_of(term) for term in (*posed.question.terms, *posed.conditions.events))
    )
    return _Asked(statement, posed.question, posed.conditions, scope.posterior)


def _guards(events: Iterable[Term]) -> list[Term]:
    """Those that some values fail. The inputs alone must settle each."""
    parts = [part for event in events for part in ops.conjuncts(event) if not always(part)]
    require(all(map(is_formula, parts)))
    return list({structure(part): part for part in parts}.values())


_Filled = tuple[Posterior, Callable[[Term], Term]]


def _by_formula(asked: _Asked, plan: KeptPlan, point: Point) -> Answer | None:
    if asked.conditions.events:
        return None
    try:
        return ask(FormulasAt(plan, point), asked.question)
    except NeedsSolver:
        return None


def _filled_in(plan: KeptPlan, point: Point) -> _Filled:
    factors, change = plan.filled_in(point)
    return Posterior((compacted(factors), None) if factors else None), change


def _by_solver(asked: _Asked, posterior: Posterior, change: Callable[[Term], Term]) -> Answer:
    terms = [change(each.term) for each in asked.question.subjects]
    events = tuple(map(change, asked.conditions.events))
    require(all(isinstance(term, Expr) for term in (*events, *terms)))
    return ask(Conditions(events).applied(posterior), asked.question.about(*terms))
