"""How far rounding may have moved the posterior of a linear block that was solved in floats.

Each square is an equation for one unknown. Its error is a few roundings of the terms that cancel in it, and
reaches the other unknowns as its own noise does.
"""

from collections.abc import Sequence

import numpy as np

from bayeslang.inference.conjugate.evidence import Rounding
from bayeslang.inference.conjugate.squares import Square
from bayeslang.numerics.arithmetic import EPSILON, is_exact, to_float


def roundings(squares: Sequence[Square], count: int, constant: int, rows: int) -> dict[int, Rounding]:
    """By column, for the first `count`. `rows` is how many were reduced in floats, and otherwise 0."""
    own = [square for square in squares if square.column < count]
    if all(is_exact(x) for _, weight, rest in own for x in (weight, *rest.values())):
        return {}
    upper, columns = np.zeros((len(own), constant + 1)), [square.column for square in own]
    for row, (column, _, rest) in zip(upper, own, strict=True):
        row[[column, *rest]] = [1, *map(to_float, rest.values())]
    roots = np.sqrt([to_float(square.weight) for square in own])
    inverse = np.linalg.inv(upper[:, columns])
    sizes = np.append(np.abs(inverse @ upper[:, constant]), 1)
    factor = np.abs(upper[:, [*columns, constant]]) * roots[:, None]
    lengths, loadings = np.linalg.norm(factor, axis=0), inverse / roots
    sds = np.linalg.norm(loadings, axis=1)
    errors, inflation = factor @ sizes, np.max(lengths[:-1] * sds)  # The root of a variance inflation factor.
    if rows:
        # The rows' own roundings are independent, so they do not add up. Large residuals magnify them.
        left = np.sqrt(squares[-1].weight) if squares[-1].column == constant else 0.0
        errors += 2 * (lengths @ sizes + 4 * inflation * left) / np.sqrt(rows)
        inflation += lengths @ sizes / np.sqrt(rows) / left if left else 0.0
    errors, stretch = 2 * EPSILON * errors, EPSILON * (16 + 2 * float(inflation))
    found = zip(columns, np.linalg.norm(loadings * errors, axis=1), sds * np.linalg.norm(errors), strict=True)
    return {
        column: Rounding(alone, stretch if rows else 16 * EPSILON, joint, stretch)
        for column, alone, joint in found
    }
