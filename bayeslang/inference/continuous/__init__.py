"""Questions about continuous unknowns: closed forms where there are any, and quadrature for the rest."""

from bayeslang.inference.continuous.solution import Continuous

__all__ = ["Continuous"]
