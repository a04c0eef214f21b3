"""What to draw of a quantity's prior and posterior, and over what range."""

from fractions import Fraction

import numpy as np

from bayeslang.distributions.marginal import Atoms, Marginal
from bayeslang.distributions.table import are_labels
from bayeslang.errors import AccuracyError, ImproperError, LimitError
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Term, size_of
from bayeslang.numerics.arithmetic import HALF, Array, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.questions.answers import Forest, Layer, Plot, Region, Series
from bayeslang.questions.answers.plain import key_text
from bayeslang.questions.credible import region
from bayeslang.questions.elements import Elements, marginal_of
from bayeslang.questions.question import Question, Subject

_NEAR_TAIL, _TAIL, _FAR_TAIL = Fraction(1, 10), Fraction(1, 40), Fraction(1, 2000)
_WIDEST = 3
"""To show more of the prior, the range may grow to this many times what the posterior needs."""
_MOST_BARS, _MOST_NAMES = 120, 40
_NO_PRIOR = (ImproperError, AccuracyError, LimitError)


def plot(posterior: Posterior, question: Question) -> Plot:
    subject, observed = question.subject, bool(posterior.factors)
    drawn = (
        _single(posterior, subject.term) if size_of(subject.term) is None else _indexed(posterior, subject)
    )
    return drawn.replace(subject=subject.words, question=question.words, observed=observed)


def _single(posterior: Posterior, term: Term) -> Plot:
    after, marked = marginal_of(posterior, term), region(marginal_of(posterior, term))
    if posterior.factors:
        try:
            return _layers([after, marginal_of(posterior.prior, term)], marked)
        except _NO_PRIOR:
            pass
    return _layers([after], marked)


def _layers(marginals: list[Marginal], marked: Region) -> Plot:
    """The posterior comes first, and then perhaps the prior."""
    atoms = [marginal.atoms(1e-6) for marginal in marginals]
    named = (
        atoms[0]
        and not marginals[0].has_density
        and (are_labels(atoms[0].values) or atoms[0].values.dtype == bool)
    )
    span = None if named else _span(marginals, atoms)
    if span and not any(atoms) and _crowded(marginals, span):
        return _logarithmic(marginals, marked)
    bars, notes = _bars(atoms, marked, span)
    curves, ceiling = _curves(marginals, marked, span) if span else ([None] * len(marginals), None)
    after, *before = map(Layer, curves, bars)
    prior = before[0] if before else None
    return Plot(
        subject="", posterior=after, prior=prior, region=marked, span=span, ceiling=ceiling, notes=notes
    )


def _crowded(marginals: list[Marginal], span: tuple[float, float]) -> bool:
    """Whether a positive quantity has half its mass in the first sliver of the span."""
    if marginals[0].method == Method.SAMPLING:
        return False
    if any(marginal.support[0] < 0 for marginal in marginals) or _range(marginals[0], _FAR_TAIL)[0] < 1e-300:
        return False
    return bool(marginals[0].quantile(HALF).value - span[0] < (span[1] - span[0]) / 100)


def _logarithmic(marginals: list[Marginal], marked: Region) -> Plot:
    low, high = np.log10(_range(marginals[0], _FAR_TAIL))
    x = np.unique(np.concatenate([np.logspace(low, high, 201), np.ravel(marked.intervals)]))
    heights = [np.exp(marginal.density(x).log + np.log(x)) * np.log(10) for marginal in marginals]
    inside = _inside(marked, x)
    after, *before = (Layer(Series(np.log10(x), y, inside & (y is heights[0])), None) for y in heights)
    ceiling = 1.05 * float(min(np.max(heights), 3 * heights[0].max()))
    plot = Plot(
        subject="", posterior=after, region=marked, span=(low, high), ceiling=ceiling, logarithmic=True
    )
    return plot.replace(prior=before[0]) if before else plot


def _range(marginal: Marginal, tail: Fraction) -> Array:
    return np.array([to_float(marginal.quantile(tail, upper).value) for upper in (False, True)])


def _span(marginals: list[Marginal], atoms: list[Atoms | None]) -> tuple[float, float]:
    if not any(marginal.has_density for marginal in marginals):
        values = np.concatenate([to_float(each.values) for each in atoms if each])
        if len(np.unique(values)) <= _MOST_NAMES:
            return _padded(values.min(), values.max())
    central = _range(marginals[0], _TAIL)
    if marginals[0].method == Method.SAMPLING:  # A far quantile would take millions of draws.
        wide = np.clip(
            central + np.ptp(central) * np.array([-0.3, 0.3]), *map(to_float, marginals[0].support)
        )
    else:
        wide = _range(marginals[0], _FAR_TAIL)
    if width := np.ptp(central):  # A heavy tail would squeeze the rest into a line.
        wide = np.clip(wide, central[0] - width / 2, central[1] + width / 2)
    span = wide
    wanted = [_range(prior, tail) for prior in marginals[1:] for tail in (_NEAR_TAIL, _TAIL)]
    for other in *wanted, *(np.array([to_float(end) for end in each.support]) for each in marginals):
        other = np.where(np.isfinite(other), other, span)
        longer = np.array([min(span[0], other[0]), max(span[1], other[1])])
        span = longer if np.ptp(longer) <= _WIDEST * (np.ptp(wide) or np.inf) else span
    return _padded(*span)


