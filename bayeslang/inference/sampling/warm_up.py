"""Warm-up: the chains find the posterior, and pool what they learn of its coordinates, metric and step.

With dozens of chains each iteration says much, so the windows between two fits are short.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode, nearest
from bayeslang.inference.sampling.griddy_gibbs import GridProposal, scans_of
from bayeslang.inference.sampling.hamiltonian import ChainState, HamiltonianKernel, MoveOutcome, jumped
from bayeslang.inference.sampling.metric import fitted_metric
from bayeslang.inference.sampling.sites import refitted
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.limits import report

_SHORT, _MOST_SHORT = 4, 60
"""The length of a window while the chains are climbing, and the most such windows."""
_REFITS, _MOST_REFITS, _FAR_APART = 2, 6, 10.0
"""Coordinates are fitted more often while the chains' disagreement is above the last of these."""
_WINDOWS = (8, 16, 24, 48, 96, 192, 384)
"""The last windows, which go on until the chains agree."""
_ACCEPTANCE, _INSIDE = 0.8, 0.5
"""The aims for a `MoveOutcome`."""
_ROUGH_ACCEPTANCE, _ROUGH_LEAPS = 0.5, 12
"""Where the density jumps, smaller steps help only by making a trajectory shorter."""
_STUCK = 1e-4
"""With a smaller step, chains would need millions of gradients to cross the posterior."""
_QUARTER_TURN = math.pi / 2
"""After this time a standard normal has forgotten where it was."""
_KEPT_DRAWS = 768
"""A metric is fitted to about this many."""


class Chains(NamedTuple):
    target: JointDensity
    modes: list[Mode]
    """Those that are known. Chains jump between them."""
    state: ChainState
    kernel: HamiltonianKernel
    scans: Sequence[GridProposal] = ()
    """Where no modes are known, chains move between the peaks that these show."""

    def moved(self, rng: np.random.Generator) -> tuple["Chains", MoveOutcome]:
        state, outcome = self.kernel.moved(self.target, self.state, rng)
        if len(self.modes) > 1:
            state = jumped(self.target, state, self.modes, rng)
        for scan in self.scans:
            state = scan.moved(self.target, state, rng)
        return self._replace(state=state), outcome

    def scanned(self) -> "Chains":
        return self if self.modes else self._replace(scans=scans_of(self.target, self.state))

    def deviations(self, positions: Array) -> tuple[Array, Array]:
        """Each draw less the mean of those at its mode; and those means, one for each draw."""
        labels = nearest(self.modes, positions.T) if len(self.modes) > 1 else np.zeros(positions.shape[1])
        if self.scans:
            labels = row_groups([scan.peak_of(positions) for scan in self.scans])[0]
        means = np.empty_like(positions)
        for label in np.unique(labels):
            means[:, labels == label] = positions[:, labels == label].mean(axis=1, keepdims=True)
        return positions - means, means


class _Window(NamedTuple):
    """What is kept of some iterations."""

    states: list[ChainState]
    disagreement: float
    """The variance between chains over that within them, at the worst coordinate."""


def warmed(target: JointDensity, modes: list[Mode], starts: Array, rng: np.random.Generator) -> Chains:
    """Where modes are known the starts are near the posterior already, and its coordinates are fitted."""
    chains = _climbed(_started(target, modes, starts, 0.1), rng).scanned()
    for attempt in range(0 if modes else _MOST_REFITS):
        chains, disagreement = _adapted(_shortened(chains, 32), 2 * _SHORT, rng)
        if attempt >= _REFITS and disagreement < _FAR_APART:
            break
        target, position = refitted(chains.target, chains.state.position)
        if target is chains.target and disagreement < _FAR_APART:
            break
        chains = _climbed(_started(target, [], position, chains.kernel.step), rng).scanned()
    for number, length in enumerate(_WINDOWS):
        report("warming up the chains", 1 - 0.5 ** (number + 1))
        chains, disagreement = _adapted(chains, length, rng, may_restart=number < 2)
        if chains.kernel.step < _STUCK:
            break
        if number and disagreement < 1:
            return _run(chains, 2 * _SHORT, rng)[0]
    raise AccuracyError(
        "sampling cannot bound its error: independent chains disagree on this posterior",
        "it may be improper, or have separate peaks; tell apart unknowns that can swap roles or trade off",
    )


def _climbed(chains: Chains, rng: np.random.Generator) -> Chains:
    """Until the log density stops rising. Long trajectories would be wasted while the metric is poor."""
    for number in range(_MOST_SHORT):
        report("warming up the chains", number / _MOST_SHORT / 2)
        before = np.mean(chains.state.logs)
        chains, window = _run(_shortened(chains, 6 + 2 * number), _SHORT, rng)
        chains = _with_fit(_without_strays(chains, window, rng, math.inf), window, number > 0)
        if number and np.mean(chains.state.logs) < before + _log_density_sd(chains) / 2:
            break
    return chains


