"""The likelihood of an observation as a formula, with a letter for each list of data."""

from collections.abc import Collection, Mapping
from contextlib import suppress

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.inference.symbolic.densities import likelihood
from bayeslang.model import laws, vectors
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Term, Variable, always, size_of, variables_of
from bayeslang.model.factors import Censored, NormalSummary, Observation, ObservedDraws
from bayeslang.numerics.arithmetic import Array, is_exact, scalar
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.explain.kernels import MOMENTS, density, joint_normal, kernel, product
from bayeslang.questions.notation import MOST_ITEMS, Notation, Unwritable, call, constant, joined
from bayeslang.render.equations import Formula, Line, Power, Row, Symbol, Words
from bayeslang.render.tables import Columns

_MOST_LISTS = 2
"""In one parameter. The letters of more predictors would tell a reader nothing."""


class Likelihood:
    """`row` is the formula, `remark` says what it stands for, and `columns` has the letters' values."""

    row: Row
    remark: Line = ()
    has_own_rows = True
    """False where a few made-up rows may stand for a large table's sums."""
    _data: Mapping[Variable, Array] = {}

    @property
    def columns(self) -> Columns:
        if not self._data:
            return {}
        rows = np.arange(1, len(next(iter(self._data.values()))) + 1)
        return {"i": rows, **{each.name: Estimate.of(values) for each, values in self._data.items()}}

    @property
    def length(self) -> int:
        """Of its lists."""
        return max(map(len, self._data.values()), default=0)

    @property
    def values(self) -> Line:
        """The lists in a line, where there is no table."""
        lists = ((Symbol(each.name), " = ", *constant(values)) for each, values in self._data.items())
        return (", with ", Formula(joined(lists, (", ",)))) if self._data else ()


class OfVectors(Likelihood):
    """Of draws from a multivariate normal."""

    row = (Symbol("∏", "i"), " ", *joint_normal((Symbol("y", "i"),)))
    remark = MOMENTS


