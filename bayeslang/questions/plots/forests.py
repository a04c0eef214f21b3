"""Forest plots: a row for each element of indexed quantities, and for each single one beside them."""

from contextlib import suppress

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.questions.answers.evaluation import has_labels
from bayeslang.questions.answers.plot import Plot
from bayeslang.questions.answers.plots.layers import Forest
from bayeslang.questions.answers.plots.spans import AxisSpan, hull, padded
from bayeslang.questions.elements import NO_PRIOR, Elements
from bayeslang.questions.plots.curves import summarised
from bayeslang.questions.plots.distributions import stage
from bayeslang.questions.plots.extent import WIDEST
from bayeslang.questions.plots.request import MOST_ROWS, Request
from bayeslang.render.plain import key_text


def plot(posterior: Posterior, requests: tuple[Request, ...], is_alone: bool, notes: list[str]) -> Plot:
    indexed = [request for request in requests if request.is_forest]
    rows = [_rows(request, len({each.y.words for each in indexed}) > 1, notes) for request in requests]
    layers = [
        _forest(each.under(posterior), each.words, *row) for each, row in zip(requests, rows, strict=True)
    ]
    low, high = _span(layers)
    if is_alone and requests[0].kind == "quantity" and isinstance(requests[0].y.term, Expr):
        layers = [layers[0]._replace(name=stage(posterior))]
        if posterior.has_observations:
            with suppress(*NO_PRIOR):
                layers.insert(0, _forest(posterior.prior, "prior", *rows[0])._replace(dashed=True))
        if np.ptp(_span(layers)) <= WIDEST * (high - low):
            low, high = _span(layers)
    room, x_name = (high - low) / 25, indexed[0].words if len(requests) == 1 else ""
    return Plot(layers=tuple(layers), span=padded(low - room, high + room), x_name=x_name)


def _rows(request: Request, in_full: bool, notes: list[str]) -> tuple[Term, list[str]]:
    """The vector of the rows that are shown, and their names."""
    term, count = request.y.term, size_of(request.y.term)
    if count is None:
        return vectors.stack(term), [request.y.words]
    if count > MOST_ROWS:
        notes.append(f"the plot shows the first {MOST_ROWS} of {count:,} keys")
        term = vectors.take(term, np.arange(MOST_ROWS))
    keys = map(key_text, request.y.index[:MOST_ROWS].tolist())
    return term, [f"{request.y.words}[{key}]" if in_full else key for key in keys]


def _forest(posterior: Posterior, name: str, vector: Term, keys: list[str]) -> Forest:
    elements = list(Elements(posterior, vector))
    if any(map(has_labels, elements)):
        raise BayesError(
            f"`{name}` has labels for values, so it has no intervals", "plot one element at a time"
        )
    (lower, median, upper), method = summarised(elements)
    return Forest(name, keys, lower, median, upper, method=method)


def _span(layers: list[Forest]) -> AxisSpan:
    return hull(np.concatenate([end for each in layers for end in (each.lower, each.upper)]))
