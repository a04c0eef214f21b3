"""A sample that grows as questions need it. Each question starts from the same first draws."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, islice
from itertools import count as counting
from threading import RLock
from typing import TypeAlias, TypeVar

import numpy as np

from bayeslang import errors
from bayeslang.caching import Cache, cached_property
from bayeslang.compiler.factors import rounded
from bayeslang.compiler.stable import stable
from bayeslang.errors import AccuracyError
from bayeslang.inference.network import Network, ancestry, width
from bayeslang.inference.sampling.controls import Controls, Regression
from bayeslang.inference.sampling.diagnostics import HINT
from bayeslang.inference.sampling.forward import ancestral_sample, draw
from bayeslang.inference.sampling.sources import DrawSource, sources
from bayeslang.inference.sampling.weighted import MOST_WORK, REPLICATES, DrawBatch, Weighted, Weighting
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, rewriter, variables_of
from bayeslang.model.undefined_cells import Undefined
from bayeslang.model.vectors import take
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Mask, Value
from bayeslang.numerics.limits import current_run, paced, report
from bayeslang.numerics.weight import Weight

T = TypeVar("T")
Judge: TypeAlias = Callable[[list[Weighted], float], tuple[T | None, float]]
"""From the terms' draws and the log evidence: a result, or None if its error could not be trusted, and how
many times as many draws the aim would need or, without a result, any result would."""
_FEWEST_DRAWS, _MOST_DRAWS = 2048, 4_000_000
_SETTLES_FOR = 8
"""Where the aim is out of reach, this many times fewer draws still leave an error under a tenth of the sd."""
_BATCH_CELLS, _KEPT_CELLS = 4_000_000, 10_000_000
_UNEVEN = "a few of the draws carry most of the weight"


class _Round:
    """The draws of one batch that have weight."""

    def __init__(self, batch: DrawBatch, log_scale: float, unwanted: Collection[Variable]) -> None:
        self.count, weights = len(batch.logs), np.exp(batch.logs - log_scale)
        self._kept = kept = np.flatnonzero(weights > 1e-18)
        self.weights, self.replicates = weights[kept], kept // (self.count // REPLICATES)
        self.origins = kept // batch.copies
        values, self._rest = (batch.values(kept), batch.rest) if len(kept) else ({}, None)
        self.values = {variable: draws for variable, draws in values.items() if variable not in unwanted}
        self.has_controls, self._controls = bool(batch.controls) and not unwanted, batch.controls

    @cached_property
    def controls(self) -> Controls | None:
        rows = self._controls(self.values, self._kept) if self._controls else None
        return None if rows is None else Controls(rows, self.weights, self.replicates / REPLICATES)

    def including(self, variables: Iterable[Variable]) -> dict[Variable, Array]:
        return self.values if all(map(self.values.__contains__, variables)) else self._all

    @cached_property
    def _all(self) -> dict[Variable, Array]:
        return self.values | self._rest(self.values, self._kept) if self._rest else self.values


class _InformedDraws:
    """Weighted draws of the variables that the factors depend on."""

    def __init__(self, network: Network, seed: int, rank: int = 0) -> None:
        """`rank` is the place of its source among `sources`."""
        self.network, self.seed, self.rank, self.lock = network, seed, rank, RLock()
        self._later = Cache()
        """By rank, what is left of `sources`. Where it is lost, they are found again."""
        self._rounds: list[_Round] = []
        self._weightings = Cache(_KEPT_CELLS // 4, lambda each: len(each.weights))
        self.log_scale = -math.inf
        """The log of the unit of the weights."""

    @staticmethod
    def of(network: Network) -> "_InformedDraws":
        """It is kept on the first factor, so that networks with other free variables share it."""
        network, seed = network.pruned(), current_run().seed % 2**64
        if not network.factors:
            return _InformedDraws(network, seed)
        key = ("sample", seed, network.factors, *network.laws.items())
        return network.factors[0].cache.computed(key, lambda: _InformedDraws(network, seed))

    def rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])

    @cached_property
    def source(self) -> DrawSource:
        afresh = islice(sources(self.network, self.rng(0)), self.rank, None)
        later: Iterator[DrawSource] = self._later.get(self.rank) or afresh
        self._later.clear()  # An interruption would end it.
        if (found := next(later, None)) is None:
            raise _refusal("this model", _UNEVEN)
        self._later.put(self.rank + 1, later)
        return found

    @cached_property
    def fallback(self) -> "_InformedDraws":
        """For a question on which these draws' weights prove too uneven."""
        fallback = _InformedDraws(self.network, self.seed, self.rank + 1)
        fallback._later = self._later
        return fallback

    def unasked(self, variables: Collection[Variable]) -> tuple[Variable, ...]:
        """The groups that were integrated out, if a question on these can do without their draws."""
        sampler = self.source.sampler
        return sampler.collapsed if {*sampler.collapsed, *sampler.summed}.isdisjoint(variables) else ()

    def room(self, variables: Collection[Variable]) -> float:
        """The most draws for a question on these. Those of groups are kept only while there is room."""
        kept = self.network.laws.keys() - self.unasked(variables)
        return float(np.clip(4.5 * _KEPT_CELLS / max(width(*kept), 1), _FEWEST_DRAWS, _MOST_DRAWS))

    def round(self, index: int, elements: int) -> _Round:
        with self.lock:
            if index == len(self._rounds):
                fitting = max(1, (_BATCH_CELLS // REPLICATES // elements).bit_length() - 1)
                batch = self.source.batch(self.rng(1, index), 2 ** min(max(7, 6 + index // 2), 11, fitting))
                if self.log_scale == -math.inf:
                    self.log_scale = float(batch.logs.max())
                is_full = sum(each.count for each in self._rounds) >= self.room(self.network.laws)
                self._rounds.append(_Round(batch, self.log_scale, self.source.sampler.collapsed * is_full))
            return self._rounds[index]

    def weighting(self, rounds: int) -> Weighting:
        """That of the first so many."""
        return self._weightings.computed(rounds, lambda: _weighting(self._rounds[:rounds]))


def _weighting(rounds: list[_Round]) -> Weighting:
    starts = accumulate((each.count for each in rounds), initial=0)
    parts = [
        (each.weights, each.replicates, start + each.origins)
        for each, start in zip(rounds, starts, strict=False)
    ]

    @cache
    def regression() -> Regression | None:
        controls = [each.controls for each in rounds if len(each.weights) and each.controls]
        return Regression(controls) if controls else None

    def explained(scores: Array) -> Array | None:
        return found.explained(scores) if (found := regression()) else None

    weights, replicates, origins = map(np.concatenate, zip(*parts, strict=True))
    return Weighting(weights, replicates, origins, explained if rounds[-1].has_controls else None)


class Sample:
    def __init__(self, network: Network, informed: _InformedDraws | None = None) -> None:
        self.network, self._informed = network, informed or _InformedDraws.of(network)
        self._streams = {variable: position for position, variable in enumerate(network.laws)}
        self._width = width(*network.laws)
        self._drawn, self._lists = Cache(_KEPT_CELLS, np.size), Cache(_KEPT_CELLS, lambda x: np.size(x[0]))
        self.latest: DrawSource | None = None
        """The source of the last answer."""

    @property
    def source(self) -> DrawSource:
        with self._informed.lock:
            return self._informed.source

    @cached_property
    def fallback(self) -> "Sample":
        return Sample(self.network, self._informed.fallback)

    def _points(self, variables: Iterable[Variable]) -> Iterator[tuple[_Round, Point]]:
        """Round by round. A free variable that is not kept is drawn again from the same random numbers."""
        free = ancestry(variables, self.network.laws).items()
        laws = {
            variable: law.map(rounded)
            for variable, law in free
            if variable not in self._informed.network.laws
        }
        informed = [variable for variable, _ in free if variable not in laws]
        for index in counting():
            batch = self._informed.round(index, self._width)
            point = Point(batch.including(informed), 1)
            for variable, law in laws.items() if len(batch.weights) else ():
                if (values := self._drawn.get((index, variable))) is None:
                    rng = self._informed.rng(2, index, self._streams.setdefault(variable, len(self._streams)))
                    values = self._drawn.put(
                        (index, variable), draw(variable, law, point, len(batch.weights), rng)
                    )
                point.known[variable] = values
            yield batch, point

    def _values(self, terms: Sequence[Term]) -> Iterator[tuple[_Round, list[Array]]]:
        """Round by round. A computed list is kept whole, as its other elements may be asked about next."""
        lists = [part.arguments[0] for part in applications(*terms) if part.operator is take]
        names = {x: Variable("list", x.size) for x in lists if isinstance(x, Apply)}
        named = rewriter(lambda part: names.get(part) if isinstance(part, Apply) else None, refold=False)
        plain = [rounded(stable(named(term))) for term in terms]
        for index, (batch, point) in enumerate(self._points(variables_of(terms))):
            marks: dict[Expr, Mask] = {}
            for whole, name in names.items() if len(batch.weights) else ():
                found = self._lists.computed((index, whole), partial(_marked, whole, point))
                point.known[name], marks[name] = found
            yield batch, _columns(plain, point, batch.weights, marks) if len(batch.weights) else []

    def pilot(self, variables: Iterable[Variable]) -> tuple[Array, Point]:
        """The first few thousand draws, after their weights."""
        batch, point = next(self._points(variables))
        if not len(batch.weights):
            raise _refusal("this model", "hardly any draws agree with the observations")
        return batch.weights, point

    def typical(self, variables: Iterable[Variable], term: Term) -> dict[Variable, Value]:
        """One draw of middling weight, among those at which a term is not zero if there are any."""
        weights, point = self.pilot(variables)
        order = np.argsort(weights, kind="stable")
        order = np.roll(order, -np.searchsorted(weights[order].cumsum(), weights.sum() / 2))
        chosen = order[np.broadcast_to(point.value(term) != 0, weights.shape)[order].argmax()]
        return {variable: arithmetic.scalar(point.known[variable][..., chosen]) for variable in variables}

    def direct(self, terms: Sequence[Term], count: int, rng: np.random.Generator) -> list[Array]:
        """Independent draws, where there are no factors."""
        laws = ancestry(variables_of(terms), self.network.laws)
        step = max(_BATCH_CELLS // max(width(*laws), 1), 1)
        sizes = [min(step, count - start) for start in range(0, max(count, 1), step)]
        parts = [_columns(terms, ancestral_sample(laws, size, rng), np.ones(size), {}) for size in sizes]
        return parts[0] if len(parts) == 1 else list(map(arithmetic.joined, zip(*parts, strict=True)))

    def evidence(self, judge: Judge[Weight]) -> Weight:
        if (result := self.source.evidence or self._judged([0], judge, "the evidence")) is not None:
            self.latest = self.source
            return result
        result, self.latest = self.fallback.evidence(judge), self.fallback.latest
        return result

    def until(self, terms: Sequence[Term], judge: Judge[T], what: str) -> T:
        """Draws until `judge` wants no more or the work is spent. The result may fall short of the aim."""
        if (result := self._judged(terms, judge, what)) is not None:
            self.latest = self.source
            return result
        result, self.latest = self.fallback.until(terms, judge, what), self.fallback.latest
        return result

    def _judged(self, terms: Sequence[Term], judge: Judge[T], what: str) -> T | None:
        """None if the weights are too uneven, and another source may do better."""
        wanted, count, parts = float(_FEWEST_DRAWS), 0, list[list[Array]]()
        needed = ancestry(variables_of(terms), self.network.laws)
        for rounds, (batch, columns) in enumerate(self._values(terms), 1):
            parts += [columns] if columns else []
            count += batch.count
            report("sampling", min(count / wanted, 1.0))
            if count < wanted:
                continue
            result, shortfall, is_even, is_level = None, 100.0, False, False
            if sum(len(part[0]) for part in parts) > 100:
                weighting = self._informed.weighting(rounds)
                is_level, is_even = weighting.is_level, weighting.is_even
                if is_even:
                    draws = [Weighted(np.concatenate(each), weighting) for each in zip(*parts, strict=True)]
                    result, shortfall = judge(
                        draws, math.log(weighting.total / count) + self._informed.log_scale
                    )
                    if result is not None and shortfall <= 1:
                        return result
            more = self._more_wanted(needed, count, shortfall, result is not None)
            if result is None and not is_level and self.source.patience < (count if more else math.inf):
                return None
            if more is None and result is None:
                raise _refusal(what, f"{count:,} draws are too few" if is_even else _UNEVEN)
            if more is None:
                return result
            wanted = more
        raise AssertionError

    def _more_wanted(
        self, needed: Collection[Variable], count: int, shortfall: float, has_result: bool
    ) -> float | None:
        """How many draws to judge next; None if more would not repay their work."""
        room, unasked = self._informed.room(needed), self._informed.unasked(needed)
        most = min(room, MOST_WORK / (self.source.cost + 5 * (self._width - width(*unasked))))
        if count >= most:
            # An answer that can be given at all is worth more work than the aim is.
            shortfall, most = shortfall / (_SETTLES_FOR if has_result else 1), min(room, _SETTLES_FOR * most)
            is_hopeless = count >= most or count * shortfall > 2 * most
        else:  # The shortfall that a few draws show is too rough to give up on.
            is_hopeless = not has_result and count >= 16 * _FEWEST_DRAWS and count * shortfall > 2 * most
        if shortfall <= 1 or is_hopeless:
            return None
        return min(count * float(np.clip(1.1 * shortfall, 1.2, 4)), most)


def _refusal(what: str, reason: str) -> AccuracyError:
    return AccuracyError(f"sampling cannot bound the error of {what}: {reason}", HINT)


def _marked(term: Term, point: Point) -> tuple[Value, Mask]:
    """Its values, and where they are undefined."""
    return point.value(term := rounded(stable(term))), Undefined(point, {})(term)


def _columns(terms: Sequence[Term], point: Point, weights: Array, marks: dict[Expr, Mask]) -> list[Array]:
    undefined = np.broadcast_to(Undefined(point, marks).in_terms(terms), weights.shape)
    if weights[undefined].sum() > 1e-9 * weights.sum():
        raise errors.undefined("the expression")
    columns = []
    for value in map(paced(point.value), terms):
        values = value if isinstance(value, np.ndarray) else arithmetic.array([arithmetic.scalar(value)])
        columns.append(np.broadcast_to(values, weights.shape))
    return [np.where(undefined, c[undefined.argmin(), ...], c) if undefined.any() else c for c in columns]
