"""A number that costs inference, as a function of some variables. Its values are found as they are needed.

Many at once come from one plan. Along one continuous variable, few are found and the rest interpolated.
"""

import math
import zlib
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.errors import AccuracyError, ImproperError, UndefinedError
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.asking.asked_alone import may_be_round, may_equal, spot_rows
from bayeslang.interpreter.values.error_sources import MOST_SEPARATE, Perturbation
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Apply, Expr, Operator, Term, variables_of
from bayeslang.model.ranges import bounds, is_discrete, is_whole
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Number, Value, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.distinct import distinct, row_groups
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import LINE, Interval
from bayeslang.numerics.piecewise import Piecewise
from bayeslang.numerics.transforms import Transform

_FEWEST_FORMULAS, _FEWEST_INTEGRALS = 200, 12
_MOST_SETTLED = 40
_REACHES = (3.4, 2.5, 1.8)
"""How far a continuous variable is followed, as the asinh of a number of spreads: 15, or else 6 or 3."""
_BESIDE = 1e-12
"""How far a node moves off a point mass, in spreads."""
_FAR, _LAST_COUNTS, _UNLIKELY = 1e15, (64, 256, 1024, 4096), 1e-12
"""Only a probe of a tail asks at the first. It gets the answer at one of the second that has this tail."""
_CELLS_KEPT = 5_000_000
_FAILURES = (AccuracyError, ImproperError, UndefinedError, FloatingPointError)


