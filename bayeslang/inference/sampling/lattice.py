"""Randomly shifted lattice rules: each point is uniform, and together they fill the cube evenly."""

from functools import lru_cache

import numpy as np

from bayeslang.numerics.arithmetic import Array

_CANDIDATES, _POINTS_PER_AXIS = 48, 8


@lru_cache(maxsize=32)
def lattice(count: int, dimension: int) -> Array:
    """A row a coordinate. Each generator is the best of some odd ones, given those before it."""
    rng, steps = np.random.default_rng(count), np.arange(count)
    rows, products = [], np.ones(count)
    for _ in range(dimension):
        x = (2 * rng.integers(max(count // 2, 1), size=(_CANDIDATES, 1)) + 1) * steps % count / count
        # The squared error of the rule for smooth periodic functions, by the second Bernoulli polynomial.
        kernels = 1 + 6 / dimension * (x * x - x + 1 / 6)
        best = (kernels @ products).argmin()
        rows.append(x[best])
        products = products * kernels[best]
    return np.array(rows)


def uniforms(rng: np.random.Generator, dimension: int, replicates: int, count: int, paired: int) -> Array:
    """`count` points, a power of two, for each replicate in turn.

    They come in antithetic pairs, u and 1 - u, except that a pair shares its first `paired` coordinates.
    """
    block = min(dimension, max(count // _POINTS_PER_AXIS, 12))
    x, points = np.empty((dimension, replicates, count)), lattice(count, block)
    order = np.tile(np.arange(count), (replicates, 1))
    for start in range(0, dimension, block):
        # Generators would repeat, so each block takes the pairs in an order of its own (Owen, 1998).
        x[start : start + block] = points[: dimension - start, order]
        order = np.tile(rng.permuted(order[:, : count // 2] % (count // 2), axis=1), 2)
        order[:, count // 2 :] += count // 2
    x += rng.random((dimension, replicates, 1))
    x[:paired] *= 2
    x -= np.floor(x)
    return np.clip(np.abs(2 * x - 1), 1e-16, 1 - 1e-16).reshape(dimension, -1)


def scrambled(rng: np.random.Generator, shape: tuple[int, ...], replicates: int, count: int) -> Array:
    """Likewise for an array of coordinates too many to choose generators for, so each draws its own."""
    size = (*shape, replicates, 1)
    x = (2 * rng.integers(count // 2, size=size) + 1) * (np.arange(count) / count) + rng.random(size)
    return np.abs(2 * (x - np.floor(x)) - 1).reshape(*shape, -1)
