"""A `where` that relates the elements of an indexed unknown, as in `where increasing(cut)`."""

import numpy as np

from bayeslang.errors import BayesError, ImpossibleError, LimitError
from bayeslang.interpreter.context import names
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.declared_laws import variable_type
from bayeslang.interpreter.declaring.independent import joint_law
from bayeslang.interpreter.declaring.restrictions import region_of
from bayeslang.interpreter.functions.builtins import FUNCTIONS
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Point, Term, Variable, never, size_of, variables_of
from bayeslang.model.functions import IN_SCRIPTS
from bayeslang.model.laws import Categorical
from bayeslang.model.ranges import combinations
from bayeslang.syntax import tree

_MOST_RELATED = 100
_MOST_ROWS = 300_000


def split_where(scope: Scope, statement: tree.Declare) -> tuple[tree.Declare, tree.Declare | None]:
    """The statement with the conditions on one element, and with those on the whole list, if it has any."""
    where, name = statement.where, statement.names[0].name
    if where is None or len(statement.names) > 1:
        return statement, None
    parts = names.conditions_in(where)
    keys = {axis.name.name for axis in statement.axes if axis.name}

    def is_whole(part: tree.Expression) -> bool:
        uses = [each for each in names.occurrences(part, {}) if each.name.name not in each.local]
        is_for_one_key = any(each.name.name in keys for each in uses)
        return not is_for_one_key and any(x.name.name == name and _takes_list(scope, x) for x in uses)

    whole = list(filter(is_whole, parts))
    if not whole:
        return statement, None
    return names.having(statement, [x for x in parts if not is_whole(x)]), names.having(statement, whole)


def _takes_list(scope: Scope, use: names.Occurrence) -> bool:
    match use.parent:
        case tree.Index(target=whole) | tree.Clause(source=whole):
            return whole is use.name
        case tree.Call(callee=callee, arguments=(_,)):
            return (
                callee.name in FUNCTIONS
                and callee.name not in IN_SCRIPTS
                and not scope.is_variable(callee.name)
            )
    return False


def related(scope: Scope, statement: tree.Declare, apart: ScriptValue) -> Quantity:
    """The unknown that was declared `apart`, given the statement's condition and renormalised jointly."""
    assert statement.where is not None
    name, span = statement.names[0].name, statement.where.span
    if not isinstance(apart, Quantity) or not apart.is_list:
        raise BayesError(f"{quoted(span)} takes `{name}` for a list", f"write `{name}[KEYS] ~ …`", span)
    keys = Keys.of_list(apart.keys, size_of(apart.term) or 0)
    if len(keys) > _MOST_RELATED:
        hint = "for a long ordered list, take the `cumsum` of positive steps"
        raise LimitError(f"a `where` can relate at most {_MOST_RELATED} elements", hint, span)
    if isinstance(whole := apart.term, Variable) and not whole.is_simplex:
        draws = vectors.scalars(whole, whole.law, keys=keys.values.tolist())
    else:
        draws = [each for each in vectors.elements(whole) if isinstance(each, Variable)]
    if len(draws) < len(keys) or any(not draw.law.parents.isdisjoint(draws) for draw in draws):
        message = f"{quoted(span)} relates the elements, which must then be independent without it"
        raise BayesError(message, "state the condition with `observe`", span)
    scope.keys, own = None, {name: apart._replace(term=vectors.stack(*draws))}
    region = ops.both(*vectors.rows(region_of(scope, statement.where, own, draws, None)))
    if region is True:
        return apart
    if (rows := _finite_rows(statement, draws, region)) is not None:
        return apart._replace(term=rows)
    members = [variable_type(statement)(draw.name) for draw in draws]
    law = joint_law(scope, statement, draws, members, region)
    for member in members:
        member.law = law
    return apart._replace(term=vectors.stack(*members))


def _finite_rows(statement: tree.Declare, draws: list[Variable], region: Term) -> Term | None:
    """Finite elements as one row of a joint table, if they rest on no other unknown and the rows are few."""
    own = frozenset(draws)
    if (
        not all(draw.law.is_discrete and not draw.law.parents for draw in draws)
        or variables_of([region]) - own
    ):
        return None
    if (grid := combinations(own, _MOST_ROWS)) is None:
        return None
    holds = np.flatnonzero(Point(grid, 1).value(region))
    columns = [grid[draw][holds] for draw in draws]
    masses = (
        draw.law.mass(x, Point(ndim=1)).estimate().value for draw, x in zip(draws, columns, strict=True)
    )
    weights = ops.multiply(*masses) if len(holds) else 0
    if never(weights):
        raise ImpossibleError("this `where` has probability zero", "`where` keeps a part of the distribution")
    law = Categorical(np.arange(len(holds)), ops.divide(weights, vectors.total(weights)))
    row = variable_type(statement)(", ".join(draw.name for draw in draws[:2]) + ", …", law=law)
    return vectors.stack(*(vectors.take(column, row) for column in columns))
