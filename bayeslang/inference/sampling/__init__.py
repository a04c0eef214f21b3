"""Seeded Monte Carlo, for models with too many continuous unknowns for quadrature."""

from bayeslang.inference.sampling.posterior import Sampled

__all__ = ["Sampled"]
