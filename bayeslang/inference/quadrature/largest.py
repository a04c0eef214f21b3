"""The largest of many independent unknowns with known laws, from one integral over its value.

Element i is the largest, and at t, with density f_i(t) times the others' F_j(t). Split into a branch for each
element, as `extremes.py` does with any model, that product would be written out and computed once for each.
"""

import math
from collections.abc import Callable

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.distributions.affine import Affine
from bayeslang.distributions.inversion import inverted, tail_excess
from bayeslang.distributions.marginal import Marginal, difference_of_tails
from bayeslang.distributions.mixture import Mixture
from bayeslang.distributions.table import Table
from bayeslang.inference.closed_forms.marginals import closed_marginal
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import affine, applications, is_element, structure
from bayeslang.model.expression import (
    Apply,
    Expr,
    Point,
    Term,
    Variable,
    applies,
    as_numeric,
    rewriter,
    substitute,
    variables_of,
)
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import Array, FloatArray, Floats, Numeric, scalar, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval, beyond
from bayeslang.numerics.limits import check_cells
from bayeslang.numerics.panels import Frame
from bayeslang.numerics.quadrature import Grid
from bayeslang.numerics.summation import Integral, Integrand, powers_of
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.tree import IntegralAxis
from bayeslang.numerics.weight import Weight, log_sum_exp

_SIGNS = {vectors.largest: 1, vectors.smallest: -1}
_MOST_PEAKS = 100
_LARGEST_ERROR = 1e-9


def extreme_marginal(term: Term, network: Network) -> Marginal | None:
    """Of a term that is affine in the largest or the smallest element, or rests only on which is largest."""
    term = rewriter(_by_position)(term)
    if extreme := next((x for x in applications(term) if x.operator in _SIGNS), None):
        sign, value = _SIGNS[extreme.operator], Variable("largest")
        form = affine(substitute(term, {extreme: ops.multiply(sign, value)}), {value})
        if form is None or variables_of([form.offset, slope := form.slopes.get(value, 0)]) or slope == 0:
            return None
        found = _largest(ops.multiply(sign, extreme.arguments[0]), network, needs_values=True)
        if found is None or found.moments is None:
            return None
        return (
            found if (form.offset, slope) == (0, 1) else Affine(found, *map(as_numeric, (form.offset, slope)))
        )
    position = next((part for part in applications(term) if applies(part, vectors.argmax)), None)
    if position is None or isinstance(substitute(term, {position: 0}), Expr):
        return None
    if (found := _largest(position.arguments[0], network)) is None or (shares := found.shares) is None:
        return None
    return Table(Point({position: np.arange(found.count)}, 1).value(term), shares)  # type: ignore[dict-item]


def _by_position(term: Term) -> Term | None:
    """As ties have no chance, `x[i] = max(x)` says that i is the position of the largest."""
    for element, extreme in (term.arguments, term.arguments[::-1]) if applies(term, ops.equal) else ():
        if is_element(element) and isinstance(extreme, Apply) and extreme.operator in _SIGNS:
            vector, position = element.arguments
            if vector is extreme.arguments[0]:
                return ops.equal(vectors.argmax(ops.multiply(_SIGNS[extreme.operator], vector)), position)
    return None


def _largest(vector: Term, network: Network, needs_values: bool = False) -> "_Largest | None":
    """None unless the elements are independent, with densities on one range."""
    if not isinstance(vector, Expr) or not all(x.operator.elementwise for x in applications(vector)):
        return None
    variable, *others = vector.variables
    if others or vector.size != variable.size or not isinstance(law := network.laws[variable], Parametric):
        return None
    if law.is_discrete or not law.is_proper or (needs_values and law.family.has_heavy_tails):
        return None
    if law.parents or (elements := closed_marginal(vector, network)) is None:
        return None
    key = _Largest, structure(vector), needs_values  # A question for each element shares one integral.
    return law.cache.computed(key, lambda: [_of_elements(elements, needs_values)])[0]


def _of_elements(elements: Marginal, needs_values: bool) -> "_Largest | None":
    (low, *lows), (high, *highs) = (np.unique(end).tolist() for end in elements.float_support)
    if lows or highs:
        return None
    if needs_values and low > -math.inf and np.any(elements.density(low).log == math.inf):
        return None  # The largest's own density there would take a limit.
    return None if (found := _Largest(elements, low, high)).frame is None else found


