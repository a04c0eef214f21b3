"""From an expression to its value."""

from collections.abc import Callable
from typing import Any

from numpy import ndarray

from bayeslang.errors import BayesError
from bayeslang.interpreter.asking import functions
from bayeslang.interpreter.expressions import (
    calls,
    choices,
    collections,
    comparisons,
    comprehensions,
    elementwise,
    indexing,
    ranges,
    texts,
)
from bayeslang.interpreter.scope import BYTES_PER_PART, Scope
from bayeslang.interpreter.values import KINDS, NUMBER, Meaning, Quantity
from bayeslang.model.expression import Expr
from bayeslang.numerics.limits import check_memory, check_time, checked
from bayeslang.syntax import tree

_RULES: dict[type, Callable[[Scope, Any], Meaning]] = {
    tree.Constant: lambda _, node: Quantity(node.value, KINDS.get(type(node.value), NUMBER)),
    tree.Numbers: collections.long_list,
    tree.FString: texts.text,
    tree.Name: calls.name,
    tree.Collection: collections.collection,
    tree.Table: collections.table,
    tree.Range: ranges.interval,
    tree.Comprehension: comprehensions.comprehension,
    tree.Unary: elementwise.unary,
    tree.Operation: elementwise.operation,
    tree.Comparison: comparisons.comparison,
    tree.If: choices.conditional,
    tree.Match: choices.match,
    tree.Call: calls.call,
    tree.Index: indexing.index,
    tree.Column: indexing.column,
    tree.Question: functions.question,
}


class Evaluator(Scope):
    def value(self, node: tree.Expression) -> Meaning:
        try:
            value = _RULES[type(node)](self, node)
            self.steps += 1
            if type(value) is not Quantity or isinstance(value.term, Expr):
                self.parts += 1
            elif isinstance(value.term, ndarray):
                checked(value.term)
                checked(value.doubt and value.doubt.error)
                checked(value.keys and value.keys.values)
            if not self.steps % 32:
                check_time()
                check_memory(BYTES_PER_PART * self.parts)
            return value
        except BayesError as error:
            error.at(node.span)
            raise