def _padded(low: float, high: float) -> tuple[float, float]:
    if not np.isfinite(high - low):
        raise AccuracyError("the distribution is spread too widely to draw", "plot a bounded function of it")
    room = 0.0 if low < high else max(abs(low), 1.0) / 2
    return float(low - room), float(high + room)


def _inside(marked: Region, x: Array) -> Array:
    inside = np.zeros(len(x), bool)
    for low, high in marked.intervals:
        inside |= (low <= x) & (x <= high)
    return inside


def _curves(
    marginals: list[Marginal], marked: Region, span: tuple[float, float]
) -> tuple[list[Series | None], float | None]:
    curves: list[Series | None] = []
    tops = []
    for marginal in marginals:
        if not marginal.has_density:
            curves.append(None)
            continue
        even = np.linspace(*span, 301 if marginal.method <= Method.CLOSED_FORM else 121)
        ends = np.array([to_float(end) for end in marginal.support])
        beside = np.nextafter(ends, [-np.inf, np.inf])  # A curve that ends in the air drops to the axis.
        x = np.concatenate([even, marginal.landmarks(), np.ravel(marked.intervals), ends, beside])
        x = np.unique(x[(span[0] <= x) & (x <= span[1])])
        y = np.nan_to_num(np.exp(np.broadcast_to(marginal.density(x).log, x.shape)), posinf=np.inf)
        unbounded = np.isinf(y).any()
        tops.append(1.5 * np.sort(y[np.isin(x, even)])[-5] if unbounded else y.max())
        curves.append(Series(x, y, _inside(marked, x) & (marginal is marginals[0])))
    if not tops:
        return curves, None
    ceiling = 1.05 * float(min(max(tops), 3 * tops[0] or np.inf)) or 1.0
    return [curve and curve._replace(y=np.minimum(curve.y, 2 * ceiling)) for curve in curves], ceiling


def _bars(
    atoms: list[Atoms | None], marked: Region, span: tuple[float, float] | None
) -> tuple[list[Series | None], tuple[str, ...]]:
    """Without a span, the values are names."""
    if not any(atoms):
        return [None] * len(atoms), ()
    places = [
        each and (to_float(each.values) if span else np.array(list(map(key_text, each.values.tolist()))))
        for each in atoms
    ]
    x, first, which = np.unique(np.concatenate([p for p in places[::-1] if p is not None]), True, True)
    heights = np.zeros((len(atoms), len(x)))
    for row, each in reversed(list(enumerate(atoms))):
        if each:
            heights[row, which[: len(each.values)]], which = (
                np.exp(each.weights.log),
                which[len(each.values) :],
            )
    kept, notes = _thinned(x, heights[0], span) if span else _likeliest(np.argsort(first), heights[0])
    x = x[kept]
    members = marked.labels or [bool(end) for end in np.ravel(marked.intervals)]
    inside = _inside(marked, x) if span else np.isin(x, list(map(key_text, members)))
    return [
        each and Series(x, heights[row, kept], inside & (row == 0)) for row, each in enumerate(atoms)
    ], notes


def _thinned(x: Array, heights: Array, span: tuple[float, float]) -> tuple[Array, tuple[str, ...]]:
    """Of more values than there is room for, the tallest of each run."""
    kept = np.flatnonzero((span[0] <= x) & (x <= span[1]))
    if len(kept) <= _MOST_BARS:
        return kept, ()
    tallest = [run[heights[run].argmax()] for run in np.array_split(kept, _MOST_BARS)]
    return np.array(tallest), (f"the plot shows {_MOST_BARS} of the {len(kept):,} values in its range",)


def _likeliest(order: Array, heights: Array) -> tuple[Array, tuple[str, ...]]:
    if len(order) <= _MOST_NAMES:
        return order, ()
    chosen = np.sort(np.argsort(-heights[order], kind="stable")[:_MOST_NAMES])
    return order[chosen], (f"the plot shows the {_MOST_NAMES} most probable of {len(order):,} values",)


def _indexed(posterior: Posterior, subject: Subject) -> Plot:
    keys = [key_text(key) for key in subject.index[:_MOST_NAMES].tolist()]
    after, before = _forest(posterior, subject.term, keys), None
    low, high = after.lower.min(), after.upper.max()
    if posterior.factors:
        try:
            before = _forest(posterior.prior, subject.term, keys)
        except _NO_PRIOR:
            before = None
    if before and max(high, before.upper.max()) - min(low, before.lower.min()) <= _WIDEST * (high - low):
        low, high = min(low, before.lower.min()), max(high, before.upper.max())
    count, room = len(subject.index), (high - low) / 25
    notes = (f"the plot shows the first {len(keys)} of {count:,} keys",) if count > len(keys) else ()
    return Plot(subject="", posterior=after, prior=before, span=_padded(low - room, high + room), notes=notes)


def _forest(posterior: Posterior, vector: Term, keys: list[str]) -> Forest:
    elements = Elements(posterior, vector)
    shown = [elements[position] for position in range(len(keys))]
    lower, upper = np.array([_range(each, _TAIL) for each in shown]).T
    return Forest(keys, lower, np.array([to_float(each.quantile(HALF).value) for each in shown]), upper)
