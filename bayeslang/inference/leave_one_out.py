"""Leave-one-out cross-validation: the log of each draw's predictive probability, given all the others.

It is a ratio of evidences, where those are cheap. A conjugate posterior gives all the ratios at once, by
taking each draw out again. Otherwise the posterior's draws are reweighted by 1 / likelihood (Gelfand, Dey
and Chang, 1992), and the rows whose weights have heavy tails are fitted again.
"""

import math
from collections.abc import Hashable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from bayeslang.compiler.factors import rounded
from bayeslang.compiler.matrix_product import with_matrix_products
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.families.student import Student
from bayeslang.distributions.family import Family, Kernel
from bayeslang.errors import ImproperError
from bayeslang.inference.cases.batches import BatchPlan
from bayeslang.inference.cases.case import total_evidence
from bayeslang.inference.network import Network, width
from bayeslang.inference.possibility import is_always_positive
from bayeslang.inference.posterior import Posterior
from bayeslang.inference.reweighting import RESAMPLED_ERRORS
from bayeslang.inference.sampling.diagnostics import TRUSTED_SHAPE, pareto_shape
from bayeslang.model import operators as ops
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Expr, Point, Term, Variable, as_value, in_order, variables_of
from bayeslang.model.factor_rows import as_rows, equal_rows, kind_of_draw, shape_of_draw
from bayeslang.model.factors import Factor, Observation, ObservedDraws
from bayeslang.model.inputs import lists_as_inputs
from bayeslang.model.laws import Parametric
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics.arithmetic import Array, Floats, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import afresh, check_time
from bayeslang.numerics.weight import Weight, log_sum_exp

_MOST_REFITS = (12, 40, 20, 10)
"""By the dimensions that are left to integrate. With more distinct rows, a quicker way is tried first."""
_MOST_REPAIRS, _CHECKED, _FEWEST_JOINED = 30, 3, 8
_FEWEST_DRAWS, _MOST_DRAWS, _CELLS = 2000, 20_000, 2_000_000
_BOUNDED = 8
"""Weights that stay within this many times their mean have no tail to speak of."""


class DrawSet(NamedTuple):
    """One statement's draws. Row i of all its `factors` is one draw, unless they are all one."""

    words: str
    in_model: tuple[Factor, ...]
    """The factors that stand for them in the posterior."""
    factors: tuple[Factor, ...]
    is_one: bool = False
    row_words: tuple[str, ...] = ()
    """Where each row was a statement, its words."""

    @property
    def size(self) -> int | None:
        return None if self.is_one else self.factors[0].size

    @property
    def counts(self) -> Array:
        """How many draws each row stands for."""
        weights = [
            to_float(as_value(each.weight)) for each in self.factors if isinstance(each, ObservedDraws)
        ]
        counts = np.ones(1) if self.is_one or not weights else np.max(np.broadcast_arrays(*weights), axis=0)
        return np.broadcast_to(counts, self.size or 1)

    def only(self, rows: Array | int) -> list[Factor]:
        """One draw of each of these rows."""
        found = self.factors if self.size is None else [factor.rows(rows) for factor in self.factors]
        return [
            x if self.is_one or not isinstance(x, ObservedDraws) else x.with_weight(ops.minimum(x.weight, 1))
            for x in found
        ]

    def without(self, row: int | None) -> list[Factor]:
        """Less one draw of a row, and less the rows of weight zero."""
        taken = np.arange(self.size or 1) == row
        found = []
        for factor in self.factors:
            is_weighted = isinstance(factor, ObservedDraws) and not self.is_one
            weights = np.asarray(to_float(as_value(factor.weight)) if is_weighted else 1)  # type: ignore[attr-defined]
            left = np.maximum(weights.astype(int) - taken, 0)
            if not left.any():
                continue
            if isinstance(factor, ObservedDraws) and is_weighted:
                factor = factor.with_weight(int(left[0]) if self.size is None else left)
            found.append(factor if left.all() else factor.rows(np.flatnonzero(left)))
        return found


