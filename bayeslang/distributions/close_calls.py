"""Which of some sampled probabilities are the greatest, as far as their errors let that be told."""

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import Weight


def rivals(weights: Weight) -> Array:
    """The positions, other than that of the greatest weight, whose weights may be the greatest."""
    if weights.method != Method.SAMPLING:
        return np.arange(0)
    shares, errors = _with_errors(weights)
    best = shares.argmax()
    return np.setdiff1d(np.flatnonzero(shares[best] - shares <= np.hypot(errors[best], errors)), best)


def borderline(weights: Weight, level: float) -> Array:
    """The positions that may or may not be among the fewest whose weights reach the level."""
    if weights.method != Method.SAMPLING:
        return np.arange(0)
    shares, errors = _with_errors(weights)
    order = np.argsort(-shares, kind="stable")
    shares, errors = shares[order], errors[order]
    squares = np.cumsum(errors**2)
    slack = np.sqrt(np.minimum(squares, squares[-1] - squares))  # A total and its complement err alike.
    first, last = (
        min(int(np.count_nonzero(shares.cumsum() + x < level)), len(order) - 1) for x in (slack, -slack)
    )
    if errors[last] > shares[last]:
        hint = "ask for a lower level, or for `credible equal`"
        raise AccuracyError("sampling draws the values at the edge of this set too seldom", hint)
    inside, outside = np.arange(len(order)) <= first, np.arange(len(order)) > last
    is_in = inside & (shares - np.hypot(errors, errors[first]) > shares[~inside].max(initial=-1.0))
    is_out = outside & (shares + np.hypot(errors, errors[last]) < shares[last])
    return order[~is_in & ~is_out]


def too_close(what: str) -> AccuracyError:
    return AccuracyError(
        f"{what} is too close to call: some probabilities differ by less than their sampling error",
        "ask for the `posterior`, which shows them",
    )


def _with_errors(weights: Weight) -> tuple[Array, Array]:
    found = weights.estimate()
    return np.asarray(found.floats), np.broadcast_to(found.error, weights.shape)
