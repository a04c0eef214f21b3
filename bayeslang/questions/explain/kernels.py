"""A family's `formula` with terms put in, and without the factors that no unknown is in."""

import math
from collections.abc import Collection, Sequence

from bayeslang.distributions.family import Family
from bayeslang.model import formulas, laws
from bayeslang.model.expression import Substitution, Term, Variable, as_numeric, variables_of
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import Value, to_float
from bayeslang.numerics.weight import ONE, Weight
from bayeslang.questions.notation import Notation, Unwritable, call, joined
from bayeslang.render.equations import Formula, Line, Power, Quotient, Row, Symbol, Words

_MEAN, _COVARIANCE = Symbol("M"), Symbol("Σ")
MOMENTS: Line = (
    ", for the mean ",
    Formula((_MEAN,)),
    " and covariance ",
    Formula((_COVARIANCE,)),
    " that are stated",
)


class _Writer:
    """Makes terms of formulas. `known` are variables that stand for data."""

    def __init__(
        self,
        notation: Notation,
        family: type[Family],
        x: Term,
        parameters: Sequence[Term],
        known: Collection[Variable] = (),
    ) -> None:
        self.notation, self.known = notation, known
        self.values = {"x": x, "pi": math.pi, **formulas.by_name(family, parameters)}

    def is_random(self, term: Term) -> bool:
        return not variables_of([term]).issubset(self.known)

    def product(self, factors: Sequence[str]) -> Row:
        """Of those in which there is an unknown. The others are never computed, since they may overflow."""
        random = {name for name, value in self.values.items() if self.is_random(value)}
        terms = (formulas.read(each, self.values) for each in factors if random & formulas.names(each))
        return joined(map(self.notation.factor, filter(self.is_random, terms)), (" ",)) or ("1",)


def kernel(
    notation: Notation,
    family: type[Family],
    x: Term,
    parameters: Sequence[Term],
    known: Collection[Variable] = (),
) -> Row:
    writer = _Writer(notation, family, x, parameters, known)
    if family.formula_in_words:
        raise Unwritable
    if family.has_density and any(map(writer.is_random, Parametric(family, *parameters).ends)):
        raise Unwritable  # The formula would not say where it holds.
    return writer.product(family.formula)


def density(notation: Notation, family: type[Family], x: Term, parameters: Sequence[Term]) -> Row:
    """By its family's name. The parts of a mixture keep their constants, which would make it long."""
    return call(family.name, (*notation.term(x), " | ", *joined(map(notation.term, parameters), (", ",))))


def survival(
    notation: Notation, family: type[Family], x: Term, parameters: Sequence[Term], known: Collection[Variable]
) -> Row | None:
    """The mass above an `x` inside the support, if it has a formula."""
    return (
        _Writer(notation, family, x, parameters, known).product([family.survival])
        if family.survival
        else None
    )


def kernel_at(notation: Notation, family: Family, x: Value) -> Weight:
    """The value of a kernel that is a product of powers and exponentials."""
    writer, product = _Writer(notation, type(family), x, family.values), ONE
    for base, exponent in formulas.density(type(family), writer.values, with_constants=False):
        power = as_numeric(exponent)
        product *= Weight(to_float(power)) if base is None else Weight.of(as_numeric(base)) ** power
    return product


def of_prior(notation: Notation, variable: Variable) -> Row:
    law = variable.law
    if isinstance(law, laws.Density) and len(law.bound) == 1 and isinstance(law.base, laws.Parametric):
        own = Substitution({law.bound[0]: variable})
        base = kernel(notation, law.base.family, variable, law.base.parameters)
        rows = filter(("1",).__ne__, (base, notation.factor(own(law.factor))))
        return joined(rows, (" ",))
    law = law.base if isinstance(law, laws.Truncated) and not law.parents else law
    if not isinstance(law, laws.Parametric) or law.size is not None:
        raise Unwritable
    if variable.size is None:
        return kernel(notation, law.family, variable, law.parameters)
    element = notation.symbol(variable.name, (Symbol(variable.name, "j"),))
    return Symbol("∏", "j"), " ", *kernel(notation, law.family, element, law.parameters)


def joint_normal(x: Row) -> Row:
    """The kernel of a multivariate normal."""
    gap: Row = ("(", *x, " - ", _MEAN, ")")
    square = (Power(gap, (Words("T"),)), " ", Power((_COVARIANCE,), ("-1",)), " ", *gap)
    determinant = Power(call("det", (_COVARIANCE,)), ("-1/2",))
    return determinant, " ", *call("exp", ("-", Quotient(square, ("2",))))
