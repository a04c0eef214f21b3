"""The model as text: `show`, and the script that `save` writes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from bayeslang.errors import BayesError
from bayeslang.graphs import reachable
from bayeslang.interpreter import data
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.operands.lists import length
from bayeslang.interpreter.operands.printing import described, literal
from bayeslang.interpreter.values.entries import Binding, Entry, oldest_first
from bayeslang.interpreter.values.types import Items, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import quoted, words

MOST_SAVED_CELLS = 1_000_000


def statements(model: Model, entries: Iterable[Entry]) -> list[str]:
    """Each with the values of the names in it that are gone or mean something else now."""
    lines = []
    for entry in entries:
        past = [(name, each) for name, each in entry.uses.items() if model.names.get(name) is not each]
        comment = ", ".join(f"{name} = {_short_literal(each.value)}" for name, each in past)
        if entry.role == "let" and entry.script:
            comment = f"{entry.names[0]} = {_short_literal(model.names[entry.names[0]].value)}"
        text = words(entry.span) if entry.span else ""
        lines.append(f"{text}   # {comment}" if comment else text)
    return lines


def _short_literal(value: ScriptValue) -> str:
    is_long = isinstance(value, Quantity | Items) and length(value) > 20
    return "…" if is_long else literal(value, with_errors=False) or "…"


def show(model: Model) -> str:
    lines = statements(model, entries := model.entries())
    for position, entry in enumerate(entries):
        if entry.names and isinstance(table := model.names[entry.names[0]].value, data.DataTable):
            lines[position] += f"   # {described(table)}"
    return "\n".join(lines) or "the model is empty"


def script(model: Model, folder: Path) -> tuple[str, list[str]]:
    """The script for a file in `folder`, and the names of the data frames that it must be given."""
    entries = _needed(model.entries())
    own = {name for entry in entries if entry.role != "given" for name in entry.names} | set(
        model.labels.keys()
    )
    lines: list[str] = []
    inputs: dict[str, None] = {}
    current: dict[str, Binding] = {}
    tables: dict[Entry, str | None] = {}
    for entry in entries:
        if entry.role == "given":
            continue
        text = entry.script(folder) if entry.script else entry.span.text if entry.span else ""
        for name, binding in _given(entry):
            value = binding.entry.script(folder) if binding.entry.script else literal(binding.value)
            if value is None and isinstance(binding.value, data.DataTable):
                if binding.entry not in tables:
                    table = f"{name}_{binding.entry.serial}" if name in own else name
                    written = _table(table, binding.value)
                    tables[binding.entry] = table if written else None
                    lines += written
                if (value := tables[binding.entry]) == name:
                    continue
            if value is None:
                inputs[name] = None
            elif name in own or binding.entry.script:
                text = _with(name, value, text)
            elif current.get(name) is not binding:
                current[name] = binding
                lines.append(f"let {name} = {value}")
        lines.append(text)
    return "".join(f"{line}\n" for line in lines), list(inputs)


def _table(name: str, table: data.DataTable) -> list[str]:
    """The statements that make a bound data frame; none if it is too large for a script."""
    from bayeslang.render import source

    columns = data.cells(table, MOST_SAVED_CELLS // len(table.names))
    if columns is None or len(set(table.names)) < len(table.names):
        return []
    lists: Iterator[Any] = (
        [cell if cell is not None and cell == cell else "" for cell in column] for column in columns
    )
    parts = (f"{source(heading)}: {source(cells)}" for heading, cells in zip(table.names, lists, strict=True))
    return [f"let {name} = {{{', '.join(parts)}}}", f"data {name} = {name}"]


def _with(name: str, value: str, statement: str) -> str:
    """A loop of one round binds a name for one statement alone."""
    return f"for {name} in [{value} for _ in 1..1] {{ {statement} }}"


def _given(entry: Entry) -> Iterator[tuple[str, Binding]]:
    return ((name, binding) for name, binding in entry.uses.items() if binding.entry.role == "given")


def _needed(live: Sequence[Entry]) -> list[Entry]:
    """What a script must repeat. It cannot repeat a question about an observation that is gone."""
    in_force = set(live)

    @cache
    def is_stale(entry: Entry) -> bool:
        return any(each.was_retracted and each not in in_force for each in entry.asked_of)

    # A stale definition bears on a question only where it is used, and is found there.
    entries = rested_on(live, lambda entry: not (entry.names and is_stale(entry)))
    for entry in entries:
        if entry.span and is_stale(entry):
            message = f"{quoted(entry.span)} holds an answer from observations that have since been replaced"
            raise BayesError(message, "run its cell again, and then save")
    return entries


def rested_on(entries: Iterable[Entry], bears_on_questions: Callable[[Entry], bool] = bool) -> list[Entry]:
    """These entries and all that they were written in terms of, even if that has since been redefined."""

    def used_by(entry: Entry) -> list[Entry]:
        read = (binding.entry for binding in entry.uses.values())
        return [*entry.needs, *read, *filter(bears_on_questions, entry.asked_of)]

    return oldest_first(reachable(entries, used_by))
