"""Finite unknowns summed out as a term, which has a gradient and is compiled once.

That takes a regular structure: each row of the data depends on one state, and the states are independent, as
in a mixture, or form chains, as in a hidden Markov model. Any other is left to variable elimination.
"""

import math
from itertools import product, zip_longest

import numpy as np

from bayeslang.compiler.by_group import by_group
from bayeslang.compiler.log_density import log_mass
from bayeslang.compiler.stable import log_add_exp
from bayeslang.inference.network import Network, width
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import structure
from bayeslang.model.expression import Reduction, Substitution, Term, Variable, substitute
from bayeslang.model.factors import LogFactor, Observation
from bayeslang.model.rolling import rolled
from bayeslang.numerics import forward_backward
from bayeslang.numerics.arithmetic import EPSILON, Array, Value, to_float

_MOST_CASES = 100
"""Values of a state, or pairs of them in a chain. Each is a copy of the likelihood's term."""
_BATCH_CELLS = 1_000_000


def summed_as_term(network: Network) -> LogFactor | None:
    """The sum over a network's variables; None if it is not so regular."""
    sizes = {variable.size for variable in network.laws}
    if len(sizes) > 1 or any(law.possible_values is None for law in network.laws.values()):
        return None
    log = _over_scalars(network) if sizes == {None} else _over_lists(network)
    return None if log is None else LogFactor(log, 64 * EPSILON * width(*network.laws), is_mixture=True)


def _values(network: Network, variable: Variable) -> list[Value]:
    return np.asarray(network.laws[variable].possible_values).tolist()  # type: ignore[no-any-return]


def _over_lists(network: Network) -> Term | None:
    members = list(network.laws)
    values = [_values(network, member) for member in members]
    if math.prod(map(len, values)) > _MOST_CASES or not _are_aligned(network):
        return None
    if (data := by_group(network.factors, members)) is None:
        return None
    cases = []
    for case in product(*values):
        priors = list(map(log_mass, network.laws.values(), case))
        if any(prior is None for prior in priors):
            return None
        cases.append(substitute(ops.add(data, *priors), dict(zip(members, case, strict=True))))  # type: ignore[arg-type]
    return vectors.total(ops.spread(log_add_exp(*cases), members[0].size))


def _are_aligned(network: Network) -> bool:
    """Whether an element's law depends on the other lists only at its own position."""
    linked = [
        Observation(law, v) for v, law in network.laws.items() if not law.parents.isdisjoint(network.laws)
    ]
    return not linked or by_group(linked, list(network.laws)) is not None


def _over_scalars(network: Network) -> Term | None:
    values = _values(network, next(iter(network.laws)))
    if len(values) ** 2 > _MOST_CASES or any(_values(network, v) != values for v in network.laws):
        return None
    if (chains := _chains(network)) is None:
        return None
    steps = [[state for state in step if state is not None] for step in zip_longest(*chains)]
    order = [state for step in steps for state in step]
    states = Variable("state", len(order))
    as_list = Substitution(dict(zip(order, vectors.elements(states), strict=True)))
    data = by_group([factor.map(as_list) for factor in network.factors], [states])
    if data is None or (moves := _transitions(network, order, values)) is None:
        return None
    seen = [substitute(data, {states: value}) for value in values]
    logs = [ops.spread(ops.add(move, seen[i % len(values)]), len(order)) for i, move in enumerate(moves)]
    if len(steps) == 1:
        return vectors.total(log_add_exp(*logs[: len(values)]))
    return _ChainSum(len(values), list(map(len, steps)))(*logs)


def _chains(network: Network) -> list[list[Variable]] | None:
    """The longest first. None unless each variable has at most one parent, and one child, among them."""
    chains: list[list[Variable]] = []
    ending_in: dict[Variable, list[Variable]] = {}
    for variable, law in network.laws.items():
        parents = [parent for parent in law.parents if parent in network.laws]
        if not parents:
            chains.append(chain := [])
        elif len(parents) > 1 or not (chain := ending_in.pop(parents[0], [])):
            return None
        chain.append(variable)
        ending_in[variable] = chain
    return sorted(chains, key=len, reverse=True)


def _transitions(network: Network, order: list[Variable], values: list[Value]) -> list[Term] | None:
    """For each pair of values, a vector: the log chance that a state has the second after the first."""
    before, rows = Variable("state before"), []
    known: dict[object, list[Term]] = {}
    for state in order:
        law = network.laws[state]
        law = law.substituted(Substitution({v: before for v in law.parents if v in network.laws}))
        logs = [log for value in values if (log := log_mass(law, value)) is not None]
        if len(logs) < len(values):
            return None
        if (key := tuple(map(structure, logs))) not in known:
            known[key] = [substitute(log, {before: value}) for value in values for log in logs]
        rows.append(known[key])
    return [rolled(column) for column in zip(*rows, strict=True)]


class _ChainSum(Reduction):
    """The log of the sum over all paths, from a vector of log weights for each pair of values."""

    def __init__(self, values: int, counts: list[int]) -> None:
        super().__init__("chains", self._log_total, adjoint=self._adjoint)
        self._values, self._counts, self._states = values, counts, sum(counts)
        self._chances = Reduction("pair chances", self._pair_chances, values**2 * self._states)
        self.cost = 3 * values**2 * self._states
        self.least_batch = max(1, min(_BATCH_CELLS // self.cost, 300 // counts[0]))

    def _table(self, logs: tuple[Value, ...]) -> Array:
        stacked = np.stack(np.broadcast_arrays(*map(to_float, logs)))
        return stacked.reshape(self._values, self._values, *stacked.shape[1:])

    def _log_total(self, *logs: Value) -> Array:
        return forward_backward.log_total(self._table(logs), self._counts)

    def _pair_chances(self, *logs: Value) -> Array:
        pairs = forward_backward.pair_chances(self._table(logs), self._counts)
        return pairs.reshape(-1, *pairs.shape[3:])

    def _adjoint(self, g: Term, i: int, *logs: Term) -> Term:
        return ops.multiply(g, vectors.sliced(self._chances(*logs), self._states)[i])
