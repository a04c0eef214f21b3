"""Making bayeslang use a cruder method than the one that it would choose."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from bayeslang.inference import planning
from bayeslang.inference.quadrature import QuadratureSolver

METHODS = ("chosen", "quadrature", "sampling")


def _give_way(self, _, sampled):
    self._sampled = True
    return sampled(self._sampler())


@contextmanager
def forced(method):
    """`quadrature` goes without the conjugate updates, and `sampling` without quadrature too."""
    with ExitStack() as stack:
        if method != "chosen":
            steps = tuple(step for step in planning._STEPS if step is not planning._update)
            stack.enter_context(patch.object(planning, "_STEPS", steps))
        if method == "sampling":
            stack.enter_context(patch.object(QuadratureSolver, "_or_sampled", _give_way))
        yield
