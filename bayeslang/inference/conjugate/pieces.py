"""Factors whose rows choose between unknowns, split into one factor for each choice."""

from collections.abc import Sequence

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model.algebra import is_function_of, same, subterms
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, as_array, mentions, rewriter
from bayeslang.model.factors import Factor, NormalSummary, ObservedDraws
from bayeslang.model.laws import Law, Parametric, Switch
from bayeslang.model.vectors import stack, take

MOST_PIECES = 64
"""Nested choices multiply, so a factor is split no further than this, unless by a single choice."""


def pieces(factor: Factor, variable: Variable, allowance: int = MOST_PIECES) -> list[Factor]:
    """Factors whose product is `factor`, in which no choice that is free of `variable` leads to it."""
    if not isinstance(factor, ObservedDraws) or not allowance or variable not in factor.law.parents:
        return [factor]
    if (choice := _choice(factor, variable)) is None:
        return [factor]
    index, laws = choice
    parts = (_chosen(factor, law, ops.equal(index, position)) for position, law in enumerate(laws))
    return [p for part in parts if part is not None for p in pieces(part, variable, allowance // len(laws))]


def _chosen(factor: ObservedDraws, law: Law, mask: Term) -> Factor | None:
    *data, weight = factor.data
    if isinstance(mask, Expr):
        if isinstance(factor, NormalSummary) and factor.scatter is not None:
            data[1] = ops.multiply(factor.scatter, mask)
        return type(factor)(law, *data, ops.multiply(weight, mask))
    rows = np.flatnonzero(mask := as_array(mask))
    # The weight carries the number of rows, in case no other vector is left.
    whole = type(factor)(law, *data, ops.multiply(weight, np.ones(len(mask), dtype=np.int64)))
    return whole.rows(int(rows[0]) if len(rows) == 1 else rows) if len(rows) else None


def _choice(factor: ObservedDraws, variable: Variable) -> tuple[Term, Sequence[Law]] | None:
    law = factor.law
    if isinstance(law, Switch):
        return None if mentions(law.index, variable) else (law.index, law.branches)
    if not isinstance(law, Parametric) or not any(isinstance(term, Apply) for term in law.parameters):
        return None
    for node in subterms(*law.parameters):
        if is_function_of(node, variable):
            if found := _branches(node):
                index, branches = found
                if not mentions(index, variable):
                    return index, [_on_branch(law, index, position) for position in range(len(branches))]
            elif not node.operator.elementwise and not isinstance(node.arguments[0], Variable):
                return None  # Below it, elements are no longer the factor's rows.
    return None


def _branches(node: Term) -> tuple[Term, tuple[Term, ...]] | None:
    if not isinstance(node, Apply):
        return None
    if node.operator is ops.select:
        return node.arguments[0], node.arguments[1:]
    if node.operator is stack:
        return np.arange(len(node.arguments)), node.arguments
    if node.operator is take and applies(node.arguments[0], stack):
        return node.arguments[1], node.arguments[0].arguments
    return None


def _on_branch(law: Law, index: Term, position: int) -> Law:
    """`law` with every choice by `index` made, so that a mean and its sd go together."""

    def choose(node: Term) -> Term | None:
        found = _branches(node)
        if found and same(found[0], index) and position < len(found[1]):
            return found[1][position]
        return None if isinstance(node, Apply) and node.operator.elementwise else node

    return law.map(rewriter(choose))
