"""How a definition or an observation joins the model, and what declaring a name again drops."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from bayeslang.errors import BayesError, Span, first_few
from bayeslang.graphs import reachable
from bayeslang.interpreter.context import domain_checks, propagation
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.sequences import sequence
from bayeslang.interpreter.operands.printing import literal
from bayeslang.interpreter.values.entries import Entries, Entry, Provenance, oldest_first
from bayeslang.interpreter.values.error_sources import ErrorSources
from bayeslang.interpreter.values.inspection import is_constant, term_of
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.interpreter.values.wording import brief
from bayeslang.model.expression import size_of
from bayeslang.model.inputs import Letter, is_formula
from bayeslang.syntax import tree

_MOST_REDEFINITIONS, _LONG_LIST = 20, 1000


def record(scope: Scope, role: str, names: tuple[str, ...], span: Span, alone: bool = False) -> Entry:
    """The entry of the statement that `scope` has just evaluated. If `alone`, it keeps no other alive."""
    entry = scope.entry = Entry(role, names, span)
    entry.uses, entry.parents = scope.uses, frozenset(scope.parents)
    entry.has_prior = role == "prior" or scope.rests_on_a_prior()
    if scope.needs:
        entry.needs = tuple(scope.needs)
    if scope.asked and not alone:
        entry.asked_of = Entries(scope.model.log, scope.model.names)
    if scope.sources:
        entry.sources, entry.replay = scope.sources, propagation.replay(scope)
    if scope.checks and role in ("let", "given"):
        entry.checks = tuple(dict.fromkeys(scope.checks))
    elif scope.checks:
        domain_checks.raise_if_possible(scope.checks)
    return entry


def origin(scope: Scope, run: Callable[[Model, tree.Statement], Model] | None) -> Provenance:
    """That of the statement which `scope` has just evaluated."""
    log, uses = scope.model.log, scope.uses
    last = next((each.origin for each in log if each.origin), None)
    observed = last.observed_depth if last else 0
    if scope.loop_start is not None:  # How often it runs rests on the loops around it.
        uses = {name: each for name, each in scope.given.items() if each.entry.origin} | uses
    depths = (binding.entry.origin.depth for binding in uses.values() if binding.entry.origin)
    depth = max([observed if scope.asked else 0, *depths])
    if scope.entry and scope.entry.role == "observe":
        observed = max(observed, depth)
    found = Provenance(
        scope.statement, uses, Entries(log) if scope.asked else (), run, depth, frozenset(), observed
    )
    entry = scope.entry
    if entry is None or entry.uses is scope.uses or entry.names[0] not in scope.model.names:
        return found
    # A constant that is defined again and again must not keep all its earlier values alive.
    earlier = scope.uses.get(entry.names[0])
    if depth < _MOST_REDEFINITIONS and not (earlier and (size_of(term_of(earlier.value)) or 0) > _LONG_LIST):
        return found._replace(depth=depth + 1)
    entry.origin = found
    return Provenance(scope.statement, {}, forgotten=_names_behind(entry), observed_depth=observed)


def _names_behind(entry: Entry) -> frozenset[str]:
    """Its own, and those that it rests on through any statements."""

    def read(each: Entry) -> list[Entry]:
        return [binding.entry for binding in each.origin.uses.values()] if each.origin else []

    names: set[str] = set()
    for each in reachable([entry], read):
        names.update(each.names)
        if each.origin:
            names.update(each.origin.forgotten, _names_observed(each.origin.observations))
    return frozenset(names)


def _names_observed(observations: Iterable[Entry]) -> frozenset[str]:
    """Each observation is followed back only once."""
    names, pending = frozenset[str](), []
    for entry in observations.log if isinstance(observations, Entries) else oldest_first(observations)[::-1]:
        if entry.names_observed is not None:
            names = entry.names_observed
            break
        if entry.role == "observe":
            pending.append(entry)
    for entry in reversed(pending):
        own = _names_behind(entry)
        names = entry.names_observed = names if own <= names else names | own
    return names


def stand_alone(entry: Entry, value: ScriptValue) -> None:
    """Makes `save` write a constant as it is, so that the entry keeps nothing else alive."""
    entry.uses, entry.needs, entry.script = {}, (), partial(_let, entry.names[0], value)


def _let(name: str, value: ScriptValue, _: object) -> str:
    return f"let {name} = {literal(value)}"


def with_labels(model: Model, scope: Scope, entry: Entry) -> Model:
    if not scope.labels:
        return model
    return model._replace(
        labels=model.labels.update({name: (span, entry) for name, span in scope.labels.items()})
    )


def values(scope: Scope, statement: tree.Let) -> dict[str, ScriptValue]:
    return {
        statement.name.name: sequence(scope, statement) if statement.axes else scope.value(statement.value)
    }


def let(scope: Scope, statement: tree.Let, value: ScriptValue) -> Model:
    name = statement.name.name
    if not is_constant(value):
        return define(scope, record(scope, "let", (name,), statement.span), {name: value}, [statement.name])
    if not scope.checks:
        scope.parents.clear()
    holds_history = bool(scope.asked) or name in scope.uses
    has_literal = not scope.labels and not (
        value.keys and value.keys.origins
    )  # It would not know the keys' column.
    alone = holds_history and has_literal and not scope.parents
    entry = record(scope, "let", (name,), statement.span, alone)
    if entry.sources:
        entry.sources, entry.replay = ErrorSources.of(value.estimate), None
    entry.summary = scope.summaries[0] if scope.summaries else None
    if alone:
        stand_alone(entry, value)
    return define(scope, entry, {name: value}, [statement.name])


def symbols(scope: Scope, statement: tree.Symbols) -> Model:
    """As with `let`, a value that is bound from outside the script takes a symbol's place."""
    values: dict[str, ScriptValue] = {}
    for word, _ in statement.names:
        old = scope.binding(word)
        if old and word in scope.given:
            values[word] = scope.read(word, old)
        elif not old or old.entry.role != "symbol" or not is_formula(term_of(old.value)):
            values[word] = Quantity(Letter(word))  # One that is a symbol already stays the same one.
    if not values:
        return scope.model
    names = [each for each in statement.names if each.name in values]
    return define(scope, record(scope, "symbol", tuple(values), statement.span), values, names)


