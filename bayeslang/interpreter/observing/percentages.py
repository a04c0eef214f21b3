"""A count that is written as a percentage: `100%` is the number 1."""

import re

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.values.wording import quoted
from bayeslang.syntax import tree

_DEFINED_AS_PERCENTAGE = re.compile(r"[^=]*=[\s\[(]*(?:[\d._]+%?\s*,\s*)*([\d._]+%)[\s\d._,%\])]*")


def refuse_percentage(scope: Scope, node: tree.Expression) -> None:
    if (written := _percentage(scope, node)) is not None:
        hint = f"write the count itself, or work it out, as in `round({written} * 200)` for {written} of 200"
        error = BayesError(f"{quoted(node.span)} is written as a percentage, where a count is needed", hint)
        raise scope.placed(error, node.span)


def _percentage(scope: Scope, node: tree.Expression) -> str | None:
    """The first one that a number or a list is written with, here or in its `let`."""
    if isinstance(node, tree.Constant):
        text = node.span.text.strip("+( )")
        return text if text.endswith("%") else None
    if isinstance(node, tree.Collection | tree.TableLiteral):
        items = node.items if isinstance(node, tree.Collection) else node.values
        return next(filter(None, (_percentage(scope, item) for item in items)), None)
    binding = scope.binding(node.name) if isinstance(node, tree.Name) else None
    span = (
        binding.entry.span if binding and binding.entry.role == "let" and not binding.entry.script else None
    )
    if span is None or span.source.text.find("%", span.start, span.end) < 0:
        return None
    found = _DEFINED_AS_PERCENTAGE.fullmatch(span.text)
    return found[1] if found else None
