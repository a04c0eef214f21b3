"""f-strings: text with values in it."""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import partial

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context import propagation
from bayeslang.interpreter.context.propagation import first_run
from bayeslang.interpreter.context.scope import Asked, Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.printing import printed
from bayeslang.interpreter.values.kinds import LABEL
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.interpreter.values.wording import quoted
from bayeslang.numerics.arithmetic import Value, scalar, to_float
from bayeslang.numerics.limits import check_length
from bayeslang.render.constants import shown
from bayeslang.render.plain import key_text
from bayeslang.syntax import tree

_WIDE = Context(prec=17, Emin=MIN_EMIN, Emax=MAX_EMAX)
"""For numbers beyond the range of floats."""


def text(scope: Scope, node: tree.FString) -> ScriptValue:
    """A rerun, which moves computed numbers by their errors, keeps the digits that were first written."""
    first = first_run(scope, node.span)
    parts, length = [node.texts[0]], 0
    for field, spec, after in zip(node.values, node.formats, node.texts[1:], strict=True):
        value = scope.value(field)
        if not first:
            parts += [_written(scope, value, field, spec), after]
            check_length(length := length + len(parts[-2]) + len(after))
    asked = first or Asked(Quantity("".join(parts), LABEL))
    if node.values:
        scope.asked.setdefault(node.span, []).append(asked)
    return asked.value


def _written(scope: Scope, value: ScriptValue, node: tree.Expression, spec: str) -> str:
    if spec:
        return printed(scope, value, node.span, spell=partial(_formatted, spec, node.span))
    if not scope.locals and scope.closure is None:  # As `print` does, it shows only the digits that are sure.
        value = propagation.widened(scope, value, lambda again: again.value(node))
    return printed(scope, value, node.span, scope.digits)


def _formatted(spec: str, span: Span, quantity: Quantity) -> str:
    """A constant, or each element of a list."""
    from bayeslang.render.constants import listed

    if not isinstance(quantity.term, np.ndarray):
        return _one(spec, span, quantity)
    texts = [_one(spec, span, conversions.rearranged(quantity, i)) for i in range(len(quantity.term))]
    return listed(
        texts, None if quantity.keys is None else list(map(key_text, quantity.keys.values.tolist()))
    )


def _one(spec: str, span: Span, quantity: Quantity) -> str:
    value = scalar(quantity.constant)
    try:
        return format(_plain(quantity, value, spec), spec)
    except ValueError:
        hint = "`d` is for whole numbers, `.2f`, `.1%` and `.3g` for any number, and `>10` for text too"
        message = f"the format `{spec}` does not suit {quoted(span)}, which is {shown(value)[:40]}"
        raise BayesError(message, hint, span) from None


def _plain(quantity: Quantity, value: Value, spec: str) -> str | int | float | Decimal:
    """The value as the Python type that the format is for."""
    kind = spec[-1]
    if isinstance(value, str | tuple) or (isinstance(value, bool) and kind not in "d%eEfFgG"):
        return key_text(value)
    if (weight := quantity.weight) and weight.is_past_floats:
        return _WIDE.exp(Decimal(float(weight.log)))
    if kind in "bdoxX" and value % 1 == 0:
        return int(value)
    if isinstance(value, int) and abs(value) > 2**53:
        return Decimal(value)
    if isinstance(value, Fraction) and not 1e-300 < abs(value) < 1e300:
        return _WIDE.divide(value.numerator, value.denominator)
    return value if isinstance(value, int) and "." not in spec else float(to_float(value))
