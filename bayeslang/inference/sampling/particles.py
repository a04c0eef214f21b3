"""Draws of discrete unknowns that are too entangled to sum, by sequential Monte Carlo.

Each replicate draws the variables in turn, and resamples when its weights grow uneven. Where the model has
tables, a draw looks ahead to the observations (a twisted proposal), so that rare ones are reached.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from operator import itemgetter

import numpy as np

from bayeslang.compiler.factors import rounded, stabilised
from bayeslang.errors import TableSizeError
from bayeslang.inference.elimination.cells import Link, Tensor
from bayeslang.inference.elimination.contraction import numbers
from bayeslang.inference.elimination.graph import Graph
from bayeslang.inference.elimination.look_ahead import Bucket, buckets
from bayeslang.inference.elimination.unbounded import MARGIN
from bayeslang.inference.network import Network, width
from bayeslang.inference.sampling.diagnostics import effective_size, picked, resampled, scaled
from bayeslang.inference.sampling.forward import draw
from bayeslang.inference.sampling.weighted import REPLICATES, DrawBatch, draws_at
from bayeslang.inference.solver import Sampler
from bayeslang.model import operators as ops
from bayeslang.model.events import equation
from bayeslang.model.expression import Point, Variable, in_order
from bayeslang.model.factor_rows import by_variables
from bayeslang.model.factors import Condition, Factor
from bayeslang.model.laws import Law
from bayeslang.model.laws.dealing import deals
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Value
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import log_sum_exp

_Values = dict[Variable, Array]
Stage = Callable[[_Values, int, np.random.Generator], Floats]
"""Adds a variable to this many draws, and gives the log of what each one's weight is multiplied by."""
_MOST_VALUES = 500
"""Looking ahead weighs each value of a variable for each draw."""
_POWERS = (1, 0.7, 0.5, 0.35)
"""Messages that count the same evidence twice pull too hard, so pilot runs choose a power for them."""


class Particles:
    """For a network in which some factor depends on every variable."""

    evidence, patience, sampler = None, math.inf, Sampler("particles")

    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        self._stages, self.cost = _forward_stages(network), 5 * width(*network.laws, *network.factors)
        self._values: Callable[[_Values], _Values] = dict
        with suppress(TableSizeError):
            self._look_ahead(Graph(network, MARGIN), rng)

    def _look_ahead(self, graph: Graph, rng: np.random.Generator) -> None:
        sizes = [law.shape[-1] for law in graph.tensors.values() if not isinstance(law.cells, Link)]
        if graph.is_cut or graph.undefined_cells or max(sizes, default=0) > _MOST_VALUES:
            return
        found, tried = buckets(graph), []
        self.cost, self._values = 5 * (sum(sizes) + len(found)), partial(_values, graph)
        for power in _POWERS:
            self._stages = [_LookingAhead(bucket, power) for bucket in found]
            totals = np.asarray(log_sum_exp(self.batch(rng, 128).logs.reshape(REPLICATES, -1), axis=1))
            tried.append((np.nan_to_num(effective_size(scaled(totals))), self._stages))
            if tried[-1][0] > 0.9 * REPLICATES:
                break
        self._stages = max(tried, key=itemgetter(0))[1]

    def batch(self, rng: np.random.Generator, count: int) -> DrawBatch:
        draws, logs = _Values(), np.zeros(REPLICATES * count)
        for stage in self._stages:
            check_time()
            logs = np.nan_to_num(logs + stage(draws, len(logs), rng), nan=-np.inf, neginf=-np.inf)
            if stage is not self._stages[-1] and (found := _resampled(logs.reshape(REPLICATES, -1), rng)):
                draws, logs = draws_at(draws, found[0]), found[1]
        return DrawBatch(logs, lambda kept: self._values(draws_at(draws, kept)))


def _resampled(logs: Array, rng: np.random.Generator) -> tuple[Array, Array] | None:
    """The draws to keep and their logs, if the typical replicate's effective size is under half.

    Each replicate, which is a row, keeps its total weight.
    """
    count, totals = logs.shape[1], np.asarray(log_sum_exp(logs, axis=1))[:, None]
    shares = np.nan_to_num(np.exp(logs - totals), nan=1 / count)
    if np.mean((shares**2).sum(axis=1)) < 2 / count:
        return None
    chosen = resampled(shares.cumsum(axis=1), count, rng) + count * np.arange(REPLICATES)[:, None]
    return chosen.ravel(), np.repeat(totals - np.log(count), count)


