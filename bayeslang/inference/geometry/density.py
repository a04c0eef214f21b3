"""The joint density of a network's variables, in floating point and in unconstrained coordinates."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.compiler.factors import rounded, stabilised
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import same, subterms
from bayeslang.model.expression import (
    Apply,
    Expr,
    Operator,
    Point,
    Term,
    Variable,
    size_of,
    variables_of,
)
from bayeslang.model.factors import Censored, Condition, Draws, Factor, Observation, Potential, SummedOut
from bayeslang.model.laws import Law, Mixture, Parametric, Switch, Truncated
from bayeslang.model.ranges import bounds
from bayeslang.model.regions import unwrapped
from bayeslang.model.residuals import is_many_to_one, of_factor
from bayeslang.model.solving import solve_linear
from bayeslang.numerics.arithmetic import Array, Floats, to_float
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.weight import Weight

T = TypeVar("T")
_CHUNK_CELLS = 60_000
"""Arrays of rows by points stay near this size, which fits a processor's cache."""


class JointDensity:
    """Each variable's range depends only on those before it in `order`, so the region is a box in z.

    The network is lowered: it has no `Density` law.
    """

    is_mostly_effects = False
    """Whether most coordinates are standardised group effects, whose axes are the same everywhere."""

    def __init__(self, network: Network, order: Sequence[Variable] | None = None) -> None:
        self.network, self.variables = network, tuple(order or network.laws)
        self.ranges, self.conditions = _ranges(network, self.variables)
        """`conditions` are the events that bound the region, beyond what `ranges` say."""
        self.transforms = {variable: Transform.of(*self.ranges[variable]) for variable in self.variables}
        self.dimension = sum(variable.size or 1 for variable in self.variables)
        self.cost = sum(factor.size or 1 for factor in network.factors) + 5 * self.dimension
        """Roughly how many numbers one evaluation of the density computes."""
        draws = [_prior_factor(variable, law) for variable, law in network.laws.items() if not _is_flat(law)]
        self.factors = [
            part.map(rounded) for factor in (*draws, *network.factors) for part in stabilised(factor)
        ]
        parts = list(subterms(*(term for factor in self.factors for term in factor.terms)))
        self.rows = max(
            [1, *(factor.size or 1 for factor in self.factors), *(part.size or 1 for part in parts)]
        )
        # NumPy is slowest on many rows by a few points, so then each point goes alone.
        self._chunk = _CHUNK_CELLS // self.rows if 12 * self.rows < _CHUNK_CELLS else 1
        self._chunk = max([self._chunk, *(p.operator.least_batch for p in parts if isinstance(p, Apply))])

    def range_at(self, variable: Variable, point: Point) -> tuple[Floats, Floats]:
        low, high = self.ranges[variable]
        return to_float(point.value(low)), to_float(point.value(high))

    def place(self, z: Array, point: Point | None = None) -> tuple[Point, Floats]:
        """`point` with the other variables at `z`, a row a coordinate; and the log Jacobian."""
        point, log_jacobian, row = point or Point(ndim=1), 0.0, 0
        for variable in self.variables:
            if variable in point.known:
                continue
            transform, (low, high) = self.transforms[variable], self.range_at(variable, point)
            rows = z[row] if variable.size is None else z[row : row + variable.size]
            x = point.known[variable] = transform.constrain(rows, low, high)
            if transform.below or transform.above:
                logs = np.log(np.maximum(transform.derivative(x, low, high), 0.0) * (low < high))
                log_jacobian = log_jacobian + (logs if variable.size is None else logs.sum(axis=0))
            row += variable.size or 1
        return point, log_jacobian

    def point_at(self, z: Array) -> Point:
        return self.place(z)[0]

    def constrained(self, z: Array) -> Array:
        """The variables' own values, a row for each coordinate."""
        point = self.place(z)[0]
        return np.vstack([point.known[variable] for variable in self.variables])

    def unconstrained(self, x: Array) -> Array:
        """The inverse of `constrained`; NaN where a value is outside its range."""
        point, rows, row = Point(ndim=1), [], 0
        for variable in self.variables:
            values = point.known[variable] = x[row] if variable.size is None else x[row : row + variable.size]
            rows.append(self.transforms[variable].unconstrained(values, *self.range_at(variable, point)))
            row += variable.size or 1
        return np.vstack(rows)

    def objective(self, z: Array, _: Array | None = None) -> Array:
        """The log density at points of any shape, as `maximise` takes it."""
        return np.reshape(self.log_density(z.reshape(len(z), -1)), z.shape[1:])

    def log_density(self, z: Array) -> Floats:
        """The unnormalised log density of z. It is NaN where the model is undefined."""
        point, log_jacobian = self.place(z)
        return self.log_density_at(point) + log_jacobian

    def log_density_at(self, point: Point) -> Floats:
        """The unnormalised log density of the variables themselves."""
        values = {v: x for v, x in point.known.items() if isinstance(v, Variable)}
        count = max((x.shape[-1] for x in values.values() if isinstance(x, np.ndarray) and x.ndim), default=1)
        if count <= self._chunk:
            check_time()
            return sum((factor.likelihood(point).log for factor in self.factors), np.zeros(count))
        parts = (slice(start, start + self._chunk) for start in range(0, count, self._chunk))
        chunks = (
            Point({v: x[..., part] if np.ndim(x) else x for v, x in values.items()}, 1) for part in parts
        )
        return np.concatenate([self.log_density_at(chunk) for chunk in chunks])

    def guess(self, scores: Array) -> Array:
        """The z that lie `scores` spreads from the centre of each variable's own law."""
        point, z, row = Point(ndim=1), np.empty_like(scores), 0
        for variable in self.variables:
            rows = row if variable.size is None else slice(row, row + variable.size)
            centre, spread = self.centre_and_spread(variable, point)
            z[rows] = centre + spread * scores[rows]
            point.known[variable] = self.transforms[variable].constrain(
                z[rows], *self.range_at(variable, point)
            )
            row += variable.size or 1
        return z

    def centre_and_spread(self, variable: Variable, point: Point) -> tuple[Floats, Floats]:
        """Roughly where a variable's own law puts it, in its transform."""
        law = self.network.laws[variable]
        if not isinstance(law, Parametric | Truncated) or not law.parents <= point.known.keys():
            return 0.0, 1.0
        centre, spread = law.distribution(point).centre_and_spread()  # type: ignore[attr-defined]
        if not law.is_discrete and variable in self._narrowed:
            own = law.ends
            low, high = (to_float(point.value(end)) for end in own)
            points = [Transform.of(*own).constrain(centre + k * spread, low, high) for k in (-1, 0, 1)]
            left, centre, right = (
                self.transforms[variable].unconstrained(x, *self.range_at(variable, point)) for x in points
            )
            spread = np.fmin(centre - left, right - centre)
        known = np.isfinite(centre) & (spread > 0) & (spread < np.inf)
        return np.where(known, centre, 0.0), np.where(known, spread, 1.0)

    @cached_property
    def draws(self) -> list[Observation]:
        """The observations, and each variable as a draw from its law."""
        observed = [factor for factor in self.network.factors if isinstance(factor, Observation)]
        return observed + [Observation(law, variable) for variable, law in self.network.laws.items()]

    @cached_property
    def terms(self) -> list[Term]:
        """Those of the factors and of the laws."""
        laws = (term for law in self.network.laws.values() for term in law.terms)
        return [*(term for factor in self.network.factors for term in factor.terms), *laws]

    @cached_property
    def is_many_to_one(self) -> bool:
        """Whether the unknowns reach the data in a way that may give many modes."""
        return is_many_to_one(*self.terms)

    @cached_property
    def residuals(self) -> list[Term]:
        """Terms at whose zeros there may be a mode too narrow for a scan to land on."""
        priors = (Observation(law, variable) for variable, law in self.network.laws.items())
        return [rounded(term) for factor in (*self.network.factors, *priors) for term in of_factor(factor)]

    @cached_property
    def tables(self) -> int:
        """How many tables each evaluation builds to sum discrete unknowns out, however few its points are."""
        return sum(factor.tables for factor in self.network.factors if isinstance(factor, SummedOut))

    @property
    def is_mixture(self) -> bool:
        """Whether data may be explained in separate ways, whose modes show no sign of each other."""
        has_mixture = any(isinstance(draws.law, Mixture) for draws in self.draws)
        return bool(self.tables or self.residuals or has_mixture)

    def residuals_at(self, z: Array) -> Array:
        point, blank = self.point_at(z), np.zeros((1, z.shape[1]))
        return np.vstack([to_float(point.value(term)) + blank for term in self.residuals])

    @cached_property
    def prior_spreads(self) -> Array:
        centre, moved = self.guess(np.array([[0.0, 1.0]] * self.dimension)).T
        return np.asarray(np.clip(np.nan_to_num(np.abs(moved - centre)), 1e-12, None))

    def _by_coordinate(self, fact: Callable[[Variable], T]) -> list[T]:
        return [each for variable in self.variables for each in [fact(variable)] * (variable.size or 1)]

    @property
    def names(self) -> list[str]:
        return self._by_coordinate(lambda variable: variable.name)

    @cached_property
    def is_logarithmic(self) -> Array:
        return np.array(self._by_coordinate(lambda variable: any(self.transforms[variable])), dtype=bool)

    @cached_property
    def is_improper(self) -> Array:
        """For each coordinate, whether its own law has infinite mass."""
        return np.array(
            self._by_coordinate(lambda variable: not self.network.laws[variable].is_proper), dtype=bool
        )

    @cached_property
    def has_heavy_tails(self) -> Array:
        """For each coordinate, whether its own law leaves some moments infinite."""
        heavy = self._by_coordinate(lambda variable: _has_heavy_tails(self.network.laws[variable]))
        return np.asarray(self.is_improper | np.array(heavy, dtype=bool))

    @cached_property
    def is_surely_proper(self) -> bool:
        """Proper priors and a bounded likelihood give a proper posterior."""
        return all(map(_is_bounded, self.network.factors)) and not self.is_improper.any()

    @cached_property
    def _narrowed(self) -> set[Variable]:
        laws = self.network.laws
        return {v for v in self.variables if not all(map(same, self.ranges[v], laws[v].ends))}


