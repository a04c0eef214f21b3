"""Many unbounded counts at once: each is kept only where its posterior lies.

Cutting them by their priors bounds what is left out, but takes tables many times as large. Here a first
sum over narrow ranges shows where the posterior is, and each grows until the mass at its ends is negligible.
"""

import math

import numpy as np

from bayeslang.inference.elimination.graph import Graph
from bayeslang.inference.elimination.junction_tree import JunctionTree
from bayeslang.inference.network import Network
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Expr, Variable
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.interval import Interval

ENOUGH_CELLS = 200_000
_FIRST_DEPTH = 12.0
_NEGLIGIBLE, _AIM = -38.0, -44.0
"""The log of the probability at a range's end that is accepted, and that which a new range aims at."""
_GROWTH = 0.75
"""A normal's tail reaches the aim in about 0.7 of the distance that its tangent takes."""


def around_posterior(network: Network, depth: float) -> JunctionTree | None:
    """None if no count is cut. `depth` is for those that no observation bears on."""
    tree = JunctionTree(Graph(network, first := _FIRST_DEPTH, ranges={}))
    while tree.graph.supports and tree.evidence.is_zero:
        if reaches_the_data(tree.graph):
            return tree
        tree = JunctionTree(Graph(network, first := 3 * first, ranges={}))
    counts = list(tree.graph.supports.items())
    while counts:
        found = {variable: _next_range(tree, variable, support) for variable, support in counts}
        if tree.graph.ranges and all(is_enough for _, is_enough in found.values()):
            return tree
        tree = JunctionTree(Graph(network, depth, ranges={v: ends for v, (ends, _) in found.items()}))
        counts = list((dict(counts) | tree.graph.supports).items())
    return None


def _next_range(tree: JunctionTree, variable: Variable, support: Interval) -> tuple[tuple[int, int], bool]:
    """Where a count should be kept, and whether its present range is enough."""
    (values,), cells, _ = tree.joint([variable])
    logs = cells.rounded.weight().logs - cells.rounded.total().log
    asked = (tree.graph.ranges or {}).get(variable, (values[0], values[-1]))
    # An end that falls short of what was asked is that of the count's own values.
    is_least = values[0] > asked[0] or values[0] == support.low
    low, below = _end(-values[::-1], logs[::-1], is_least)
    high, above = _end(values, logs, values[-1] < asked[1])
    return (-low, high), below and above


def _end(values: Array, logs: Array, is_last: bool) -> tuple[int, bool]:
    """For the upper end. The outer values are taken in runs, since a count may skip some."""
    run = max(min(len(values) // 4, 4), len(values) // 16, 1)
    edge, inner = (logs[part].max(initial=-np.inf) for part in (slice(-run, None), slice(-2 * run, -run)))
    if is_last or logs[-min(run, 4) :].max() < _NEGLIGIBLE:
        return int(values[np.flatnonzero(logs > _AIM)[-1]]) + 4, True
    slope, widest = (inner - edge) / run, 3 * len(values) + 8
    needed = _GROWTH * (logs[-min(run, 4) :].max() - _AIM) / slope if slope > 0 else widest
    return int(values[-1]) + math.ceil(min(needed + 4, widest)), False


def reaches_the_data(graph: Graph) -> bool:
    """Whether the counts go well past each number that the observations mention, in a table of some size."""
    if graph.cells <= ENOUGH_CELLS:
        return False
    cut = [graph.space.domains[v].values for v in graph.informed if graph.space.domains[v].cut]
    reach = max((to_float(values.max()) for values in cut if values.dtype != object), default=0.0)
    terms = [term for factor in graph.network.factors for term in factor.terms]
    constants = [*terms, *(a for t in terms for part in subterms(t) for a in getattr(part, "arguments", ()))]
    numbers = [np.asarray(c) for c in constants if not isinstance(c, Expr)]
    return all(np.all(~np.isfinite(x) | (2 * np.abs(x) <= reach)) for x in numbers if x.dtype.kind in "if")