class Scores(NamedTuple):
    logs: list[Array]
    """For each set, that of one draw of each row."""
    total: Estimate


def leave_one_out(posterior: Posterior, sets: Sequence[DrawSet]) -> Scores:
    with afresh():  # Its draws change no `sample`.
        groups = _alike(sets)
        found = _LeaveOneOut(posterior, [_as_one([sets[i] for i in group]) for group in groups]).scores()
    logs: dict[int, Array] = {}
    for group, rows in zip(groups, found.logs, strict=True):
        logs.update(zip(group, rows.reshape(len(group), -1), strict=True))
    return Scores([logs[number] for number in range(len(sets))], found.total)


def _alike(sets: Sequence[DrawSet]) -> list[list[int]]:
    """The sets' numbers, in groups. Many single draws that differ only in their constants make one."""
    groups: dict[Hashable, list[int]] = {}
    for number, each in enumerate(sets):
        draw, *others = each.factors
        is_single = not (others or each.is_one) and kind_of_draw(draw)
        if is_single and isinstance(draw, ObservedDraws) and not draw.law.event_size:
            groups.setdefault(shape_of_draw(draw), []).append(number)
        else:
            groups[number] = [number]
    return [part for x in groups.values() for part in ([x] if len(x) >= _FEWEST_JOINED else [[i] for i in x])]


def _as_one(sets: list[DrawSet]) -> DrawSet:
    if len(sets) == 1:
        return sets[0]
    in_model = tuple(factor for each in sets for factor in each.in_model)
    rows = as_rows([each.factors[0] for each in sets], merges=False)
    return DrawSet("", in_model, (rows,), row_words=tuple(each.words for each in sets))


