"""What follows `given`: events, which condition a question, and variables, which it is a function of."""

from collections.abc import Sequence
from typing import NamedTuple

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter import conversions, data, outcomes
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import EVENT, Outcome, Tuple
from bayeslang.interpreter.wording import brief, quoted, words
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Substitution, Term, size_of, variables_of
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.limits import check_time
from bayeslang.syntax import tree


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
        return posterior.given(ops.both(*map(ops.equal, self.variables, values)))


NONE = Conditions()


def conditions(scope: Scope, nodes: Sequence[tree.Expression]) -> Conditions:
    if not nodes:
        return NONE
    events, variables, names = [], [], []
    for node in nodes:
        value = scope.value(node)
        for item in value.items if isinstance(value, Tuple) else (value,):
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
                variables += outcomes.scalars(given.term)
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
        return outcomes.scalars(event)
    rows = []
    for row in vectors.elements(event):
        check_time()
        rows.append(Substitution(outcomes.copies({each: each.law for each in drawn}, Outcome))(row))
    return rows
