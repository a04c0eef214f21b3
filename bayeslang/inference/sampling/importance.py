"""Weighted draws of the unknowns that the observations depend on, in independent replicates."""

import math
from typing import NamedTuple

import numpy as np

from bayeslang.errors import AccuracyError, BayesError
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.inference.geometry.modes import find_modes, too_many_modes
from bayeslang.inference.sampling.diagnostics import effective_size, pareto_k_ok, scaled, tempering_power
from bayeslang.inference.sampling.lattice import uniforms
from bayeslang.inference.sampling.proposal import EXTRA, Proposal
from bayeslang.inference.sampling.ridges import ridge
from bayeslang.inference.sampling.target import scales_of
from bayeslang.inference.sampling.tempering import tempered
from bayeslang.inference.sampling.weighted import REPLICATES, DrawBatch
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import report
from bayeslang.numerics.special.library import scipy

_GOOD, _POOR = 0.55, 0.02
"""Effective sizes, as shares of the draws: one that needs no refitting, and one that calls for tempering."""
_EVEN = 5.0
"""Weights that reach no higher above their mean show no ridge that the proposal leaves."""
_NEGLIGIBLE = 14.0
"""A mode with less than e to the minus this, a millionth, of the greatest mass is never drawn from."""
_MOST_MODES = 64
_RIDGE_WORK = 30_000_000
_RIDGE_TABLES = 300
"""Following a ridge takes hundreds of calls in turn, so it is kept for densities whose calls are cheap."""
HINT = "try more informative priors, fewer unknowns, or parameters that depend less on each other"


class _Trial(NamedTuple):
    proposal: Proposal
    z: Array
    logs: Array

    @property
    def efficiency(self) -> float:
        return effective_size(scaled(self.logs)) / len(self.logs)

    @property
    def is_even(self) -> bool:
        return bool(_EVEN * scaled(self.logs).mean() > 1)


