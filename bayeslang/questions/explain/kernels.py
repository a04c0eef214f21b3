"""Densities and likelihoods as formulas, without the factors that no unknown is in."""

from collections.abc import Callable, Collection, Sequence
from fractions import Fraction

import numpy as np

from bayeslang.model import laws, vectors
from bayeslang.model.expression import Apply, Expr, Substitution, Term, Variable, variables_of
from bayeslang.model.factors import Observation
from bayeslang.model.functions import absolute, exp, log
from bayeslang.model.operators import add, divide, multiply, negate, power, subtract
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.explain.notation import Notation, Unwritable, joined
from bayeslang.render.equations import Power, Row, Symbol
from bayeslang.render.tables import Columns


def _square(x: Term, centre: Term, scale: Term) -> Term:
    return divide(power(subtract(x, centre), 2), power(scale, 2))


def _bell(x: Term, mean: Term, sd: Term) -> list[Term]:
    return [divide(1, sd), exp(negate(divide(power(subtract(x, mean), 2), multiply(2, power(sd, 2)))))]


def _student(x: Term, df: Term, centre: Term, scale: Term) -> list[Term]:
    spread = add(1, divide(_square(x, centre, scale), df))
    return [divide(1, scale), power(spread, multiply(Fraction(-1, 2), add(df, 1)))]


def _trials(p: Term, successes: Term, failures: Term) -> list[Term]:
    return [power(p, successes), power(subtract(1, p), failures)]


def _gamma(x: Term, shape: Term, rate: Term) -> list[Term]:
    scaling = power(rate, shape) if isinstance(rate, Expr) else 1
    return [scaling, power(x, subtract(shape, 1)), exp(negate(multiply(rate, x)))]


def _weibull(x: Term, shape: Term, scale: Term) -> list[Term]:
    scaled = divide(x, scale)
    return [divide(shape, scale), power(scaled, subtract(shape, 1)), exp(negate(power(scaled, shape)))]


_FACTORS: dict[str, tuple[Callable[..., list[Term]], tuple[int, ...]]] = {
    "normal": (_bell, ()),
    "halfnormal": (lambda x, scale: _bell(x, 0, scale), ()),
    "lognormal": (lambda x, mean, sd: [divide(1, x), *_bell(log(x), mean, sd)], ()),
    "student": (_student, (0,)),
    "cauchy": (lambda x, centre, scale: _student(x, 1, centre, scale), ()),
    "halfcauchy": (lambda x, scale: _student(x, 1, 0, scale), ()),
    "laplace": (lambda x, c, s: [divide(1, s), exp(negate(divide(absolute(subtract(x, c)), s)))], ()),
    "beta": (lambda x, a, b: _trials(x, subtract(a, 1), subtract(b, 1)), (0, 1)),
    "gamma": (_gamma, (0,)),
    "exponential": (lambda x, rate: _gamma(x, 1, rate), ()),
    "invgamma": (lambda x, a, b: [power(x, subtract(-1, a)), exp(negate(divide(b, x)))], (0, 1)),
    "weibull": (_weibull, ()),
    "flat": (lambda x: [], ()),
    "bernoulli": (lambda y, p: _trials(p, y, subtract(1, y)), ()),
    "binomial": (lambda y, n, p: _trials(p, y, subtract(n, y)), (0,)),
    "geometric": (lambda y, p: _trials(p, 1, subtract(y, 1)), ()),
    "poisson": (lambda y, rate: [power(rate, y), exp(negate(rate))], ()),
}
"""A family's density as a product, and the parameters that must be known for it to lack only a constant."""
_COUNTS = ("bernoulli", "binomial", "geometric", "poisson")


def kernel(
    notation: Notation, family: str, x: Term, parameters: Sequence[Term], known: Collection[Variable] = ()
) -> Row:
    """`known` are variables that stand for data."""

    def is_random(term: Term) -> bool:
        return not variables_of([term]).issubset(known)

    if family not in _FACTORS:
        raise Unwritable
    factors, fixed = _FACTORS[family]
    if any(is_random(parameters[position]) for position in fixed) or (family in _COUNTS and is_random(x)):
        raise Unwritable
    return joined(map(notation.factor, filter(is_random, factors(x, *parameters))), (" ",)) or ("1",)


def of_prior(notation: Notation, variable: Variable) -> Row:
    law = variable.law
    if isinstance(law, laws.Density) and len(law.bound) == 1 and isinstance(law.base, laws.Parametric):
        own = Substitution({law.bound[0]: variable})
        base = kernel(notation, law.base.family.name, variable, law.base.parameters)
        rows = filter(("1",).__ne__, (base, notation.factor(own(law.factor))))
        return joined(rows, (" ",))
    law = law.base if isinstance(law, laws.Truncated) and not law.parents else law
    if not isinstance(law, laws.Parametric) or variable.size is not None:
        raise Unwritable
    return kernel(notation, law.family.name, variable, law.parameters)


class Likelihood:
    """That of one observation. Lists of data get letters, whose values are in `columns`."""

    def __init__(self, notation: Notation, factor: Observation, taken: Collection[str]) -> None:
        law = factor.law
        if not isinstance(law, laws.Parametric):
            raise Unwritable
        self._notation, self._taken = notation, set(taken)
        self._data: dict[Variable, Array] = {}
        self._is_rows = factor.size is not None
        value, weight = self._per_row(factor.value, "y"), self._per_row(factor.weight, "w")
        named = zip(law.family.parameters, law.parameters, strict=True)
        parameters = [self._per_row(term, "n" * (parameter.name == "n")) for parameter, term in named]
        self.value, self.parameters = value, parameters
        row = kernel(notation, law.family.name, value, parameters, self._data)
        if isinstance(weight, Expr) or weight != 1:
            row = (Power(("[", *row, "]"), notation.term(weight)),)
        self.row: Row = (Symbol("∏", "i"), " ", *row) if self._is_rows else row

    @property
    def columns(self) -> Columns:
        if not self._data:
            return {}
        rows = np.arange(1, len(next(iter(self._data.values()))) + 1)
        return {"i": rows, **{each.name: Estimate.of(values) for each, values in self._data.items()}}

    def _per_row(self, term: Term, letter: str = "") -> Term:
        """The term of row i, with a variable for each list."""
        if isinstance(term, np.ndarray):
            return self._column(term.astype(int) if term.dtype == bool else term, letter)
        if not isinstance(term, Expr) or term.size is None:
            return term
        if isinstance(term, Variable):
            return self._spelt(term.name, (Symbol(term.name, "i"),))
        assert isinstance(term, Apply)
        if term.operator.elementwise:
            return term.operator(*map(self._per_row, term.arguments))
        vector, index = term.arguments if term.operator is vectors.take else (None, None)
        if not isinstance(vector, Variable) or not isinstance(index, np.ndarray):
            raise Unwritable
        group = self._notation.term(self._column(index + 1, "g"))
        return self._spelt(vector.name, (Symbol(vector.name), "[", *group, "]"))

    def _column(self, values: Array, letter: str) -> Variable:
        free = (each for each in (letter, *"xuvzcdehjklmqrst") if each and each not in self._taken)
        if (name := next(free, None)) is None:
            raise Unwritable
        self._taken.add(name)
        self._data[column := self._spelt(name, (Symbol(name, "i"),))] = values
        return column

    def _spelt(self, name: str, row: Row) -> Variable:
        self._notation.spelt[variable := Variable(name)] = row
        return variable