class _LeaveOneOut:
    def __init__(self, posterior: Posterior, sets: Sequence[DrawSet]) -> None:
        self.posterior, self.sets = posterior, sets
        self.dimensions = max(
            (
                width(*(v for v in part.informed if not part.laws[v].is_discrete))
                for whole in posterior.parts.networks
                for case in posterior.parts.cases([whole])
                for part in case.network.pruned().parts()
                if not part.is_discrete
            ),
            default=0,
        )
        self.is_sampled = self.dimensions >= len(_MOST_REFITS)
        self._evidences: dict[int, Weight] = {}

    def scores(self) -> Scores:
        groups = [_distinct_rows(each) for each in self.sets]
        wanted = [
            firsts[each.counts[firsts] > 0] for each, (_, firsts) in zip(self.sets, groups, strict=True)
        ]
        counts = [
            np.bincount(places, each.counts) for each, (places, _) in zip(self.sets, groups, strict=True)
        ]
        total = sum(map(len, wanted))
        are_few = not self.is_sampled and total <= _MOST_REFITS[self.dimensions]
        logs, errors = ([np.full(len(each), np.nan) for each in counts] for _ in range(2))
        method, shared = Method.CLOSED_FORM, 0.0
        if not are_few and not self.dimensions:
            for number, (each, (_, firsts)) in enumerate(zip(self.sets, groups, strict=True)):
                if (
                    found := _downdated(self.posterior, each, firsts)
                    or self._in_one_plan(number, firsts)
                    or self._by_outcomes(each, firsts)
                ):
                    logs[number][:], errors[number][:] = found.floats, found.error
        elif not are_few:
            method, shared = Method.SAMPLING, self._reweight([x for _, x in groups], counts, logs, errors)
        for number, (_, firsts) in enumerate(groups):
            for at in np.flatnonzero(~np.isfinite(logs[number]) & (counts[number] > 0)).tolist():
                logs[number][at], errors[number][at], own = self._refit(number, int(firsts[at]))
                method = max(method, own)
        value, error = (
            sum(float(n[n > 0] @ x[n > 0]) for n, x in zip(counts, xs, strict=True)) for xs in (logs, errors)
        )
        rows = [each[places] for each, (places, _) in zip(logs, groups, strict=True)]
        return Scores(rows, Estimate(value, error + shared + 1e-14 * abs(value), method))

    def _refit(self, number: int, row: int) -> Estimate:
        check_time()
        draws = self.sets[number]
        single = draws.only(row)
        try:
            if not self.is_sampled or not _can_reweight(draws):
                if number not in self._evidences:
                    self._evidences[number] = _evidence(self._with(draws, None), single)
                ratio = self._evidences[number] / _evidence(self._with(draws, row), single)
                return Estimate(ratio.log, ratio.log_error, max(ratio.method, Method.CLOSED_FORM))
            point = self._with(draws, row).draws(_unknowns(single), _MOST_DRAWS // 4)
        except ImproperError as error:
            which = draws.words if draws.size is None else f"row {row + 1} of {draws.words}"
            which = draws.row_words[row] if draws.row_words else which
            message = f"without {which} the posterior is improper, so `loo` has no prediction of it"
            raise ImproperError(message, "use proper priors") from error
        logs = sum(factor.likelihood(point).logs for factor in single) + np.zeros(point.count)
        log = float(log_sum_exp(logs)) - math.log(point.count)
        return Estimate(log, _sampling_error(np.exp(logs - log)), Method.SAMPLING)

    def _in_one_plan(self, number: int, rows: Array) -> Estimate | None:
        """A draw of weight -1 cancels one of the data. Its constants are inputs, so all rows share a plan."""
        draws, columns = self.sets[number], dict[Variable, Array]()
        single = draws.only(rows)
        if len(rows) <= _MOST_REFITS[0] or not _can_reweight(draws) or not draws.counts[rows].all():
            return None
        as_inputs = lists_as_inputs(columns)
        removed = [x.with_weight(-1).map(as_inputs) for x in single if isinstance(x, ObservedDraws)]
        if len(removed) < len(single) or any(factor.size for factor in removed):
            return None
        linked = self.posterior.parts.network_of(_unknowns(single))
        plan = BatchPlan(Network.of([*linked.factors, *removed]))
        if not plan.is_integrable or any(case.is_integrated for case in plan.cases):
            return None
        ratio = _evidence(self.posterior, single) / plan.evidence(columns)
        logs = np.array(ratio.log)
        # Taking out the worst-predicted draws cancels the most digits, so refits show how many are left.
        worst = np.argsort(np.nan_to_num(logs, nan=-np.inf))[:_CHECKED]
        refits = Estimate.stack([self._refit(number, row) for row in rows[worst].tolist()])
        gaps, logs[worst] = np.abs(logs[worst] - refits.floats), refits.floats
        return Estimate(logs, ratio.log_error + gaps[-1] + np.max(refits.error)) if gaps[-1] < 1e-9 else None

    def _by_outcomes(self, draws: DrawSet, rows: Array) -> Estimate | None:
        """For finite unknowns, reweighting is a sum. All the rows share one elimination."""
        unknowns = _unknowns(draws.factors)
        laws = self.posterior.parts.network_of(unknowns).laws
        sizes = {
            v: len(x) for v, law in laws.items() if not v.size and (x := law.possible_values) is not None
        }
        if len(sizes) < len(laws) or not _can_reweight(draws):
            return None
        if not draws.counts[rows].all() or not (solved := self.posterior.finite_solver(unknowns)):
            return None
        solver, terms, found = solved[0], dict(zip(unknowns, solved[1], strict=True)), []
        for row in rows.tolist():
            check_time()
            own = _unknowns(single := draws.only(row))
            if not own or math.prod(sizes[v] for v in own) > _CELLS // len(rows):
                return None
            columns, shares = solver.outcomes([terms[variable] for variable in own])
            point = Point(dict(zip(own, columns, strict=True)), 1)
            found.append(reduce(Weight.__truediv__, (x.likelihood(point) for x in single), shares).sum())
        total = Weight.stack(found)
        return Estimate(-total.logs, total.log_error) if total.method <= Method.CLOSED_FORM else None

    def _with(self, draws: DrawSet, row: int | None) -> Posterior:
        gone = set(draws.in_model)
        others = [factor for factor in self.posterior.factors if factor not in gone]
        return Posterior(((*others, *draws.without(row)), None), self.posterior.givens)

    def _reweight(
        self, rows: list[Array], counts: list[Array], logs: list[Array], errors: list[Array]
    ) -> float:
        """Fills in the rows that it can, and gives the error of their sum, as they share the draws."""
        chosen = [number for number, each in enumerate(self.sets) if _can_reweight(each)]
        if not chosen:
            return 0.0
        count = int(np.clip(_CELLS // sum(len(rows[i]) for i in chosen), _FEWEST_DRAWS, _MOST_DRAWS))
        point = self.posterior.draws(_unknowns([x for i in chosen for x in self.sets[i].factors]), count)
        influence, doubtful, step = np.zeros(count), [], _CELLS // 8 // count
        for number, start in ((i, start) for i in chosen for start in range(0, len(rows[i]), step)):
            check_time()
            at = np.arange(start, min(start + step, len(rows[number])))
            own = _log_likelihoods(self.sets[number].only(rows[number][at]), point)
            own = np.broadcast_to(own, (len(at), count))
            least = own.min(axis=1, keepdims=True)
            ratios = np.exp(least - own)
            means = ratios.mean(axis=1, keepdims=True)
            ratios /= means
            logs[number][at], errors[number][at], shapes = (
                (least - np.log(means))[:, 0],
                0.0,
                np.zeros(len(at)),
            )
            if (is_wide := ~(ratios.max(axis=1) < _BOUNDED)).any():
                shapes[is_wide] = [_tail_shape(each) for each in ratios[is_wide]]
            is_sound = (shapes < 0.5) & (counts[number][at] > 0)
            influence += counts[number][at][is_sound] @ (ratios if is_sound.all() else ratios[is_sound])
            for i in np.flatnonzero((shapes >= 0.5) & (counts[number][at] > 0)).tolist():
                # With no variance, a standard error understates. With a heavier tail, all is in doubt.
                is_wild = shapes[i] > TRUSTED_SHAPE
                pull = float(log_sum_exp(own[i])) - math.log(count) - logs[number][at[i]]
                errors[number][at[i]] = 2 * _sampling_error(ratios[i]) + (pull if is_wild else 0.0)
                doubtful.append((-float(is_wild) - errors[number][at[i]], shapes[i], number, at[i]))
        for _, shape, number, at in sorted(doubtful)[:_MOST_REPAIRS]:
            if shape > TRUSTED_SHAPE or not self.is_sampled:
                logs[number][at] = np.nan
        return _sampling_error(influence)


def _tail_shape(ratios: Array) -> float:
    """Ties leave no tail to fit, as when a few resampled draws hold all the weight."""
    shape = pareto_shape(ratios)
    return shape if math.isfinite(shape) else math.inf


def _sampling_error(values: Array) -> float:
    return RESAMPLED_ERRORS * float(values.std()) / math.sqrt(len(values))


def _unknowns(factors: Sequence[Factor]) -> list[Variable]:
    return in_order(variables_of(variable for factor in factors for variable in factor.variables))


def _log_likelihoods(factors: Sequence[Factor], point: Point) -> Floats:
    fresh = Point(point.variables, 1)  # It keeps no term's values.
    factors = [factor.map(lambda term: with_matrix_products(rounded(term))[0]) for factor in factors]
    return sum(
        (x.row_likelihoods(fresh) if isinstance(x, ObservedDraws) and x.size else x.likelihood(fresh)).log
        for x in factors
    )


def _can_reweight(draws: DrawSet) -> bool:
    """A draw that rules out some values of the unknowns leaves none of those to reweight."""
    return all(is_always_positive(factor) or _has_fixed_support(factor) for factor in draws.factors)


def _has_fixed_support(factor: Factor) -> bool:
    """Where continuous unknowns are all that moves its law."""
    if not isinstance(factor, ObservedDraws) or variables_of(factor.law.ends):
        return False
    return not any(map(is_discrete, subterms(*factor.law.terms)))


def _evidence(posterior: Posterior, factors: Sequence[Factor]) -> Weight:
    """That of the parts which these factors bear on. It leaves out the constants of improper priors."""
    parts = posterior.parts
    linked = parts.linked_to(frozenset(_unknowns(factors)))
    if not all(law.is_proper for law in Network.of(factors).laws.values()):
        for variable in _unknowns(factors):
            posterior.plan([variable])  # Raises if its posterior is improper.
    return total_evidence(parts.cases(linked))


def _distinct_rows(draws: DrawSet) -> tuple[Array, Array]:
    terms = [
        x
        for f in draws.factors
        for x in (f.data if isinstance(f, ObservedDraws) and f.law.size is None else f.terms)
    ]
    return equal_rows(terms if draws.size else (), draws.size or 1)


def _downdated(posterior: Posterior, draws: DrawSet, rows: Array) -> Estimate | None:
    """From the posterior of each row's parameter, if that is conjugate. NaN where digits would be lost."""
    factor, *others = draws.only(rows)
    if others or type(factor) is not Observation or not isinstance(law := factor.law, Parametric):
        return None
    if isinstance(factor.value, Expr) or law.parameters == ():
        return None
    x, (*known, last) = to_float(factor.value), law.parameters
    if law.family.is_gaussian and isinstance(known[0], Expr):
        return _of_normal(posterior, x, known[0], last)
    if not (law.family.has_kernel or law.family.is_memoryless) or variables_of(known):
        return None
    given = [to_float(as_value(each)) for each in known]
    kernel = law.family.kernel(x, *given) if law.family.has_kernel else Kernel(1.0, exposure=x)
    after = posterior.formula(last)
    if not isinstance(after, Family) or not after.as_prior or not after.as_prior.gains:
        return None
    parts = kernel._asdict()
    taken = [parts.pop(name) for name in after.as_prior.gains]
    if any(map(np.any, parts.values())):
        return None
    left = [
        np.where(all_ - own > 1e-3 * all_, all_ - own, np.nan)
        for all_, own in zip(after.floats, taken, strict=True)
    ]
    safe = type(after)(*(np.nan_to_num(each, nan=1.0) for each in left))
    # Bayes' rule holds at any value of the parameter.
    t = to_float(after.mean().value) + np.zeros(len(rows))
    found = law.family(*given, t).density(x) * safe.density(t) / after.density(t)
    return Estimate(found.log + 0 * sum(left), found.log_error)


def _of_normal(posterior: Posterior, x: Floats, mean: Term, sd: Term) -> Estimate | None:
    """A residual grows by 1 / (1 - h), where h is the row's leverage."""
    after = posterior.formula(mean)
    if not isinstance(after, Family):
        return None
    df = after.degrees_of_freedom(*after.floats)
    if not (df is not None if isinstance(sd, Expr) else after.is_gaussian):
        return None
    *_, centre, scale = after.floats
    precision = (
        Estimate.of(to_float(as_value(sd)) ** -2.0) if df is None else posterior.mean(ops.power(sd, -2))
    )
    rest = 1 - scale**2 * precision.floats
    rest = np.where(rest > 1e-3, rest, np.nan)
    residual, variance = (x - centre) / rest, 1 / precision.floats / rest
    family: Family
    share: Floats
    if df is not None:
        # The variance is an inverse gamma, from which the row's square is taken too.
        share = 1 - residual**2 / variance / df
        share = np.where((share > 1e-3) & (df > 1), share, np.nan)
        family, variance = Student(np.fmax(df - 1, 0.5), 0.0, 1.0), variance * share * df / (df - 1)
    else:
        family, share = Normal(0.0, 1.0), 1.0
    z = residual / np.sqrt(variance)
    log = family.logpdf(np.nan_to_num(z)) - np.log(variance) / 2
    rounding = 1e-13 * (1 + z**2 + np.abs(z * x) / np.sqrt(variance) / 100) / rest / share
    return Estimate(log, rounding, max(precision.method, Method.CLOSED_FORM))
