"""How often each combination of cells occurs in a block of text whose separators have been found."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array

MOST_BYTES, MOST_COMBINATIONS = 32, 2000
"""Of the cells that are counted in a row, and of their values. Past either, an engine is quicker."""
PADDING = "\0" * MOST_BYTES
_MASKS = np.array([256**length - 1 for length in range(9)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
"""2^64 over the golden ratio, for multiplicative hashing."""


class Separated(NamedTuple):
    """Whole rows of `width` cells. Cell i lies between `marks[i]` and `marks[i + 1]`."""

    text: bytes
    """It ends in `PADDING`."""
    marks: Array
    width: int

    def tally(self, fields: Sequence[int]) -> Counter[tuple[bytes, ...]] | None:
        """By the text of each run of neighbours among `fields`. None if those are too long or too many."""
        starts = [self.marks[f : -1 : self.width] + 1 for f in fields if f - 1 not in fields]
        ends = [self.marks[f + 1 :: self.width] for f in fields if f + 1 not in fields]
        lengths = [end - start for start, end in zip(starts, ends, strict=True)]
        if not fields or sum(longest := [each.max() for each in lengths]) > MOST_BYTES:
            return None
        eights = np.ndarray(len(self.text) - 7, "<u8", self.text, strides=(1,))
        words = [
            eights[offset:][start] & _MASKS.take(length - offset, mode="clip")
            for start, length, most in zip(starts, lengths, longest, strict=True)
            for offset in range(0, most or 1, 8)
        ]
        counts = np.bincount(_equal_row(words))
        if len(rows := np.flatnonzero(counts > 0)) > MOST_COMBINATIONS:
            return None
        runs = (map(slice, a[rows].tolist(), b[rows].tolist()) for a, b in zip(starts, ends, strict=True))
        found = Counter[tuple[bytes, ...]]()
        for count, *places in zip(counts[rows].tolist(), *runs, strict=True):
            found[tuple(self.text[place] for place in places)] += count
        return found


def _equal_row(words: list[Array]) -> Array:
    """For each row the one that its hash leads to, or itself if that one differs."""
    hashes = words[0] * _MIXER
    for word in words[1:]:
        hashes = (hashes + (hashes >> 32) + word) * _MIXER
    slots, rows = (hashes >> 48).view(np.int64), np.arange(len(hashes))
    table = np.empty(1 << 16, np.intp)
    table[slots] = rows
    found = table.take(slots)
    for word in words:
        np.copyto(found, rows, where=word.take(found) != word)
    return found
