"""The values that a `for` statement gives its variables."""

from collections.abc import Iterator
from functools import partial

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.propagation import evaluated
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.expressions.comprehensions import source, unpacked
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.operands.printing import literal
from bayeslang.interpreter.statements import recording
from bayeslang.interpreter.values.entries import Binding, Entry, Replay, replayed
from bayeslang.interpreter.values.error_sources import ErrorSources, Perturbation
from bayeslang.interpreter.values.inspection import is_constant, term_of
from bayeslang.interpreter.values.types import Items, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import quoted
from bayeslang.numerics.limits import check_length
from bayeslang.syntax import tree


def rounds(scope: Scope, loop: tree.Loop, outer: int) -> tuple[int, Iterator[dict[str, Binding]]]:
    """How many rounds there are, and the names of each. `outer` is how often the loop itself is run."""
    values = evaluated(scope, partial(source, names=loop.names, node=loop.source))
    if isinstance(values, Items) and values.present:
        message = f"the length of {quoted(loop.source.span)} is random, so a statement cannot repeat over it"
        raise BayesError(message, "use a comprehension", loop.source.span)
    count = lists.length(values)
    check_length(outer * count)
    return count, _names(scope, loop, values)


def _names(scope: Scope, loop: tree.Loop, values: Quantity | Items) -> Iterator[dict[str, Binding]]:
    # `save` writes a constant as it is. For anything else it keeps the list under a name, and counts.
    scope.work = partial(_rounds, loop=loop)
    whole = recording.record(scope, "let", (), loop.span)
    hidden, names = f"loop_{whole.serial}", ", ".join(name.name for name in loop.names)
    whole.script = lambda _: f"let {hidden} = [({names},) for {names} in ({loop.source.span.text})]"
    scope.entry = None
    origin = recording.origin(scope, None)
    for position, (item, _) in enumerate(lists.each(values), 1):
        parts = unpacked(loop.names, item, loop.source.span)
        bindings = {
            name: Binding(value, _entry(whole, name, value, f"{hidden}[{position}][{place}]"))
            for place, (name, value) in enumerate(parts.items(), 1)
        }
        for _, entry in bindings.values():
            entry.origin = origin
        for value, entry in bindings.values() if whole.sources else ():
            if is_constant(value):
                entry.sources = ErrorSources.of(value.estimate)
            else:
                entry.sources, entry.replay = whole.sources, Replay(partial(_round, whole, position - 1))
        yield bindings


def _rounds(scope: Scope, loop: tree.Loop) -> list[dict[str, ScriptValue]]:
    items = lists.each(source(scope, loop.names, loop.source))
    return [unpacked(loop.names, item, loop.source.span) for item, _ in items]


def _round(whole: Entry, position: int, perturbation: Perturbation) -> dict[str, ScriptValue]:
    values: dict[str, ScriptValue] = replayed(whole, perturbation)[position]
    return values


def _entry(whole: Entry, name: str, value: ScriptValue, lookup: str) -> Entry:
    entry = Entry("given", (name,), whole.span)
    if value.is_constant if isinstance(value, Quantity) else literal(value):
        return entry
    for other, binding in whole.uses.items():
        # The element `a` of `[a, b]` does not rest on `b`.
        if (
            binding.entry in whole.parents
            and isinstance(value, Quantity)
            and term_of(binding.value) is value.term
        ):
            entry.parents, entry.checks = frozenset({binding.entry}), binding.entry.checks
            entry.script, entry.needs = partial(_text, other), (binding.entry,)
            return entry
    entry.parents, entry.checks = whole.parents, whole.checks
    entry.script, entry.needs = partial(_text, lookup), (whole,)
    return entry


def _text(text: str, _: object) -> str:
    return text