class _Largest(Marginal):
    method = Method.QUADRATURE

    def __init__(self, elements: Marginal, low: float, high: float) -> None:
        self.elements, (self.count,), self.ends = elements, elements.shape, (low, high)
        self._transform, self._latest = Transform.of(low, high), Cache(4)
        self._centre = float(np.max(elements.quantile(0.5).floats))

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return self.ends

    def _against(self, x: Numeric) -> Marginal:
        """The elements, along an axis before those of `x`."""
        check_cells(self.count * math.prod(shape_of(x)))
        return self.elements.member(np.arange(self.count).reshape((-1,) + (1,) * len(shape_of(x))))

    def _tail(self, x: Numeric, upper: bool) -> Weight:
        """It is above x if some element is the first to be."""
        below = self._against(x).probability(beyond(to_float(x), False)).rounded()
        if not upper:
            return below.product()
        logs, errors = below.logs, np.broadcast_to(below.log_error, below.shape)
        log, error = (
            np.concatenate([np.zeros_like(each[:1]), each[:-1].cumsum(0)]) for each in (logs, errors)
        )
        return (Weight(log, error) * self._against(x).probability(beyond(to_float(x), True))).sum()

    def probability(self, interval: Interval) -> Weight:
        low, high = interval.low, interval.high
        if np.all(high == math.inf):
            return self._tail(low, True)
        if np.all(low == -math.inf):
            return self._tail(high, False)
        return difference_of_tails(self._tail, low, high)

    def _densities(self, x: Numeric) -> Array:
        """The log density of each element's being the largest, and at x."""
        elements = self._against(x)
        below = np.asarray(elements.logcdf(x))
        each = elements.density(x).log - below + below.sum(axis=0)
        return np.where(np.isnan(each), -np.inf, each)

    def density(self, x: Numeric) -> Weight:
        log = log_sum_exp(self._densities(to_float(x)))
        return Weight(scalar(log), 1e-12)

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        if not shape_of(tail) and tail in (0, 1):
            return Estimate.of(self.ends[upper != (tail == 1)])
        start, step = self._centre + np.zeros(shape_of(tail)), math.sqrt(self.variance().floats)
        return inverted(tail_excess(self, tail, upper), scalar(start), step, *self.ends, Method.CLOSED_FORM)

    def mean(self) -> Estimate:
        assert self.moments is not None
        return self.moments[0].plus(Estimate.of(self._centre))

    def variance(self) -> Estimate:
        assert self.moments is not None
        return self.moments[1].minus(self.moments[0].times(self.moments[0]))

    def grid_points(self) -> FloatArray:
        own = Mixture.over(self.elements, Weight(np.zeros(self.count))).grid_points()
        bulk = np.array([self.quantile(0.005, upper).floats for upper in (False, True)])
        first, last = np.nan_to_num(self._transform.unconstrained(bulk, *self.ends), posinf=40, neginf=-40)
        return np.union1d(own, self._transform.constrain(np.linspace(first, last, 100), *self.ends))

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        return np.asarray(self.quantile(rng.random(count)).floats)

    @cached_property
    def frame(self) -> Frame | None:
        """About the element with the highest median. Its panels could miss a far narrower one."""
        quantiles = (np.asarray(self.elements.quantile(x).floats) for x in (0.16, 0.5, 0.84))
        lower, centres, upper = (self._transform.unconstrained(each, *self.ends) for each in quantiles)
        if not np.all(np.isfinite(spreads := (upper - lower) / 2) & (spreads > 0)):
            return None
        is_narrow = spreads < spreads[leader := np.argmax(centres)] / 4
        widths = 2.0 ** np.ceil(np.log2(spreads[is_narrow]))  # Peaks that are much alike count once.
        places = np.round(centres[is_narrow] / widths / 2) * widths * 2
        peaks = sorted(set(zip(places.tolist(), widths.tolist(), strict=True)))
        return (
            Frame(*self.ends, centres[leader], spreads[leader], peaks) if len(peaks) <= _MOST_PEAKS else None
        )

    @cached_property
    def moments(self) -> list[Estimate] | None:
        """The first two about the centre. None if they are not accurate."""

        integral, doubt = self._integral(lambda x: powers_of(x - self._centre, 2))
        parts = (integral.value, integral.error, integral.magnitude)
        value, error, size = (part[1:, 0] * np.exp(integral.log_scale[1:, 0]) for part in parts)
        if not np.all((error := error + size * doubt) < _LARGEST_ERROR * size):
            return None
        return [Estimate(*pair, self.method) for pair in zip(value.tolist(), error.tolist(), strict=True)]

    @cached_property
    def shares(self) -> Weight | None:
        """The chance that each element is the largest. None unless all are accurate."""

        def values(x: Array) -> tuple[Floats, Floats]:
            shares = self._at_nodes(x) - log_sum_exp(self._at_nodes(x))
            return np.where(np.isnan(shares), -np.inf, shares), 1.0

        integral, doubt = self._integral(values)
        shares = integral.weight(slice(1, None))[:, 0]
        if not np.all(shares.error + doubt < _LARGEST_ERROR) or np.any(shares.is_zero):
            return None
        return Weight(shares.log, shares.error + doubt + 1e-13 * np.abs(shares.logs), self.method)

    def _at_nodes(self, x: Array) -> Array:
        return self._latest.computed(x.tobytes(), lambda: self._densities(x[0]))

    def _integral(self, values: Callable[[Array], tuple[Floats, Floats]]) -> tuple[Integral, float]:
        """Also how far the density's mass is from 1, which checks all the rest."""
        frame = self.frame
        assert frame is not None
        grid = Grid(
            [IntegralAxis(self._transform, lambda _: frame)], lambda x: log_sum_exp(self._at_nodes(x))
        )
        integral = grid.integrate(Integrand(values))
        self._latest.clear()
        mass = integral.weight()[0]
        return integral, abs(float(mass.log)) + float(mass.error) + 1e-13
