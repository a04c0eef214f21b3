"""Distributions as curves and bars."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bayeslang.distributions.marginal import Atoms, Marginal
from bayeslang.inference.posterior import Posterior
from bayeslang.numerics.arithmetic import HALF, Array, are_labels, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import check_time
from bayeslang.questions.answers import Region
from bayeslang.questions.answers.evaluation import has_labels
from bayeslang.questions.answers.plot import Plot
from bayeslang.questions.answers.plots.layers import DensityLayer, Series
from bayeslang.questions.answers.plots.spans import AxisSpan, hull, padded
from bayeslang.questions.credible import region
from bayeslang.questions.elements import NO_PRIOR, central, marginal_of
from bayeslang.questions.plots.extent import FAR_TAIL, LEAST_MASS, span_of, support
from bayeslang.questions.plots.request import MOST_ROWS, Request
from bayeslang.render.plain import key_text
from bayeslang.render.tables import most_probable

_MOST_BARS = 120
_HEADROOM = 1.05


class DensitySource(NamedTuple):
    """What one `DensityLayer` is drawn from."""

    name: str
    marginal: Marginal
    region: Region | None = None
    dashed: bool = False
    span: AxisSpan | None = None
    """The range that it needs, if that is not the distribution's."""
    log_likelihood: Callable[[Array], Array] | None = None
    """Drawn in place of the density, and scaled to enclose an area of 1. NaN where it is not known."""

    def layer(self, curve: Series | None, bars: Series | None) -> DensityLayer:
        method = max(self.marginal.method, Method.CLOSED_FORM if curve else Method.EXACT)
        return DensityLayer(self.name, curve, bars, self.region, self.dashed, method)


def alone(posterior: Posterior, request: Request, notes: list[str]) -> Plot:
    """A distribution with its 95% set, and a quantity's with its prior too."""
    marginal = marginal_of(posterior, request.y.term)
    main = DensitySource(request.words, marginal, region(marginal))
    if request.kind == "quantity":
        main = main._replace(name=stage(posterior))
    x_name = request.words if request.kind == "quantity" or has_labels(main.marginal) else ""
    if request.kind == "quantity" and posterior.has_observations:
        with suppress(*NO_PRIOR):
            prior = DensitySource("prior", marginal_of(posterior.prior, request.y.term), dashed=True)
            return _with_priors(main, [prior], notes).replace(x_name=x_name)
    return _with_priors(main, [], notes).replace(x_name=x_name)


def stage(posterior: Posterior) -> str:
    return "posterior" if posterior.has_observations or posterior.givens else "prior"


def _with_priors(main: DensitySource, priors: list[DensitySource], notes: list[str]) -> Plot:
    sources = [*priors, main]
    if _are_named(sources):
        return _drawn(sources, None, notes)
    span = padded(*span_of(main.marginal, [each.marginal for each in priors]))
    return _logarithmic(sources) if _is_crowded(sources, span) else _drawn(sources, span, notes)


def together(sources: list[DensitySource], others: Sequence[AxisSpan], notes: list[str]) -> Plot:
    """Over a range that holds them all, and the `others`."""
    if not others and _are_named(sources):
        return _drawn(sources, None, notes)
    sources = [each._replace(span=each.span or span_of(each.marginal)) for each in sources]
    return _drawn(sources, padded(*hull([*others, *filter(None, (each.span for each in sources))])), notes)


def _are_named(sources: list[DensitySource]) -> bool:
    atoms = (None if each.marginal.has_density else each.marginal.atoms(LEAST_MASS) for each in sources)
    return all(each and is_named(each.values) for each in atoms)


def _drawn(sources: list[DensitySource], span: AxisSpan | None, notes: list[str]) -> Plot:
    bars = _bars(sources, span, notes)
    curves, ceiling = _curves(sources, span) if span else ([None] * len(sources), None)
    parts = zip(sources, curves, bars, strict=True)
    layers = tuple(each.layer(curve, bar) for each, curve, bar in parts)
    return Plot(layers=layers, span=span, ceiling=ceiling)


def _is_crowded(sources: list[DensitySource], span: AxisSpan) -> bool:
    """Whether a positive quantity has half its mass in the first hundredth of the span."""
    marginals = [each.marginal for each in sources]
    main = marginals[-1]
    if main.method == Method.SAMPLING or any(each.atoms(LEAST_MASS) for each in marginals):
        return False
    if any(each.support[0] < 0 for each in marginals) or central(main, FAR_TAIL)[0] < 1e-300:
        return False
    return bool(main.quantile(HALF).value - span[0] < (span[1] - span[0]) / 100)


def _logarithmic(sources: list[DensitySource]) -> Plot:
    main = sources[-1]
    low, high = np.log10(central(main.marginal, FAR_TAIL))
    x = np.unique(np.concatenate([np.logspace(low, high, 201), _ends(main.region)]))
    heights = [np.exp(each.marginal.density(x).log + np.log(x)) * np.log(10) for each in sources]
    layers = tuple(
        each.layer(Series(np.log10(x), y, _inside(each.region, x)), None)
        for each, y in zip(sources, heights, strict=True)
    )
    ceiling = _HEADROOM * float(min(np.max(heights), 3 * heights[-1].max()))
    return Plot(layers=layers, span=(low, high), ceiling=ceiling, logarithmic=True)


