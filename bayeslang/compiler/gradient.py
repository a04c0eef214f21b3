"""Reverse-mode differentiation (Griewank and Walther, Evaluating Derivatives, chapter 3).

The adjoint of a part of a term is the derivative of the whole in that part. Going from the whole to its
leaves, each operator passes its adjoint to its arguments: times its `derivative`, or by its `adjoint` rule.
The adjoints are terms, so a value and its gradient are compiled together, and share their common parts.
The adjoint of a vector may be a scalar, which all its elements then share.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayeslang.compiler.compiled_terms import CompiledTerms
from bayeslang.compiler.finite_differences import adjoints_by_differences
from bayeslang.compiler.matrix_product import with_matrix_products
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Operator, Term, Variable, Walk, size_of
from bayeslang.numerics.arithmetic import Floats, to_float


def with_gradient(
    term: Term, inputs: Sequence[Variable], definitions: Mapping[Variable, Term] = {}
) -> CompiledTerms:
    """A program for a scalar term and for its derivative in each input. Those may need broadcasting."""
    term, *defined = with_matrix_products(term, *definitions.values())
    sweep = _ReverseSweep(term, inputs, dict(zip(definitions, defined, strict=True)))
    return CompiledTerms([term, *map(sweep.adjoint_of, inputs)], sweep.definitions)


class _ReverseSweep:
    def __init__(self, whole: Term, inputs: Sequence[Variable], definitions: dict[Variable, Term]) -> None:
        self.definitions = definitions
        """It gains a variable for each adjoint, so that no term grows deep."""
        self._order: list[Expr] = []
        self._moves = Walk(self._visit, dict.fromkeys(inputs, True))
        for variable in definitions:
            self._moves(variable)
        self._received: dict[Term, list[Term]] = {whole: [1]} if self._moves(whole) else {}
        for part in reversed(self._order):
            if part in self._received:
                self._pass_on(part, self.adjoint_of(part))

    def _visit(self, term: Term, moves: Walk[bool]) -> bool:
        """Whether a term moves smoothly with the inputs. Those that do are listed, arguments first."""
        if isinstance(term, Apply):
            found = "is_step" not in term.operator.rules and any(list(map(moves, term.arguments)))
        else:
            found = isinstance(term, Variable) and term in self.definitions and moves(self.definitions[term])
        if found and isinstance(term, Expr):
            self._order.append(term)
        return found

    def adjoint_of(self, part: Expr) -> Term:
        total = ops.add(*self._received.get(part, ()))
        if not isinstance(total, Apply):
            return total
        self.definitions[name := Variable("adjoint", total.size)] = total
        return name

    def _pass_on(self, part: Expr, adjoint: Term) -> None:
        if isinstance(part, Variable):
            self._receive(self.definitions[part], adjoint)
            return
        assert isinstance(part, Apply)
        moving = [i for i, argument in enumerate(part.arguments) if self._moves(argument)]
        found = {i: term for i in moving if (term := _by_rule(part, i, adjoint)) is not None}
        if without_rule := [i for i in moving if i not in found]:
            found.update(zip(without_rule, adjoints_by_differences(part, without_rule, adjoint), strict=True))
        for i, term in found.items():
            if part.operator.elementwise and part.size and part.arguments[i].size is None:
                # A scalar meets every element, and gets the sum of their adjoints.
                term = ops.multiply(part.size, term) if size_of(term) is None else vectors.total(term)
            self._receive(part.arguments[i], term)

    def _receive(self, part: Term, adjoint: Term) -> None:
        self._received.setdefault(part, []).append(adjoint)


def _by_rule(part: Apply, position: int, adjoint: Term) -> Term | None:
    rules = part.operator.rules
    if "adjoint" in rules:
        return rules["adjoint"](adjoint, position, *part.arguments)
    if "derivative" not in rules or (slope := rules["derivative"](position, *part.arguments)) is None:
        return None
    is_plain = not isinstance(slope, Expr) or (size_of(adjoint) is None and not isinstance(adjoint, Expr))
    return ops.multiply(adjoint, slope) if is_plain else _times_slope(adjoint, slope)


def _product(adjoint: Floats, slope: Floats) -> Floats:
    """On a branch that is not taken the adjoint is 0, and the slope may be undefined."""
    product = np.multiply(adjoint, slope)
    return np.where(adjoint == 0, 0.0, product) if math.isnan(np.vdot(product, product)) else product


_times_slope = Operator("times slope", lambda *values: _product(*map(to_float, values)), floats=_product)
