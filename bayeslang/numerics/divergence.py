"""The one test of whether an integral or a series diverges."""

import numpy as np

from bayeslang.numerics.arithmetic import Array, Floats


def stays_level(log_masses: Array, least_fall: Floats) -> Array:
    """Whether a tail has stopped falling, and so holds infinite mass: Cauchy's condensation test.

    The last axis runs outwards, with the log of the mass about each step on a logarithmic scale. Its last
    three steps decide. A fall of less than `least_fall` is within their error.
    """
    last = log_masses[..., -3:]
    return np.asarray(
        np.isfinite(last).all(axis=-1) & (last[..., 1:] - last[..., :-1] >= -least_fall).all(axis=-1)
    )
