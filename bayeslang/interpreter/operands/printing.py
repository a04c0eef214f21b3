"""Values as text: to read, and as a script that gives them back."""

from collections.abc import Callable

import numpy as np

from bayeslang.errors import BayesError, LimitError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.values.inspection import is_column
from bayeslang.interpreter.values.kinds import NUMBER
from bayeslang.interpreter.values.types import Function, Items, Quantity, Range, ScriptValue, Set, Tuple
from bayeslang.interpreter.values.wording import brief, plural, quoted, words
from bayeslang.model.expression import size_of
from bayeslang.model.inputs import check_values, is_formula
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import check_time, current_run


def _spelt(value: ScriptValue, plain: Callable[[Quantity], str]) -> str | None:
    """None where the value is not a constant."""
    if isinstance(value, Quantity):
        return plain(value) if value.is_constant else None
    if isinstance(value, Range):
        return f"{value.low}..{value.high}" if value.is_constant else None
    if isinstance(value, Set):
        members = _spelt(value.members, plain)
        return members and f"{{{members[1:-1] if members[0] == '[' else members}}}"
    if not isinstance(value, Tuple | Items) or (isinstance(value, Items) and value.present):
        return None
    parts = [part for item in value.items if (part := _spelt(item, plain)) is not None]
    if len(parts) < len(value.items):
        return None
    if isinstance(value, Tuple):
        return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    if value.keys is None:
        return f"[{', '.join(parts)}]"
    keys = [plain(Quantity(key)) for key in value.keys.values.tolist()]
    return f"{{{', '.join(f'{key}: {part}' for key, part in zip(keys, parts, strict=True))}}}"


def check_characters(value: object) -> None:
    """A long label can stand in a list many times at no cost, until the list is written out."""
    room, pending = 10 * current_run().limits.output_values, [value]
    while pending:
        check_time()
        part = pending.pop()
        if isinstance(part, str):
            room -= len(part)
        elif isinstance(part, np.ndarray):
            elements = part.tolist() if part.dtype == object else ()
            room -= sum(len(each) for each in elements if type(each) is str)
            pending += [each for each in elements if type(each) is tuple]
        elif isinstance(part, Quantity | Items):
            pending += (part[0], part.keys and part.keys.values)
        elif isinstance(part, tuple) and type(part) in (tuple, Tuple, Set):
            pending += part
        if room < 0:
            raise LimitError("these labels are past the limit on output", "ask for a part of them")


def _keys(quantity: Quantity) -> list[Value] | None:
    return None if quantity.keys is None else quantity.keys.values.tolist()


def literal(value: ScriptValue, with_errors: bool = True) -> str | None:
    """Script text that gives a constant back."""
    check_characters(value)
    return _spelt(value, _source if with_errors else lambda quantity: _source(Quantity(*quantity[:3])))


def _source(quantity: Quantity) -> str:
    """Bare digits would be read back as exact, and a number past the range of floats as 0 or infinite."""
    from bayeslang.render import source

    value, error, method, weight = quantity.constant, quantity.error, quantity.method, quantity.weight
    if method == Method.EXACT or quantity.kind != NUMBER:
        return source(value, _keys(quantity))
    how = source(str(method))
    if weight is not None and weight.is_past_floats:
        logs = source(weight.log, _keys(quantity))
        return f"approx(log = {logs}, error = {source(weight.error)}, method = {how})"
    return f"approx({source(value, _keys(quantity))}, {source(error)}, {how})"


def printed(
    scope: Scope,
    value: ScriptValue,
    span: Span,
    digits: int = 6,
    spell: Callable[[Quantity], str] | None = None,
) -> str:
    """`spell` gives the text of each constant or list, in place of the usual one."""
    from bayeslang import render

    if isinstance(value, data.DataTable):
        return described(value)
    if isinstance(value, Function):
        return words(value.definition.span)
    if is_column(value):
        value = conversions.materialised(scope, value)

    def plain(quantity: Quantity) -> str:
        check_time()
        if (size := size_of(quantity.term) or 0) > (limit := current_run().limits.output_values // 100):
            message = f"{quoted(span)} has {size:,} elements, which is past the limit of {limit:,} to print"
            raise LimitError(message, "print a part of it, or ask for it without `print`", span)
        return (
            spell(quantity)
            if spell
            else render.printed(quantity.weight or quantity.estimate, digits, _keys(quantity))
        )

    check_characters(value)
    if isinstance(value, Quantity) and is_formula(value.term):
        from bayeslang.questions.in_letters import as_text

        if spell:
            check_values(value.term.variables, span)
        return as_text(value.term, span)
    text = _spelt(value, plain)
    if text is None:
        hint = f"ask a question about it, as in `mean({brief(span)})`, or write `posterior {brief(span)}`"
        raise scope.placed(BayesError(f"{quoted(span)} is random, so it has no one value", hint), span)
    return text


def described(table: data.DataTable) -> str:
    return f"{plural(data.row_count(table, data.Reads()), 'row')}; columns {', '.join(table.names)}"
