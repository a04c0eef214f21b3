"""Sequential Monte Carlo from a proposal to the posterior, raising the weight to its full power by stages.

Particles are the proposal's normal scores. A Crank-Nicolson step leaves their distribution alone, so only
the weight decides whether it is accepted, and the step need not shrink as the dimension grows.
"""

from collections.abc import Callable

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.inference.sampling.diagnostics import effective_size, resampled, scaled, tempering_power
from bayeslang.inference.sampling.weighted import REPLICATES
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import report
from bayeslang.numerics.weight import log_sum_exp

_MOST_STAGES = 60
_MOST_MOVES = 60


def tempered(
    log_weight: Callable[[Array], Array], dimension: int, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """`count` particles for each replicate, whose log weight is the replicate's log evidence."""
    scores = rng.standard_normal((dimension, REPLICATES * count))
    logs, evidence, power, step = log_weight(scores), np.zeros(REPLICATES), 0.0, 0.5
    for _ in range(_MOST_STAGES):
        rise = tempering_power(logs, 0.7 * np.isfinite(logs).sum(), 1 - power)
        gains = (rise * logs).reshape(REPLICATES, count)
        evidence += log_sum_exp(gains, axis=1) - np.log(count)
        if not np.isfinite(evidence).all():
            break
        chosen = np.concatenate(
            [count * i + resampled(scaled(row), count, rng) for i, row in enumerate(gains)]
        )
        scores, logs, done = scores[:, chosen], logs[chosen], rise == 1 - power
        power += rise
        report("tempering", power)
        step, travelled = _move(scores, logs, log_weight, power, step, rng)
        if travelled < 0.2 or (done and effective_size(scaled(evidence)) < REPLICATES / 2):
            break
        if done:
            return scores, np.repeat(evidence, count)
    raise AccuracyError(
        "sampling cannot bound its error: independent runs disagree on this posterior, which may be improper",
        "try more informative priors, fewer unknowns, or parameters that depend less on each other",
    )


def _move(
    scores: Array,
    logs: Array,
    log_weight: Callable[[Array], Array],
    power: float,
    step: float,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """Moves the particles in place until they have left their copies. Gives the step size and how far."""
    travelled = 0.0
    for _ in range(_MOST_MOVES):
        steps = np.minimum(step * np.exp(0.7 * rng.standard_normal(len(logs))), 1.0)
        trial = np.sqrt(1 - steps**2) * scores + steps * rng.standard_normal(scores.shape)
        new = log_weight(trial)
        accepted = power * (new - logs) > -rng.exponential(size=len(logs))
        scores[:, accepted], logs[accepted] = trial[:, accepted], new[accepted]
        travelled += float((accepted * steps**2).mean())
        step = min(1.0, step * float(np.exp(2 * (accepted.mean() - 0.35))))
        if travelled > 1.5:
            break
    return step, travelled
