"""Intervals of the real line, whose ends matter where a point has mass."""

import math
from typing import NamedTuple

from bayeslang.numerics.arithmetic import Value


class Interval(NamedTuple):
    """The ends may be exact, floating, infinite or arrays. It is empty where `low` exceeds `high`."""

    low: Value = -math.inf
    high: Value = math.inf
    low_closed: bool = True
    high_closed: bool = True
