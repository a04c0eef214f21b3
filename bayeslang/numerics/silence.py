"""Overflow and NaN are values here, whatever the application has told NumPy and SciPy to do about them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def silenced() -> Iterator[None]:
    """SciPy's setting belongs to the thread, so a generator must not yield inside this."""
    with np.errstate(all="ignore"):
        special = sys.modules.get("scipy.special")  # Until it is loaded, nobody has changed it.
        actions: dict[str, str] = getattr(special, "geterr", dict)()
        loud = {
            fault: "ignore" for fault, action in actions.items() if action != "ignore" and fault != "memory"
        }
        if special and loud:
            with special.errstate(**loud):
                yield
        else:
            yield
