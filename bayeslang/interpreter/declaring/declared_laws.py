"""The law of a declaration: its distribution with `density`, `where` and rows of tuples worked in."""

import re
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context.names import is_call_of
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.restrictions import Naming, density_of, region_of, restricted
from bayeslang.interpreter.distributions.as_laws import drawable
from bayeslang.interpreter.distributions.by_key import law_by_key
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import TUPLE
from bayeslang.interpreter.values.types import Distribution, Outcome, Quantity
from bayeslang.interpreter.values.wording import plural, quoted
from bayeslang.model.expression import Variable
from bayeslang.model.laws import Categorical, Dirichlet, Law, Mixture, Switch
from bayeslang.numerics import arithmetic
from bayeslang.syntax import tree

_R_RANGE = re.compile(r"\{ *(-?\d{1,18}) *[:-] *(\d{1,18}) *\}")


def variable_type(statement: tree.Declare) -> type[Variable]:
    return Variable if statement.word == "prior" else Outcome


def declared_law(
    scope: Scope,
    statement: tree.Declare,
    members: Sequence[Variable],
    naming: Naming,
    keys: Keys | None = None,
) -> tuple[Distribution, arithmetic.Array | None]:
    """The law with its `where`, unless each of several members is drawn from it.

    A law of tuples becomes one of row numbers, and comes with the rows.
    """
    node, span = statement.distribution, statement.distribution.span
    scope.density = partial(density_of, scope, statement, members, naming)
    scope.keys = keys
    drawn = drawable(scope, scope.value(node), span)
    scope.density = None  # It refers back to the scope.
    is_density = is_call_of(node, "density")
    if keys is not None:
        drawn = law_by_key(
            scope, members[0].name, drawn._replace(keys=keys) if is_density else drawn, keys, span
        )
    law, rows, scope.keys = drawn.law, None, drawn.keys
    _check_law(statement, drawn)
    if drawn.kind == TUPLE:
        law, rows = _numbered(law, len(members), span)
    elif len(members) > 1 and gives_one_value(law):
        return drawn, None
    if statement.where is not None and not is_density:
        if (len(members) > 1 and rows is None) or isinstance(law, Dirichlet):
            raise BayesError(
                f"{quoted(span)} takes no `where`", "state the condition with `observe`", statement.where.span
            )
        draw = Variable(members[0].name, law=law)
        value = Quantity(draw, drawn.kind) if rows is None else lists.picked(rows, draw)
        region = region_of(scope, statement.where, naming([value]), [draw], law.size)
        law = restricted(scope, statement, draw, region)
    return drawn._replace(law=law), rows


def gives_one_value(law: Law) -> bool:
    is_single = law.size is None and law.event_size is None and not law.members
    return is_single and all(map(gives_one_value, law.alternatives))


def _check_law(statement: tree.Declare, drawn: Distribution) -> None:
    span = statement.distribution.span
    ends = _R_RANGE.fullmatch(span.source.text, span.start, span.end)
    if ends and int(ends[2]) > max(int(ends[1]), 1):
        raise BayesError(
            f"{quoted(span)} has only one member", f"a range is `{{{ends[1]}..{ends[2]}}}`", span
        )
    node = statement.distribution
    if isinstance(node, tree.Call) and node.callee.name == "exp" and not drawn.law.parents:
        raise BayesError(f"{quoted(span)} is a number, not a distribution", "write `exponential(…)`", span)
    check_parents(statement, drawn.law.parents)


def check_parents(statement: tree.Declare, parents: Iterable[Variable]) -> None:
    span = statement.distribution.span
    for parent in parents if statement.word == "prior" else ():
        if type(parent) is Outcome:
            message = f"`{parent.name}` is drawn afresh for each observation, so a `prior` cannot rest on it"
            raise BayesError(message, "declare both with `prior`, or both with `likelihood`", span)
        if isinstance(parent, data.Column):
            hint = "give the prior keys, as in `prior x[d.id] ~ …`, or use `likelihood`"
            if statement.axes:
                hint = f"with a named key, look its value up, as in `mean({parent.words} given KEYS)[K]`"
            raise BayesError(f"a `prior` cannot rest on the column `{parent.name}`", hint, span)


def _numbered(law: Law, width: int, span: Span) -> tuple[Law, arithmetic.Array]:
    rows: dict[object, int] = {}

    def renumbered(part: Law) -> Law:
        if isinstance(part, Switch):
            return Switch(part.index, tuple(map(renumbered, part.branches)))
        if isinstance(part, Mixture):
            return Mixture(tuple(map(renumbered, part.components)), part.weights)
        values = part.values.tolist() if isinstance(part, Categorical) else [getattr(part, "value", None)]
        if not all(isinstance(row, tuple) and (width == 1 or len(row) == width) for row in values):
            raise BayesError(f"each row here must be a tuple of {plural(width, 'value')}", None, span)
        numbers = np.array([rows.setdefault(row, len(rows)) for row in values])
        return Categorical(numbers, getattr(part, "probabilities", None))

    return renumbered(law), arithmetic.array(list(rows))