def define(
    scope: Scope, entry: Entry, values: Mapping[str, ScriptValue], names: Sequence[tree.Name]
) -> Model:
    model = scope.model
    for name in names:
        _check_free(scope, name)
        old = model.names.get(name.name)
        if old and old.entry.is_random:
            model, dropped = model.without(old.entry)
            _check_loop(scope, name, dropped)
            entry.parents = _remaining_parents(entry.parents, set(dropped), name)
            _note_dropped(scope, name.name, dropped)
        elif old and entry.role == "likelihood" and isinstance(old.value, Quantity):
            advice = f"if that was the data, write `observe {name.name} ~ …` in place of this"
            scope.note(f"`{name.name}` starts afresh, which drops its value; {advice}")
    return with_labels(model.defining(entry, values), scope, entry)


def _check_free(scope: Scope, name: tree.Name) -> None:
    word = name.name
    if word in scope.labels or word in scope.model.labels:
        span = scope.labels.get(word) or scope.model.labels[word][0]
        hint = f'choose another name, or write the label in quotes, "{word}"'
        raise BayesError(
            f"`{word}` is a label, so it cannot name a variable", hint, name.span, ("a label here", span)
        )


def _check_loop(scope: Scope, name: tree.Name, dropped: Sequence[Entry]) -> None:
    """In a loop, a name that starts afresh would leave only the last round's data.

    A round may start with a new prior, though, once a question has used the data of the round before.
    """
    if scope.loop_start is None or (scope.asked and dropped[0].role != "let"):
        return
    unused = scope.loop_start if dropped[0].role == "let" else max(scope.loop_start, scope.last_asked)
    for entry in dropped:
        if entry.role == "observe" and entry.serial > unused and entry.span:
            word = name.name
            message = f"declaring `{word}` again would drop `{brief(entry.span)}`, which this loop observed"
            hint = f"give each round its own, as in `let {word}[t in …] = …`, which may use `{word}[t - 1]`"
            if dropped[0].role != "let":
                hint = (
                    f"give each round its own, as in `{dropped[0].role} {word}[t in …] ~ …` or "
                    f"`let {word}[t in …] = …`; to start afresh, `undo` the observation or `reset` first"
                )
            raise BayesError(message, hint, name.span, ("observed here", entry.span))


def _remaining_parents(parents: Iterable[Entry], dropped: set[Entry], name: tree.Name) -> frozenset[Entry]:
    """A new definition may be written in the old one, as in `let s = s + x`, but not in a dropped unknown."""
    found = reachable(
        parents, lambda entry: entry.parents if entry in dropped and entry.role == "let" else ()
    )
    for parent in oldest_first(found & dropped):
        if parent.role != "let":
            message = (
                f"declaring `{name.name}` again drops `{parent.names[0]}`, so the new one cannot rest on it"
            )
            related = ("declared here", parent.span) if parent.span else None
            raise BayesError(message, "give the new one another name", name.span, related)
    return frozenset(found - dropped)


def _note_dropped(scope: Scope, name: str, dropped: Sequence[Entry]) -> None:
    lost = [f"`{brief(entry.span)}`" for entry in dropped[1:] if entry.span]
    lost = [f"`{other}`" for other in dropped[0].names if other != name] + lost
    if lost:
        scope.note(f"`{name}` starts afresh, which drops {first_few(lost, 10)}")
