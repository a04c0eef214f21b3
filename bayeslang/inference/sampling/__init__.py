"""Seeded Monte Carlo, for models with too many continuous unknowns for quadrature."""

from bayeslang.inference.sampling.solver import SamplingSolver

__all__ = ["SamplingSolver"]
