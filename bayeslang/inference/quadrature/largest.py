"""The largest of many independent unknowns with known laws, from one integral over its value.

Element i is the largest, and at t, with density f_i(t) times the others' F_j(t). Split into a branch for each
element, as `extremes.py` does with any model, that product would be written out and computed once for each.
"""

from typing import NamedTuple

import numpy as np

from bayeslang.caching import Cache
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.table import Table
from bayeslang.inference.closed_forms.marginals import closed_marginal
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import applications, subterms
from bayeslang.model.expression import Apply, Expr, Point, Term, applies, size_of, substitute
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_cells
from bayeslang.numerics.panels import Frame
from bayeslang.numerics.quadrature import Grid
from bayeslang.numerics.summation import Integral, Integrand
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.tree import Axis
from bayeslang.numerics.weight import Weight, log_sum_exp

_MOST_PEAKS = 100
_LARGEST_ERROR = 1e-9


def by_argmax(term: Term, network: Network) -> Table | None:
    """The distribution of a term that rests only on which element is the largest."""
    position = next((part for part in applications(term) if applies(part, vectors.argmax)), None)
    if position is None or isinstance(substitute(term, {position: 0}), Expr):
        return None
    if (found := _Largest.of(position.arguments[0], network)) is None:
        return None
    if (integral := found.integral(by_element=True)) is None:
        return None
    shares = integral.weight(slice(1, None))[:, 0]
    if not np.all(shares.error < _LARGEST_ERROR) or np.any(shares.is_zero):
        return None
    values = Point({position: np.arange(len(shares.logs))}, 1).value(term)  # type: ignore[dict-item]
    error = shares.error + _doubt(integral) + 1e-13 * np.abs(shares.logs)
    return Table(values, Weight(shares.log, error, Method.QUADRATURE))


def mean_of_extreme(term: Term, network: Network) -> Estimate | None:
    if not isinstance(term, Apply) or term.operator not in (vectors.largest, vectors.smallest):
        return None
    sign = 1 if term.operator is vectors.largest else -1
    found = _Largest.of(ops.multiply(sign, term.arguments[0]), network)
    if found is None or not found.has_means or (integral := found.integral(by_element=False)) is None:
        return None
    parts = (integral.value, integral.error, integral.magnitude)
    value, error, size = (float(part[1, 0] * np.exp(integral.log_scale[1, 0])) for part in parts)
    if not error < _LARGEST_ERROR * size:
        return None
    error += size * _doubt(integral) + 4 * EPSILON * abs(found.centre)
    return Estimate(sign * (found.centre + value), error, Method.QUADRATURE)


def _doubt(integral: Integral) -> float:
    """The density of the largest has mass 1, which checks the whole integral."""
    mass = integral.weight()[0]
    return float(abs(mass.log) + mass.error + 1e-13)


class _Largest(NamedTuple):
    elements: Marginal
    transform: Transform
    frame: Frame
    has_means: bool

    @staticmethod
    def of(vector: Term, network: Network) -> "_Largest | None":
        """None unless the elements are independent, with densities on one range."""
        parts = list(subterms(vector))
        if not all(
            x.size == size_of(vector) and (not isinstance(x, Apply) or x.operator.elementwise) for x in parts
        ):
            return None
        law = network.laws.get(parts[-1])  # type: ignore[call-overload]
        if not isinstance(law, Parametric) or law.is_discrete or not law.is_proper:
            return None
        if (elements := closed_marginal(vector, network)) is None:
            return None
        (low, *lows), (high, *highs) = (np.unique(end).tolist() for end in elements.float_support)
        if lows or highs:
            return None
        transform = Transform.of(low, high)
        lower, centres, upper = (
            transform.unconstrained(np.asarray(elements.quantile(x).floats), low, high)
            for x in (0.16, 0.5, 0.84)
        )
        if not np.all(np.isfinite(spreads := (upper - lower) / 2) & (spreads > 0)):
            return None
        leader = np.argmax(centres)
        peaks = _narrow_peaks(centres, spreads, spreads[leader])
        frame = Frame(low, high, centres[leader], spreads[leader], peaks)
        has_means = not law.family.has_heavy_tails
        return _Largest(elements, transform, frame, has_means) if len(peaks) <= _MOST_PEAKS else None

    @property
    def centre(self) -> float:
        frame = self.frame
        return float(self.transform.constrain(np.asarray(frame.centre), frame.low, frame.high))

    def integral(self, by_element: bool) -> Integral | None:
        """Of the density times each element's share in it, or else times the distance from the centre."""
        (count,), latest = self.elements.shape, Cache(4)
        elements = self.elements.member(np.arange(count)[:, None])

        def logs(x: Array) -> Array:
            check_cells(count * x.size)
            below = np.asarray(elements.logcdf(x))
            each = elements.density(x).log - below + below.sum(axis=0)
            return np.where(np.isnan(each), -np.inf, each)

        def densities(x: Array) -> Array:
            return latest.computed(x.tobytes(), lambda: logs(x))

        def values(x: Array) -> tuple[Floats, Floats]:
            if not by_element:
                return np.log(np.abs(x - self.centre)), np.sign(x - self.centre)
            shares = densities(x) - log_sum_exp(densities(x))
            return np.where(np.isnan(shares), -np.inf, shares), 1.0

        grid = Grid([Axis(self.transform, lambda _: self.frame)], lambda x: log_sum_exp(densities(x)))
        integral = grid.integrate(Integrand(values))
        return integral if _doubt(integral) < _LARGEST_ERROR else None


def _narrow_peaks(centres: Array, spreads: Array, leading: float) -> list[tuple[Floats, Floats]]:
    """Those that the leader's panels could miss. Peaks of about one place and spread count once."""
    is_narrow = spreads < leading / 4
    widths = 2.0 ** np.ceil(np.log2(spreads[is_narrow]))
    places = np.round(centres[is_narrow] / widths / 2) * widths * 2
    return sorted(set(zip(places.tolist(), widths.tolist(), strict=True)))
