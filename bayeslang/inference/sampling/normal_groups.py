"""Groups of normal unknowns that normal data are linear in, which the conjugate rule integrates exactly.

Planning leaves them alone, since each element would then need a plan of its own. Here one array has them all.
"""

import math
from typing import TypeGuard

import numpy as np

from bayeslang.compiler.compiled_terms import CompiledTerms
from bayeslang.compiler.factors import rounded, summed
from bayeslang.inference.conjugate.gaussian import read_gaussian
from bayeslang.inference.conjugate.updating import in_turn
from bayeslang.inference.network import Network
from bayeslang.inference.sampling.weighted import REPLICATES, draws_at
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term, Variable, rewriter
from bayeslang.model.factors import Factor, LogFactor, Potential
from bayeslang.model.laws import is_gaussian
from bayeslang.numerics.arithmetic import Array, are_labels, to_float
from bayeslang.numerics.threads import batch_size


class NormalGroups:
    def __init__(self, updated: Network, members: list[Variable]) -> None:
        """The law of each member may rest on those before it."""
        self.members, self.size = members, members[0].size or 0
        shared = {variable: law for variable, law in updated.laws.items() if variable not in members}
        self.network = Network(shared, tuple(map(_as_term, updated.factors)))
        self._scores = [Variable("score", self.size) for _ in members]
        definitions = {}
        for variable, score in zip(members, self._scores, strict=True):
            mean, sd = updated.laws[variable].terms
            definitions[variable] = ops.add(mean, ops.multiply(sd, score))
        self._program = CompiledTerms(list(members), definitions)

    @staticmethod
    def of(network: Network, members: list[Variable]) -> "NormalGroups | None":
        if not members or not all(is_gaussian(network.laws[variable]) for variable in members):
            return None
        floats = rewriter(lambda x: to_float(x) if _has_fractions(x) else None, refold=False)
        updated = in_turn(Network(network.laws, tuple(f.map(floats) for f in network.factors)), members[::-1])
        return None if updated is None else NormalGroups(updated, members)

    def draw(
        self, shared: dict[Variable, Array], logs: Array, kept: Array, rng: np.random.Generator
    ) -> dict[Variable, Array]:
        """For the draws at `kept`. Those of a replicate that are next in weight get opposite scores."""
        order = np.lexsort((logs[kept], kept // (len(logs) // REPLICATES)))
        values, step = (
            np.empty((len(self.members), self.size, len(kept))),
            2 * max(batch_size(self.size) // 2, 8),
        )
        for start in range(0, len(order), step):
            part = order[start : start + step]
            half = rng.standard_normal((len(self.members), self.size, (len(part) + 1) // 2))
            scores = np.stack([half, -half], axis=-1).reshape(*half.shape[:2], -1)[..., : len(part)]
            known = draws_at(shared, part)
            values[..., part] = self._program(known | dict(zip(self._scores, scores, strict=True)))
        return dict(zip(self.members, values, strict=True))


def _has_fractions(term: Term) -> TypeGuard[Array]:
    """Exact sums of them would be wasted on draws."""
    return isinstance(term, np.ndarray) and term.dtype.kind in "fO" and not are_labels(term)


def _as_term(factor: Factor) -> Factor:
    """What an update leaves, as a logarithm that can be compiled and differentiated."""
    if not isinstance(factor, Potential) or (reading := read_gaussian(factor)) is None:
        return factor
    residual, variance, count, weight, scatter = reading.gaussian
    squares = ops.divide(ops.add(scatter, ops.multiply(weight, ops.power(residual, 2))), variance)
    logs = ops.add(squares, ops.multiply(count, fn.log(variance)), ops.multiply(count, math.log(math.tau)))
    return LogFactor(rounded(ops.multiply(-0.5, summed(logs, reading.rows))), 0.0)