class Importance:
    """Draws around the modes, from a proposal refitted until the weights are even, or else tempers."""

    def __init__(self, target: JointDensity, rng: np.random.Generator) -> None:
        self.target, self._tempering = target, False
        self.cost = target.cost
        if not (modes := find_modes(target, -_NEGLIGIBLE)):
            raise AccuracyError("sampling found no values of the unknowns that the observations allow", HINT)
        modes = [mode for mode in modes if mode.log_mass > modes[0].log_mass - _NEGLIGIBLE]
        if len(modes) > _MOST_MODES:
            raise too_many_modes()
        self._pilot = 2 ** max(6, math.ceil(math.log2(4 * target.dimension)))
        if target.is_mostly_effects:  # Their correlations are known, and it is those that take many draws.
            self._pilot = min(self._pilot, 256)
        trial = first = self._drawn(Proposal.around(modes, target.log_density), rng, self._pilot)
        trial = self._along_ridges(self._refitted(trial, rng), modes, rng)
        if not self._suffices(trial):
            # Tempered draws show the shape of the posterior where the weights were too uneven to.
            z, logs = self._tempered(trial.proposal, rng, self._pilot)
            trial = self._refitted(self._drawn(trial.proposal.fitted(z, scaled(logs)), rng, self._pilot), rng)
            self._tempering = not self._suffices(trial)
        self.proposal = trial.proposal
        # The best of several trials flatters its proposal, so the answers then rest on new draws.
        self._unused = trial if trial is first and trial.is_even and not self._tempering else None

    def batch(self, rng: np.random.Generator, count: int) -> DrawBatch:
        if self._unused is not None:
            (_, z, logs), self._unused = self._unused, None
        elif self._tempering:
            z, logs = self._tempered(self.proposal, rng, max(count, self._pilot))
        else:
            _, z, logs = self._drawn(self.proposal, rng, count)
        return DrawBatch(logs, lambda kept: self._values(z[:, kept]))

    def _values(self, z: Array) -> dict[Variable, Array]:
        point = self.target.point_at(z)
        return {variable: point.known[variable] for variable in self.target.variables}

    @staticmethod
    def _suffices(trial: _Trial) -> bool:
        return trial.efficiency > _GOOD or (trial.efficiency > _POOR and pareto_k_ok(scaled(trial.logs)))

    def _refitted(self, trial: _Trial, rng: np.random.Generator) -> _Trial:
        best, stalls = trial, 0
        for attempt in range(16):
            wanted = min(max(100, 6 * self.target.dimension), np.isfinite(trial.logs).sum() / 2)
            if best.efficiency > _GOOD or stalls > (0 if best.efficiency > 0.1 else 2) or wanted < 5:
                break
            report("fitting the sampler", attempt / 16)
            weights = scaled(tempering_power(trial.logs, wanted) * trial.logs)
            trial = self._drawn(trial.proposal.fitted(trial.z, weights), rng, 2 * self._pilot)
            stalls = 0 if trial.efficiency > 1.2 * best.efficiency else stalls + 1
            best = max(best, trial, key=lambda each: each.efficiency)
        return best

    def _along_ridges(self, trial: _Trial, modes: list[Mode], rng: np.random.Generator) -> _Trial:
        """Follows the scales of group effects, then the coordinates in which heavy draws stand out."""
        target, followed = self.target, list[int]()
        modes = [mode for mode in modes if mode.log_mass > modes[0].log_mass - _NEGLIGIBLE / 2]
        most = int(np.clip(_RIDGE_WORK / (10 * target.newton_cost * len(modes)), 1, 6))
        most, every = min(most, _RIDGE_TABLES // (1 + target.tables * len(modes))), scales_of(target.network)
        scales = [row for v, row in target.rows_of.items() if v in every and isinstance(row, int)][:3]
        while 1 < target.dimension > len(followed) and len(modes) <= 8:
            if len(followed) >= len(scales) and (trial.is_even or len(followed) >= most):
                break
            report("fitting the sampler", len(followed) / max(most, len(scales)))
            followed.append(
                scales[len(followed)] if len(followed) < len(scales) else _farthest_out(trial, followed)
            )
            on_ridges = [normal for mode in modes for normal in ridge(target, mode, followed[-1])]
            trial = self._drawn(trial.proposal.with_ridges(on_ridges, 0.4), rng, self._pilot)
        return trial

    def _drawn(self, proposal: Proposal, rng: np.random.Generator, count: int) -> _Trial:
        scores = scipy.ndtri(uniforms(rng, self.target.dimension + EXTRA, REPLICATES, count, EXTRA))
        z = proposal.place(scores)
        logs = self.target.log_density(z)
        if np.isnan(logs).mean() > 0.02:
            raise BayesError(
                "the model is undefined for likely values of its unknowns, as in a negative one's log",
                "restrict their priors with `where`",
            )
        return _Trial(proposal, z, _finite(logs - proposal.log_density(z)))

    def _tempered(self, proposal: Proposal, rng: np.random.Generator, count: int) -> tuple[Array, Array]:
        calls = 0

        def log_weight(scores: Array) -> Array:
            nonlocal calls
            calls += 1
            z = proposal.place(scores)
            return _finite(self.target.log_density(z) - proposal.log_density(z))

        scores, logs = tempered(log_weight, self.target.dimension + EXTRA, count, rng)
        self.cost = self.target.cost * (calls if self._tempering else 1)
        return proposal.place(scores), logs


def _farthest_out(trial: _Trial, followed: list[int]) -> int:
    """The coordinate that is most often far out where the weights are largest."""
    heavy = np.argsort(trial.logs)[-20:]
    low, middle, high = np.quantile(trial.z, [0.16, 0.5, 0.84], axis=1)[..., None]
    distances = np.abs((trial.z[:, heavy] - middle) / (high - low)).mean(axis=1)
    distances[followed] = -1
    return int(distances.argmax())


def _finite(logs: Array) -> Array:
    """Far out in a tail the density may overflow on its way to zero."""
    return np.where(logs < np.inf, logs, -np.inf)
