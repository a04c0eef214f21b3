"""What follows `given`: events, which condition a question, and variables, which it is a function of."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from operator import is_not
from typing import NamedTuple, TypeVar

import numpy as np

from bayeslang.errors import AccuracyError, BayesError, ImpossibleError, LimitError, Span
from bayeslang.inference.network import Declared
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import QuestionRow, Scope
from bayeslang.interpreter.distributions.as_laws import drawable
from bayeslang.interpreter.distributions.by_key import law_by_key
from bayeslang.interpreter.operands import conversions, outcomes
from bayeslang.interpreter.values.inspection import tuple_parts
from bayeslang.interpreter.values.kinds import EVENT
from bayeslang.interpreter.values.types import Outcome
from bayeslang.interpreter.values.wording import brief, quoted, words
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import is_element
from bayeslang.model.expression import (
    Expr,
    Term,
    Variable,
    applies,
    as_value,
    in_order,
    size_of,
    variables_of,
)
from bayeslang.model.factors import Condition
from bayeslang.model.laws import Law
from bayeslang.model.laws.copies import copies
from bayeslang.model.ranges import bounds, is_discrete, is_whole, possible_values
from bayeslang.model.solving import solve
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, one_number
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import check_time
from bayeslang.syntax import tree

T = TypeVar("T")

MOST_ROWS = 100_000


class Drawn(NamedTuple):
    """`given p ~ DIST`: an unknown or an element of one, and the law that it is supposed to follow."""

    unknown: Term
    law: Law
    span: Span


class Conditions(NamedTuple):
    events: tuple[Term, ...] = ()
    variables: tuple[Term, ...] = ()
    words: str = ""
    heading: str = ""
    """The words of the variables alone."""
    drawn: tuple[Drawn, ...] = ()
    continuous: Span | None = None
    """The first of the variables that is not discrete."""

    def applied(
        self, posterior: Posterior, asked: Sequence[Term] = (), declared: Declared | None = None
    ) -> Posterior:
        if not self.events:
            return posterior
        rows = [row for event in self.events for row in _rows(event)]
        return posterior.given(rows[0] if len(rows) == 1 else ops.both(*rows), asked, declared)

    def pooled(
        self, posterior: Posterior, terms: Sequence[Term], values: Sequence[Term]
    ) -> "tuple[Conditions, list[Term]]":
        """For a question about `terms`: with one unknown for each sum, and its value in those of the sums."""
        if len(self.variables) == 1 and isinstance(self.variables[0], Variable):
            return self, list(values)
        from bayeslang.inference.conjugate.sums import pooled

        factors = (*posterior.factors, *posterior.givens)
        others = variables_of(terms).union(*(factor.variables for factor in factors))
        variables, values = pooled(self.variables, values, others)
        for each in variables:
            if not (is_discrete(each) or isinstance(each, Variable) or is_element(each)):
                names = ", ".join(map(repr, in_order(variables_of([each]))))
                message = f"`{self.heading}` is continuous, and has no distribution to be given by"
                raise BayesError(message, f"give the unknowns in it, as in `given {names}`", self.continuous)
        return self._replace(variables=tuple(variables)), values

    def at(self, posterior: Posterior, values: Sequence[Value]) -> Posterior:
        """The posterior where the variables have these values."""
        check_time()
        return posterior.given(self._is(values))

    def rows(self, posterior: Posterior) -> list[tuple[Value, ...]]:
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


def by_row(
    scope: Scope,
    work: Callable[[Scope], T],
    afresh: bool = False,
    together: Callable[[int], Mapping[int, T]] = lambda _: {},
) -> tuple[list[QuestionRow], list[T]]:
    """The work for each element of the lists that it meets after `given` and `with`; with none, no rows.

    From the number of rows, `together` gives those that can be found at once.
    """
    rows = [first := QuestionRow(0)]
    found = [scope.within("row", first, work, scope)]
    check_rows(first.count)
    known = together(first.count)
    for position in range(1, first.count):
        if position in known:
            rows.append(QuestionRow(position, first.lists))
            found.append(known[position])
            continue
        own = scope.afresh() if afresh else scope
        rows.append(row := QuestionRow(position))
        row.evaluated = first.evaluated
        found.append(own.within("row", row, work, own))
        if row.count != first.count:
            raise BayesError("the length of a list here changes from row to row")
        for text in own.notes:
            scope.note(text)
    return rows if first.count else [], found


def row_keys(rows: Sequence[QuestionRow]) -> Array:
    keys = (tuple(row.key.values()) for row in rows)
    found = arithmetic.array([key if len(key) > 1 else key[0] for key in keys])
    if len(set(found.tolist())) < len(rows):
        raise BayesError(f"the values of `{', '.join(rows[0].key)}` repeat, and each names a row")
    return found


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
    events, variables, names, continuous = [], [], [], None
    for node in (each for each in nodes if type(each) is not tree.Change):
        for item in tuple_parts(scope.value(node)):
            given = conversions.as_quantity(item, node.span, "an event or a variable")
            if given.kind == EVENT:
                events += _in_this_row(scope, conversions.as_event(given, node.span).term, node)
                continue
            _check_variable(scope, given.term, node)
            variables += vectors.rows(given.term)
            names.append(words(node.span))
            continuous = continuous or (None if is_discrete(given.term) else node.span)
    drawn = tuple(_drawn(scope, each) for each in nodes if type(each) is tree.Change)
    text, heading = ", ".join(words(node.span) for node in nodes), ", ".join(dict.fromkeys(names))
    return Conditions(tuple(events), tuple(variables), text, heading, drawn, continuous)


def _in_this_row(scope: Scope, event: Term, node: tree.Expression) -> list[Term]:
    """`p = [0.2, 0.3]`, for an unknown with one value, gives the answer a row for each."""
    if size_of(event) is None:
        return [event]
    parts = list(ops.conjuncts(event))
    written = node.operands if isinstance(node, tree.Operation) else (node,)
    for position, part in enumerate(parts):
        sides = part.arguments if applies(part, ops.equal) else (None, None)
        values, unknown = sorted(sides, key=lambda side: isinstance(side, Expr))
        if not isinstance(values, np.ndarray) or not isinstance(unknown, Expr) or unknown.size is not None:
            continue
        if any(type(each) is not Variable for each in unknown.variables):
            continue
        if scope.row is None:
            raise BayesError("this takes one value, not a list", "pick one of them", node.span)
        own = written[position] if len(written) == len(parts) else None
        name = words(own.operands[0].span) if isinstance(own, tree.Comparison) else repr(unknown)
        parts[position] = ops.equal(unknown, vectors.take(values, scope.row.takes(name, values, node.span)))
    return parts if any(map(is_not, parts, ops.conjuncts(event))) else [event]


def _drawn(scope: Scope, node: tree.Change) -> Drawn:
    target, span = node.target.span, node.value.span
    unknown = conversions.as_quantity(scope.value(node.target), target, "an unknown")
    whole = unknown.term.arguments[0] if is_element(unknown.term) else unknown.term
    if type(whole) is not Variable or whole.law.members or whole.law.event_size:
        message = f"{quoted(target)} is not an unknown with a `prior` of its own, so it cannot be drawn anew"
        raise scope.placed(BayesError(message, "draw the unknowns that it rests on"), target)
    drawn = drawable(scope, scope.value(node.value), span)
    if drawn.law.size is not None and drawn.keys is not None and unknown.keys is not None:
        drawn = law_by_key(scope, whole.name, drawn, unknown.keys, span)
    if drawn.law.size not in (None, size_of(unknown.term)) or drawn.law.event_size or not drawn.law.is_proper:
        raise BayesError(f"{quoted(span)} is not a proper distribution of {quoted(target)}", None, span)
    if not _lies_within(drawn.law, whole.law):
        message = f"{quoted(span)} gives values that the prior of {quoted(target)} rules out"
        raise scope.placed(BayesError(message, "choose a distribution within its range", span), target)
    return Drawn(unknown.term, drawn.law, node.span)


def _lies_within(law: Law, prior: Law) -> bool:
    if prior.is_discrete and (allowed := prior.possible_values) is not None:
        values = law.possible_values if law.is_discrete else None
        return values is not None and set(values.tolist()) <= set(allowed.tolist())
    if prior.is_discrete and not (law.is_whole if prior.is_whole else law.is_discrete):
        return False
    return bool(prior.support.low <= law.support.low and law.support.high <= prior.support.high)


def _check_variable(scope: Scope, term: Term, node: tree.Expression) -> None:
    span = node.span
    if data.is_data(term):
        hint = f"groups go with a statistic of a column, as in `mean(d.x > 0 given {brief(span)})`"
        raise BayesError(f"{quoted(span)} is known, so nothing depends on it here", hint, span)
    if not isinstance(term, Expr):
        hint = f"write `given x = {brief(span)}`"
        raise BayesError(f"{quoted(span)} is neither an event nor a variable", hint, span)


def check_listed(scope: Scope, given: Conditions) -> None:
    """As a statement, a question has a row for each value of its variables."""
    if span := given.continuous:
        message = f"{quoted(span)} is continuous, so an answer cannot list its values"
        hint = f"give it a value or a list of them, as in `given {brief(span)} = …`"
        raise scope.placed(BayesError(message, hint), span)


def _rows(event: Term) -> list[Term]:
    """Each element of a list holds. As in `observe`, each is a fresh draw of a single outcome."""
    drawn = outcomes.drawn(variables_of([event]))
    if size_of(event) is None or not drawn or any(outcome.size is not None for outcome in drawn):
        return vectors.rows(event)
    rows = []
    for row in vectors.elements(event):
        check_time()
        rows.append(copies({each: each.law for each in drawn}, Outcome)(row))
    return rows
