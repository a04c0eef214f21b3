"""From an expression to its value."""

from collections.abc import Callable
from typing import Any

from numpy import ndarray

from bayeslang.errors import BayesError
from bayeslang.interpreter.asking import inner_questions
from bayeslang.interpreter.context.scope import BYTES_PER_PART, Scope
from bayeslang.interpreter.distributions import networks
from bayeslang.interpreter.expressions import (
    branches,
    calls,
    collections,
    comparisons,
    comprehensions,
    fstrings,
    indexing,
    operations,
)
from bayeslang.interpreter.values.kinds import KINDS, NUMBER
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.model.expression import Expr
from bayeslang.numerics.limits import check_memory, check_time, checked
from bayeslang.syntax import tree

_RULES: dict[type, Callable[[Scope, Any], ScriptValue]] = {
    tree.Constant: lambda _, node: Quantity(node.value, KINDS.get(type(node.value), NUMBER)),
    tree.Numbers: collections.long_list,
    tree.FString: fstrings.text,
    tree.Name: calls.name,
    tree.Collection: collections.collection,
    tree.TableLiteral: collections.table,
    tree.Range: collections.interval,
    tree.Comprehension: comprehensions.comprehension,
    tree.Unary: operations.unary,
    tree.Operation: operations.operation,
    tree.Comparison: comparisons.comparison,
    tree.If: branches.conditional,
    tree.Match: branches.match,
    tree.Call: calls.call,
    tree.ProbabilityTable: networks.probability_table,
    tree.Index: indexing.index,
    tree.Column: indexing.column,
    tree.Question: inner_questions.question,
}


class Evaluator(Scope):
    def value(self, node: tree.Expression) -> ScriptValue:
        try:
            value = _RULES[type(node)](self, node)
            self.steps += 1
            if type(value) is not Quantity or isinstance(value.term, Expr):
                self.parts += 1
            elif isinstance(value.term, ndarray):
                checked(value.term)
                checked(value.error)
                checked(value.keys and value.keys.values)
            if not self.steps % 32:
                check_time()
                check_memory(BYTES_PER_PART * self.parts)
            return value
        except BayesError as error:
            error.at(node.span)
            raise
