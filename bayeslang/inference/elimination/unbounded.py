"""How far out unbounded counts must be followed, for the remainder to be small beside an answer."""

import math
from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

import numpy as np

from bayeslang.errors import AccuracyError, LimitError, no_mean
from bayeslang.inference.elimination import weighing
from bayeslang.inference.elimination.graph import Graph
from bayeslang.inference.elimination.junction_tree import Joint, JunctionTree
from bayeslang.inference.network import Network
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Expr, Point, Term
from bayeslang.numerics.arithmetic import Array, abs, to_float
from bayeslang.numerics.divergence import stays_level
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import Weight

MARGIN = 60.0
"""The remainder is at most exp(-MARGIN) of the evidence."""
_AGREEMENT = 1e-14
_ENOUGH_CELLS = 200_000
_MOST_CELLS = 2_000_000


class SumOverGraph(Protocol):
    """A sum over a graph, or one for each of a batch."""

    @property
    def graph(self) -> Graph: ...

    @property
    def evidence(self) -> Weight: ...


S = TypeVar("S", bound=SumOverGraph)


def settled(network: Network, add_up: Callable[[Graph], S], outside: Point | None = None) -> S:
    """The sum over counts that reach far enough for the observations.

    A likelihood of discrete data is at most 1, so prior mass bounds the remainder. A density has no such
    bound, and for much data the bound is too dear, so the evidence must also have stopped changing.
    """
    summed = add_up(Graph(network, MARGIN, outside))
    while summed.graph.is_cut:
        depth, before = summed.graph.depth, summed.evidence
        log = float(np.max(before.log))
        if log == -math.inf and summed.graph.cells > _ENOUGH_CELLS and _reaches_the_data(summed.graph):
            break
        summed = add_up(Graph(network, min(max(MARGIN - log, 1.5 * depth), 8 * depth), outside))
        is_bounded = summed.graph.depth >= MARGIN - np.max(summed.evidence.log)
        if _agree(before, summed.evidence) and (is_bounded or summed.graph.cells > _ENOUGH_CELLS):
            break
    return summed


def _agree(before: Weight, after: Weight) -> bool:
    """What is far below the largest of a batch has no say in an integral."""
    is_close = np.abs(after.log - before.log) <= _AGREEMENT + after.log_error
    return bool(np.all(is_close | (after.log < np.max(after.log) - MARGIN)))


def _reaches_the_data(graph: Graph) -> bool:
    """Whether the counts go well past each number that the observations mention."""
    cut = [graph.space.domains[v].values for v in graph.informed if graph.space.domains[v].cut]
    reach = max((to_float(values.max()) for values in cut if values.dtype != object), default=0.0)
    terms = [term for factor in graph.network.factors for term in factor.terms]
    constants = [*terms, *(a for t in terms for part in subterms(t) for a in getattr(part, "arguments", ()))]
    numbers = [np.asarray(c) for c in constants if not isinstance(c, Expr)]
    return all(np.all(~np.isfinite(x) | (2 * np.abs(x) <= reach)) for x in numbers if x.dtype.kind in "if")


def series_mean(tree: JunctionTree, term: Term) -> Estimate:
    """The mean of a term of unbounded counts, summed until it stops changing or is seen to diverge."""
    previous, reached = None, 0
    for joint in _widening(tree, term):
        values = to_float(joint.columns[0])
        finite = np.isfinite(values)
        overflows = (joint.cells.positive & ~finite).any()
        if overflows and np.abs(values[finite]).max(initial=0) < 1e100:
            return weighing.table(joint).mean()  # Infinite values, not just large ones.
        rows = np.flatnonzero(finite)
        mean = weighing.table(weighing.only(joint, rows)).mean()
        if previous is not None and not (overflows and len(rows) <= reached):
            change = abs(to_float(mean.value) - to_float(previous.value))
            if change <= mean.error + previous.error:
                return Estimate(to_float(mean.value), mean.error + change, Method.CLOSED_FORM)
        if overflows:
            break
        previous, reached = mean, len(rows)
    (values,), weights = weighing.outcomes(joint)
    values = to_float(values)
    above, below = (_diverges(sign * values, weights.logs) for sign in (1, -1))
    if above and below:
        raise no_mean()
    if above or below:
        return Estimate.of(math.inf if above else -math.inf)
    raise AccuracyError(
        "the sum behind this mean does not settle, and it may be infinite", "ask for the `median`"
    )


def _widening(tree: JunctionTree, term: Term) -> Iterator[Joint]:
    yield tree.joint([term])
    while tree.graph.depth < 500 or tree.graph.cells < _MOST_CELLS:
        try:
            tree = JunctionTree(Graph(tree.graph.network, 2 * tree.graph.depth))
            joint = tree.joint([term])
        except LimitError:
            check_time()
            return
        yield joint
        if not joint.cut:
            yield joint
            return


def _diverges(values: Array, logs: Array) -> bool:
    """Whether the terms of the sum neither shrink nor begin to, as far out as floats reach."""
    kept = (values > 0) & (values < np.inf)
    terms = (np.log(values) + logs)[kept][np.argsort(values[kept])]
    step = len(terms) // 8
    if step < 4:
        return False
    logs = terms[[3 * step, 5 * step, 7 * step]]
    return bool(stays_level(logs, 1e-9) and np.diff(logs, 2) >= -1e-9)