def _has_heavy_tails(law: Law) -> bool:
    return (
        law.family.has_heavy_tails
        if isinstance(law, Parametric)
        else any(map(_has_heavy_tails, law.alternatives))
    )


def _is_bounded(factor: Factor) -> bool:
    if isinstance(factor, Draws):
        return isinstance(factor, Censored) or _is_bounded_law(factor.law)
    return isinstance(factor, Condition) or not factor.variables


def _is_bounded_law(law: Law) -> bool:
    """A probability is at most 1, and a symmetric density that only moves keeps its height."""
    if law.is_discrete:
        return True
    if isinstance(law, Parametric):
        moving = {position for position, term in enumerate(law.parameters) if isinstance(term, Expr)}
        return law.family.location is not None and moving <= {law.family.location}
    return isinstance(law, Mixture | Switch) and all(map(_is_bounded_law, law.alternatives))


def _prior_factor(variable: Variable, law: Law) -> Factor:
    if isinstance(law, Truncated) and _is_flat(law.base) and ops.is_infinite(law.high) and not variable.size:
        return Potential(lambda inside: Weight(np.log(inside + 0.0)), ops.at_most(law.low, variable))
    return Observation(law, variable)


def _is_flat(law: Law) -> bool:
    return isinstance(law, Parametric) and law.family.name == "flat"


