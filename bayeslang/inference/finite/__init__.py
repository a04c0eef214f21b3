"""Exact inference on discrete variables, by variable elimination."""

from bayeslang.inference.finite.domains import domain
from bayeslang.inference.finite.nested import evidence_at, sample_at
from bayeslang.inference.finite.posterior import Finite

__all__ = ["Finite", "domain", "evidence_at", "sample_at"]
