"""Telling which values of an array are equal, and reducing others by the groups that those make."""

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Numeric, are_labels, to_float
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.rational_array import as_objects, is_rational_array, ratios_of


def distinct(values: Array) -> tuple[Array, Array]:
    """The distinct values in order, and where each of `values` is among them. Labels keep their order."""
    check_time()
    if is_rational_array(values):
        return _distinct_fractions(values)
    if values.dtype == object:
        return _distinct_objects(values)
    if values.dtype.kind == "i" and len(values) and int(values.max()) - int(values.min()) < 4 * len(values):
        offsets = values - values.min()
        present = np.bincount(offsets) > 0
        return np.flatnonzero(present) + values.min(), (np.cumsum(present) - 1)[offsets]
    values, positions = np.unique(np.asarray(values), return_inverse=True)
    check_time()
    if values.dtype.kind != "f" or not len(values):
        return values, positions
    # Sums of the same floats in another order differ in their last bits, and are one value.
    size = np.minimum(np.abs(values[1:]), np.abs(values[:-1]))
    new = np.concatenate([[True], ~(np.diff(values) <= 4 * EPSILON * size)])
    return values[new], (np.cumsum(new) - 1)[positions]


def _distinct_objects(values: Array) -> tuple[Array, Array]:
    if arithmetic.is_exact(values):  # Fractions are slow to hash and to sort, and floats keep their order.
        positions = np.unique(to_float(values), return_inverse=True)[1]
        examples = values[_examples(positions)]
        if examples[positions].tolist() == values.tolist():
            return arithmetic.array(examples.tolist()), positions
    found: dict[Numeric, int] = {}
    positions = np.array([found.setdefault(value, len(found)) for value in values.tolist()], dtype=np.intp)
    values = arithmetic.array(list(found))
    if are_labels(values):
        return values, positions
    values, order = distinct(values) if values.dtype != object else np.unique(values, return_inverse=True)
    return values, order[positions]


def _distinct_fractions(values: Array) -> tuple[Array, Array]:
    """Grouped by their floats, which is then checked."""
    positions = distinct(to_float(values))[1]
    exact = np.flatnonzero(np.broadcast_to(ratios_of(values).bottom, values.shape))
    examples = _examples(positions)
    examples[positions[exact]] = exact
    check_time()
    if np.any(arithmetic.unequal(values[exact], values[examples[positions[exact]]])):
        objects, positions = np.unique(as_objects(values), return_inverse=True)
        return arithmetic.array(objects.tolist()), positions
    return values[examples], positions


def row_groups(columns: list[Array]) -> tuple[Array, Array]:
    """A number for each row, the same for equal rows; and a row that has each number."""
    groups = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        values, positions = distinct(column)
        groups = distinct(groups * len(values) + positions)[1]
    return groups, _examples(groups)


def _examples(groups: Array) -> Array:
    """The position of one member of each group."""
    examples = np.empty(groups.max(initial=-1) + 1, dtype=np.intp)
    examples[groups] = np.arange(len(groups))
    return examples


def reduced_by_group(
    operation: np.ufunc, values: Array, groups: Array, count: int, initial: float = 0
) -> Array:
    """Reduces the elements that are in the same group. The values keep their type, and so stay exact."""
    result = np.full(count, initial, values.dtype)
    operation.at(result, groups, values)
    return result


def sum_by_group(values: Array, groups: Array, count: int) -> Array:
    return reduced_by_group(np.add, values, groups, count)


def largest_by_group(logs: Array, groups: Array, count: int) -> Array:
    return reduced_by_group(np.maximum, logs, groups, count, -np.inf)
