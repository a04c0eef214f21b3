"""The laws of the families in `distributions`, whole or truncated."""

from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Point, Term
from bayeslang.model.laws.law import Law, TermChange
from bayeslang.numerics.arithmetic import is_float_array, to_float
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import ZERO, Weight

if TYPE_CHECKING:
    from bayeslang.distributions import truncated
    from bayeslang.distributions.family import Family

_LOGPDF_ERROR = 2e-14
"""The largest that the sweep of the families finds, for parameters of ordinary size."""


class _Formula(Law):
    has_formula = True

    def distribution(self, point: Point) -> "Family | truncated.Truncated":
        return self._distribution(point) if self.parents or self.size is not None else self._only_distribution

    @cached_property
    def _only_distribution(self) -> "Family | truncated.Truncated":
        return self._distribution(Point())

    def _distribution(self, point: Point) -> "Family | truncated.Truncated":
        raise NotImplementedError

    @cached_property
    def has_atoms(self) -> bool:
        return self.is_count

    @cached_property
    def is_proper(self) -> bool:
        typical = self.map(lambda term: 1 if isinstance(term, Expr) else term) if self.parents else self
        return bool(typical.distribution(Point()).proper)

    def mass(self, x: Any, point: Point) -> Weight:
        check_time()
        marginal = self.distribution(point)
        if any(map(is_float_array, (x, *map(point.value, self.terms)))) or not marginal.proper:
            return Weight(marginal.logpdf(to_float(x) if isinstance(x, np.ndarray) else x), _LOGPDF_ERROR)
        return ZERO if isinstance(x, (str, tuple)) else marginal.density(x)


class Parametric(_Formula):
    """A family with its parameters in their standard order."""

    def __init__(self, family: type["Family"], *parameters: Term) -> None:
        self.family, self.parameters, self.is_count = family, parameters, not family.has_density

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.parameters

    def map(self, change: TermChange) -> Law:
        return Parametric(self.family, *map(change, self.parameters))

    if TYPE_CHECKING:

        def distribution(self, point: Point) -> "Family": ...

    @property
    def ends(self) -> tuple[Term, Term]:
        # An end is a constant or one of the parameters, so terms pass through.
        return self.family.support_of(*self.parameters)  # type: ignore[arg-type]

    def standardised(self) -> tuple[Term, Term, "Parametric"]:
        """Its location, its scale, and the law in which those are 0 and 1. A family may lack either."""
        family, standard = self.family, list(self.parameters)
        location: Term = 0
        scale: Term = 1
        if family.location is not None:
            location, standard[family.location] = standard[family.location], 0
        if family.scale is not None:
            scale, standard[family.scale] = standard[family.scale], 1
        return location, scale, Parametric(family, *standard)

    def _distribution(self, point: Point) -> "Family":
        values = list(map(point.value, self.parameters))
        if any(map(is_float_array, values)):
            values = [to_float(value) if isinstance(value, np.ndarray) else value for value in values]
        return self.family(*values)


class Truncated(_Formula):
    """A family kept between `low` and `high`, both included, and renormalised."""

    def __init__(self, base: Law, low: Term, high: Term) -> None:
        self.base, self.low, self.high, self.is_count = base, low, high, base.is_count

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.base.terms, self.low, self.high)

    def map(self, change: TermChange) -> Law:
        return Truncated(self.base.map(change), change(self.low), change(self.high))

    @property
    def alternatives(self) -> tuple[Law, ...]:
        return (self.base,)

    @property
    def ends(self) -> tuple[Term, Term]:
        low, high = self.base.ends
        return ops.maximum(low, self.low), ops.minimum(high, self.high)

    @cached_property
    def is_proper(self) -> bool:
        return (isinstance(self.low, Expr) and isinstance(self.high, Expr)) or super().is_proper

    def _distribution(self, point: Point) -> "truncated.Truncated":
        from bayeslang.distributions import truncated  # It loads SciPy.

        return truncated.Truncated(
            self.base.distribution(point), point.value(self.low), point.value(self.high)
        )


def is_gaussian(law: Law | None) -> TypeGuard[Parametric]:
    return isinstance(law, Parametric) and law.family.is_gaussian


def is_family(law: Law, *families: "type[Family]") -> TypeGuard[Parametric]:
    return isinstance(law, Parametric) and law.family in families


def is_event_law(law: Law) -> TypeGuard[Parametric]:
    return isinstance(law, Parametric) and law.family.is_event
