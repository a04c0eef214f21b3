"""An axis, and where its ticks go."""

import math
from typing import NamedTuple

from bayeslang.render import numbers

Ticks = tuple[list[float], list[str]]
_GAP = 3
"""The characters between two ticks' texts."""


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    whole: bool = False
    """Whether only whole numbers get ticks."""
    logarithmic: bool = False
    """If so, positions are powers of 10."""
    labels: dict[float, str] | None = None
    """The texts at these positions, in place of numbers."""

    def ticks(self, most: int) -> Ticks:
        """Round positions and their texts."""
        if self.labels is not None:
            return self._spaced_labels(most)
        low, high, whole = self.low, self.high, self.whole or self.logarithmic
        rough = max((high - low) / most, 1.0 if whole else math.ulp(max(abs(low), abs(high))))
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * (1 - 1e-9))
        positions = [
            i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        ]
        if self.logarithmic:
            return positions, [numbers.decimal(10.0**power, 5) for power in positions]
        digits = min(max(6, math.ceil(math.log10(max(-low, high, step) / step)) + 1), 16)
        return positions, [numbers.decimal(position, digits) for position in positions]

    def ticks_within(self, characters: int) -> Ticks:
        """As many as can be written in a line of this length."""
        if self.labels is not None:
            return self._spaced_labels(characters / (max(map(len, self.labels.values())) + _GAP))
        choices = [self.ticks(most) for most in (12, 8, 6, 4, 3)]
        fitting = (each for each in choices if sum(len(text) + _GAP for text in each[1]) <= characters)
        return next(fitting, choices[-1])

    def _spaced_labels(self, most: float) -> Ticks:
        labels, kept = self.labels or {}, list[float]()
        for position in sorted(labels):
            if not kept or position - kept[-1] >= (self.high - self.low) / most:
                kept.append(position)
        return kept, [labels[position] for position in kept]
