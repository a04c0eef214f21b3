"""`scipy.special`, imported at first use: it takes longer to load than an exact script takes to run."""

from collections.abc import Callable

from bayeslang.numerics.arithmetic import FloatArray
from bayeslang.numerics.in_parts import in_parts


class _Special:
    def __getattr__(self, name: str) -> Callable[..., FloatArray]:
        import scipy.special

        function: Callable[..., FloatArray] = in_parts(getattr(scipy.special, name))
        setattr(self, name, function)
        return function


scipy = _Special()