class OfDraws(Likelihood):
    def __init__(self, notation: Notation, factor: ObservedDraws, taken: Collection[str]) -> None:
        law = factor.law
        self._notation, self._taken = notation, set(taken)
        self._data: dict[Variable, Array] = {}
        self.has_own_rows = not isinstance(factor, NormalSummary) or is_exact(factor.mean)
        self.value = self._per_row(factor.data[0], "c" if isinstance(factor, Censored) else "y")
        self._weight = self._per_row(
            _collapsed(factor.weight), "n" if isinstance(factor, NormalSummary) else "w"
        )
        if isinstance(law, laws.Mixture) and isinstance(factor, Observation):
            row = self._mixture(law)
        else:
            self._family, self.parameters = self._parameters(law)
            self._law = laws.Parametric(self._family, *self.parameters)
            if isinstance(factor, NormalSummary):
                row = self._summary(factor)
            else:
                row = self._censored(factor) if isinstance(factor, Censored) else self._kernel()
        if not isinstance(factor, NormalSummary) and not ops.is_number(self._weight, 1):
            row = (Power(("[", *row, "]"), notation.term(self._weight)),)
        self.row = (Symbol("∏", "i"), " ", *row) if factor.size is not None else row

    def _parameters(self, law: laws.Law) -> tuple[type[Family], list[Term]]:
        if not isinstance(law, laws.Parametric):
            raise Unwritable
        named = zip(law.family.parameters, law.parameters, strict=True)
        return law.family, [self._parameter(each.name, term) for each, term in named]

    def _parameter(self, name: str, term: Term) -> Term:
        """One that has no short formula goes by its name in the family."""
        data, taken = dict(self._data), set(self._taken)
        with suppress(Unwritable):
            self._notation.term(written := self._per_row(term, "n" * (name == "n")))
            if len(self._data) - len(data) <= _MOST_LISTS:
                return written
        self._data, self._taken = data, taken
        letter = Symbol(name, "i" * (size_of(term) is not None))
        self.remark += (
            ", " if self.remark else ", where ",
            Formula((letter,)),
            " is as the statement gives it",
        )
        return self._notation.symbol(name, (letter,))

    def _mixture(self, law: laws.Mixture) -> Row:
        if len(law.components) > MOST_ITEMS:
            raise Unwritable
        parts = []
        for weight, part in zip(law.weights, law.components, strict=True):
            family, parameters = self._parameters(part)
            share = self._notation.factor(self._per_row(weight))
            parts.append((*share, " ", *density(self._notation, family, self.value, parameters)))
        self.remark += (", in which a family's name stands for its density",)
        return "(", *joined(parts, (" + ",)), ")"

    def _kernel(self) -> Row:
        if self._family.formula_in_words:
            self.remark += (f", where {self._family.formula_in_words}",)
            return density(self._notation, self._family, self.value, self.parameters)
        return kernel(self._notation, self._law, self.value, self._data)

    def _summary(self, factor: NormalSummary) -> Row:
        """That of n normal draws depends only on their mean, and on their sum of squares about it."""
        write, count = self._notation.term, self._weight
        matters = factor.scatter is not None and isinstance(factor.law.terms[1], Expr)
        scatter = self._per_row(_collapsed(factor.scatter), "S") if matters else 0
        self.remark += (", for ", Formula(write(count)), " draws with mean ", Formula(write(self.value)))
        if not ops.is_number(scatter, 0):
            self.remark += (" and squares about it that add up to ", Formula(write(scatter)))
        return self._written(NormalSummary(self._law, self.value, scatter, count))

    def _written(self, draws: ObservedDraws) -> Row:
        return product(self._notation, likelihood(draws), self._data)

    def _censored(self, factor: Censored) -> Row:
        """The probability of what is known of a draw."""
        write, low, high = self._notation.term, self.value, self._per_row(_collapsed(factor.high), "d")
        if ops.is_infinite(high):
            self.remark += (", the probability of exceeding ", Formula(write(low)))
            start = self._law.ends[0]
            is_inside = not variables_of([start, factor.low]) and always(ops.at_most(start, factor.low))
            if is_inside and self._family.survival:
                return self._written(Censored(self._law, low, high))
        given = joined(map(write, self.parameters), (", ",))
        below, above = (call("F", (*write(end), " | ", *given)) for end in (low, high))
        self.remark += (
            ", where ",
            Formula((Words("F"),)),
            f" is the {self._family.name} distribution function",
        )
        if ops.is_infinite(low):
            return above
        return "(", *(("1",) if ops.is_infinite(high) else above), " - ", *below, ")"

    def _per_row(self, term: Term, letter: str = "") -> Term:
        """The term of row i, with a variable for each list."""
        if isinstance(term, np.ndarray):
            return self._column(term.astype(int) if term.dtype == bool else term, letter)
        if not isinstance(term, Expr) or term.size is None:
            return term
        if isinstance(term, Variable):
            return self._notation.symbol(term.name, (Symbol(term.name, "i"),))
        assert isinstance(term, Apply)
        if term.operator.elementwise:
            return term.operator(*map(self._per_row, term.arguments))
        vector, index = term.arguments if term.operator is vectors.take else (None, None)
        if not isinstance(vector, Variable) or not isinstance(index, np.ndarray):
            raise Unwritable
        group = self._notation.term(self._column(index + 1, "g"))
        return self._notation.symbol(vector.name, (Symbol(vector.name), "[", *group, "]"))

    def _column(self, values: Array, letter: str) -> Variable:
        free = (each for each in (letter, *"xuvzcdehjklmqrst") if each and each not in self._taken)
        if (name := next(free, None)) is None:
            raise Unwritable
        self._taken.add(name)
        self._data[column := self._notation.symbol(name, (Symbol(name, "i"),))] = values
        return column


def _collapsed(term: Term) -> Term:
    """A list whose elements are all the same needs no letter."""
    return scalar(term[0]) if isinstance(term, np.ndarray) and np.all(term == term[0]) else term
