"""The Gauss-Lobatto rule. It samples a panel's ends, so a peak beside one is seen from both sides."""

from functools import cache
from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array

NUDGE = 1e-6
"""End nodes stand this far inside, so that each sees its own side of a jump."""


class Rule(NamedTuple):
    nodes: Array
    weights: Array
    nulls: Array
    """Gives the six highest Legendre coefficients of the interpolant."""
    barycentric: Array


@cache
def lobatto(order: int) -> Rule:
    """The rule on [-1, 1]. Its inner nodes are the eigenvalues of a Jacobi matrix."""
    k = np.arange(1, order - 2)
    inner = np.linalg.eigvalsh(np.diag(np.sqrt(k * (k + 2) / ((2 * k + 1) * (2 * k + 3))), -1))
    nodes = np.concatenate([[NUDGE - 1], inner, [1 - NUDGE]])
    legendre = [np.ones(order), nodes]
    for n in range(1, order - 1):
        legendre.append(((2 * n + 1) * nodes * legendre[n] - n * legendre[n - 1]) / (n + 1))
    coefficients = np.linalg.inv(np.array(legendre))
    weights = 2 * coefficients[:, 0]
    barycentric = 1 / (nodes[:, None] - nodes + np.eye(order)).prod(axis=1)
    return Rule(nodes, weights, coefficients[:, -6:] / weights[:, None], barycentric)
