"""Conjugacy, as the rewriting of a network into an equivalent one with less to integrate."""

from bayeslang.inference.conjugate.prediction import predict
from bayeslang.inference.conjugate.sticks import break_sticks, shares
from bayeslang.inference.conjugate.updating import update

__all__ = ["break_sticks", "predict", "shares", "update"]
