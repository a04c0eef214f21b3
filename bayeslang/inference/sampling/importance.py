"""Weighted draws of the unknowns that the observations depend on, in independent replicates."""

import math
from typing import NamedTuple

import numpy as np

from bayeslang.errors import AccuracyError, BayesError
from bayeslang.inference.sampling.diagnostics import effective_size, is_tame, scaled, tempering_power
from bayeslang.inference.sampling.exploration import all_peaks
from bayeslang.inference.sampling.lattice import uniforms
from bayeslang.inference.sampling.progress import report
from bayeslang.inference.sampling.proposal import EXTRA, Proposal
from bayeslang.inference.sampling.target import Target
from bayeslang.inference.sampling.tempering import tempered
from bayeslang.inference.sampling.weighted import REPLICATES, Batch
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.special.library import scipy

_GOOD, _FAIR, _POOR = 0.55, 0.25, 0.02
"""Effective sizes, as shares of the draws: no refitting, no further bells, and tempering instead."""
HINT = "try more informative priors, fewer unknowns, or parameters that depend less on each other"


class _Trial(NamedTuple):
    proposal: Proposal
    z: Array
    logs: Array

    @property
    def efficiency(self) -> float:
        return effective_size(scaled(self.logs)) / len(self.logs)


class Importance:
    """Draws around the peaks, from a proposal that is refitted until the weights are even, or else tempers."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.target, self._tempering = target, False
        self.cost = target.cost
        if not (peaks := all_peaks(target, rng)):
            raise AccuracyError("sampling found no values of the unknowns that the observations allow", HINT)
        self._pilot = 2 ** max(7, math.ceil(math.log2(4 * target.dimension)))
        trial = self._adapted(Proposal.around(peaks, target.log_density), rng)
        if not self._suffices(trial):
            # Tempered draws show the shape of the posterior where the weights were too uneven to.
            z, logs = self._tempered(trial.proposal, rng, self._pilot)
            trial = self._adapted(trial.proposal.fitted(z, scaled(logs)), rng)
            self._tempering = not self._suffices(trial)
        self.proposal = trial.proposal
        self._unused = None if self._tempering else trial

    def batch(self, rng: np.random.Generator, count: int) -> Batch:
        if self._unused is not None:
            (_, z, logs), self._unused = self._unused, None
        elif self._tempering:
            z, logs = self._tempered(self.proposal, rng, max(count, self._pilot))
        else:
            _, z, logs = self._drawn(self.proposal, rng, count)
        return Batch(logs, lambda kept: self.target.values(z[:, kept]))

    @staticmethod
    def _suffices(trial: _Trial) -> bool:
        return trial.efficiency > _GOOD or (trial.efficiency > _POOR and is_tame(scaled(trial.logs)))

    def _adapted(self, proposal: Proposal, rng: np.random.Generator) -> _Trial:
        best = trial = self._drawn(proposal, rng, self._pilot)
        if best.efficiency > _GOOD:
            return best
        stalls = 0
        for attempt in range(16):
            report("fitting the sampler", attempt / 16)
            wanted = min(max(100, 6 * self.target.dimension), np.isfinite(trial.logs).sum() / 2)
            if wanted < 5:
                break
            weights = scaled(tempering_power(trial.logs, wanted) * trial.logs)
            splits = stalls == 1 and len(trial.proposal.bells) <= 8
            refit = trial.proposal.split if splits else trial.proposal.fitted
            trial = self._drawn(refit(trial.z, weights), rng, self._pilot * (1 + (best.efficiency < _FAIR)))
            stalls = 0 if trial.efficiency > 1.2 * best.efficiency else stalls + 1
            best = max(best, trial, key=lambda each: each.efficiency)
            if best.efficiency > _GOOD or stalls > (0 if best.efficiency > _FAIR else 2):
                break
        # The best of several trials flatters its proposal, so the answers rest on new draws.
        return self._drawn(best.proposal, rng, self._pilot)

    def _drawn(self, proposal: Proposal, rng: np.random.Generator, count: int) -> _Trial:
        scores = scipy.ndtri(uniforms(rng, self.target.dimension + EXTRA, REPLICATES, count, EXTRA))
        z = proposal.place(scores)
        heights = self.target.log_density(z)
        if np.isnan(heights).mean() > 0.02:
            raise BayesError(
                "the model is undefined for likely values of its unknowns, as in the logarithm of a negative one",
                "restrict their priors with `where`",
            )
        return _Trial(proposal, z, _finite(heights - proposal.log_density(z)))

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


def _finite(logs: Array) -> Array:
    """Far out in the net the density may overflow on its way to zero."""
    return np.where(logs < np.inf, logs, -np.inf)
