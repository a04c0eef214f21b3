"""Moments of an engine's columns, with `KEY_centre`, `KEY_reach` and `KEY_error` beside each."""

from collections.abc import Iterable

import narwhals as nw
import numpy as np

from bayeslang.data.engine import Frame, Result
from bayeslang.data.grouping import COUNT
from bayeslang.data.rows import Moments
from bayeslang.numerics.arithmetic import Array

_CANCELLATION = 1e3
"""How far a sum of squares may exceed the scatter that is taken from it."""


def aggregated(frame: Frame, keys: list[str], summed: list[str], pairs: Iterable[tuple[str, str]]) -> Frame:
    """For each group, the sums of the distances from the centres and of the products of `pairs` of them."""
    distance = {key: nw.col(key) - nw.col(f"{key}_centre") for key in summed}
    terms = {key: _halves(distance[key], nw.col(f"{key}_reach")) for key in summed}
    for a, b in pairs:
        terms[a + b] = _halves(distance[a] * distance[b], nw.col(f"{a}_reach") * nw.col(f"{b}_reach"))
    added = {f"{key}_{i}": half for key, halves in terms.items() for i, half in enumerate(halves)}
    sums = [nw.len().alias(COUNT), *(nw.col(key).sum() for key in added)]
    for key in summed:
        value = nw.col(key)
        added[f"{key}_fraction"] = value - value.floor()
        sums += [nw.col(f"{key}_{part}").max() for part in ("centre", "fraction", "error")]
        sums += [value.min().alias(f"{key}_low"), value.max().alias(f"{key}_high")]
    return (frame.with_columns(**added) if added else frame).group_by(keys).agg(sums)


def _halves(term: nw.Expr, reach: nw.Expr) -> tuple[nw.Expr, nw.Expr]:
    """The first 20 bits, of which billions add up with no rounding, and the rest, whose rounding is small.

    A plain sum of 10 million terms can be wrong in its tenth digit.
    """
    coarse = (term + reach * 2.0**32) - reach * 2.0**32
    return coarse, term - coarse


def total(result: Result, key: str) -> Array:
    coarse, fine = (result[f"{key}_{half}"].astype(float) for half in range(2))
    return np.asarray(coarse + fine)


def moments(result: Result, key: str) -> Moments:
    """Integers where the terms are whole and the floats that summed them lost nothing."""
    parts = ("centre", "low", "high", "error")
    centre, low, high, error = (result[f"{key}_{part}"].astype(float) for part in parts)
    found = Moments(centre, total(result, key), total(result, key + key), low, high, error)
    if (
        error.any()
        or result[f"{key}_fraction"].any()
        or np.any(centre % 1)
        or np.abs(found).max(initial=0) >= 2.0**53
    ):
        return found
    return Moments(*(part.astype(np.int64) for part in found))


def cancels(result: Result, key: str) -> bool:
    """Whether some group's scatter has lost too many digits."""
    found, counts = moments(result, key), result[COUNT].astype(np.int64)
    scatter = found.scatter(counts).astype(float)
    return bool(np.any((found.low < found.high) & (found.second > _CANCELLATION * scatter)))
