"""`approx`: a number with its error, which is how `save` writes one that was computed."""

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.arguments import matched
from bayeslang.interpreter.values.inspection import term_of
from bayeslang.interpreter.values.types import Quantity
from bayeslang.interpreter.values.wording import quoted
from bayeslang.numerics.arithmetic import to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.render.constants import listing
from bayeslang.syntax import tree

_METHODS = {str(method): method for method in Method if method}


def approx(scope: Scope, node: tree.Call) -> Quantity:
    is_log, (*numbers, method) = matched(node, [("value", "error", "method"), ("log", "error", "method")])
    (value, error), keys = conversions.aligned([_constant(scope, each) for each in numbers], node.span)
    values, bound = to_float(value.numeric), to_float(error.numeric)
    if np.any(bound < 0) or np.ndim(bound) > np.ndim(values):
        raise BayesError("each value has one error, which is not negative", None, numbers[1].span)
    if np.ndim(values):
        bound = np.broadcast_to(bound, np.shape(values))
    form = Weight if is_log else Estimate
    return scope.use(Quantity.of(form(values, bound, _method(scope, method)), keys=keys))


def _constant(scope: Scope, node: tree.Expression) -> Quantity:
    number = conversions.materialised(scope, conversions.number(scope, node))
    if not number.is_constant or number.is_approximate:
        reason = "has an error of its own" if number.is_constant else "is random"
        raise BayesError(f"{quoted(node.span)} {reason}", "`approx` takes plain numbers", node.span)
    return number


def _method(scope: Scope, node: tree.Expression) -> Method:
    name = term_of(scope.value(node))
    if not isinstance(name, str) or name not in _METHODS:
        hint = f"in quotes, it is one of {listing(list(_METHODS))}"
        raise BayesError(f"{quoted(node.span)} is not a method", hint, node.span)
    return _METHODS[name]
