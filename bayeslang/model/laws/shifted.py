"""The law of `shift + factor × X`. Where X's family does not hold it, it gets a family of its own.

That family computes its ends from parameters that may be terms, so it cannot be in `distributions`.
`Affine` there moves any marginal, but is no family, and so cannot be a law or take part in a gradient.
"""

import re
from functools import cache
from typing import Any, ClassVar, cast

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.closed_forms import Moment
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.family import Family
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import POSITIVE, Parameter
from bayeslang.errors import BayesError
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Term, as_numeric, variables_of
from bayeslang.model.laws.parametric import Parametric
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Exact, Floats, Numeric, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.special.differences import exact_difference
from bayeslang.numerics.transforms import Transform


def shifted(law: Parametric, shift: Term, stretch: Term, sign: int) -> Parametric:
    """That of `shift + sign × stretch × X`, for a positive stretch. A count has a whole shift alone."""
    family, own = law.family, list(law.parameters)
    if issubclass(family, _Shifted):
        *own, inner_shift, inner_stretch = own
        shift = ops.add(shift, ops.multiply(sign, stretch, inner_shift))
        stretch, sign, family = ops.multiply(stretch, inner_stretch), sign * family.sign, family.base
    factor = ops.multiply(sign, stretch)
    if family.location is not None and family.scale is not None:  # These are all symmetric.
        own[family.location] = ops.add(shift, ops.multiply(factor, own[family.location]))
    elif not own:
        return Parametric(family)
    elif family.scale is None or sign < 0 or not ops.is_number(shift, 0):
        is_known = not variables_of([*own, shift, factor])
        known = is_known and Parametric(family, *own).distribution(Point()).affine(
            as_numeric(shift), as_numeric(factor)
        )
        return (
            Parametric(type(known), *known.values)
            if known
            else Parametric(_family(cast(Any, family), sign), *own, shift, stretch)
        )
    own[family.scale] = ops.multiply(stretch, own[family.scale])
    return Parametric(family, *own)


@cache
def _family(base: Any, sign: int) -> type[Family]:
    standard = f"({'x - shift' if sign > 0 else 'shift - x'}) / stretch"
    count = len(base.parameters)
    traits = {
        "base": base,
        "sign": sign,
        "name": f"{'shifted' if sign > 0 else 'mirrored'} {base.name}",
        "parameters": (
            *base.parameters,
            Parameter("shift", whole=not base.has_density),
            Parameter("stretch", POSITIVE),
        ),
        "orders": base.orders,
        "formula": ("1 / stretch", *(re.sub(r"\bx\b", f"({standard})", each) for each in base.formula)),
        "has_heavy_tails": base.has_heavy_tails,
        "has_fixed_ends": base.has_fixed_ends,
    }
    if not base.has_density:
        return type("Shifted", (_ShiftedCount,), traits | {"rational": getattr(base, "rational", False)})
    if base.score is Family.score:
        traits["score"] = Family.score
    return type("Shifted", (_ShiftedDensity,), traits | {"location": count, "scale": count + 1})


