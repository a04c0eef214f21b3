"""What follows `with`: other values for constants and other priors for unknowns, for one question."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from bayeslang.errors import BayesError
from bayeslang.graphs import reachable
from bayeslang.interpreter.context import names
from bayeslang.interpreter.context.revision import Definition, NamedEntry, Revision
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions.as_laws import drawable
from bayeslang.interpreter.operands import conversions, lists
from bayeslang.interpreter.values.entries import Binding, Entry, read_by
from bayeslang.interpreter.values.inspection import is_known_list, term_of, terms_in
from bayeslang.interpreter.values.kinds import NUMERIC
from bayeslang.interpreter.values.types import Function, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import brief, mismatch, quoted, words
from bayeslang.model.expression import Variable, variables_of
from bayeslang.syntax import tree

_PRIOR = "the new prior"
"""A name that no script can write."""
_SWAPPED = ("model", "given", "closure", "locals", "uses", "needs", "parents", "changes")


@contextmanager
def applied(scope: Scope, node: tree.Question) -> Iterator[tree.Question]:
    """Inside it, the scope sees the changed model. It gives the question without its changes."""
    if not node.changes:
        yield node
        return
    question = node._replace(changes=())
    changes: dict[NamedEntry, Definition] = {}
    for change in node.changes:
        for place, define in _definitions(scope, change):
            if changes.setdefault(place, define) is not define:
                raise BayesError(f"`{place[0]}` is changed twice", "leave one of them out", change.span)
    wanted = _bindings(scope, question) | {n: each for n, each in scope.uses.items() if each.entry.is_random}
    revision = Revision(scope.model, wanted, changes, (each.entry for each in scope.given.values()))
    before = {name: getattr(scope, name) for name in _SWAPPED}
    if scope.closure is None:
        scope.uses.update(_bindings(scope, node))
    try:
        scope.model, scope.given = revision.model, revision.bindings(scope.given)
        scope.closure = scope.closure and revision.bindings(scope.closure)
        scope.locals = {name: revision.value(value) for name, value in scope.locals.items()}
        scope.uses, scope.needs, scope.parents = {}, [], set()
        scope.changes = ", ".join(words(change.span) for change in node.changes)
        _check_order(scope, node, revision)
        yield question
    finally:
        vars(scope).update(before)


def _bindings(scope: Scope, node: object) -> dict[str, Binding]:
    return {name: found for name, _ in names.mentions(node) if (found := scope.binding(name))}


def _definitions(scope: Scope, change: tree.Change) -> list[tuple[NamedEntry, Definition]]:
    target = change.target
    if not isinstance(target, tree.Name):
        hint = "name a constant or an unknown, as in `with n = 40` or `with p ~ beta(2, 2)`"
        raise BayesError(f"`with` changes a whole name, and {quoted(target.span)} is none", hint, target.span)
    name, bound = target.name, _bound_earlier(scope, target.name)
    if (binding := scope.binding(name) or next(iter(bound), None)) is None:
        scope.within("locals", {}, scope.value, target)  # Raises if it is not defined.
        raise BayesError(f"`{name}` is neither a constant nor an unknown of the model", None, target.span)
    is_unknown = binding.entry.role in ("prior", "likelihood")
    if is_unknown and change.operator == "~":
        return [((name, binding.entry), _prior(scope, change, name, binding))]
    if is_unknown or binding.entry.is_random or change.operator == "~" or type(binding.value) is Function:
        raise scope.placed(_unchangeable(change, name, binding, is_unknown), target.span)
    new = Binding(_constant(scope, change, binding.value), Entry("let", (name,), change.span))
    places = {binding.entry, *(each.entry for each in bound if binding.entry.span is None or not bound[1:])}
    return [((name, entry), lambda _: new) for entry in places]


def _bound_earlier(scope: Scope, name: str) -> list[Binding]:
    """The values that an application bound to a name, as statements of earlier calls read them."""
    entries = reachable(scope.model.log, read_by)
    found = (entry.origin.uses.get(name) for entry in entries if entry.origin)
    return list({each.entry: each for each in found if each and each.entry.span is None}.values())


def _unchangeable(change: tree.Change, name: str, binding: Binding, is_unknown: bool) -> BayesError:
    value = brief(change.value.span)
    if is_unknown:
        hint = f"to suppose that it has this value, write `given {name} = {value}`; for another prior, `~`"
        return BayesError(f"`{name}` is an unknown, so `with` gives it a prior and not a value", hint)
    if binding.entry.is_random or isinstance(binding.value, Function):
        return BayesError(f"`{name}` is derived from other names", "change one of those")
    return BayesError(f"`{name}` is a constant, so it has no prior", f"write `with {name} = {value}`")


def _constant(scope: Scope, change: tree.Change, old: ScriptValue) -> ScriptValue:
    """Its error counts in the question, which is asked again with it moved."""
    outer, scope.parents, span = scope.parents, set(), change.value.span
    value = scope.value_in_every_row(change.value)
    is_random, scope.parents = bool(scope.parents), outer
    if is_random and any(hasattr(each, "law") for each in variables_of(terms_in(value))):
        raise BayesError(f"{quoted(span)} is random, so it is no value for a constant", None, span)
    if isinstance(old, Quantity) and not old.is_list and is_known_list(value):
        values = conversions.materialised(scope, conversions.as_quantity(value, span))
        if scope.row is None:
            raise BayesError("this takes one value, not a list", "pick one of them", span)
        value = lists.item_at(values, scope.row.takes(words(change.target.span), values.array, span))
    was_number = isinstance(old, Quantity) and old.kind in NUMERIC and not old.is_list
    if was_number and not (isinstance(value, Quantity) and value.kind in NUMERIC):
        raise mismatch(value, "a number", span)
    return value


def _prior(scope: Scope, change: tree.Change, name: str, binding: Binding) -> Definition:
    origin = binding.entry.origin
    if origin is None or not isinstance(statement := origin.statement, tree.Declare):
        raise BayesError(f"`{name}` has no declaration of its own to change", None, change.target.span)
    statement = _alone(statement, name, binding, change)
    own = {name, *(axis.name.name for axis in statement.axes if axis.name)}
    is_density = any(names.is_call_of(part, "density") for part in tree.walk(change.value))
    if is_density or any(word in own - {name} for word, _ in names.mentions(change.value)):
        # It is about the unknown itself, or its key, so only the declaration can evaluate it.
        seen = {word: scope.lookup(word) for word, _ in names.mentions(change.value, frozenset(own))}
        statement = statement._replace(distribution=change.value)
    else:
        seen = {_PRIOR: drawable(scope, scope.value(change.value), change.value.span)}
        statement = statement._replace(distribution=tree.Name(_PRIOR, change.value.span))
    values = {word: value for word, value in seen.items() if value is not None}
    return partial(_declared, binding.entry, statement, values)


def _declared(
    entry: Entry, statement: tree.Declare, values: Mapping[str, ScriptValue], revision: Revision
) -> Binding:
    assert entry.origin is not None
    seen = {word: Binding(revision.value(x), Entry("given", (word,), None)) for word, x in values.items()}
    return revision.run(entry.origin, statement, seen).names[statement.names[0].name]


def _alone(statement: tree.Declare, name: str, binding: Binding, change: tree.Change) -> tree.Declare:
    """The declaration of one of several independent unknowns, with its part of the `where`."""
    if len(statement.names) == 1:
        return statement
    others = {each.name for each in statement.names} - {name}
    own = [part for part in names.conditions_in(statement.where) if name in dict(names.mentions(part))]
    term = term_of(binding.value)
    if not isinstance(term, Variable) or term.law.members or others & dict(names.mentions(tuple(own))).keys():
        message = f"`{name}` has a joint prior with `{min(others)}`, so it cannot be changed alone"
        raise BayesError(message, "name the joint prior's constants, and change those", change.span)
    declared = tuple(each for each in statement.names if each.name == name)
    return names.having(statement._replace(names=declared), own)


def _check_order(scope: Scope, node: tree.Question, revision: Revision) -> None:
    """A new prior stands where the old one did, so it cannot rest on what that leads to."""
    for change in node.changes:
        binding = change.operator == "~" and scope.binding(change.target.span.text)
        unknowns = variables_of(terms_in(binding.value)) if binding else ()
        if not revision.stale.isdisjoint(reachable(unknowns, lambda each: each.law.parents)):
            message = f"the prior {quoted(change.value.span)} rests on an unknown that it would change"
            raise BayesError(message, "for a distribution as it is now, write `posterior(X)`", change.span)
