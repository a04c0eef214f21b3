"""Importance sampling around the modes, from a proposal that is refitted until the weights are even."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.inference.geometry.modes import find_modes, out_of_range, too_many_modes
from bayeslang.inference.sampling.collapsed_groups import CollapsedGroups
from bayeslang.inference.sampling.controls import controls_at, has_controls
from bayeslang.inference.sampling.diagnostics import (
    check_defined,
    effective_size,
    nothing_allowed,
    pareto_k_ok,
    resampled,
    scaled,
    tempering_power,
)
from bayeslang.inference.sampling.lattice import scrambled, uniforms
from bayeslang.inference.sampling.proposal import EXTRA, Proposal
from bayeslang.inference.sampling.standardised import Standardised
from bayeslang.inference.sampling.weighted import PRECISION, REPLICATES, DrawBatch
from bayeslang.inference.solver import Sampler
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import EPSILON, Array
from bayeslang.numerics.limits import report
from bayeslang.numerics.special.library import scipy

_GOOD, _POOR, _HOPELESS = 0.6, 0.2, 0.02
"""Effective sizes, as shares of the draws. The first needs no refitting. The second calls for chains, or the
third where those are slow."""
_CLOSE = {False: 0.7, True: 0.9}
"""The efficiency of a first trial that shows a near-normal shape. Mixtures and few data call for more."""
_COSTLY_DRAW, _SLOW_CALL, _WARM_UP_CALLS = 500, 300_000, 200
_COSTLY_GRADIENT = 10
"""Times a draw's cost. Control variates seldom save more, and differences of a solved equation cost that."""
_NEGLIGIBLE = 14.0
"""A mode with less than e to the minus this, a millionth, of the greatest mass is never drawn from."""
_MOST_MODES = 64
_MOST_FITS, _WIDENINGS, _FEW_AXES = 16, 4, 12
_CHEAP_TRIAL = 500_000
"""Trials that compute fewer numbers are repeated for longer without progress."""
_PILOT_CELLS = 4_000_000


class _Trial(NamedTuple):
    proposal: Proposal
    z: Array
    logs: Array
    values: Callable[[Array], dict[Variable, Array]]

    @property
    def efficiency(self) -> float:
        return effective_size(scaled(self.logs)) / len(self.logs)


