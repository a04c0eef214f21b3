"""The questions that sampling answers. Each aims at a standard error within 1% of the sd."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial, reduce
from operator import attrgetter
from typing import TypeVar, cast

import numpy as np

from bayeslang.caching import Cache
from bayeslang.compiler.factors import rounded
from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import AccuracyError, no_mean
from bayeslang.inference.geometry.concavity import is_affine, is_log_concave
from bayeslang.inference.network import Network, ancestry, width
from bayeslang.inference.sampling.around_draw import AroundDraw
from bayeslang.inference.sampling.diagnostics import effective_size, pareto_k_ok
from bayeslang.inference.sampling.marginals import SampledDensity, SampledTable, frequencies
from bayeslang.inference.sampling.rare import RareBranch, rare_branches, within
from bayeslang.inference.sampling.sample import Judge, Sample
from bayeslang.inference.sampling.sources import summed_over
from bayeslang.inference.sampling.weighted import FEWEST_HITS, PRECISION, REPLICATES, Weighted, standard_error
from bayeslang.inference.solver import Sampler, Solver
from bayeslang.model import operators as ops
from bayeslang.model.events import is_impossible
from bayeslang.model.expression import Expr, Point, Term, as_numeric, size_of, variables_of
from bayeslang.model.factors import Factor, ObservedDraws
from bayeslang.model.ranges import bounds, declared_order, is_discrete
from bayeslang.model.replicas import kept_whole
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import timed
from bayeslang.numerics.weight import ONE, ZERO, Weight

T = TypeVar("T")
_MOST_RAYS = 400
_HEAVY = "ask for the median"


class SamplingSolver(Solver):
    """Terms are scalars. Errors are three standard errors."""

    def __init__(self, network: Network) -> None:
        self._constants = [factor for factor in network.factors if not factor.variables]
        self.network = Network(network.laws, tuple(_rounded(f) for f in network.factors if f.variables))
        self._sample = Sample(self.network)
        self._around, self._variances = Cache(), Cache(16)

    @property
    def samplers(self) -> tuple[Sampler, ...]:
        """The one that gave the latest answer, if there has been any."""
        source = self._sample.latest
        return (source.sampler._replace(cost=source.cost),) if source else ()

    def until(self, terms: Sequence[Term], judge: Judge[T], what: str) -> T:
        with timed():
            return self._sample.until(terms, judge, what)

    @property
    def evidence(self) -> Weight:
        known = (factor.likelihood(Point()) for factor in self._constants)
        return reduce(Weight.__mul__, known, self._evidence() if self.network.factors else ONE)

    def _evidence(self) -> Weight:
        def judge(columns: list[Weighted], log: float) -> tuple[Weight, float]:
            error = float(standard_error(columns[0].masses - 1 / REPLICATES))
            return Weight(log, 3 * error, Method.SAMPLING), (error / PRECISION) ** 2

        with timed():
            return self._sample.evidence(judge)

    def probability(self, event: Term) -> Weight:
        sides = ops.negation(event), event
        if is_impossible(event) or is_impossible(sides[0]):
            return ZERO if is_impossible(event) else ONE
        rarer: list[tuple[int, Weight]] = []

        def judge(columns: list[Weighted], _: float) -> tuple[Weight | None, float]:
            (draws,) = columns
            holds = draws.values != 0
            weights, _ = frequencies(draws, holds.astype(np.intp), 2)
            side = int(weights.logs.argmin())
            hits, size = draws.size(holds == side), draws.size()
            is_rare = hits * 8 < FEWEST_HITS and not kept_whole([event])  # Replicates are cheaper to draw.
            if is_rare and not rarer and (region := within(self.network, sides[side])):
                # Draws from where the rare event holds measure its mass directly.
                try:
                    rare = SamplingSolver(region[0]).evidence / (
                        self._evidence() if self.network.factors else ONE
                    )
                    return (rare if side else _complement(rare)), 0.0
                except AccuracyError:
                    pass
            share, error = draws.average(holds == side)
            rarer[:] = [(side, Weight(math.log1p(-share), 3 * error + 10 / size, Method.SAMPLING))]
            if hits < FEWEST_HITS:
                return None, FEWEST_HITS / max(hits, 0.5)
            return weights[1], error**2 / (share * (1 - share)) / PRECISION**2

        try:
            return self.until([event], judge, "so small a probability")
        except AccuracyError:
            if rarer and rarer[0][0] == 0 and rarer[0][1].log > -1e-3 and rarer[0][1].error < 1e-3:
                return rarer[0][1]  # All but certain, whatever the size of the rest.
            raise

    def mean_square(self, deviation: Term) -> Estimate:
        """An error of 2% in a variance is one of 1% in its root."""
        return self.mean(ops.power(deviation, 2), 2 * PRECISION)

    def mean(self, term: Term, relative: float = 0.0) -> Estimate:
        """It is enough that the standard error be this share of the mean."""
        if not isinstance(term, Expr):
            return Estimate.of(as_numeric(term))
        if not self._has_variance(term) and (signs := self._infinite_signs(term)):
            if len(signs) > 1:
                raise no_mean()
            return Estimate(signs.pop() * math.inf, 0.0, Method.SAMPLING)
        pilot = cache(partial(self._sample.pilot, variables_of([term])))
        with timed():
            branches = rare_branches(term, pilot)
        for branch in branches:
            if _matters(branch, *pilot()) and (stratified := self._stratified(term, branch)):
                return stratified
        return self._average(term, sum(branch.jump for branch in branches), relative)

    def _stratified(self, term: Term, branch: RareBranch) -> Estimate | None:
        """The mean without a rare branch, plus the branch's chance times what it adds where it is taken."""
        if size_of(branch.event) or (region := within(self.network, branch.event, term)) is None:
            return None
        network, inside = region
        try:
            rare = SamplingSolver(network)
            chance = rare.evidence / (self._evidence() if self.network.factors else ONE)
            added = rare.mean(inside(branch.taken)).minus(rare.mean(inside(branch.usual)))
        except AccuracyError:
            return None
        return self.mean(branch.usual).plus(chance.estimate().times(added))

    def _average(self, term: Term, jump: float, relative: float) -> Estimate:
        """`jump` is how far the term may move on branches that no draw has taken."""
        error_scale = self.error_scale(term)

        def judge(columns: list[Weighted], _: float) -> tuple[Estimate | None, float]:
            draws = columns[0].numeric()
            mean, error = draws.cautious_average(draws.values)
            if not math.isfinite(mean + error):
                raise AccuracyError(
                    "sampling cannot bound the error of this mean, which may be infinite", _HEAVY
                )
            scale = max(error_scale(draws), relative / PRECISION * abs(mean))
            if error > PRECISION * scale:
                mean, error = _controlled(draws, mean, error)
            shortfall = (error / PRECISION / scale) ** 2 if scale else 0.0
            middle = np.partition(draws.values, half := len(draws.values) // 2)[half]
            varied = draws.size(draws.values != middle)
            if not pareto_k_ok(draws.weights * np.abs(draws.values - middle)) or varied < FEWEST_HITS:
                return None, max(shortfall, 16.0)
            # Replicates can agree by symmetry, yet none sees what is rarer than one draw.
            unseen = (scale + jump) / draws.size()
            error, shortfall = (
                max(error, unseen),
                max(shortfall, unseen / PRECISION / scale if scale else 0.0),
            )
            return Estimate(mean, 3 * error, Method.SAMPLING), shortfall

        return self.until([term], judge, "this mean, which rests on rare values and may be infinite")

    def error_scale(self, term: Term) -> Callable[[Weighted], float]:
        """What a term's errors are measured against: its sd or, if that is infinite, its half width."""
        return attrgetter("sd" if self._has_variance(term) else "half_width")

    def _has_variance(self, term: Term) -> bool:
        def found() -> bool:
            network = self.network.pruned([term])
            if is_affine(term) and not network.conditions and is_log_concave(network):
                return True  # Its tails fall at least exponentially.
            try:
                return not self._infinite_signs(ops.power(term, 2))
            except AccuracyError:
                return False

        return self._variances.computed(cast(Hashable, term), found)

    def _infinite_signs(self, term: Term) -> set[float]:
        low, high = bounds(term)[:2]
        network = self.network.pruned([term])
        if math.isfinite(to_float(high) - to_float(low)) or width(*network.laws) > _MOST_RAYS:
            return set()
        if not any(law.has_transform for law in network.laws.values()):
            return set()
        discrete = [variable for variable, law in network.laws.items() if law.is_discrete]
        # Those that the term does not rest on are summed out, as they are in sampling.
        summed = discrete if ancestry(variables_of([term]), network.laws).keys().isdisjoint(discrete) else []
        key = frozenset(network.laws).difference(summed)
        if (around := self._around.get(key)) is None or around.is_zero_of(term):
            with timed():
                network = summed_over(network, summed)[0] if summed else network
                around = self._around.put(key, AroundDraw(network, self._sample.typical(key, term)))
        return around.infinite_signs(term)  # type: ignore[no-any-return]

    def marginal(self, term: Term) -> Marginal:
        if not is_discrete(term):
            return SampledDensity(self, term)
        (values,), weights = self.outcomes([term])
        order = declared_order(term, values)
        return SampledTable(values[order], weights[order], self, term)

    def outcomes(self, terms: Sequence[Term]) -> tuple[list[Array], Weight]:
        """The joint values that were drawn."""

        def judge(columns: list[Weighted], _: float) -> tuple[tuple[list[Array], Weight], float]:
            groups, firsts = row_groups([draws.values for draws in columns])
            weights, shortfall = frequencies(columns[0], groups, len(firsts))
            return ([draws.values[firsts] for draws in columns], weights), shortfall

        return self.until(terms, judge, "these probabilities")

    def sample(self, terms: Sequence[Term], count: int, rng: np.random.Generator) -> list[Array]:
        def judge(columns: list[Weighted], _: float) -> tuple[list[Array] | None, float]:
            if (shortfall := min(count, 200_000) / columns[0].size()) > 1:
                return None, shortfall
            chosen = columns[0].weighting.resampled(count, rng)
            return [draws.values[chosen] for draws in columns], shortfall

        if self.network.factors:
            return self.until(terms, judge, "so many draws")
        return self._sample.direct(terms, count, rng)


def _rounded(factor: Factor) -> Factor:
    """The same object each time, since draws are kept by their factors."""
    return (
        factor.cache.computed("rounded", lambda: factor.map(rounded))
        if isinstance(factor, ObservedDraws)
        else factor
    )


def _controlled(draws: Weighted, mean: float, error: float) -> tuple[float, float]:
    """A mean and its error by control variates, if they help and the plain ones bear them out."""
    if (values := draws.controlled()) is None:
        return mean, error
    better, less = draws.cautious_average(values)
    # What they leave lies in rare far draws, so some of the plain error stays to stand for those unseen.
    less = math.hypot(less, error / 4)
    # Of two errors that are alike, the smaller would be so by chance.
    return (better, less) if less < 0.85 * error and abs(better - mean) < 4 * error else (mean, error)


def _matters(branch: RareBranch, weights: Array, point: Point) -> bool:
    """Whether one draw on a branch would move the mean by more than the error that is aimed at."""
    values = to_float(point.value(branch.usual)) + np.zeros(len(weights))
    spread = np.sqrt(np.cov(np.nan_to_num(values), aweights=weights))
    return bool(branch.jump / effective_size(weights) > PRECISION * spread)


def _complement(weight: Weight) -> Weight:
    value = math.exp(weight.log)
    return Weight(math.log1p(-value), value * weight.error / (1 - value), Method.SAMPLING)
