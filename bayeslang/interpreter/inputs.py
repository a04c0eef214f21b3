"""What a whole script needs from the application, found without running it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

from bayeslang.errors import BayesError, nearest
from bayeslang.interpreter.names import KEY, LABEL, VARIABLE, mentions
from bayeslang.interpreter.scope import PREDEFINED
from bayeslang.syntax import tree


def opening(statements: Sequence[tree.Statement], bound: Set[str]) -> int:
    """How many declarations at the start have none of the `bound` names in their text."""
    names = {unicodedata.normalize("NFKC", name) for name in bound}
    for position, statement in enumerate(statements):
        if not isinstance(statement, tree.Let | tree.Declare):
            return position
        text = unicodedata.normalize("NFKC", statement.span.text)
        if any(re.search(rf"(?<![A-Za-z_]){re.escape(name)}(?![A-Za-z_])", text) for name in names):
            return position
    return len(statements)


def check_bound(statements: Sequence[tree.Statement], bound: Set[str]) -> None:
    """A value that a script has no use for is harmless, unless it was meant as a setting or for a `let`."""
    text = statements[0].span.source.text if statements else ""
    for name in bound:
        if name in ("files", "limits", "seed") and not any(name == n for n, _ in mentions(tuple(statements))):
            hint = f"write `Session({name}=…).run(…)` or `compile(…, {name}=…)`"
            raise BayesError(f"`{name}` is bound as a value, which the script does not use", hint)
        if name.isascii() and name not in text:
            constants = (each.name.name for each in statements if isinstance(each, tree.Let))
            if (free := [each for each in constants if each not in bound]) and (near := nearest(name, free)):
                raise BayesError(f"`{name}` is bound, but is not in the script", f"did you mean `{near}`?")


def needed(statements: Iterable[tree.Statement]) -> tuple[str, ...]:
    """The names that a script uses and does not define, in order."""
    found: dict[str, None] = {}
    _gather(statements, {*PREDEFINED, "flat", "Flat", "_"}, set(), found)
    return tuple(found)


def _gather(
    statements: Iterable[tree.Statement], known: set[str], keyed: set[str], needed: dict[str, None]
) -> None:
    """`keyed` collects the unknowns whose keys are not written out: a bare name may be one of those keys."""
    for statement in statements:
        own, parts = _definitions(statement)
        found = list(mentions(parts, frozenset(own if isinstance(statement, tree.Declare) else ())))
        known.update(name for name, role in found if role == LABEL)
        known.update(_strings(parts))
        may_be_key = any(name in keyed for name, _ in found)
        for name, role in found:
            if name not in known and (role == VARIABLE or (role == KEY and not may_be_key)):
                needed.setdefault(name)
        if isinstance(statement, tree.Declare) and isinstance(statement.keys, tree.Column | tree.Name):
            keyed.update(own)
        if isinstance(statement, tree.Loop):
            outer = set(own) - known
            known.update(own)
            _gather(statement.body, known, keyed, needed)
            known -= outer
        else:
            known.update(own[:1] if getattr(statement, "key", None) else own)


def _definitions(statement: tree.Statement) -> tuple[list[str], Any]:
    """The names that a statement defines, and the part of it that is evaluated."""
    if isinstance(statement, tree.Let):
        parameters = tree.Clause(statement.parameters or (), None, (), statement.span)  # type: ignore[arg-type]
        return [statement.name.name], tree.Comprehension(
            "", None, statement.value, (parameters,), statement.span
        )
    if isinstance(statement, tree.Data):
        table = tree.Clause((statement.name,), statement.source, (), statement.span)
        return [statement.name.name], tree.Comprehension("", statement.where, None, (table,), statement.span)  # type: ignore[arg-type]
    if isinstance(statement, tree.Declare):
        names = [name.name for name in (*statement.names, statement.key) if name]
        return names, (statement.keys, statement.distribution, statement.where)
    if isinstance(statement, tree.Loop):
        return [name.name for name in statement.names], statement.source
    return [], tuple(statement)


def _strings(parts: Any) -> Iterator[str]:
    """The labels in quotes, which may be written bare from then on."""
    for node in tree.walk(parts):
        if isinstance(node, tree.Table) or (isinstance(node, tree.Collection) and node.kind != "tuple"):
            members = node.keys if isinstance(node, tree.Table) else node.items
            yield from (x.value for x in members if isinstance(x, tree.Constant) and isinstance(x.value, str))
