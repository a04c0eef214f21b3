"""A family's `formula` with terms put in, and without the factors that no unknown is in."""

import ast
import math
from collections.abc import Callable, Collection, Sequence
from functools import cache

from bayeslang.distributions.family import Family
from bayeslang.model import functions, laws
from bayeslang.model import operators as ops
from bayeslang.model.expression import Substitution, Term, Variable, as_numeric, variables_of
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import Value, to_float
from bayeslang.numerics.weight import ONE, Weight
from bayeslang.questions.explain.notation import Notation, Unwritable, call, joined
from bayeslang.render.equations import Row

_OPERATORS: dict[type, Callable[..., Term]] = {
    ast.Add: ops.add,
    ast.Sub: ops.subtract,
    ast.Mult: ops.multiply,
    ast.Div: ops.divide,
    ast.Pow: ops.power,
}
_FUNCTIONS: dict[str, Callable[..., Term]] = {
    "exp": functions.exp,
    "log": functions.log,
    "abs": functions.absolute,
    "min": ops.minimum,
}


@cache
def _parsed(formula: str) -> ast.expr:
    return ast.parse(formula.replace("^", "**"), mode="eval").body


def _names(node: ast.expr) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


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
        names = (parameter.name for parameter in family.parameters)
        self.values = {"x": x, "pi": math.pi, **dict(zip(names, parameters, strict=True))}

    def is_random(self, term: Term) -> bool:
        return not variables_of([term]).issubset(self.known)

    def product(self, formulas: Sequence[str]) -> Row:
        """Of those in which there is an unknown. The others are never computed, since they may overflow."""
        random = {name for name, value in self.values.items() if self.is_random(value)}
        terms = (self.term(node) for node in map(_parsed, formulas) if random & _names(node))
        return joined(map(self.notation.factor, filter(self.is_random, terms)), (" ",)) or ("1",)

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value=int() | float() as value):
                return value
            case ast.Name(id=name):
                return self.values[name]
            case ast.UnaryOp(operand=operand):
                return ops.negate(self.term(operand))
            case ast.BinOp(left=left, op=operator, right=right):
                return _OPERATORS[type(operator)](self.term(left), self.term(right))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                terms = list(map(self.term, arguments))
                if name in _FUNCTIONS:
                    return _FUNCTIONS[name](*terms)
                return self.notation.symbol(name, call(name, *map(self.notation.term, terms)))
        raise Unwritable


def kernel(
    notation: Notation,
    family: type[Family],
    x: Term,
    parameters: Sequence[Term],
    known: Collection[Variable] = (),
) -> Row:
    writer = _Writer(notation, family, x, parameters, known)
    if family.has_density and any(map(writer.is_random, Parametric(family, *parameters).ends)):
        raise Unwritable  # The formula would not say where it holds.
    return writer.product(family.formula)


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
    for node in map(_parsed, family.formula):
        match node if "x" in _names(node) else None:
            case ast.BinOp(left=base, op=ast.Pow(), right=exponent):
                product *= Weight.of(as_numeric(writer.term(base))) ** as_numeric(writer.term(exponent))
            case ast.Call(func=ast.Name(id="exp"), args=[exponent]):
                product *= Weight(to_float(as_numeric(writer.term(exponent))))
    return product


def of_prior(notation: Notation, variable: Variable) -> Row:
    law = variable.law
    if isinstance(law, laws.Density) and len(law.bound) == 1 and isinstance(law.base, laws.Parametric):
        own = Substitution({law.bound[0]: variable})
        base = kernel(notation, law.base.family, variable, law.base.parameters)
        rows = filter(("1",).__ne__, (base, notation.factor(own(law.factor))))
        return joined(rows, (" ",))
    law = law.base if isinstance(law, laws.Truncated) and not law.parents else law
    if not isinstance(law, laws.Parametric) or variable.size is not None:
        raise Unwritable
    return kernel(notation, law.family, variable, law.parameters)
