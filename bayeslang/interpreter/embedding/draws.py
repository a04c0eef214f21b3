"""Joint draws of several names, as one `sample` of all their elements."""

from collections.abc import Callable, Sequence

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.values.kinds import EVENT, NUMBER
from bayeslang.interpreter.values.types import Quantity
from bayeslang.interpreter.values.wording import suggestion
from bayeslang.model.expression import size_of
from bayeslang.model.ranges import is_whole
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.questions.answers import Rows
from bayeslang.questions.answers.draws import Draws
from bayeslang.render.plain import plain_keys


def draws(model: Model, names: Sequence[str], count: int, ask: Callable[[str], Rows]) -> Draws:
    """With no names, of every unknown."""
    if not isinstance(count, int | np.integer):
        raise BayesError(
            f"the number of draws is a whole number, not `{count!r}`", 'write `draws(1000, "p")`'
        )
    names = names or [name for entry in model.entries() if entry.role == "prior" for name in entry.names]
    if not names:
        raise BayesError("there is no unknown to draw", "declare one with `prior`")
    quantities = {name: _quantity(model, name) for name in names}
    lists = ", ".join(name if each.is_list else f"[{name}]" for name, each in quantities.items())
    rows = ask(f"sample {count:d} of [element for part in [{lists}] for element in part]").values()
    arrays, coordinates = {}, {}
    for name, quantity in quantities.items():
        size = size_of(quantity.term)
        columns = _typed(np.stack([np.asarray(next(rows)) for _ in range(size or 1)], axis=1), quantity)
        arrays[name] = columns if size else columns[:, 0]
        if size:
            coordinates[name] = plain_keys(quantity.keys.values if quantity.keys else np.arange(1, size + 1))
    return Draws(arrays, coordinates)


def _quantity(model: Model, name: str) -> Quantity:
    binding = model.names.get(name)
    if binding is None:
        raise BayesError(f"`{name}` is not in the model", suggestion(str(name), list(model.names.keys())))
    value = binding.value
    if not isinstance(value, Quantity) or value.is_constant or (value.is_list and not size_of(value.term)):
        raise BayesError(f"`{name}` is not a random value or a list of them, so it has no draws")
    return value


def _typed(values: Array, quantity: Quantity) -> Array:
    """Drawn side by side, all elements came out in one type."""
    if quantity.kind != NUMBER:
        return values.astype(bool) if quantity.kind == EVENT else values
    floats: Array = to_float(values)
    return values.astype(np.int64) if is_whole(quantity.term) and np.all(abs(floats) < 2**53) else floats
