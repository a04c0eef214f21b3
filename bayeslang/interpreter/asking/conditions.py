"""What follows `given`: events, which condition a question, and variables, which it is a function of."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from bayeslang.errors import AccuracyError, BayesError, ImpossibleError, LimitError
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions, outcomes
from bayeslang.interpreter.values.inspection import tuple_parts
from bayeslang.interpreter.values.kinds import EVENT
from bayeslang.interpreter.values.types import Outcome
from bayeslang.interpreter.values.wording import brief, quoted, words
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Substitution, Term, Variable, as_value, size_of, variables_of
from bayeslang.model.factors import Condition
from bayeslang.model.ranges import bounds, is_discrete, is_whole, possible_values
from bayeslang.model.solving import solve
from bayeslang.numerics.arithmetic import Array, Value, one_number
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import check_time
from bayeslang.syntax import tree

MOST_ROWS = 100_000
Row = tuple[Value, ...]


class Conditions(NamedTuple):
    events: tuple[Term, ...] = ()
    variables: tuple[Term, ...] = ()
    words: str = ""
    heading: str = ""
    """The words of the variables alone."""

    def applied(self, posterior: Posterior) -> Posterior:
        if not self.events:
            return posterior
        return posterior.given(ops.both(*(row for event in self.events for row in _rows(event))))

    def at(self, posterior: Posterior, values: Sequence[Value]) -> Posterior:
        """The posterior where the variables have these values."""
        check_time()
        return posterior.given(self._is(values))

    def rows(self, posterior: Posterior) -> list[Row]:
        """The values that the variables can have together."""
        columns, weights = posterior.outcomes(list(self.variables))
        check_rows(len(columns[0]))
        found = list(zip(*(column.tolist() for column in columns), strict=True))
        if weights.method != Method.SAMPLING:
            return found
        # A value that was never drawn may be possible all the same.
        domains = [self._domain(posterior, *each) for each in zip(self.variables, columns, strict=True)]
        check_rows(math.prod(map(len, domains)))
        drawn = set(found)
        return [row for row in product(*domains) if row in drawn or _is_possible(posterior, self._is(row))]

    def _is(self, values: Sequence[Value]) -> Term:
        return ops.both(*map(ops.equal, self.variables, values))

    def _domain(self, posterior: Posterior, variable: Term, drawn: Array) -> list[Value]:
        """Values that include all those of a variable."""
        if (declared := possible_values(variable)) is not None:
            return list(dict.fromkeys([*declared.tolist(), *drawn.tolist()]))
        if isinstance(variable, Variable) and is_whole(variable):
            factors = (*posterior.factors_linked_to([variable]), *posterior.givens)
            events = (x for each in factors if isinstance(each, Condition) for x in ops.conjuncts(each.event))
            own = ops.both(*(x for x in events if variables_of([x]) == {variable} and size_of(x) is None))
            if isinstance(own, Expr) and (pieces := solve(own, variable)):
                ends = bounds(variable)
                low = max(one_number(as_value(pieces[0].low)), ends.low)
                high = min(one_number(as_value(pieces[-1].high)), ends.high)
                if high - low < math.inf:
                    check_rows(int(high - low) + 1)
                    return list(range(math.ceil(low), math.floor(high) + 1))
        raise AccuracyError(
            f"sampling cannot give a row for each value of `{self.heading}`, as it finds no end to them",
            "give one value, as in `given k = 3`, or a bound too, as in `given k, k <= 10`",
        )


NONE = Conditions()


def check_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise LimitError(f"this has {count:,} rows, which is past the limit of {MOST_ROWS:,}")


def _is_possible(posterior: Posterior, event: Term) -> bool:
    check_time()
    try:
        posterior.given(event)
    except ImpossibleError:
        return False
    return True


def conditions(scope: Scope, nodes: Sequence[tree.Expression]) -> Conditions:
    if not nodes:
        return NONE
    events, variables, names = [], [], []
    for node in nodes:
        value = scope.value(node)
        for item in tuple_parts(value):
            given = conversions.as_quantity(item, node.span, "an event or a finite variable")
            if given.kind != EVENT and data.is_data(given.term):
                hint = (
                    f"groups go with a statistic of a column, as in `mean(d.x > 0 given {brief(node.span)})`"
                )
                raise BayesError(
                    f"{quoted(node.span)} is known, so nothing depends on it here", hint, node.span
                )
            if given.kind == EVENT:
                events.append(conversions.as_event(given, node.span).term)
            else:
                _check_finite(scope, given.term, node)
                variables += outcomes.rows(given.term)
                names.append(words(node.span))
    text = ", ".join(words(node.span) for node in nodes)
    return Conditions(tuple(events), tuple(variables), text, ", ".join(dict.fromkeys(names)))


def _check_finite(scope: Scope, term: Term, node: tree.Expression) -> None:
    if not isinstance(term, Expr):
        hint = f"write `given x = {brief(node.span)}`"
        raise BayesError(f"{quoted(node.span)} is neither an event nor a variable", hint, node.span)
    if not is_discrete(term):
        message = f"{quoted(node.span)} is continuous, so an answer cannot list its values"
        raise scope.placed(BayesError(message, f"give it a value: `given {brief(node.span)} = …`"), node.span)


def _rows(event: Term) -> list[Term]:
    """Each element of a list holds. As in `observe`, each is a fresh draw of a single outcome."""
    drawn = outcomes.drawn(variables_of([event]))
    if size_of(event) is None or not drawn or any(outcome.size is not None for outcome in drawn):
        return outcomes.rows(event)
    rows = []
    for row in vectors.elements(event):
        check_time()
        rows.append(Substitution(outcomes.copies({each: each.law for each in drawn}, Outcome))(row))
    return rows
