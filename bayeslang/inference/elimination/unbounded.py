"""How far out unbounded counts must be followed, for the remainder to be small beside an answer."""

import math
from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

import numpy as np

from bayeslang.errors import AccuracyError, LimitError, TableSizeError, no_mean
from bayeslang.inference.elimination import weighing
from bayeslang.inference.elimination.graph import Graph
from bayeslang.inference.elimination.junction_tree import Joint, JunctionTree
from bayeslang.inference.elimination.tabulation import is_conditional_table
from bayeslang.inference.elimination.windows import ENOUGH_CELLS, around_posterior, reaches_the_data
from bayeslang.inference.network import Network, width
from bayeslang.model.expression import Point, Term
from bayeslang.model.laws import Categorical, Law
from bayeslang.numerics.arithmetic import Array, abs, to_float
from bayeslang.numerics.divergence import stays_level
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time, with_cells
from bayeslang.numerics.weight import Weight

MARGIN = 60.0
"""The remainder is at most exp(-MARGIN) of the evidence."""
_AGREEMENT = 1e-14
_MOST_CELLS = 2_000_000
_QUICK_CELLS = 400_000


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
        if log == -math.inf and reaches_the_data(summed.graph):
            break
        summed = add_up(Graph(network, min(max(MARGIN - log, 1.5 * depth), 8 * depth), outside))
        is_bounded = summed.graph.depth >= MARGIN - np.max(summed.evidence.log)
        if _agree(before, summed.evidence) and (is_bounded or summed.graph.cells > ENOUGH_CELLS):
            break
    return summed


def settled_tree(network: Network) -> JunctionTree:
    """By the priors' bound while its tables are small, and otherwise around the posterior."""
    if width(*(v for v in network.informed if _is_unbounded(network.laws.get(v) or v.law))) < 2:
        return settled(network, JunctionTree)
    try:
        with with_cells(_QUICK_CELLS):
            return settled(network, JunctionTree)
    except TableSizeError:
        return around_posterior(network, MARGIN) or settled(network, JunctionTree)


def _is_unbounded(law: Law) -> bool:
    return not isinstance(law, Categorical) and not is_conditional_table(law) and law.support.high == math.inf


def least_share(tree: JunctionTree) -> float:
    """The log of the least probability that the cut counts still give to full accuracy."""
    graph = tree.graph
    return 36 - graph.depth - min(float(tree.evidence.log), 0) if graph.ranges is None else -8.0


def _agree(before: Weight, after: Weight) -> bool:
    """What is far below the largest of a batch has no say in an integral."""
    is_close = np.abs(after.log - before.log) <= _AGREEMENT + after.log_error
    return bool(np.all(is_close | (after.log < np.max(after.log) - MARGIN)))


def series_mean(tree: JunctionTree, term: Term) -> Estimate:
    """The mean of a term of unbounded counts, summed until it stops changing or is seen to diverge."""
    if tree.graph.ranges is not None and _dies_away(joint := tree.joint([term])):
        return weighing.table(joint).mean()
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


def _dies_away(joint: Joint) -> bool:
    """Whether the improbable values, which are those next to the cuts, add nothing to a mean."""
    logs = joint.cells.rounded.weight().logs
    terms = np.abs(to_float(joint.columns[0])) * np.exp(logs - logs.max())
    return bool(terms[logs < logs.max() - 30].sum() < 1e-9 * terms.sum() < math.inf)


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
