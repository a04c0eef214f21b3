"""Joint draws from a network. One that agrees with some findings proves them possible, with no sum."""

from collections.abc import Iterable, Mapping

import numpy as np

from bayeslang.inference.elimination.cells import Tensor
from bayeslang.inference.elimination.contraction import numbers
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight_arrays import ScaledWeights

_DRAWS = 1024
"""They take about as long as one message for each variable."""


class Witnesses:
    """For laws that come parents first. No answer depends on the draws, so their seed is fixed."""

    def __init__(self, laws: Mapping[Variable, Tensor]) -> None:
        rng = np.random.default_rng(0)
        self._draws: dict[Variable, Array] = {}
        self._agreeing: dict[tuple[Variable, int], int] = {}
        for variable, (scope, cells) in laws.items():
            check_time()
            table, parents = numbers(cells).rounded, tuple(map(self._draws.__getitem__, scope[:-1]))
            shares = table.array if isinstance(table, ScaledWeights) else table.positive
            totals = np.atleast_2d(shares.cumsum(axis=-1, dtype=float)[parents]).T
            # The first total that reaches a positive level has risen, so its value is possible.
            levels = (1 - rng.random(_DRAWS)) * totals[-1]
            self._draws[variable] = (totals < levels).sum(axis=0, dtype=np.uint8)

    def agree(self, findings: Iterable[tuple[Variable, int]]) -> bool:
        """Each finding has a bit for each value that it allows."""
        draws = -1
        for finding in findings:
            if finding not in self._agreeing:
                self._agreeing[finding] = self._with(*finding)
            draws &= self._agreeing[finding]
        return bool(draws)

    def _with(self, variable: Variable, bits: int) -> int:
        allowed = np.unpackbits(np.frombuffer(bits.to_bytes(32, "little"), np.uint8), bitorder="little")
        return int.from_bytes(np.packbits(allowed[self._draws[variable]]).tobytes())