class Importance:
    """With `groups`, the target is their collapsed network's."""

    evidence = None

    def __init__(
        self, target: JointDensity, rng: np.random.Generator, groups: CollapsedGroups | None = None
    ) -> None:
        self.target, self._groups, self._suffices = target, groups, False
        self._copies = groups.copies if groups else 1
        self.sampler = Sampler("importance", tuple(groups.members) if groups else ())
        if not (modes := find_modes(target, -_NEGLIGIBLE)):
            raise nothing_allowed()
        if abs(modes[0].log_density) * EPSILON > PRECISION:  # The weights would be rounding.
            raise out_of_range()
        self.modes = [mode for mode in modes if mode.log_mass > modes[0].log_mass - _NEGLIGIBLE]
        self.modes = _without_edges(target, self.modes) if target.conditions else self.modes
        if len(self.modes) > _MOST_MODES:
            raise too_many_modes()
        self._pilot: int = 2 ** int(np.clip(math.ceil(math.log2(2 * target.dimension)), 6, 8))
        self._shared, self.cost = target, target.cost
        if groups:
            position, basis, _ = modes[0]
            typical = position[:, None] + basis @ rng.standard_normal((len(position), 16))
            if not groups.choose_rule(target.point_at(typical), rng):
                return
            self._shared, self.cost = target.with_network(groups.rest), groups.cost
            self._pilot = min(
                self._pilot, 2 ** max(3, (_PILOT_CELLS // REPLICATES // groups.size).bit_length() - 1)
            )
        self._may_widen = target.dimension <= _FEW_AXES and not (groups and self.cost > _COSTLY_DRAW)
        self._at_modes = proposal = Proposal.around(self.modes, target)
        if self.cost > _COSTLY_DRAW and (groups is None or groups.has_single_forms):
            self._try_single_precision(proposal)
        first = self._drawn(proposal, rng, self._pilot)
        self._best = self._refitted(first, rng)
        efficiency = self._best.efficiency
        # In many dimensions later draws are far less even than the best trial was.
        poor = _POOR * (1 + target.dimension / 100)
        is_enough = efficiency > poor or (efficiency > _HOPELESS and _suits_no_chains(self._shared))
        self._suffices = is_enough and pareto_k_ok(scaled(self._best.logs))
        self._is_skewed = first.efficiency < _CLOSE[target.is_mixture or self.cost < _COSTLY_DRAW / 2]
        """Whether the shape at the modes fits badly. Then a far part may be missed by all but a rare draw."""
        # The best of several trials flatters its proposal, so the answers then rest on new draws.
        self._unused = first if first.efficiency > _GOOD else None

    @property
    def patience(self) -> float:
        """As many draws as cost what widening, or else starting chains, would."""
        if self._may_widen:
            return _WIDENINGS * REPLICATES * self._pilot
        return _WARM_UP_CALLS * self._shared.call_cost / self.cost

    def batch(self, rng: np.random.Generator, count: int) -> DrawBatch:
        count = max(count // self._copies, min(count, self._pilot))
        trial, self._unused = self._unused or self._drawn(self._best.proposal, rng, count), None
        batch = DrawBatch(np.repeat(trial.logs, self._copies), trial.values, copies=self._copies)
        if not has_controls(self._groups.whole if self._groups else self.target, self.target.dimension):
            return batch
        return batch._replace(controls=partial(self._controls, trial.z))

    def _controls(self, z: Array, values: dict[Variable, Array], kept: Array) -> Array | None:
        if self._groups is None:
            if self.target.gradient_cost > _COSTLY_GRADIENT * self.cost:
                return None
            return controls_at(z[:, kept] - self.modes[0].position[:, None], self.target.slopes(z[:, kept]))
        own, slopes = self._groups.slopes(values)
        return np.repeat(
            controls_at(own - np.median(own, axis=1, keepdims=True), slopes), self._copies, axis=0
        )

    def sources(self, rng: np.random.Generator) -> Iterator["Importance"]:
        """Itself and then its widened form, as far as each is of use."""
        if self._suffices and not (self._may_widen and self._is_skewed):
            yield self
        if self._suffices and self._may_widen:
            yield self.widened(rng)

    def widened(self, rng: np.random.Generator) -> "Importance":
        """With components at the heaviest draws, which follow a curved ridge (Raftery and Bao, 2010)."""
        wider, proposal = copy(self), self._best.proposal
        for attempt in range(_WIDENINGS):
            report("fitting the sampler", attempt / _WIDENINGS)
            _, z, logs, _ = self._drawn(proposal, rng, 4 * self._pilot)
            # A variance rests on draws that are both heavy and far out.
            spreads = logs + np.log(np.square(proposal.components[0].whitened(z)).sum(axis=0))
            heaviest = np.unique([logs.argmax(), np.nan_to_num(spreads, nan=-np.inf).argmax()])
            proposal = proposal.fitted(z, scaled(logs)).with_components_at(z[:, heaviest])
        # Fitting to draws loses the far tails that the first proposal has.
        proposal = proposal.mixed_with(self._at_modes, 0.25)
        wider._best, wider._unused, wider._may_widen = self._best._replace(proposal=proposal), None, False
        return wider

    def starts(self, count: int, rng: np.random.Generator) -> Array:
        """Distinct points near the posterior, for chains to start from."""
        _, z, logs, _ = self._best
        power = tempering_power(logs, min(4 * count, np.isfinite(logs).sum() / 2))
        return z[:, rng.permutation(resampled(scaled(power * logs).cumsum(), count, rng))]

    def _try_single_precision(self, proposal: Proposal) -> None:
        """It is kept unless it changes some weights, as it does where a row stands for millions of trials."""
        rough = copy(self)
        rough._shared = self._shared.in_single_precision()
        rough._groups = self._groups and self._groups.in_single_precision()
        exact, quick = (
            scaled(each._drawn(proposal, np.random.default_rng(0), 2).logs) for each in (self, rough)
        )
        if np.abs(exact - quick).max() < PRECISION / 20 and effective_size(exact) > 4:
            self._shared, self._groups = rough._shared, rough._groups

    def _refitted(self, trial: _Trial, rng: np.random.Generator) -> _Trial:
        """Where few draws have weight, it fits a power of the weights, and a rise in that is progress too."""
        best, stalls, most_progress = trial, 0, 0.0
        for attempt in range(_MOST_FITS):
            wanted = min(max(100, 6 * self.target.dimension), np.isfinite(trial.logs).sum() / 2)
            if best.efficiency > _GOOD or wanted < 5:
                break
            power = tempering_power(trial.logs, wanted)
            progress = power * max(trial.efficiency, wanted / len(trial.logs))
            stalls, most_progress = (
                (0, progress) if progress > 1.2 * most_progress else (stalls + 1, most_progress)
            )
            if stalls > (best.efficiency < _POOR) * (1 + _CHEAP_TRIAL // (len(trial.logs) * self.cost)):
                break
            report("fitting the sampler", attempt / _MOST_FITS)
            trial = self._drawn(trial.proposal.fitted(trial.z, scaled(power * trial.logs)), rng, self._pilot)
            best = max(best, trial, key=lambda each: each.efficiency)
        return best

    def _drawn(self, proposal: Proposal, rng: np.random.Generator, count: int) -> _Trial:
        # An antithetic pair has the same scales, so that their products with its effects cancel.
        paired = EXTRA + (self.target.leading if isinstance(self.target, Standardised) else 0)
        z = proposal.place(
            scipy.ndtri(uniforms(rng, self.target.dimension + EXTRA, REPLICATES, count, paired))
        )
        logs, proposed, members = (
            self._shared.log_density(z),
            proposal.log_density(z),
            dict[Variable, Array](),
        )
        order = places = np.arange(len(logs))
        if groups := self._groups:
            # Far points take more steps to fit, so they go together.
            places = np.argsort(order := np.argsort(proposed))
            shifts = scrambled(rng, (len(groups.members) + 1, groups.size), REPLICATES, count)
            integrals, members = groups.draw(self.target.point_at(z[:, order]), shifts.take(order, axis=-1))
            logs = logs + integrals[places]
        check_defined(logs)

        def values(kept: Array) -> dict[Variable, Array]:
            shared, within = np.divmod(kept, self._copies)
            own = {
                v: draws.take(places[shared] * self._copies + within, axis=1) for v, draws in members.items()
            }
            return self.target.point_at(z[:, shared]).variables | own

        # Far out in a tail the density may overflow on its way to zero.
        return _Trial(proposal, z, np.where(logs - proposed < np.inf, logs - proposed, -np.inf), values)


def _suits_no_chains(target: JointDensity) -> bool:
    return bool(target.conditions) or target.has_jumps or target.call_cost > _SLOW_CALL


def _without_edges(target: JointDensity, modes: list[Mode]) -> list[Mode]:
    """Searches stop all along an edge of the region. Such a place counts only if a trough sets it apart."""
    kept = modes[:1]
    for mode in modes[1:]:
        around = target.log_density(mode.position[:, None] + np.hstack([mode.basis, -mode.basis]))
        ends = np.array([other.position for other in kept]).T[..., None]
        lines = ends + (mode.position[:, None, None] - ends) * np.linspace(0, 1, 17)
        logs = target.log_density(lines.reshape(len(lines), -1)).reshape(len(kept), -1)
        if np.isfinite(around).all() or np.all(logs.min(axis=1) < np.minimum(logs[:, 0], logs[:, -1]) - 0.1):
            kept.append(mode)
    return kept
