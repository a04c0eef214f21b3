"""A sequence whose elements are written in the earlier ones, as one node: a scan.

Its reverse pass is a linear recurrence, whatever the step is. If `v = f(v, x)`, the adjoint of f's value is
`λ = g + (∂f/∂v)ᵀ λ`, which runs back in time, and that of x is `λ ∂f/∂x`.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from bayeslang.compiler.compiled_terms import CompiledTerms
from bayeslang.compiler.loop_body import hoisted
from bayeslang.distributions.parameters import NOT_NEGATIVE, POSITIVE
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, derivative, is_element
from bayeslang.model.expression import (
    Apply,
    Expr,
    Reduction,
    Substitution,
    Term,
    Variable,
    Walk,
    applies,
    mentions,
    rewriter,
    size_of,
    substitute,
)
from bayeslang.model.ranges import bounds
from bayeslang.model.vectors import total
from bayeslang.numerics.arithmetic import Array, Value, to_float
from bayeslang.numerics.interval import LINE, Interval
from bayeslang.numerics.recurrences import LinearRecurrence, lagged

_LOOP_BATCH = 1024
"""At about this many points, a call of NumPy costs as much as its arithmetic."""


def scan(whole: Variable, body: Term) -> Term | None:
    """The vector `whole` that equals `body`. None unless each element uses single earlier elements alone."""
    size = whole.size or 0
    reads = Walk(partial(_reads, whole))(body := ops.spread(body, size))
    if not reads or whole in reads:
        return None if reads else body
    earlier: dict[bytes, Variable] = {}
    sources: dict[Variable, Array] = {}
    names: dict[Expr, Term] = {}
    for element, is_read in reads.items():
        assert isinstance(element, Apply)
        if (source := _source(np.broadcast_to(element.arguments[1], size), is_read)) is None:
            return None
        names[element] = name = earlier.setdefault(source.tobytes(), Variable("earlier", size))
        sources[name] = source
    body = substitute(body, names)
    if (form := affine(body, sources)) is None:
        return _general(body, sources)
    slopes = [_at_rows(form.slopes.get(name, 0), source >= 0) for name, source in sources.items()]
    return _Linear(LinearRecurrence(list(sources.values())))(ops.spread(form.offset, size), *slopes)


def _reads(whole: Variable, term: Term, of: Walk[dict[Expr, Array]]) -> dict[Expr, Array]:
    """Each use of `whole`, with the rows that may reach it. A use that is not of elements is `whole`."""
    if not mentions(term, whole):
        return {}
    everywhere = np.ones(whole.size or 0, dtype=bool)
    if is_element(term):
        return {term: everywhere}
    if not isinstance(term, Apply) or not term.operator.elementwise:
        return {whole: everywhere}
    found: dict[Expr, Array] = {}
    index = term.arguments[0] if term.operator is ops.select else None
    for position, argument in enumerate(term.arguments):
        reached = index == position - 1 if isinstance(index, np.ndarray) else everywhere
        for element, rows in of(argument).items():
            found[element] = found.get(element, False) | (rows & reached)
    return found


def _source(positions: Array, is_read: Array) -> Array | None:
    """None if a row reads what is not before it. Uses with the same lag get the same source."""
    lags = (np.arange(len(positions)) - positions)[is_read]
    if np.any(lags <= 0) or np.any(positions[is_read] < 0):
        return None
    if len(lags) and np.all(lags == lags[0]):
        return lagged(len(positions), int(lags[0]))
    return np.where(is_read, positions, -1)


def _at_rows(term: Term, rows: Array) -> Term:
    """A term that is the same at those rows, without the branches that none of them takes."""

    def rewrite(part: Term) -> Term | None:
        if applies(part, ops.select) and isinstance(index := part.arguments[0], np.ndarray):
            taken = np.unique(index[rows])
            return change(part.arguments[1 + int(taken[0])]) if len(taken) == 1 else None
        return None if isinstance(part, Apply) and part.operator.elementwise else part

    change = rewriter(rewrite)
    return change(term)


def _received(argument: Term, adjoint: Term) -> Term:
    return total(adjoint) if size_of(argument) is None else adjoint


class _Linear(Reduction):
    """`(b, *coefficients)`, in the words of `LinearRecurrence`."""

    def __init__(self, recurrence: LinearRecurrence) -> None:
        size = len(recurrence.sources[0])
        super().__init__(
            "linear scan", self._solve, size, floats=self._solve, adjoint=self._adjoint, bounds=self._bounds
        )
        self._recurrence = recurrence
        self.backwards = Reduction("reverse scan", partial(self._solve, transposed=True), size)
        self.earlier = [Reduction("earlier", partial(_at, source), size) for source in recurrence.sources]

    def _solve(self, b: Array, *coefficients: Value, transposed: bool = False) -> Array:
        return self._recurrence.solve(to_float(b), list(map(to_float, coefficients)), transposed)

    def _adjoint(self, g: Term, position: int, b: Term, *coefficients: Term) -> Term:
        adjoint = self.backwards(ops.spread(g, self.size), *coefficients)
        if position == 0:
            return adjoint
        earlier = self.earlier[position - 1](self(b, *coefficients))
        return _received(coefficients[position - 1], ops.multiply(adjoint, earlier))

    @staticmethod
    def _bounds(b: Interval, *coefficients: Interval) -> Interval:
        is_growing = all(each.low >= 0 for each in (b, *coefficients))
        return Interval(b.low, math.inf, b.low_closed, False) if is_growing else LINE


def _at(source: Array, values: Array) -> Array:
    """The elements at the sources, and 0 where there is none."""
    found: Array = values[source]
    found[source < 0] = 0
    return found


def _general(body: Term, sources: Mapping[Variable, Array]) -> Term:
    (step,), parts = hoisted([body], sources)
    scalars = {name: Variable("earlier") for name in sources}
    earlier = {scalars[name]: source for name, source in sources.items()}
    return _Scan(substitute(step, scalars), earlier, parts)(*parts.values())


class _Scan(Reduction):
    """Takes the terms that `parts` stand for. `step` is one element, in those and in the `earlier` ones."""

    least_batch = _LOOP_BATCH

    def __init__(self, step: Term, earlier: dict[Variable, Array], parts: Mapping[Variable, Term]) -> None:
        self._linear = _Linear(LinearRecurrence(list(earlier.values())))
        super().__init__("scan", self._run, self._linear.size, adjoint=self._adjoint)
        self._step, self._earlier, self._parts = step, earlier, list(parts)
        self._is_vector = [size_of(term) is not None for term in parts.values()]
        self._program = CompiledTerms([step])

    def _run(self, *arguments: Value) -> Array:
        known: dict[Variable, Value] = dict(zip(self._parts, map(to_float, arguments), strict=True))
        vectors = {
            x: np.asarray(known[x]) for x, has in zip(self._parts, self._is_vector, strict=True) if has
        }
        batch = (np.shape(to_float(x))[name in vectors :] for name, x in known.items())
        values = np.zeros((self.size or 0, *np.broadcast_shapes(*batch)))
        for t in range(len(values)):
            for name, vector in vectors.items():
                known[name] = vector[t]
            for name, source in self._earlier.items():
                known[name] = values[source[t]]
            values[t] = self._program(known)[0]
        return values

    def _adjoint(self, g: Term, position: int, *arguments: Term) -> Term:
        values = self(*arguments)
        earlier = dict(zip(self._earlier, (each(values) for each in self._linear.earlier), strict=True))
        at_solution = Substitution({**earlier, **dict(zip(self._parts, arguments, strict=True))})
        slopes = (at_solution(derivative(self._step, name)) for name in self._earlier)
        adjoint = self._linear.backwards(ops.spread(g, self.size), *slopes)
        slope = at_solution(derivative(self._step, self._parts[position]))
        return _received(arguments[position], ops.multiply(adjoint, slope))

    def bounds(self, node: Apply, of: Callable[[Term], Interval]) -> Interval:
        """By induction, a range that the step does not leave."""
        known = dict(zip(self._parts, map(of, node.arguments), strict=True))
        for assumed in (POSITIVE, NOT_NEGATIVE, LINE):
            found = bounds(self._step, known | dict.fromkeys(self._earlier, assumed))
            if found.low > assumed.low or (
                found.low == assumed.low and found.low_closed <= assumed.low_closed
            ):
                return found
        return LINE
