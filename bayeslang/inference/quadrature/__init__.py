"""Questions about continuous unknowns: closed forms where there are any, and quadrature for the rest."""

from bayeslang.inference.quadrature.solver import QuadratureSolver

__all__ = ["QuadratureSolver"]