class _Shifted(Family):
    """Its parameters are those of `base`, and then the shift and the stretch."""

    base: ClassVar[type[Family]]
    sign: ClassVar[int]

    @classmethod
    def support_of(cls, *parameters: Any) -> tuple[Any, Any]:
        *own, shift, stretch = parameters
        low, high = (
            ops.multiply(cls.sign, end)
            if ops.is_infinite(end)
            else ops.add(shift, ops.multiply(cls.sign, stretch, end))
            for end in cls.base.support_of(*own)
        )
        return (low, high) if cls.sign > 0 else (high, low)

    @cached_property
    def standard(self) -> Any:
        return self.base(*self.values[:-2])

    @property
    def proper(self) -> bool:
        return bool(self.standard.proper)

    @property
    def _factor(self) -> Numeric:
        return arithmetic.multiply(self.sign, self.values[-1])

    def _standardised(self, x: Numeric) -> Numeric:
        return arithmetic.divide(exact_difference(x, self.values[-2]), self._factor)

    def _moved(self, estimate: Estimate) -> Estimate:
        return estimate.affine(self.values[-2], self._factor)

    def _log_density(self, x: Numeric) -> Floats:
        log: Floats = self.standard.logpdf(self._standardised(x))
        return log - np.log(self.floats[-1])

    def _tail_point(self, x: Numeric) -> Numeric:
        """Where the tails of the base are taken. A mirrored count at or below x is above the one before."""
        point = self._standardised(x)
        return point if self.has_density or self.sign > 0 else arithmetic.subtract(point, 1)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        log: Floats = self.standard.log_tail(self._tail_point(x), upper == (self.sign > 0))
        return log

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        shift, factor = (
            (self.floats[-2], self.sign * self.floats[-1])
            if self.has_density
            else (self.values[-2], self.sign)
        )
        return np.asarray(shift + factor * self.standard._draw(rng, shape))

    def in_scipy(self, stats: Any) -> Any:
        if self.sign < 0:
            raise BayesError(f"SciPy has no {self.name}", "ask about its negative")
        frozen, (shift, stretch) = self.standard.in_scipy(stats), map(float, self.values[-2:])
        shapes, rest = frozen.args[: frozen.dist.numargs], frozen.args[frozen.dist.numargs :]
        own = {"loc": 0, "scale": 1} | dict(zip(("loc", "scale"), rest, strict=False)) | frozen.kwds
        scale = {"scale": stretch * own["scale"]} if self.has_density else {}
        return frozen.dist(*shapes, loc=shift + stretch * own["loc"], **scale)

    # Exact forms, and their lengths in bits.

    def _density_bits(self, x: Numeric) -> Floats:
        bits: Floats = self.standard._density_bits(self._standardised(x))
        return bits

    def _rational_density(self, x: Exact) -> Any:
        return arithmetic.divide(self.standard._rational_density(self._standardised(x)), self._exact[-1])

    def _cdf_bits(self, x: Numeric) -> Floats:
        bits: Floats = self.standard._cdf_bits(self._tail_point(x))
        return bits

    def _rational_cdf(self, x: Exact) -> Exact:
        below: Exact = self.standard._rational_cdf(self._tail_point(x))
        return below if self.sign > 0 else 1 - below

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        scale: Floats = self.standard._error_scale(self._standardised(x), log)
        return scale

    def _tail_error_scale(self, x: Numeric, log: Floats) -> Floats:
        scale: Floats = self.standard._tail_error_scale(self._tail_point(x), log)
        return scale


class _ShiftedCount(_Shifted, Discrete):
    def _mean(self) -> Operand:
        mean: Operand = self.standard._mean()
        return mean * self.sign + self.values[-2]

    def _variance(self) -> Operand:
        variance: Operand = self.standard._variance()
        return variance


class _ShiftedDensity(_Shifted, Continuous):
    def grad_log_density(self, x: Floats) -> Floats:
        slope: Floats = self.standard.grad_log_density(to_float(self._standardised(x)))
        return slope / to_float(self._factor)

    def score(self, position: int, x: Floats) -> Floats:
        point = to_float(self._standardised(x))
        slope: Floats = (
            -(1 + point * self.standard.grad_log_density(point)) / self.floats[position]
            if position == self.base.scale
            else self.standard.score(position, point)
        )
        return slope

    def _quantile(self, below: Numeric, above: Numeric) -> Estimate:
        return self._moved(self.standard._quantile(*(below, above)[:: self.sign]))

    def _mean(self) -> Moment:
        return self._moved(self.standard.mean())

    def _variance(self) -> Moment:
        variance: Estimate = self.standard.variance()
        return variance.times(Estimate.of(arithmetic.power(self._factor, 2)))

    def _mode(self) -> Moment | None:
        mode: Estimate | None = self.standard.mode()
        return mode and self._moved(mode)

    def affine(self, shift: Numeric, factor: Numeric) -> Family | None:
        *own, start, stretch = self.operands
        moved = (*own, start * factor + shift, stretch * factor)
        return type(self)(*(each.value for each in moved)) if np.all(factor > 0) else None

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        """The base has at least one finite end."""
        centre, spread = self.standard.centre_and_spread()
        is_bounded = all(Transform.of(*self.standard.support))
        return self.sign * (centre + (0.0 if is_bounded else np.log(self.floats[-1]))), spread