def _ends(marked: Region | None) -> Array:
    return np.ravel(marked.intervals if marked else [])


def _inside(marked: Region | None, x: Array) -> Array:
    if marked and x.dtype == object:
        members = marked.labels or [bool(end) for end in _ends(marked)]
        return np.isin(x, list(map(key_text, members)))
    inside = np.zeros(len(x), bool)
    for low, high in marked.intervals if marked else ():
        inside |= (low <= x) & (x <= high)
    return inside


def _curves(sources: list[DensitySource], span: AxisSpan) -> tuple[list[Series | None], float | None]:
    """The curves, and the top of their axis. A tall prior may pass it, and so may a pole."""
    found = {i: _curve(each, span) for i, each in enumerate(sources) if each.marginal.has_density}
    if not found:
        return [None] * len(sources), None
    tallest = max(top for _, top in found.values())
    needed = max((top for i, (_, top) in found.items() if not sources[i].dashed), default=0.0)
    ceiling = _HEADROOM * float(min(tallest, 3 * needed or np.inf)) or 1.0
    curves = {i: curve._replace(y=np.minimum(curve.y, 2 * ceiling)) for i, (curve, _) in found.items()}
    return [curves.get(i) for i in range(len(sources))], ceiling


def _curve(source: DensitySource, span: AxisSpan) -> tuple[Series, float]:
    """A density, and the height that shows it."""
    check_time()
    marginal = source.marginal
    count = 301 if marginal.method <= Method.CLOSED_FORM else 121
    even = np.linspace(*(source.span or span), count)
    ends = support(marginal)
    beside = np.nextafter(ends, [-np.inf, np.inf])  # A curve that ends in the air drops to the axis.
    x = np.concatenate(
        [even, np.linspace(*span, count), marginal.grid_points(), _ends(source.region), ends, beside]
    )
    x = np.unique(x[(span[0] <= x) & (x <= span[1])])
    if source.log_likelihood:
        log = source.log_likelihood(x)
        x, log = x[log < np.inf], log[log < np.inf]
        y = np.exp(log - log.max())
        y /= np.trapezoid(y, x)
    else:
        y = np.nan_to_num(np.exp(np.broadcast_to(marginal.density(x).log, x.shape)), posinf=np.inf)
    top = 1.5 * np.sort(y[np.isin(x, even)])[-5] if np.isinf(y).any() else y.max()
    return Series(x, y, _inside(source.region, x)), top


def _bars(sources: list[DensitySource], span: AxisSpan | None, notes: list[str]) -> list[Series | None]:
    """Without a span, the values are names."""
    atoms = {
        i: found
        for i, each in enumerate(sources)
        if not each.log_likelihood and (found := each.marginal.atoms(LEAST_MASS))
    }
    if not atoms:
        return [None] * len(sources)
    x, heights = _aligned(list(atoms.values()), span is None)
    rows = dict(zip(atoms, heights, strict=True))
    tallest = np.max([row for i, row in rows.items() if not sources[i].dashed] or heights, axis=0)
    kept = _thinned(x, tallest, span, notes) if span else _likeliest(tallest, notes)
    bars = {i: Series(x[kept], row[kept], _inside(sources[i].region, x[kept])) for i, row in rows.items()}
    return [bars.get(i) for i in range(len(sources))]


def _aligned(atoms: list[Atoms], named: bool) -> tuple[Array, Array]:
    """All the values, with a row of probabilities for each distribution. Names keep their order."""
    along = [(places if named else to_float)(each.values) for each in atoms]
    x, first, which = np.unique(np.concatenate(along), return_index=True, return_inverse=True)
    heights = np.zeros((len(atoms), len(x)))
    rows = np.repeat(np.arange(len(atoms)), list(map(len, along)))
    np.add.at(heights, (rows, which), np.concatenate([np.exp(each.weights.log) for each in atoms]))
    order = np.argsort(first) if named else np.arange(len(x))
    return x[order], heights[:, order]


def is_named(values: Array) -> bool:
    """Whether the values are labels, or true and false."""
    return are_labels(values) or values.dtype == bool


def places(values: Array) -> Array:
    """Floats, or the texts of names."""
    if is_named(values):
        return np.array(list(map(key_text, values.tolist())), dtype=object)
    return np.asarray(to_float(values))


def _thinned(x: Array, heights: Array, span: AxisSpan, notes: list[str]) -> Array:
    """Of more values than there is room for, the tallest of each run."""
    kept = np.flatnonzero((span[0] <= x) & (x <= span[1]))
    if len(kept) <= _MOST_BARS:
        return kept
    notes.append(f"the plot shows {_MOST_BARS} of the {len(kept):,} values in its range")
    return np.array([run[heights[run].argmax()] for run in np.array_split(kept, _MOST_BARS)])


def _likeliest(heights: Array, notes: list[str]) -> Array:
    if len(heights) > MOST_ROWS:
        notes.append(f"the plot shows the {MOST_ROWS} most probable of {len(heights):,} values")
    return most_probable(heights, MOST_ROWS)
