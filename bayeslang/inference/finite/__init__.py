"""Exact inference on discrete variables, by variable elimination."""

from bayeslang.inference.finite.domains import domain
from bayeslang.inference.finite.posterior import Finite, evidence_at

__all__ = ["Finite", "domain", "evidence_at"]
