"""Conjugacy, as the rewriting of a network into an equivalent one with less to integrate.

`update` absorbs data by the table in `rules`, or as one `linear` block. `predict` serves one question.
"""

from bayeslang.inference.conjugate.prediction import predict
from bayeslang.inference.conjugate.sticks import break_sticks, shares
from bayeslang.inference.conjugate.updating import update

__all__ = ["break_sticks", "predict", "shares", "update"]
