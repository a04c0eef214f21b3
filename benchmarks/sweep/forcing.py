"""Making bayeslang use a cruder method than the one that it would choose."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from bayeslang.inference.planning import steps
from bayeslang.inference.quadrature import QuadratureSolver

METHODS = ("chosen", "quadrature", "sampling")


@contextmanager
def forced(method):
    """`quadrature` goes without the conjugate updates, and `sampling` without quadrature too."""
    with ExitStack() as stack:
        if method != "chosen":
            others = tuple(step for step in steps._STEPS if step is not steps._update)
            stack.enter_context(patch.object(steps, "_STEPS", others))
        if method == "sampling":
            stack.enter_context(patch.object(QuadratureSolver, "planned", lambda *_: None))
        yield
