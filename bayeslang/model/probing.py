"""Whether a parameter can leave its range. Its bounds may say no, and trial points yes."""

from typing import Any

import numpy as np

from bayeslang.model.algebra import applications
from bayeslang.model.expression import Expr, Point, Term, Variable, in_order
from bayeslang.model.ranges import bounds
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Mask, Numeric, Value, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_time, searching

_TRIALS = 2048
_MOST_CELLS = 4_000_000
_ROUNDING = 1e-12
_STEPS = 1e4
"""The errors of a solver's steps add up to less than this many tolerances."""


def can_leave(term: Term, allowed: Interval, most_trials: int = _TRIALS) -> bool:
    """Whether `term` is seen to take a value outside `allowed`.

    Bounds alone would refuse `a / (a + b)` as a probability. What the trial points miss, inference
    refuses when it meets it.
    """
    outer = bounds(term)
    if _inside(outer.low, allowed, outer.low_closed) and _inside(outer.high, allowed, outer.high_closed):
        return False
    if not isinstance(term, Expr) or not all(hasattr(v, "law") for v in term.variables):
        return True
    operators = [part.operator for part in applications(term)]
    cells = max(v.size or 1 for v in (term, *term.variables)) + 16 * sum(each.cost for each in operators)
    prober = _Prober(max(4, min(most_trials, _TRIALS, _MOST_CELLS // cells)))
    with searching():
        values = prober.value(term)
    exact = arithmetic.is_exact(values)
    if not exact:
        values = to_float(values)
    slack = 0 if exact else _ROUNDING * np.abs(values)
    if tolerance := max((each.tolerance for each in operators), default=0.0):
        slack = _STEPS * tolerance * (1 + np.abs(values))
    outside = ~(_inside(values + slack, allowed, exact) | _inside(values - slack, allowed, exact))
    # An overflow shows nothing, nor does the NaN of `exp(z) / (1 + exp(z))` that follows from one.
    return bool(np.any(outside & np.isfinite(to_float(values)) & prober.possible))


def _inside(x: Numeric, allowed: Interval, reached: bool) -> Mask:
    """Whether `x` is allowed; an end that is only approached may sit on an open end."""
    return (allowed if reached else Interval(allowed.low, allowed.high)).contains(x)


class _Prober:
    """Points spread over the variables' supports, crowded towards their ends."""

    def __init__(self, trials: int) -> None:
        self.rng, self.point, self.trials = np.random.default_rng(0), Point(ndim=1), trials
        self.possible: Value = True

    def value(self, term: Term) -> Any:
        for variable in in_order(term.variables) if isinstance(term, Expr) else ():
            if variable not in self.point.known:
                self._place(variable)
        return self.point.value(term)

    def _place(self, variable: Variable) -> None:
        law = variable.law
        shape = (self.trials,) if variable.size is None else (variable.size, self.trials)
        if law.is_discrete and not law.is_whole and (values := law.possible_values) is not None:
            self.point.known[variable] = self.rng.choice(values, shape)
            return
        low, high = (to_float(self.value(end)) for end in law.ends)
        x = self._between(low, high, shape)
        if law.sums_to_one:
            x /= x.sum(axis=0)
        elif law.is_whole:
            x = np.rint(np.clip(x, -1e6, 1e6)).astype(np.int64)
        elif law.has_atoms and (values := law.possible_values) is not None:
            x = self.rng.choice(values, shape)
        self.point.known[variable] = x
        if variable.size is None:
            self.possible = self.possible & self.value(law.region_of(law.members or (variable,)))

    def _between(self, low: Floats, high: Floats, shape: tuple[int, ...]) -> Array:
        """A `Transform` would not do, since an end may be finite at some of the points only."""
        check_time()
        z = np.clip(self.rng.standard_cauchy(shape) * 2, -20, 20)
        bounded = low + (high - low) / (1 + np.exp(-z))
        one_sided = np.where(np.isfinite(low), low + np.exp(z), high - np.exp(z))
        free = np.where(np.isfinite(low) | np.isfinite(high), one_sided, np.sinh(z))
        return np.where(np.isfinite(low) & np.isfinite(high), bounded, free)