class AnswerTable:
    """A subclass gives `_single`, and may give `_batch`. `row` picks one element of a vector of answers."""

    bounds: Interval = LINE

    def __init__(self, posterior: Posterior, variables: Sequence[Term], words: str) -> None:
        """Under `posterior` the variables show which values matter."""
        self._posterior, self._variables, self._words = posterior, variables, words
        self._continuous = [place for place, each in enumerate(variables) if not is_discrete(each)]
        self._singles: dict[tuple[Value, ...], Estimate | None] = {}
        self._batches = Cache(_CELLS_KEPT, lambda found: len(found[0].values) if found[0] else 1)
        self._interpolants: dict[tuple[object, ...], Piecewise] = {}
        self._alone: Method | None = None
        self._trusted: dict[int | None, bool] = {}
        self._method, self._inexact = Method.EXACT, dict[float, float]()
        self.largest_error = 0.0
        self._shift = Estimate(float(zlib.crc32(words.encode())), 1.0)
        """A source of error that moves all the values together, which keeps a smooth function smooth."""

    def _single(self, given: tuple[Value, ...]) -> Estimate | None:
        """None if the values are impossible."""
        raise NotImplementedError

    def _batch(self, columns: list[Array], row: int | None, is_compared: bool) -> Estimate | None:
        """NaN where the values are impossible. None if one plan cannot answer."""
        return None

    def _has_formulas(self, row: int | None) -> bool:
        return False

    def needs_draws(self, row: int | None) -> bool:
        """Over several continuous variables each value is an integral, of which sampling asks fewest."""
        return len(self._continuous) > 1 and not self._has_formulas(row)

    def term(self, arguments: Sequence[Term], row: int | None, perturbation: Perturbation | None) -> Term:
        return Lookup(self, row, perturbation)(*arguments)

    def estimates(self) -> Iterable[Estimate]:
        """Enough of the values that have been used to stand for them as sources of error."""
        values, errors = np.array([*self._inexact.items(), (0.0, 0.0)]).T
        return [Estimate(values, errors, self._method)]

    def values(
        self, row: int | None, perturbation: Perturbation | None, threshold: Number | None, *given: Value
    ) -> Value:
        """An answer for each element of the arrays. With a `threshold`, only its side of that is used."""
        shape = shape_of(*given)
        columns = [arithmetic.simplest(np.ravel(arithmetic.broadcast(x, shape or (1,)))) for x in given]
        if not len(columns[0]):
            return np.empty(shape)
        if self._continuous or self._is_far(columns, row):
            if self._continuous:
                found = self._with_atoms(self._smooth(columns, row, threshold is not None), columns, row)
            else:
                found = self._held(to_float(columns[0]), row)
            self._record(self._shift._replace(method=found.method), None)
            step = float(perturbation.value(self._shift) - self._shift.number) if perturbation else 0.0
            values = np.clip(
                found.values + step * found.error, to_float(self.bounds.low), to_float(self.bounds.high)
            )
        else:
            groups, firsts = row_groups(columns)
            found = self._listed([column[firsts] for column in columns], row, threshold)
            self._record(found, threshold)
            values = np.asanyarray(perturbation.value(found) if perturbation else found.value)[groups]
        return values.reshape(shape) if shape else arithmetic.scalar(values[0])

    def _record(self, found: Estimate, threshold: Number | None) -> None:
        self._method = max(self._method, found.method)
        self.largest_error = float(np.max(found.error, initial=self.largest_error))
        if len(self._inexact) <= MOST_SEPARATE and np.any(found.error):
            values, errors = map(np.ravel, np.broadcast_arrays(found.floats, found.error))
            matters = errors > 0 if threshold is None else may_equal(found, threshold)
            values, firsts = np.unique(values[matters], return_index=True)
            self._inexact.update(zip(values[: MOST_SEPARATE + 1], errors[matters][firsts], strict=False))

    # Discrete variables

    def _is_far(self, columns: list[Array], row: int | None) -> bool:
        """Whether an outer mean follows a count's tail to where only a formula could answer."""
        is_far = len(columns) == 1 and is_whole(self._variables[0]) and to_float(columns[0]).max() > _FAR
        return is_far and not self._has_formulas(row) and self._last_count < _FAR

    def _held(self, counts: Array, row: int | None) -> Estimate:
        """Past its last likely count the value stays as it was, and its error grows in step."""
        last = self._last_count
        kept, groups = distinct(np.minimum(counts, last).astype(np.int64))
        found = self._listed([kept], row, None).at(groups)
        beyond = np.maximum(counts - last, 0) / last
        return Estimate(found.floats, found.error + beyond * np.abs(found.floats), found.method)

    @cached_property
    def _last_count(self) -> float:
        tails = ((n, self._posterior.probability(ops.less(n, self._variables[0]))) for n in _LAST_COUNTS)
        return next((n for n, tail in tails if tail.log < math.log(_UNLIKELY)), _FAR)

    def _listed(self, columns: list[Array], row: int | None, threshold: Number | None) -> Estimate:
        if not self._suits_a_batch(columns, row, threshold is not None):
            return self._one_by_one(columns, row)
        key = (row, threshold, *(column.tobytes() for column in columns))
        found = self._batches.computed(key, lambda: [self._settled(columns, row, threshold)])[0]
        if found and threshold is not None and not may_equal(found, threshold).any():
            # Only the sides count, and they are those that exact rows would have.
            return found._replace(method=min(found.method, self._method_alone(columns)))
        return found or self._one_by_one(columns, row)

    def _suits_a_batch(self, columns: list[Array], row: int | None, is_compared: bool) -> bool:
        """A few rows are quick one by one, and more often exact. Sampled rows share their draws."""
        count = len(columns[0])
        if not all(column.dtype.kind in "bi" for column in columns):
            return False
        if count >= _FEWEST_FORMULAS or (is_compared and count >= _FEWEST_INTEGRALS):
            return True
        method = self._method_alone(columns)
        if method in (Method.EXACT, Method.SAMPLING) or count < _FEWEST_INTEGRALS:
            return method == Method.SAMPLING
        return method == Method.QUADRATURE or self._has_formulas(row)

    def _method_alone(self, columns: list[Array]) -> Method:
        """That of a row which is asked by itself. The first to be tried stands for all."""
        if self._alone is None:
            try:
                self._alone = self._one_by_one([x[[len(x) // 2]] for x in columns], None, whole=True).method
            except AccuracyError:
                self._alone = Method.SAMPLING
        return self._alone

    def _one_by_one(self, columns: list[Array], row: int | None, whole: bool = False) -> Estimate:
        found = []
        for given in zip(*(column.tolist() for column in columns), strict=True):
            if given not in self._singles:
                self._singles[given] = self._single(given)
            answer = self._singles[given] or Estimate.certain(math.nan)
            found.append(answer if row is None else answer.at(row))
        return found[0] if whole else Estimate.stack(found)

    def _settled(self, columns: list[Array], row: int | None, threshold: Number | None) -> Estimate | None:
        """A row that may equal a threshold is asked alone, where symmetry or a finer method can decide."""
        found = self._checked_batch(columns, row, threshold is not None)
        if found is None or not len(rows := self._undecided(columns, found, threshold)):
            return found
        return _with_rows(found, rows, self._one_by_one([column[rows] for column in columns], row))

    def _undecided(self, columns: list[Array], found: Estimate, threshold: Number | None) -> Array:
        if found.method == Method.SAMPLING:
            if threshold is None or self._method_alone(columns) == Method.SAMPLING:
                return np.arange(0)
            # The likeliest rows have the most effective draws, and so the least errors.
            rows = np.flatnonzero(may_equal(found._replace(error=1.5 * found.error), threshold))
            return rows[np.argsort(np.asarray(found.error)[rows])[:_MOST_SETTLED]]
        if threshold is not None:
            return np.flatnonzero(may_equal(found, threshold))
        return np.flatnonzero(may_be_round(found, self.bounds == Interval(0, 1)))

    def _checked_batch(self, columns: list[Array], row: int | None, is_compared: bool) -> Estimate | None:
        """None if it fails, or if the rows that are asked alone contradict it."""
        try:
            found = self._batch(columns, row, is_compared) if self._trusted.get(row, True) else None
        except _FAILURES:
            return None  # Asked alone, the row at fault will say why.
        if found is None:
            return None
        found = found._replace(error=np.broadcast_to(found.error, len(found.values)))
        if row not in self._trusted and not self._has_formulas(row) and found.method != Method.SAMPLING:
            rows = spot_rows(len(found.values), True)
            alone = self._one_by_one([column[rows] for column in columns], row)
            self._trusted[row] = not found.at(rows).contradicts(alone)
        return found if self._trusted.get(row, True) else None

    # Continuous variables

    def _smooth(self, columns: list[Array], row: int | None, is_compared: bool) -> Estimate:
        """Past the reach of a variable the value stays as it was, and its error grows in step."""
        columns = [np.asarray(to_float(x)) if i in self._continuous else x for i, x in enumerate(columns)]
        if self._has_formulas(row) and (found := self._checked_batch(columns, row, False)):
            return found
        if len(self._continuous) == 1:
            found, beyond = self._interpolated(columns, row, is_compared)
        else:
            beyond = np.zeros(len(columns[0]))
            for place, scale in self._scales.items():
                near = scale.value(np.clip(scale.position(columns[place]), -_REACHES[0], _REACHES[0]))
                columns[place], beyond = near, beyond + scale.excess(columns[place], near)
            key = (row, *(column.tobytes() for column in columns))
            found = self._batches.computed(key, lambda: [self._checked_batch(columns, row, False)])[0]
            if found is None:
                hint = "give it one continuous variable, such as a sufficient statistic, or conjugate priors"
                raise AccuracyError(f"{self._words} has too many cases to be found one by one", hint)
        width = to_float(self.bounds.high) - to_float(self.bounds.low)
        more = np.fmin(beyond * (np.abs(found.floats) + (width if width < math.inf else 0.0)), width)
        return found._replace(error=found.error + more)

    @cached_property
    def _atoms(self) -> Array:
        """The values at which the continuous variable has point masses too. The answer may jump at them."""
        variables = [self._variables[place] for place in self._continuous]
        mixed = (x for x in variables if any(each.law.has_atoms for each in variables_of([x])))
        found = [atoms.values for x in mixed if (atoms := self._posterior.marginal(x).atoms())]
        if found and len(variables) > 1:
            message = f"{self._words} is given several continuous variables, and one has point masses too"
            raise AccuracyError(message, "give that one alone, or give it a value")
        return found[0] if found else np.empty(0)

    def _with_atoms(self, found: Estimate, columns: list[Array], row: int | None) -> Estimate:
        place = self._continuous[0]
        atoms, x = to_float(self._atoms), to_float(columns[place])
        if not len(rows := np.flatnonzero(np.isin(x, atoms))):
            return found
        given = [column[rows] for column in columns]
        given[place] = self._atoms[np.searchsorted(atoms, x[rows])]
        return _with_rows(found, rows, self._one_by_one(given, row))

    def _interpolated(
        self, columns: list[Array], row: int | None, is_compared: bool
    ) -> tuple[Estimate, Array]:
        ((place, scale),) = self._scales.items()
        others = [column for i, column in enumerate(columns) if i != place]
        groups, firsts = row_groups(others or [np.zeros(len(columns[0]), dtype=int)])
        (values, errors, beyond), method = np.empty((3, len(groups))), Method.QUADRATURE
        for group, first in enumerate(firsts.tolist()):
            fixed, own = [column[[first]] for column in columns], groups == group
            key = (row, is_compared, *(column[first] for column in others))
            if key not in self._interpolants:
                self._interpolants[key] = self._interpolant(fixed, row, is_compared)
            curve, x = self._interpolants[key], columns[place][own]
            t = np.clip(scale.position(x), curve.edges[0], curve.edges[-1])
            values[own], errors[own], beyond[own] = curve(t), curve.error(t), scale.excess(x, scale.value(t))
            method = max(method, curve.method)
        return Estimate(values, errors, method), beyond

    def _interpolant(self, fixed: list[Array], row: int | None, is_compared: bool) -> Piecewise:
        ((place, scale),) = self._scales.items()

        def at(t: Array) -> Estimate:
            is_atom = np.isin(scale.value(t), to_float(self._atoms))
            nodes = scale.value(t + _BESIDE * is_atom)
            columns = [nodes if i == place else x.repeat(len(t)) for i, x in enumerate(fixed)]
            found = self._checked_batch(columns, row, is_compared)
            shares_draws[0] = found is not None and found.method == Method.SAMPLING
            return found or self._one_by_one(columns, row)

        shares_draws = [False]
        centre = at(np.array([-1.0, 0.0, 1.0]))
        size = np.ptp(centre.floats) + 1e-3 * np.abs(centre.floats).max()
        is_smooth = shares_draws[0]

        def tolerance(t: Array) -> Array:
            """Unlikely values matter less."""
            return np.asarray(size * np.fmin((1e-3 if is_smooth else 1e-9) * np.cosh(t) ** 4, 1e-3))

        for reach in _REACHES[centre.method == Method.SAMPLING :]:
            try:
                return Piecewise(at, np.array([-reach, reach]), tolerance, is_smooth)
            except _FAILURES:
                continue
        hint = "give it a value, or check that each of its values is possible"
        raise AccuracyError(f"{self._words} cannot be found for all the likely values", hint)

    @cached_property
    def _scales(self) -> "dict[int, _Scale]":
        posterior, first = self._posterior, self._variables[self._continuous[0]]
        if len(self._atoms):  # Only the density is interpolated.
            posterior = posterior.given(ops.both(*(ops.unequal(first, x) for x in self._atoms.tolist())))
        return {place: _Scale(posterior, self._variables[place]) for place in self._continuous}


def _with_rows(found: Estimate, rows: Array, better: Estimate) -> Estimate:
    places = np.arange(len(found.values))
    places[rows] = len(places) + np.arange(len(rows))
    values = arithmetic.joined([found.values, better.values])
    errors = np.append(found.error, np.broadcast_to(better.error, len(rows)))
    return Estimate(values[places], errors[places], max(found.method, better.method))


class _Scale:
    """A continuous variable's position: the asinh of its distance from its median, unconstrained."""

    def __init__(self, posterior: Posterior, variable: Term) -> None:
        self._ends = float(to_float(bounds(variable).low)), float(to_float(bounds(variable).high))
        self._transform = Transform.of(*self._ends)
        marginal = posterior.marginal(variable)
        points = np.array([marginal.quantile(tail).floats for tail in (0.16, 0.5, 0.84)])
        low, self._centre, high = self._transform.unconstrained(points, *self._ends)
        self._median, self._spread = points[1], (high - low) / 2

    def position(self, x: Array) -> Array:
        z = self._transform.unconstrained(np.clip(x, *self._ends), *self._ends)
        return np.arcsinh((z - self._centre) / self._spread)  # type: ignore[no-any-return]

    def value(self, position: Array) -> Array:
        return self._transform.constrain(self._centre + self._spread * np.sinh(position), *self._ends)  # type: ignore[no-any-return]

    def excess(self, x: Array, near: Array) -> Array:
        """How far `x` lies past `near`, in distances of that from the median. Rounding is no excess."""
        gap = np.maximum(np.abs(x - near) - 1e-12 * (np.abs(x) + abs(self._median)), 0.0)
        return np.where(gap > 0, gap / np.abs(near - self._median), 0.0)


class Lookup(Operator):
    """A table's value as a term."""

    def __init__(
        self,
        table: AnswerTable,
        row: int | None,
        perturbation: Perturbation | None,
        threshold: Number | None = None,
    ) -> None:
        self.table, known = table, table.bounds
        super().__init__(
            "answer", partial(table.values, row, perturbation, threshold), bounds=lambda *_: known
        )
        self.rules["is_costly"] = True
        self.rules["needs_draws"] = table.needs_draws(row)
        self.rules["compared"] = partial(Lookup, table, row, perturbation)


def largest_move(term: Term) -> float:
    """A bound on what the errors of the tables' values, as used so far, do to a weighted sum of those."""
    if not isinstance(term, Apply) or not any(isinstance(x.operator, Lookup) for x in applications(term)):
        return 0.0
    moves = sum(map(largest_move, term.arguments))
    if isinstance(term.operator, Lookup) and not moves:
        return term.operator.table.largest_error
    if term.operator in (ops.add, ops.maximum, ops.minimum):
        return moves
    constants = [x for x in term.arguments if not isinstance(x, Expr)]
    if term.operator is ops.multiply and len(constants) == len(term.arguments) - 1:
        return moves * math.prod(float(np.max(np.abs(to_float(x)))) for x in constants)
    return math.inf
