"""Breaks terms and factors that mention many variables into pieces that each mention a few."""

from collections.abc import Callable, Iterator
from typing import cast

from bayeslang.inference.elimination.grid import Domains
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import affine, applications
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, substitute, variables_of
from bayeslang.model.factor_rows import by_variables
from bayeslang.model.factors import Condition, Factor, Observation
from bayeslang.model.laws import Law
from bayeslang.model.laws.parametric import is_event_law
from bayeslang.model.ranges import bounds
from bayeslang.numerics.limits import check_time

SMALL = 256
"""A term with no more joint values than this is left whole."""
_FEW_PRODUCTS = 4096
"""Up to this many joint values, a product is tabulated as it stands."""
_MOST_DRAWS = 12
"""Each more draw of a product doubles the table that joins their coins."""
_ASSOCIATIVE = (ops.add, ops.multiply, ops.maximum, ops.minimum, ops.both, ops.either)


class Decomposition:
    """`named` gives a variable that equals a term, or the term itself where that would save nothing.

    `tossed` gives a new event that has the probability that a term says.
    """

    def __init__(self, space: Domains, named: Callable[..., Term], tossed: Callable[[Term], Term]) -> None:
        self.space, self.named, self.tossed = space, named, tossed
        self._done: dict[Expr, Term] = {}

    def is_small(self, variables: frozenset[Variable]) -> bool:
        return (
            len(variables) < 2 or len(self.space.axes(variables)) < 2 or self.space.size(variables) <= SMALL
        )

    def term(self, term: Term) -> Term:
        """An equal term with fewer joint values, if there is one."""
        if not isinstance(term, Apply) or self.is_small(term.variables):
            return term
        if term not in self._done:
            simpler = self._rebuilt(term)
            fewer = self.space.size(variables_of([simpler])) < self.space.size(term.variables)
            self._done[term] = simpler if fewer else term
        return self._done[term]

    def operand(self, term: Term) -> Term:
        """The same, as one variable if possible."""
        return self._name(self.term(term))

    def _name(self, term: Term) -> Term:
        if not isinstance(term, Apply) or not self.space.knows(term.variables):
            return term
        if term.size is not None:
            return term.operator(*map(self._name, term.arguments))
        return self.named(term)

    def _rebuilt(self, term: Apply) -> Term:
        operator, arguments = term.operator, term.arguments
        first = arguments[0]
        if term.size is None and self.space.knows(term.variables):
            if operator in _ASSOCIATIVE:
                return self._fold(operator, list(map(self.operand, arguments)))
            if isinstance(operator, vectors.Fold):
                return self.term(operator.operator(*vectors.elements(first)))
            if operator is vectors.argmax:
                return self._argmax(vectors.elements(first))
            if operator is vectors.take and isinstance(first, Expr) and isinstance(arguments[1], Expr):
                return self._choice(self.operand(arguments[1]), vectors.elements(first))
            if operator is ops.select and len(arguments) > 3:
                return self._choice(self.operand(first), list(arguments[1:]))
        return operator(*map(self.operand, arguments))

    def _fold(self, combine: Callable[[Term, Term], Term], operands: list[Term]) -> Term:
        result = operands[0]
        for operand in operands[1:]:
            check_time()
            result = combine(self._name(result), operand)
        return result

    def _choice(self, index: Term, branches: list[Term]) -> Term:
        result = self.operand(branches[0])
        for position, branch in enumerate(branches[1:], 1):
            result = ops.where(ops.equal(index, position), self.operand(branch), self._name(result))
        return result

    def _argmax(self, items: list[Term]) -> Term:
        best = self.operand(items[0])
        result: Term = 0
        for position, item in enumerate(map(self.operand, items[1:]), 1):
            best = self._name(best)
            result, best = (
                ops.where(ops.less(best, item), position, self._name(result)),
                ops.maximum(best, item),
            )
        return result

    def with_coins(self, chance: Term) -> Term:
        """A term with the same mean, in which a long product of probabilities is an `and` of new coins.

        The partial products may have a value for each subset of the factors, but the `and` has two.
        That serves a law that is linear in the term, as a noisy-or is.
        """
        if not isinstance(chance, Apply) or chance.size is not None:
            return chance
        if self.space.size(chance.variables) <= _FEW_PRODUCTS or not self.space.knows(chance.variables):
            return chance
        for part in applications(chance):
            factors = _factors(part) if part.variables == chance.variables else []
            random = [factor for factor in factors if isinstance(factor, Expr)]
            if len(random) < 3 or not all(map(_is_probability, random)):
                continue
            if ends := _ends(chance, part, [factor for factor in factors if not isinstance(factor, Expr)]):
                return ops.select(ops.both(*map(self.tossed, random)), *ends)
        return chance

    def law(self, law: Law) -> Law:
        """A law of few joint values, which gives the same distribution once the new variables are summed."""
        simpler = law.map(self.with_coins) if is_event_law(law) else law
        return min(law, simpler.map(self.operand), key=lambda each: self.space.size(each.parents))

    def factors(self, factor: Factor) -> Iterator[Factor]:
        """Factors with the same product."""
        if isinstance(factor, Condition) and applies(factor.event, ops.both):
            for event in factor.event.arguments:
                yield from self.factors(Condition(event))
        elif self.is_small(factor.variables):
            yield factor
        else:
            for part in by_variables(factor):
                yield from self._whole(part)

    def _whole(self, factor: Factor) -> Iterator[Factor]:
        if self.is_small(factor.variables):
            yield factor
        elif isinstance(factor, Condition):
            yield from map(Condition, map(self.term, ops.conjuncts(factor.event)))
        elif self.space.size(factor.variables) > _FEW_PRODUCTS and (rows := _single_draws(factor)):
            yield from (Observation(self.law(row.law), row.value) for row in rows)
        else:
            yield min(factor, factor.map(self.operand), key=lambda each: self.space.size(each.variables))


