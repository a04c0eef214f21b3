"""Breaks terms and factors that mention many variables into pieces that each mention a few."""

from collections.abc import Callable, Iterator

from bayeslang.inference.elimination.grid import Domains
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, variables_of
from bayeslang.model.factors import Condition, Factor
from bayeslang.model.row_groups import by_variables
from bayeslang.numerics.limits import check_time

SMALL = 256
"""A term with no more joint values than this is left whole."""
_FOLDS = (vectors.total, vectors.product, vectors.largest, vectors.smallest)
_ASSOCIATIVE = (ops.add, ops.multiply, ops.maximum, ops.minimum, ops.both, ops.either)


class Decomposition:
    """`named` gives a variable that equals a term, or the term itself where that would save nothing."""

    def __init__(self, space: Domains, named: Callable[..., Term]) -> None:
        self.space, self.named = space, named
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
            if operator in _FOLDS:
                return self.term(operator(vectors.stack(*vectors.elements(first))))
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
        else:
            yield min(factor, factor.map(self.operand), key=lambda each: self.space.size(each.variables))
