"""The law of `shift + factor × X`. Where X's family does not hold it, it gets a family of its own.

That family computes its ends from parameters that may be terms, so it cannot be in `distributions`.
To the answers of an `AffineImage` it adds what a law needs: parameters, log densities and their slopes.
"""

import re
from functools import cache
from typing import Any, ClassVar, cast

import numpy as np

from bayeslang.distributions.affine import AffineImage
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.family import Family
from bayeslang.distributions.parameters import POSITIVE, Parameter
from bayeslang.errors import BayesError
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Term, as_numeric, variables_of
from bayeslang.model.laws.parametric import Parametric
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import beyond
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.weight import Weight


def shifted(law: Parametric, shift: Term, stretch: Term, sign: int) -> Parametric:
    """That of `shift + sign × stretch × X`, for a positive stretch. A count has a whole shift alone."""
    family, own = law.family, list(law.parameters)
    if issubclass(family, _Shifted):
        *own, inner_shift, inner_stretch = own
        shift = ops.add(shift, ops.multiply(sign, stretch, inner_shift))
        stretch, sign, family = ops.multiply(stretch, inner_stretch), sign * family.sign, family.unshifted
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
        "unshifted": base,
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
        return type("Shifted", (_ShiftedCount,), traits)
    if base.score is Family.score:
        traits["score"] = Family.score
    return type("Shifted", (_ShiftedDensity,), traits | {"location": count, "scale": count + 1})


class _Shifted(AffineImage, Family):
    """Its parameters are those of `unshifted`, and then the shift and the stretch."""

    unshifted: ClassVar[type[Family]]
    sign: ClassVar[int]
    base: Any

    def __init__(self, *values: Numeric) -> None:
        super().__init__(*values)
        self.base, self.shift = self.unshifted(*values[:-2]), values[-2]
        self.factor, self.reverses = values[-1] if self.sign > 0 else -values[-1], self.sign < 0

    @classmethod
    def support_of(cls, *parameters: Any) -> tuple[Any, Any]:
        *own, shift, stretch = parameters
        low, high = (
            ops.multiply(cls.sign, end)
            if ops.is_infinite(end)
            else ops.add(shift, ops.multiply(cls.sign, stretch, end))
            for end in cls.unshifted.support_of(*own)
        )
        return (low, high) if cls.sign > 0 else (high, low)

    @property
    def proper(self) -> bool:
        return bool(self.base.proper)

    def _log_density(self, x: Numeric) -> Floats:
        log: Floats = self.base.logpdf(self._preimage(x))
        return log - np.log(self.floats[-1])

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        """A mirrored count at or below x is above the one before."""
        point = self._preimage(x if self.has_density or self.sign > 0 else arithmetic.add(x, 1))
        log: Floats = self.base.log_tail(point, upper != self.reverses)
        return log

    def tail(self, x: Numeric, upper: bool) -> Weight:
        return self.probability(beyond(x, upper))

    def variance(self) -> Estimate:
        return self._estimate(super().variance())

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        draws: Array = self.base._draw(rng, shape)
        return self.image(draws)

    def in_scipy(self, stats: Any) -> Any:
        if self.sign < 0:
            raise BayesError(f"SciPy has no {self.name}", "ask about its negative")
        frozen, (shift, stretch) = self.base.in_scipy(stats), map(float, self.values[-2:])
        shapes, rest = frozen.args[: frozen.dist.numargs], frozen.args[frozen.dist.numargs :]
        own = {"loc": 0, "scale": 1} | dict(zip(("loc", "scale"), rest, strict=False)) | frozen.kwds
        scale = {"scale": stretch * own["scale"]} if self.has_density else {}
        return frozen.dist(*shapes, loc=shift + stretch * own["loc"], **scale)


class _ShiftedCount(_Shifted, Discrete):
    def centre_and_spread(self) -> tuple[Floats, Floats]:
        centre, spread = self.base.centre_and_spread()
        return self.floats[-2] + self.sign * centre, spread


class _ShiftedDensity(_Shifted, Continuous):
    def grad_log_density(self, x: Floats) -> Floats:
        slope: Floats = self.base.grad_log_density(to_float(self._preimage(x)))
        return slope / to_float(self.factor)

    def score(self, position: int, x: Floats) -> Floats:
        point = to_float(self._preimage(x))
        slope: Floats = (
            -(1 + point * self.base.grad_log_density(point)) / self.floats[position]
            if position == self.unshifted.scale
            else self.base.score(position, point)
        )
        return slope

    def _quantile(self, below: Numeric, above: Numeric) -> Estimate:
        return self.moved(self.base._quantile(*(below, above)[:: self.sign]))

    def affine(self, shift: Numeric, factor: Numeric) -> Family | None:
        *own, start, stretch = self.operands
        moved = (*own, start * factor + shift, stretch * factor)
        return type(self)(*(each.value for each in moved)) if np.all(factor > 0) else None

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        """The base has at least one finite end."""
        centre, spread = self.base.centre_and_spread()
        is_bounded = all(Transform.of(*self.base.support))
        return self.sign * (centre + (0.0 if is_bounded else np.log(self.floats[-1]))), spread
