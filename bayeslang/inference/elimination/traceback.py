"""Joint values of too many variables for one table, found by going back over the steps of an elimination."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from bayeslang.inference.elimination.cells import Tensor
from bayeslang.inference.elimination.contraction import ENTANGLED, TensorProduct
from bayeslang.inference.elimination.elimination import Elimination
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.distinct import largest_by_group
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.weight_arrays import LogWeights

Positions = dict[Variable, Array]


def max_product(tensors: Sequence[Tensor]) -> Positions:
    """Where the product of `tensors` is largest (the Viterbi algorithm), as one draw."""
    elimination = Elimination(tensors)
    check_cells(max((step.cells for step in elimination.schedule.steps), default=0), ENTANGLED)
    for inputs, keep in elimination.steps():
        product = TensorProduct([elimination.tensors[i] for i in inputs])
        shape = [product.sizes[variable] for variable in keep]
        peaks = largest_by_group(product.logs().array, product.groups(keep), math.prod(shape))
        elimination.tensors.append(Tensor(keep, LogWeights(peaks.reshape(shape), 0.0, 0)))

    def choose(shares: Array, starts: Array, _: Array) -> Array:
        best = np.flatnonzero(shares >= 1 - 1e-12)
        return best[np.searchsorted(best, starts)]

    return _traced_back(elimination, {}, 1, choose)


def backward_sample(
    tensors: Sequence[Tensor], given: Positions, count: int, rng: "np.random.Generator"
) -> Positions:
    """`count` draws, each given its own values of the variables in `given`."""

    def choose(shares: Array, starts: Array, stops: Array) -> Array:
        sums = np.concatenate([[0.0], shares.cumsum()])
        levels = sums[starts] + (sums[stops] - sums[starts]) * rng.random(count) * (1 - 1e-9)
        return np.asarray(np.searchsorted(sums, levels, "right") - 1)

    return _traced_back(Elimination(tensors, tuple(given), budget=0).run(), dict(given), count, choose)


def _traced_back(
    elimination: Elimination, chosen: Positions, count: int, choose: Callable[[Array, Array, Array], Array]
) -> Positions:
    """Each step chooses among its cells that agree with what the later steps chose.

    `choose` gets the cells' weights, sorted into runs whose largest is 1, and the ends of each draw's run.
    """
    for inputs, keep in reversed(list(elimination.steps())):
        check_time()
        product = TensorProduct([elimination.tensors[i] for i in inputs])
        logs, groups = product.logs().array, product.groups(keep)
        wanted = np.zeros(count, dtype=np.intp)
        for variable in keep:
            wanted = wanted * product.sizes[variable] + chosen[variable]
        shares = np.nan_to_num(np.exp(logs - largest_by_group(logs, groups, groups.max() + 1)[groups]))
        order = np.argsort(groups, kind="stable")
        starts, stops = np.searchsorted(groups[order], [wanted, wanted + 1])
        cells = order[choose(shares[order], starts, stops)]
        for variable in product.sizes.keys() - keep:
            chosen[variable] = product.groups((variable,))[cells]
    return chosen
