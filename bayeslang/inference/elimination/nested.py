"""Discrete variables inside a continuous model: one sum, or one draw, for each of a batch of points."""

import numpy as np

from bayeslang.inference.elimination.cells import Tensor, indicator
from bayeslang.inference.elimination.contraction import numbers
from bayeslang.inference.elimination.elimination import Elimination
from bayeslang.inference.elimination.graph import Graph
from bayeslang.inference.elimination.latent_states import summed_as_term
from bayeslang.inference.elimination.traceback import backward_sample
from bayeslang.inference.elimination.unbounded import settled
from bayeslang.inference.network import Network, width
from bayeslang.model.expression import Point, Variable, in_order, variables_of
from bayeslang.model.factors import Factor, SummedOut
from bayeslang.numerics.arithmetic import Array, Value
from bayeslang.numerics.weight import Weight

_ROWS_AT_ONCE = 1_000_000
"""A batch is summed in parts that have about this many rows in all, to bound the memory."""


def summed_out(network: Network) -> Factor:
    """The sum over a network's variables, as a factor on those outside it that it mentions."""
    if as_term := summed_as_term(network):
        return as_term
    parents = (law.parents for law in network.laws.values())
    mentioned = frozenset[Variable]().union(*(factor.variables for factor in network.factors), *parents)
    outside = in_order(mentioned.difference(network.laws))
    tables = width(*network.laws, *network.factors)
    at_once = max(16, _ROWS_AT_ONCE // tables)

    def total(*values: Value) -> Weight:
        point = Point(dict(zip(outside, values, strict=True)), 1)
        return Weight.joined([evidence_at(network, part) for part in point.in_parts(at_once)])

    return SummedOut(total, *outside, tables=tables)


def evidence_at(network: Network, point: Point) -> Weight:
    """The evidence for each of a batch of values of variables outside the network; zero where undefined."""
    return settled(network, _Batch, point).evidence


def sample_at(network: Network, point: Point, rng: "np.random.Generator") -> dict[Variable, Array]:
    """A draw of the network's variables for each of the batch, all of which have some evidence."""
    graph = settled(network, _Batch, point).graph
    space = graph.space
    terms = {variable: graph.prepared(variable) for variable in network.laws}
    graph.informed |= graph.ancestors(variables_of(terms.values()))
    batch = space.domains[space.batch].values
    chosen = backward_sample(_tensors(graph), {space.batch: batch}, len(batch), rng)
    chosen |= {variable: np.full(len(batch), position) for variable, position in graph.pinned.items()}
    values = Point({variable: space.domains[variable].values[at] for variable, at in chosen.items()}, 1)
    return {variable: values.value(term) for variable, term in terms.items()}


class _Batch:
    def __init__(self, graph: Graph) -> None:
        weight = Elimination(_tensors(graph), (graph.space.batch,)).result().absolute()
        self.graph, self.evidence = graph, weight.rounded() if graph.is_cut else weight


def _tensors(graph: Graph) -> list[Tensor]:
    batch = graph.space.batch
    graph.pinned.pop(batch, None)
    every = Tensor((batch,), indicator(np.ones(graph.space.size([batch]))))
    defined = [
        Tensor(scope, indicator(~numbers(invalid).positive))
        for source, (scope, invalid) in graph.undefined_cells.items()
        if source in graph.informed or not isinstance(source, Variable)
    ]
    tensors = (*graph.factors, *(graph.tensors[variable] for variable in graph.informed), *defined, every)
    return [tensor.at(graph.pinned) for tensor in tensors]
