"""All that the steps of a derivation read: the question, its answer, and what was done to find it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias, TypeVar

from bayeslang.caching import cached_property
from bayeslang.inference.conjugate.evidence import Update
from bayeslang.inference.network import Network
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.posterior import Posterior
from bayeslang.model import operators as ops
from bayeslang.model.algebra import is_element
from bayeslang.model.expression import Expr, Term, Variable, applies, variables_of
from bayeslang.model.factors import Condition, Factor
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.weight import Weight
from bayeslang.questions.accuracy import plan_of
from bayeslang.questions.answers import Answer, Rows
from bayeslang.questions.notation import Notation, joined
from bayeslang.questions.question import Question
from bayeslang.render.equations import Code, Formula, Line, Row, Symbol, Words
from bayeslang.render.tables import likeliest_rows


class ModelStatement(NamedTuple):
    """A declaration or an observation."""

    text: str
    names: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()
    """The `let` statements through which it rests on unknowns."""
    is_joint_normal: bool = False

    @property
    def code(self) -> Code:
        text = " ".join(self.text.split())
        return Code(text if len(text) <= _LONGEST_CODE else f"{text[:70]} … {text[-70:]}")


Statements: TypeAlias = Mapping[Factor | Variable, ModelStatement]
"""What made each observation and each unknown."""
T = TypeVar("T")
MOST_LINES = 8
_MOST_NAMES, _MOST_ROWS, _KEPT_ROWS, _LONGEST_CODE = 3, 20, 12, 160


def few(items: Iterable[T]) -> list[T]:
    return list(islice(items, MOST_LINES))


def likeliest(weights: Weight) -> tuple[Array, tuple[Line, ...]]:
    """The rows of a table to show, in order, and a line about any others."""
    shown, rest = likeliest_rows(weights, _MOST_ROWS, _KEPT_ROWS)
    opening = f"These are the {_KEPT_ROWS} most probable of {weights.shape[0]:,} rows. The rest hold "
    return shown, ((opening, rest, "."),) if rest else ()


class Problem:
    def __init__(
        self, posterior: Posterior, question: Question, answer: Answer, statements: Statements
    ) -> None:
        self.posterior, self.question, self.answer = posterior.unpooled, question, answer
        self.statements, self.notation = statements, Notation(question.keys)
        self.terms = [subject.term for subject in question.subjects if isinstance(subject.term, Expr)]
        self._wholes: dict[str, Variable] = {}

    @cached_property
    def plan(self) -> Plan:
        posterior, question = self.posterior, self.question
        if isinstance(self.answer, Rows) and self.answer.summarised:  # Each subject was asked alone.
            alone = (question._replace(subjects=(each,)) for each in question.subjects)
            return Plan.together([plan_of(posterior, each) for each in alone])
        return plan_of(posterior, question)

    @cached_property
    def informed(self) -> Posterior:
        """The same posterior, whose observations are those that bear on the question and what it is given.

        Its `prior` is therefore the one that the script declared.
        """
        posterior = self.posterior
        factors: tuple[Factor, ...] = (*posterior.factors, *posterior.givens)
        if self.terms:
            factors = posterior.parts.bearing_on(self.terms, factors)
        return (
            posterior if factors == posterior.factors and not posterior.givens else Posterior((factors, None))
        )

    @cached_property
    def variables(self) -> list[Variable]:
        """Those that the answer rests on, as they were declared, parents first."""
        return list(Network.of(self.informed.factors, self.terms).laws)

    @cached_property
    def behind_data(self) -> list[Variable]:
        """Those that the data depend on."""
        return list(Network.of(self.informed.factors).laws)

    @property
    def has_conditions(self) -> bool:
        return any(isinstance(factor, Condition) for factor in self.informed.factors)

    @cached_property
    def is_pinned(self) -> bool:
        """Whether a continuous quantity is said to have one value, so that nothing is integrated over it."""
        conditions = (factor.event for factor in self.informed.factors if isinstance(factor, Condition))
        equations = (
            each for event in conditions for each in ops.conjuncts(event) if applies(each, ops.equal)
        )
        return not all(
            is_discrete(side) for each in equations for side in each.arguments if isinstance(side, Expr)
        )

    @cached_property
    def _left_over(self) -> list[Network]:
        """What remains of the model in each case, once the conjugate rules have been applied."""
        parts = self.posterior.parts
        return [case.network for case in parts.cases(parts.linked_to(variables_of(self.variables)))]

    @cached_property
    def integrated(self) -> list[Variable]:
        """The unknowns of Bayes' theorem, if the conjugate rules leave some of its integral to be done."""
        left = (network.laws[variable] for network in self._left_over for variable in network.informed)
        is_summed = all(map(self.is_discrete, self.behind_data))
        is_truncated = self.has_conditions and not self.plan.updates and not is_summed
        if self.is_pinned or (not is_truncated and all(each.is_discrete for each in left)):
            return []
        return self.behind_data

    def is_final(self, update: Update) -> bool:
        """Whether an update's result is the posterior, given any unknowns that it mentions."""
        if update.posterior.parents:
            return not self.has_conditions
        variable = update.variable
        return all(
            network.laws.get(variable) is update.posterior and variable not in network.informed
            for network in self._left_over
        )

    def is_discrete(self, unknown: Expr) -> bool:
        return all(variable.law.is_discrete for variable in unknown.variables)

    def whole(self, variable: Variable) -> Variable:
        """One that stands for the list which a variable is a part of, or another form of."""
        statement = self.statements.get(variable)
        name = re.split(r"[\[ ]", variable.name)[0]
        if name == variable.name or (statement and name not in statement.names):
            return variable
        return self._wholes.setdefault(name, Variable(name, law=variable.law))

    def _gathered(self, unknowns: Sequence[Expr]) -> Sequence[Expr]:
        """With lists in place of their parts, unless those are a few elements."""
        if len(unknowns) <= _MOST_NAMES and not any("(" in getattr(each, "name", "") for each in unknowns):
            return unknowns
        return list(
            dict.fromkeys(self.whole(each) if isinstance(each, Variable) else each for each in unknowns)
        )

    def names(self, unknowns: Sequence[Expr], most: int = _MOST_NAMES) -> Row:
        """Many go by one letter, which `glossary` explains."""
        unknowns = self._gathered(unknowns)
        return joined(map(self.notation.term, unknowns), (", ",)) if len(unknowns) <= most else (Symbol("Θ"),)

    def listed(self, unknowns: Sequence[Expr]) -> Row:
        """The first few, and the last."""
        rows = list(map(self.notation.term, self._gathered(unknowns)))
        return joined(rows if len(rows) <= MOST_LINES else [*rows[:3], ("…",), rows[-1]], (", ",))

    def glossary(self, unknowns: Sequence[Expr]) -> list[Line]:
        if len(self._gathered(unknowns)) <= _MOST_NAMES:
            return []
        return [(Formula(self.names(unknowns)), " stands for ", Formula(self.listed(unknowns)), ".")]

    @property
    def given_data(self) -> Row:
        return (" | ", Words("data")) if self.informed.factors else ()

    def density(self, unknowns: Sequence[Expr], given: Sequence[Expr] = ()) -> Row:
        """The prior's symbol."""
        return Symbol("π"), "(", *self.names(unknowns), *((" | ", *self.names(given)) if given else ()), ")"

    def updated(self, unknowns: Sequence[Expr]) -> Row:
        """The posterior's symbol."""
        return Symbol("π"), "(", *self.names(unknowns), *self.given_data, ")"

    def predictive(self, outcome: Row, parents: Sequence[Expr]) -> Row:
        """An outcome's density, as the average of its law's over the posterior of its parents."""
        law: Row = (Symbol("f"), "(", *outcome, " | ", *self.names(parents), ")")
        average = self.integral((*law, " ", *self.updated(parents)), parents)
        return Symbol("f"), "(", *outcome, *self.given_data, ") = ", *average

    def integral(self, integrand: Row, unknowns: Sequence[Expr]) -> Row:
        """A sum over the discrete unknowns, and an integral over the rest."""
        unknowns = self._gathered(unknowns)
        smooth = [each for each in unknowns if not self.is_discrete(each)]
        signs = "∑ " * (len(smooth) < len(unknowns)) + "∫ " * bool(smooth)
        names = (
            map(self.notation.term, smooth)
            if len(unknowns) <= _MOST_NAMES
            else [self.names(unknowns)] * bool(smooth)
        )
        return signs, *integrand, *(piece for name in names for piece in (" ", Words("d"), *name))


def is_unknown(term: Term) -> bool:
    """Whether it is a variable, or an element of one."""
    return isinstance(term, Variable) or is_element(term)