def _ranges(
    network: Network, order: Sequence[Variable]
) -> tuple[dict[Variable, tuple[Term, Term]], list[Term]]:
    """Gives each inequality to the last variable that it mentions, as in Fourier-Motzkin elimination."""
    place = {variable: position for position, variable in enumerate(order)}
    pending = [event for factor in network.factors for event in _support_events(factor)]
    ranges, unsolved = {}, []
    for variable in reversed(order):
        low, high = _own_range(variable, network.laws[variable], place, pending)
        mine = [
            event for event in pending if max(event.variables, key=lambda v: place.get(v, -1)) is variable
        ]
        for event in (part for each in mine for part in unwrapped(each, variable)):
            if variable not in event.variables:
                pending.append(event)
                continue
            whole = network.laws[variable].is_discrete
            interval = solve_linear(event, variable, whole) if variable.size is None else None
            if interval is None:
                unsolved.append(event)
            else:
                ends_ = _tightest(interval.low, vectors.largest), _tightest(interval.high, vectors.smallest)
                pending += _between(ends_[0], high) + _between(low, ends_[1])
                low, high = ops.maximum(low, ends_[0]), ops.minimum(high, ends_[1])
        ranges[variable] = rounded(low), rounded(high)
    return ranges, unsolved


def _own_range(
    variable: Variable, law: Law, place: dict[Variable, int], pending: list[Term]
) -> tuple[Term, Term]:
    """The ends of a variable's law; an end that depends on a later variable becomes an event for that one."""
    low, high = law.ends

    def later(end: Term) -> bool:
        return any(place.get(other, -1) > place[variable] for other in variables_of([end]))

    if later(low):
        pending.append(ops.at_most(low, variable))
        low = bounds(low).low
    if later(high):
        pending.append(ops.at_most(variable, high))
        high = bounds(high).high
    return low, high


def _tightest(end: Term, reduce: Operator) -> Term:
    return end if size_of(end) is None else reduce(end)


def _between(low: Term, high: Term) -> list[Term]:
    """The event `low <= high`, unless it is sure."""
    if not variables_of([low, high]) or bounds(low).high <= bounds(high).low:
        return []
    return [ops.at_most(low, high)]


def _support_events(factor: Factor) -> Iterable[Term]:
    """Events outside which the factor is zero."""
    if isinstance(factor, Condition):
        return [event for event in ops.conjuncts(factor.event) if isinstance(event, Expr)]
    if not isinstance(factor, Observation | Censored) or not isinstance(factor.law, Parametric | Truncated):
        return []
    if bounds(factor.weight).low <= 0:
        return []
    low, high = factor.law.ends
    least, most = (
        (factor.value, factor.value) if isinstance(factor, Observation) else (factor.low, factor.high)
    )
    finite = [(a, b) for a, b in ((low, most), (least, high)) if not ops.is_number(a, -math.inf)]
    return [event for a, b in finite if not ops.is_number(b, math.inf) for event in _between(a, b)]
