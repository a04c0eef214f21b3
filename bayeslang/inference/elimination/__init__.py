"""Exact inference on discrete variables, by variable elimination."""

from bayeslang.inference.elimination.domains import domain
from bayeslang.inference.elimination.nested import evidence_at, sample_at, summed_out
from bayeslang.inference.elimination.solver import EliminationSolver

__all__ = ["EliminationSolver", "domain", "evidence_at", "sample_at", "summed_out"]
