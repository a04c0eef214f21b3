"""Puts layers on one pair of axes."""

import math

import numpy as np

from bayeslang.distributions.table import Table
from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import as_array, as_numeric
from bayeslang.numerics.arithmetic import to_float
from bayeslang.numerics.limits import afresh
from bayeslang.numerics.weight import ONE
from bayeslang.questions.answers.evaluation import has_labels
from bayeslang.questions.answers.plot import Plot
from bayeslang.questions.answers.plots.layers import (
    Contours,
    Curve,
    DensityLayer,
    Forest,
    Layer,
    Masses,
    Reference,
)
from bayeslang.questions.answers.plots.spans import hull
from bayeslang.questions.elements import marginal_of
from bayeslang.questions.plots import (
    curves,
    distributions,
    forests,
    histograms,
    joint,
    likelihoods,
    replicates,
)
from bayeslang.questions.plots.distributions import DensitySource
from bayeslang.questions.plots.request import Figure, Request
from bayeslang.questions.question import Question


def plot(posterior: Posterior, question: Question) -> Plot:
    figure: Figure = question.argument
    requests, notes = figure.layers, list[str]()
    constants = [each for each in requests if each.is_reference]
    if len(constants) == len(requests):
        constants = []
    requests = tuple(each for each in requests if not (constants and each.is_reference))
    with afresh():  # The draws behind a picture change no `sample`, and depend on none.
        if check := next((request for request in requests if request.kind == "replicate"), None):
            if len(requests) > 1:
                raise _apart(check.words, "another layer")
            drawn = replicates.plot(posterior, check)
        elif forest := next((request for request in requests if request.is_forest), None):
            if other := next((request for request in requests if not request.is_random), None):
                raise _apart(other.words, f"the forest plot of `{forest.words}`")
            drawn = forests.plot(posterior, requests, len(figure.layers) == 1, notes)
        elif len(figure.layers) == 1 and requests[0].is_random:
            drawn = distributions.alone(posterior, requests[0], notes)
        else:
            drawn = _layered(posterior, requests, notes)
    words = figure.words + question.supposing
    return drawn.replace(
        references=tuple(_reference(each, drawn, requests[0]) for each in constants),
        title=_title(drawn, figure.layers, words) if figure.title is None else figure.title,
        inherited=figure.inherited,
        question=f"plot of {words}",
        notes=tuple(dict.fromkeys(notes)),
    )


def _reference(request: Request, plot: Plot, first: Request) -> Reference:
    if plot.span is None and isinstance(plot.layers[0], DensityLayer):
        raise _apart(first.words, f"`{request.words}`, since it has labels")
    if not math.isfinite(value := float(to_float(as_numeric(request.y.term)))):
        raise BayesError(f"`{request.words}` has no finite value to draw")
    return Reference(request.words, value, all(isinstance(each, Curve) for each in plot.layers))


def _title(plot: Plot, requests: tuple[Request, ...], words: str) -> str:
    is_alone = len(requests) == 1 and requests[0].kind == "quantity"
    if (
        is_alone
        and isinstance(plot.posterior, DensityLayer | Forest)
        and plot.posterior.name != requests[0].words
    ):
        words = f"{' and '.join(layer.name for layer in plot.layers).capitalize()} of {words}"
    return words + ", on a log scale" * plot.logarithmic


def _apart(words: str, other: str) -> BayesError:
    return BayesError(f"`{words}` cannot share its axes with {other}", "give each a `plot` of its own")


def _layered(posterior: Posterior, requests: tuple[Request, ...], notes: list[str]) -> Plot:
    """Each stage is keyed by the layers' positions. Densities come last, to fill the range of the rest."""
    numbered = dict(enumerate(requests))
    layers: dict[int, Layer] = {
        i: _in_plane(each.under(posterior), each, notes) for i, each in numbered.items() if each.x is not None
    }
    places = [_places(layer) for layer in layers.values()]
    samples = {i: each for i, each in numbered.items() if histograms.is_binned(each)}
    sources = {
        i: _source(each.under(posterior), each, notes)
        for i, each in numbered.items()
        if i not in (*layers, *samples)
    }
    is_named = {i: each.dtype == object for i, each in zip(layers, places, strict=True)}
    _check_kinds(requests, is_named | dict.fromkeys(samples, False), sources)
    bins = histograms.binned(list(samples.values()), len(requests) == 1, notes)
    layers |= zip(samples, bins, strict=True)
    drawn = Plot(layers=())
    if sources:
        others = [hull(each) for each in (*places, *(each.edges for each in bins))]
        drawn = distributions.together(list(sources.values()), others, notes)
        layers |= zip(sources, drawn.layers, strict=True)
    x_name, y_name = _axis_names(requests)
    return drawn.replace(layers=tuple(layers[i] for i in numbered), x_name=x_name, y_name=y_name)


def _in_plane(posterior: Posterior, request: Request, notes: list[str]) -> Layer:
    if joint.is_joint(request):
        return joint.layer(posterior, request, notes)
    return curves.layer(posterior, request, notes)


def _places(layer: Layer) -> np.ndarray:
    if isinstance(layer, Contours):
        return np.concatenate([x for x, _ in layer.outlines.values()])
    assert isinstance(layer, Curve | Masses)
    return layer.x


def _source(posterior: Posterior, request: Request, notes: list[str]) -> DensitySource:
    if request.kind == "likelihood":
        return likelihoods.source(posterior, request, notes)
    if request.kind == "data":
        return DensitySource(request.words, Table(as_array(request.y.term), ONE))
    return DensitySource(request.words, marginal_of(posterior, request.y.term))


def _check_kinds(
    requests: tuple[Request, ...], is_named: dict[int, bool], sources: dict[int, DensitySource]
) -> None:
    """An axis holds labels or numbers. A distribution of labels has them down the side."""
    kinds = {i: "labels" if named else "numbers" for i, named in is_named.items()}
    kinds |= {i: "rows" if has_labels(each.marginal) else "numbers" for i, each in sources.items()}
    for i, kind in kinds.items():
        if kind != kinds[0]:
            odd, other = (i, 0) if kind != "numbers" else (0, i)
            raise _apart(requests[odd].words, f"`{requests[other].words}`, since it has labels")


def _axis_names(requests: tuple[Request, ...]) -> tuple[str, str]:
    """A name that the layers agree on. That of y is left empty for densities and counts."""
    for kind in ("pair", "curve"):
        if found := [(each.x.words, each.y.words) for each in requests if each.kind == kind and each.x]:
            across, up = map(set, zip(*found, strict=True))
            return across.pop() if len(across) == 1 else "", up.pop() if len(up) == 1 else ""
    names = {each.y.words for each in requests if each.kind != "distribution"}
    kinds = {
        "share" if each.kind == "data" and not histograms.is_binned(each) else each.kind for each in requests
    }
    return names.pop() if len(names) == 1 else "", kinds.pop() if kinds in ({"share"}, {"likelihood"}) else ""
