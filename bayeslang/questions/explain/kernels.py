"""Densities as formulas, mostly without the factors that no unknown is in."""

from collections.abc import Collection, Sequence

from bayeslang.distributions.family import Family
from bayeslang.inference.symbolic import densities
from bayeslang.model import formulas, laws
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term, Variable, as_numeric, variables_of
from bayeslang.model.formulas import SymbolicPowers
from bayeslang.model.functions import exp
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


def product(notation: Notation, powers: SymbolicPowers, known: Collection[Variable] = ()) -> Row:
    """Of those in which there is an unknown. `known` are variables that stand for data."""
    constants = {densities.PI, *known}
    terms = (exp(n) if x is None else ops.power(x, n) for x, n in powers if variables_of([x or 0, n]))
    return joined((notation.factor(x) for x in terms if variables_of([x]) - constants), (" ",)) or ("1",)


def kernel(notation: Notation, law: laws.Law, x: Term, known: Collection[Variable] = ()) -> Row:
    bare = law.base if isinstance(law, laws.Density | laws.Truncated) else law
    if not isinstance(bare, laws.Parametric) or bare.family.formula_in_words:
        raise Unwritable
    if bare.family.has_density and not variables_of(bare.ends).issubset(known):
        raise Unwritable  # The formula would not say where it holds.
    return product(notation, densities.kernel(law, x), known)


def density(notation: Notation, family: type[Family], x: Term, parameters: Sequence[Term]) -> Row:
    """By its family's name. The parts of a mixture keep their constants, which would make it long."""
    return call(family.name, (*notation.term(x), " | ", *joined(map(notation.term, parameters), (", ",))))


def kernel_at(family: Family, x: Value) -> Weight:
    """The value of a kernel that is a product of powers and exponentials."""
    values, product = {"x": x, **formulas.by_name(type(family), family.values)}, ONE
    for base, exponent in formulas.density(type(family), values, with_constants=False):
        power = as_numeric(exponent)
        product *= Weight(to_float(power)) if base is None else Weight.of(as_numeric(base)) ** power
    return product


def of_prior(notation: Notation, variable: Variable) -> Row:
    law = variable.law
    is_joint = isinstance(law, laws.Density) and len(law.bound) > 1
    if is_joint or law.size is not None or (isinstance(law, laws.Truncated) and law.parents):
        raise Unwritable
    if variable.size is None:
        return kernel(notation, law, variable)
    element = notation.symbol(variable.name, (Symbol(variable.name, "j"),))
    return Symbol("∏", "j"), " ", *kernel(notation, law, element)


def joint_normal(x: Row) -> Row:
    """The kernel of a multivariate normal."""
    gap: Row = ("(", *x, " - ", _MEAN, ")")
    square = (Power(gap, (Words("T"),)), " ", Power((_COVARIANCE,), ("-1",)), " ", *gap)
    determinant = Power(call("det", (_COVARIANCE,)), ("-1/2",))
    return determinant, " ", *call("exp", ("-", Quotient(square, ("2",))))
