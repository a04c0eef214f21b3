"""`scipy.special`, imported at first use: it takes longer to load than an exact script takes to run."""

from typing import Any


class _Special:
    def __getattr__(self, name: str) -> Any:
        import scipy.special

        setattr(self, name, function := getattr(scipy.special, name))
        return function


scipy = _Special()
