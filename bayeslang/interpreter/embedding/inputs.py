"""What a whole script needs from the application, found without running it."""

import re
from collections.abc import Sequence, Set

from bayeslang.errors import BayesError, nearest
from bayeslang.files import Files
from bayeslang.interpreter.context.names import KEY, VARIABLE, mentions
from bayeslang.syntax import tree
from bayeslang.syntax.literals import normal


def opening(statements: Sequence[tree.Statement], bound: Set[str]) -> int:
    """How many declarations at the start have none of the `bound` names in their text."""
    for position, statement in enumerate(statements):
        if not isinstance(statement, tree.Let | tree.Declare) or mentioned(statement.span.text, bound):
            return position
    return len(statements)


def mentioned(text: str, names: Set[str]) -> list[str]:
    """Those of the names that may be words of a text, in order."""
    text = normal(text)
    words = ((name, re.escape(normal(name))) for name in sorted(names))
    return [name for name, word in words if re.search(rf"(?<![A-Za-z_]){word}(?![A-Za-z_])", text)]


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


def needed(statements: Sequence[tree.Statement]) -> tuple[str, ...]:
    """The names that a script uses and does not define, in order."""
    from bayeslang.interpreter.static.outline import Outline

    found: dict[str, None] = {}
    for scope in Outline(statements, Files()).scopes:
        # A bare name may be one of the keys that are not written out.
        statements_used = (scope.statement_of(each) for each in scope.occurrences)
        sources = (axis.source for each in statements_used for axis in getattr(each, "axes", ()))
        may_be_key = any(
            isinstance(source, tree.Column | tree.Name | tree.Call | tree.Index) for source in sources
        )
        for each in scope.occurrences:
            if (each.role == VARIABLE or (each.role == KEY and not may_be_key)) and not scope.defines(each):
                found.setdefault(each.name.name)
    return tuple(found)
