"""Joint values of too many variables for one table, found by retracing the steps of an elimination."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from bayeslang.inference.finite.cells import Logs, Tensor
from bayeslang.inference.finite.contraction import Product, largest_by_group
from bayeslang.inference.finite.elimination import ENTANGLED, Elimination
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import check_cells, check_time

Positions = dict[Variable, Array]


def likeliest(tensors: Sequence[Tensor]) -> Positions:
    """Where the product of `tensors` is largest (the Viterbi algorithm), as one draw."""
    elimination = Elimination(tensors)
    check_cells(elimination.schedule.largest, ENTANGLED)
    for inputs, keep in elimination.steps():
        product = Product([elimination.tensors[i] for i in inputs])
        shape = [product.sizes[variable] for variable in keep]
        peaks = largest_by_group(product.logs().array, product.groups(keep), math.prod(shape))
        elimination.tensors.append(Tensor(keep, Logs(peaks.reshape(shape), 0.0, 0)))
    return _retraced(elimination, 1, lambda logs, count: (logs >= logs.max() - 1e-12).argmax(keepdims=True))


def drawn(tensors: Sequence[Tensor], count: int, rng: np.random.Generator) -> Positions:
    def choose(logs: Array, count: int) -> Array:
        sums = np.exp(logs - logs.max()).cumsum()
        return np.searchsorted(sums, sums[-1] * rng.random(count), "right")

    return _retraced(Elimination(tensors, budget=0).run(), count, choose)


def _retraced(elimination: Elimination, count: int, choose: Callable[[Array, int], Array]) -> Positions:
    """Each step chooses among its cells that agree with what the later steps chose."""
    chosen: Positions = {}
    for inputs, keep in reversed(list(elimination.steps())):
        product = Product([elimination.tensors[i] for i in inputs])
        logs, groups = product.logs().array, product.groups(keep)
        wanted = np.zeros(count, dtype=np.intp)
        for variable in keep:
            wanted = wanted * product.sizes[variable] + chosen[variable]
        order, cells = np.argsort(groups, kind="stable"), np.empty(count, dtype=np.intp)
        by_group = np.argsort(wanted, kind="stable")
        ordered = groups[order]
        for draws in np.split(by_group, np.flatnonzero(np.diff(wanted[by_group])) + 1):
            check_time()
            group = wanted[draws[0]]
            agreeing = order[slice(*np.searchsorted(ordered, [group, group + 1]))]
            cells[draws] = agreeing[choose(logs[agreeing], len(draws))]
        for variable in product.sizes.keys() - keep:
            chosen[variable] = product.groups((variable,))[cells]
    return chosen
