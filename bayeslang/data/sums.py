"""The moments of a column of an engine's frame, taken about the column `KEY_centre` beside it."""

import narwhals as nw
import numpy as np

from bayeslang.data.engine import Frame, Result
from bayeslang.data.grouping import COUNT
from bayeslang.data.rows import Moments

_CANCELLATION = 1e3
"""How far a sum of squares may exceed the scatter that is taken from it."""


def aggregated(frame: Frame, keys: list[str], summed: list[str]) -> Frame:
    sums = [nw.len().alias(COUNT)]
    for key in summed:
        value, centre = nw.col(key), nw.col(f"{key}_centre")
        terms = {f"{key}_first": value - centre, f"{key}_second": (value - centre) * (value - centre)}
        frame = frame.with_columns(**terms, **{f"{key}_fraction": value - value.floor()})
        sums += [*(nw.col(term).sum() for term in terms), centre.max(), nw.col(f"{key}_fraction").max()]
        sums += [value.min().alias(f"{key}_low"), value.max().alias(f"{key}_high")]
    return frame.group_by(keys).agg(sums)


def moments(result: Result, key: str) -> Moments:
    """Integers where the terms are whole and the floats that summed them lost nothing."""
    found = Moments(*(result[f"{key}_{part}"].astype(float) for part in Moments._fields))
    size = np.abs([found.centre, found.second, found.low, found.high]).max(initial=0)
    if result[f"{key}_fraction"].any() or np.any(found.centre % 1) or size >= 2.0**53:
        return found
    return Moments(*(part.astype(np.int64) for part in found))


def cancels(result: Result, key: str) -> bool:
    """Whether some group's scatter has lost too many digits."""
    found, counts = moments(result, key), result[COUNT].astype(np.int64)
    scatter = found.scatter(counts).astype(float)
    return bool(np.any((found.low < found.high) & (found.second > _CANCELLATION * scatter)))
