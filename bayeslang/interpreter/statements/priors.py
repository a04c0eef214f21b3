"""`prior` and `likelihood`: the variables that a declaration makes."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from bayeslang.distributions import families as registry
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import conversions, data, names, outcomes
from bayeslang.interpreter.distributions import as_distribution
from bayeslang.interpreter.expressions import collections
from bayeslang.interpreter.expressions.comprehensions import goes_by_element
from bayeslang.interpreter.expressions.functions import check_arity
from bayeslang.interpreter.hazards import confine
from bayeslang.interpreter.keys import Keys, tally
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import (
    TUPLE,
    Chain,
    Distribution,
    Items,
    Meaning,
    Outcome,
    Quantity,
    constant,
    key_of,
)
from bayeslang.interpreter.wording import mismatch, plural, quoted
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term, Variable, size_of, substitute
from bayeslang.model.laws import Categorical, Dirichlet, Law, Mixture, Parametric, Switch
from bayeslang.model.ranges import law_is_discrete
from bayeslang.model.restriction import density, restrict
from bayeslang.numerics import arithmetic
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_length, check_time
from bayeslang.syntax import tree

_R_RANGE = re.compile(r"\{ *(-?\d{1,18}) *: *(\d{1,18}) *\}")
Naming = Callable[[Sequence[Meaning]], Mapping[str, Meaning]]
"""The names by which `density` and `where` know the variables that are being declared."""


def declare(scope: Scope, statement: tree.Declare) -> dict[str, Meaning]:
    if statement.keys is not None:
        return {statement.names[0].name: _indexed(scope, statement, _keys(scope, statement.keys))}
    words = [name.name for name in statement.names]
    members = [_kind(statement)(word) for word in words]

    def naming(values: Sequence[Meaning]) -> dict[str, Meaning]:
        parts = values[0].items if len(values) < len(words) else values
        return dict(zip(words, parts, strict=True))

    drawn, rows = _distribution(scope, statement, members, naming)
    if rows is not None:
        hidden = _kind(statement)(", ".join(words), law=drawn.law)
        return naming([collections.picked(rows, hidden)])
    if len(words) > 1:
        return naming(_joint(statement, drawn, members))
    if drawn.law.size is not None or isinstance(drawn.law, Dirichlet):
        return {words[0]: _vector(statement, drawn, drawn.keys)}
    members[0].law = drawn.law
    return {words[0]: Quantity(members[0], drawn.kind)}


def _kind(statement: tree.Declare) -> type[Variable]:
    return Variable if statement.word == "prior" else Outcome


def _distribution(
    scope: Scope, statement: tree.Declare, members: Sequence[Variable], naming: Naming
) -> tuple[Distribution, arithmetic.Array | None]:
    """The law with its `where`. One of tuples becomes a law of row numbers, and comes with the rows."""
    node, span = statement.distribution, statement.distribution.span
    scope.density = lambda call: _density(scope, statement, call, members, naming)
    drawn = as_distribution(scope, scope.value(node), span)
    scope.density = None  # It refers back to the scope.
    is_density = isinstance(node, tree.Call) and node.callee.name.lower() == "density"
    law, rows = drawn.law, None
    if len(members) > 1 and isinstance(law, Parametric) and not law.parameters:
        return _density(scope, statement, None, members, naming), None
    _check_law(statement, drawn)
    if drawn.kind == TUPLE:
        law, rows = _numbered(law, len(members), span)
    if statement.where is not None and not is_density:
        if (len(members) > 1 and rows is None) or isinstance(law, Dirichlet):
            raise BayesError(
                f"{quoted(span)} takes no `where`", "state the condition with `observe`", statement.where.span
            )
        draw = Variable(members[0].name, law=law)
        value = Quantity(draw, drawn.kind) if rows is None else collections.picked(rows, draw)
        law = restrict(law, draw, _region(scope, statement.where, naming([value]), [draw], law.size))
    return drawn._replace(law=law), rows


def _check_law(statement: tree.Declare, drawn: Distribution) -> None:
    span = statement.distribution.span
    if drawn.of_counts:
        raise BayesError(
            "a `multinomial` can only be observed", "write `observe COUNTS ~ multinomial(…)`", span
        )
    ends = _R_RANGE.fullmatch(span.source.text, span.start, span.end)
    if ends and int(ends[2]) > max(int(ends[1]), 1):
        raise BayesError(
            f"{quoted(span)} is a table of one row", f"a range is `{{{ends[1]}..{ends[2]}}}`", span
        )
    if statement.word == "likelihood":
        return
    for parent in drawn.law.parents:
        if type(parent) is Outcome:
            message = f"`{parent.name}` is drawn afresh for each observation, so a `prior` cannot rest on it"
            raise BayesError(message, "declare both with `prior`, or both with `likelihood`", span)
        if isinstance(parent, data.Column):
            hint = "give the prior keys, as in `prior x[d.id] ~ …`, or use `likelihood`"
            raise BayesError(f"a `prior` cannot rest on the column `{parent.name}`", hint, span)


def _density(
    scope: Scope, statement: tree.Declare, call: tree.Call | None, members: Sequence[Variable], naming: Naming
) -> Distribution:
    own = naming(list(map(Quantity, members)))
    factor = Quantity(1)
    if call is not None:
        check_arity(call, 1, "density(exp(-x))")
        factor = conversions.as_number(scope.value_with(own, call.arguments[0]), call.span)
    region = (
        True
        if statement.where is None
        else _region(scope, statement.where, own, members, size_of(factor.term))
    )
    law = density(members, factor.term, region)
    if call is not None and law.size is None:
        probes = [Variable(member.name) for member in members]
        _check_density(
            scope,
            density(probes, 1, _renamed(region, members, probes)),
            probes,
            _renamed(factor.term, members, probes),
            call.span,
        )
    return Distribution(law)


def _renamed(term: Term, old: Sequence[Variable], new: Sequence[Variable]) -> Term:
    return substitute(term, dict(zip(old, new, strict=True)))


def _check_density(scope: Scope, region: Law, probes: Sequence[Variable], factor: Term, span: Span) -> None:
    """`probes` range over the region, and the factor is written in them."""
    for probe in probes:
        probe.law = region
    hint = "say where the unknown lies with `where`"
    confine(
        scope,
        factor,
        Interval(0),
        lambda _: BayesError("this density can be negative or undefined", hint, span),
    )


def _region(
    scope: Scope,
    node: tree.Expression,
    own: Mapping[str, Meaning],
    members: Sequence[Variable],
    size: int | None,
) -> Term:
    region = conversions.as_event(scope.value_with(own, node), node.span).term
    if not isinstance(region, Expr) or region.variables.isdisjoint(members):
        if np.all(region is True):
            return True
        hint = "`where` restricts the unknown that is being declared; `observe` states other facts"
        raise BayesError(f"{quoted(node.span)} does not mention `{members[0].name}`", hint, node.span)
    conversions.agreed(size, region.size, node.span)
    return region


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


def _joint(statement: tree.Declare, drawn: Distribution, members: Sequence[Variable]) -> list[Meaning]:
    law, span = drawn.law, statement.distribution.span
    if isinstance(law, Dirichlet) and size_of(law.alphas) == len(members):
        shares = _kind(statement)(", ".join(member.name for member in members), len(members), law)
        return list(map(Quantity, vectors.elements(shares)))
    if getattr(law, "members", None) != tuple(members):
        hint = "use a table of tuples or a `density`, or declare each in a statement of its own"
        raise BayesError(f"{quoted(span)} is not a joint distribution of {len(members)} values", hint, span)
    for member in members:
        member.law = law
    return list(map(Quantity, members))


def _vector(statement: tree.Declare, drawn: Distribution, keys: Keys | None) -> Quantity:
    name, law = statement.names[0].name, drawn.law
    size = law.size if keys is None else len(keys)
    keys = None if keys is None else Keys(keys.values) if keys.of_table else keys
    if statement.word == "likelihood" or not law_is_discrete(law):
        return Quantity(_kind(statement)(name, size, law), drawn.kind, keys)
    labels = range(1, (size or 0) + 1) if keys is None else keys.values
    return Quantity(outcomes.elements(name, law, labels, Variable), drawn.kind, keys)


def _keys(scope: Scope, node: tree.Expression) -> Keys:
    if isinstance(node, tree.Collection):
        collections.introduce_labels(scope, node.items)
    value = scope.value(node)
    if isinstance(value, Quantity) and data.is_data(value.term):
        values = data.distinct(value.term, scope.note)
    elif getattr(value, "keys", None) is not None and value.keys.of_table:
        values = value.keys.values
    else:
        listed = collections.as_list(scope, value, node.span)
        constants = [key_of(item) for item in listed.items] if isinstance(listed, Items) else listed.term
        if isinstance(constants, Expr) or (
            isinstance(listed, Items) and (listed.present or None in constants)
        ):
            raise mismatch(listed, "a list of known keys", node.span)
        values = tally(arithmetic.array(constants) if isinstance(constants, list) else constants)[0]
    if not len(values):
        raise BayesError(f"{quoted(node.span)} has no keys", None, node.span)
    return Keys(values)


def _indexed(scope: Scope, statement: tree.Declare, keys: Keys) -> Meaning:
    name, key, span = statement.names[0].name, statement.key, statement.distribution.span
    used = {word for word, _ in names.mentions((statement.distribution, statement.where))}
    if key and key.name in used and not _at_once(scope, statement, keys, key.name):
        return _one_by_one(scope, statement, keys)
    if key and key.name in used:
        scope.locals = {key.name: constant(keys.values)._replace(keys=keys)}
    drawn, rows = _distribution(scope, statement, [Variable(name)], lambda values: {name: values[0]})
    if rows is not None:
        raise BayesError("an indexed unknown cannot hold tuples", None, span)
    size = size_of(drawn.law.alphas) if isinstance(drawn.law, Dirichlet) else drawn.law.size
    if size not in (None, len(keys)):
        message = (
            f"`{name}` has {plural(len(keys), 'key')}, but the lists in {quoted(span)} have {size:,} elements"
        )
        raise BayesError(message, None, span)
    if drawn.keys is not None:
        order = conversions.arranged(Quantity(np.arange(len(keys)), keys=drawn.keys), keys, span).term
        is_shares = isinstance(drawn.law, Dirichlet)
        drawn = drawn._replace(
            law=Dirichlet(vectors.take(drawn.law.alphas, order)) if is_shares else drawn.law.element(order)
        )
    return _vector(statement, drawn, keys)


def _at_once(scope: Scope, statement: tree.Declare, keys: Keys, key: str) -> bool:
    """Whether a family's parameters can be found for all the keys as lists."""
    node, name = statement.distribution, statement.names[0].name
    if not isinstance(node, tree.Call) or statement.where or not registry.find(node.callee.name):
        return False
    if scope.is_variable(node.callee.name) or any(word == name for word, _ in names.mentions(node)):
        return False
    values = [pair[1] if (pair := names.named(argument)) else argument for argument in node.arguments]
    return isinstance(constant(keys.values[:1]), Quantity) and all(
        goes_by_element(scope, x, key) for x in values
    )


def _one_by_one(scope: Scope, statement: tree.Declare, keys: Keys) -> Meaning:
    name, earlier = statement.names[0].name, []
    assert statement.key
    check_length(len(keys) * 20)
    for key in keys.values.tolist():
        check_time()
        scope.locals = {statement.key.name: constant(key), name: Chain(keys, earlier)}
        variable = _kind(statement)(f"{name}[{key}]")
        drawn, rows = _distribution(
            scope, statement, [variable], lambda own: {name: Chain(keys, earlier, own[0])}
        )
        if rows is not None or drawn.law.size is not None or isinstance(drawn.law, Dirichlet):
            span = statement.distribution.span
            raise BayesError(
                f"each element of `{name}` is one value, and {quoted(span)} gives several", None, span
            )
        variable.law = drawn.law
        earlier.append(Quantity(variable, drawn.kind))
    return collections.listed(earlier, keys)