def _adapted(
    chains: Chains, length: int, rng: np.random.Generator, may_restart: bool = True
) -> tuple[Chains, float]:
    """After one window; and the chains' disagreement in it."""
    chains, window = _run(chains, length, rng)
    chains = _without_strays(chains, window, rng, 10) if may_restart else chains
    return _with_fit(chains.scanned() if chains.scans else chains, window, True), window.disagreement


def _log_density_sd(chains: Chains) -> float:
    """As it would be in a normal posterior."""
    return math.sqrt(len(chains.state.position) / 2)


def _started(target: JointDensity, modes: list[Mode], position: Array, step: float) -> Chains:
    state = ChainState.at(target, position)
    metric = fitted_metric(position - position.mean(axis=1, keepdims=True), state.slopes, with_axes=False)
    kernel = HamiltonianKernel(metric, step, _QUARTER_TURN)
    return Chains(
        target, modes, state, kernel._replace(most_leaps=_ROUGH_LEAPS) if target.has_jumps else kernel
    )


def _shortened(chains: Chains, most_leaps: int) -> Chains:
    """Long trajectories are wasted while the metric is poor."""
    kernel = chains.kernel
    return chains._replace(kernel=kernel._replace(length=min(kernel.length, most_leaps * kernel.step)))


def _run(chains: Chains, length: int, rng: np.random.Generator) -> tuple[Chains, _Window]:
    states, origin = [], chains.state.position.mean(axis=1, keepdims=True)
    sums, squares = np.zeros((2, *chains.state.position.shape))
    every, most_leaps = math.ceil(length * sums.shape[1] / _KEPT_DRAWS), 2 * chains.kernel.leaps + 8
    for iteration in range(length):
        chains, outcome = chains.moved(rng)
        chains = _shortened(_tuned(chains, outcome, 2 / math.sqrt(1 + iteration)), math.ceil(most_leaps))
        sums += (steps := chains.state.position - origin)
        squares += steps**2
        if (length - 1 - iteration) % every == 0:
            states.append(chains.state)
    within = (squares / length - (sums / length) ** 2).mean(axis=1)
    return chains, _Window(states, float(np.max((sums / length).var(axis=1) / within)))


def _tuned(chains: Chains, outcome: MoveOutcome, gain: float) -> Chains:
    """One step of stochastic approximation (Robbins and Monro, 1951)."""
    kernel, target = chains.kernel, chains.target
    reach, acceptance = math.inf, outcome.acceptance * outcome.inside
    if target.conditions:
        reach = min(kernel.reach, kernel.length) * math.exp(gain * (outcome.inside - _INSIDE))
        acceptance = outcome.acceptance if outcome.inside else _ACCEPTANCE
    step = kernel.step * math.exp(
        gain * (acceptance - (_ROUGH_ACCEPTANCE if target.has_jumps else _ACCEPTANCE))
    )
    return chains._replace(kernel=kernel._replace(step=min(step, reach, _QUARTER_TURN), reach=reach))


def _without_strays(chains: Chains, window: _Window, rng: np.random.Generator, most: float) -> Chains:
    """A chain that has not moved, or is far below the best, starts again from where another is.

    Half of the chains stay, unless that takes a margin `most` times the usual one.
    """
    state, first = chains.state, window.states[0]
    usual = 10 + 5 * _log_density_sd(chains)
    margin = np.clip(1.3 * (state.logs.max() - np.median(state.logs)), usual, most * usual)
    is_stray = (state.logs == first.logs) | ~(state.logs > state.logs.max() - margin)
    if is_stray.all() or len(chains.modes) > 1:
        return chains
    copied = np.where(
        is_stray, rng.choice(np.flatnonzero(~is_stray), len(is_stray)), np.arange(len(is_stray))
    )
    window.states[:] = [each.of(copied) for each in window.states]
    return chains._replace(state=state.of(copied))


def _with_fit(chains: Chains, window: _Window, with_axes: bool) -> Chains:
    """A new metric, and trajectories that cross the widest direction that it leaves."""
    states = window.states[len(window.states) // 4 :]
    deviations, _ = chains.deviations(np.hstack([state.position for state in states]))
    metric = fitted_metric(deviations, np.hstack([state.slopes for state in states]), with_axes)
    whitened = metric.whitened(deviations)
    widest = np.vstack([whitened, metric.axes.T @ whitened]).std(axis=1).max()
    length = _QUARTER_TURN * float(np.clip(np.nan_to_num(widest), 1.0, 30.0))
    return chains._replace(kernel=chains.kernel._replace(metric=metric, length=length))