def _logs(tensor: Tensor) -> Array:
    return numbers(tensor.cells).rounded.absolute().logs


class _LookingAhead:
    """Draws the position of a variable's value from its law times the messages that it has received."""

    def __init__(self, bucket: Bucket, power: float) -> None:
        self.variable, self.law = bucket.variable, bucket.law
        own = [] if isinstance(self.law.cells, Link) else [self.law]
        self.tables = [(tensor.scope, _logs(tensor)) for tensor in (*own, *bucket.factors)]
        self.tables += [(tensor.scope, power * _logs(tensor)) for tensor in bucket.received]
        self.sent = [(tensor.scope, power * _logs(tensor)) for tensor in bucket.sent]

    def __call__(self, draws: _Values, count: int, rng: np.random.Generator) -> Floats:
        def total(tables: Sequence[tuple[tuple[Variable, ...], Array]]) -> Floats:
            return sum((logs[tuple(map(draws.__getitem__, scope))] for scope, logs in tables), 0.0)

        if isinstance(self.law.cells, Link):
            draws[self.variable] = self.law.cells.array[tuple(map(draws.__getitem__, self.law.scope[:-1]))]
            return total(self.tables) - total(self.sent)
        draws[self.variable] = np.arange(size := self.law.shape[-1])[:, None]
        logs = np.broadcast_to(total(self.tables), (size, count))
        peaks = np.nan_to_num(logs.max(axis=0), neginf=0.0)
        sums = np.exp(logs - peaks).cumsum(axis=0)
        draws[self.variable] = picked(sums, count, rng, np.int16)
        return np.asarray(np.log(sums[-1]) + peaks - total(self.sent))


def _values(graph: Graph, positions: _Values) -> _Values:
    point = Point({v: graph.space.domains[v].values[at] for v, at in positions.items()}, 1)
    return {variable: point.value(graph.prepared(variable)) for variable in graph.network.laws}


def _forward_stages(network: Network) -> list[Stage]:
    """Each variable from its law, or as it was observed; and each factor as soon as it can be weighed."""
    factors = [part for whole in network.factors for part in _pieces(whole)]
    observed = {v: x for v, x in filter(None, map(equation, factors)) if isinstance(v, Variable)}
    laws = _dealt_again(network.laws, [*observed, *(v for f in factors for v in in_order(f.variables))])
    place = {variable: position for position, variable in enumerate(laws)}
    due: dict[int, list[Factor]] = defaultdict(list)
    for factor in factors:
        due[max(map(place.__getitem__, factor.variables), default=0)].append(factor)
    return [partial(_forward, v, law, observed.get(v), due[place[v]]) for v, law in laws.items()]


def _pieces(factor: Factor) -> list[Factor]:
    parts = (
        map(Condition, ops.conjuncts(factor.event)) if isinstance(factor, Condition) else stabilised(factor)
    )
    return [rows for part in parts for rows in by_variables(part.map(rounded))]


def _dealt_again(laws: dict[Variable, Law], first: Sequence[Variable]) -> dict[Variable, Law]:
    """Cards can be dealt in any order, so those that the observations mention come first."""
    dealt = {}
    for pack, cards in deals(laws).items():
        order = list(dict.fromkeys([*filter(set(cards).__contains__, first), *cards]))
        dealt.update({card: pack.next_card(order[:place]) for place, card in enumerate(order)})
    return dealt | {variable: law for variable, law in laws.items() if variable not in dealt}


def _forward(
    variable: Variable,
    law: Law,
    observed: Value | None,
    factors: Sequence[Factor],
    draws: _Values,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    point = Point({v: draws[v] for v in law.parents.union(*(f.variables for f in factors)) - {variable}}, 1)
    if observed is None:
        log: Floats = 0.0
        draws[variable] = draw(variable, law, point, count, rng)
    else:
        draws[variable] = arithmetic.array([observed]).repeat(count)
        log = law.mass(observed, point).log
    point.known[variable] = draws[variable]
    return sum((factor.likelihood(point).log for factor in factors), log)