def _is_probability(term: Term) -> bool:
    low, high = bounds(term)[:2]
    return bool(low >= 0 and high <= 1)


def _factors(term: Apply) -> list[Term]:
    """Of a product, or of the exponential of a sum."""
    first = term.arguments[0]
    if term.size is not None:
        return []
    if term.operator is vectors.product:
        return vectors.elements(first)
    if term.operator is ops.multiply:
        nested = (_factors(x) if applies(x, vectors.product) else [x] for x in term.arguments)
        return [factor for part in nested for factor in part]
    return [fn.exp(x) for x in _addends(first)] if term.operator is fn.exp else []


def _addends(term: Term) -> list[Term]:
    if applies(term, ops.multiply) and len(term.arguments) == 2 and not isinstance(term.arguments[0], Expr):
        return [ops.multiply(term.arguments[0], x) for x in _addends(term.arguments[1])]
    if applies(term, vectors.total):
        return vectors.elements(term.arguments[0])
    return [y for x in term.arguments for y in _addends(x)] if applies(term, ops.add) else [term]


def _single_draws(factor: Factor) -> list[Observation]:
    """Each with coins of its own. There are none if a draw has a weight, or the draws are many."""
    if not isinstance(factor, Observation) or not is_event_law(factor.law):
        return []
    if (
        not ops.is_number(factor.weight, 1)
        or (factor.size or 0) > _MOST_DRAWS
        or isinstance(factor.value, Expr)
    ):
        return []
    rows = [factor] if factor.size is None else map(factor.rows, range(factor.size))
    return cast(list[Observation], list(rows))


def _ends(chance: Term, product: Apply, constants: list[Term]) -> tuple[Term, Term] | None:
    """A chance where a product's random part is 0 and 1, if it is linear in that and has no other unknown."""
    stand_in = Variable("product")
    if (
        form := affine(substitute(chance, {product: ops.multiply(*constants, stand_in)}), {stand_in})
    ) is None:
        return None
    ends = form.offset, ops.add(form.offset, *form.slopes.values())
    return ends if not variables_of(ends) and all(map(_is_probability, ends)) else None
