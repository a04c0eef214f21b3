"""Overflow and NaN are values here, whatever the application has told NumPy and SciPy to do about them."""

import sys
from contextlib import ContextDecorator
from typing import Any

import numpy as np


class silenced(ContextDecorator):
    """SciPy's setting belongs to the thread, so a generator must not yield inside this."""

    def __enter__(self) -> None:
        self._states: list[Any] = [np.errstate(all="ignore")]
        special: Any = sys.modules.get("scipy.special")  # Until it is loaded, nobody has changed it.
        actions: dict[str, str] = getattr(special, "geterr", dict)()
        actions.pop("memory", None)
        if set(actions.values()) - {"ignore"}:
            self._states.append(special.errstate(**dict.fromkeys(actions, "ignore")))
        for state in self._states:
            state.__enter__()

    def __exit__(self, *failure: object) -> None:
        for state in self._states:
            state.__exit__(None, None, None)
