"""What a statement can see, in a script that is not run."""

from collections.abc import Sequence

from bayeslang.distributions import families
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.names import CALLEE, Occurrence
from bayeslang.interpreter.context.scope import PREDEFINED
from bayeslang.interpreter.evaluator import Evaluator
from bayeslang.interpreter.values.types import Function, ScriptValue, Unevaluated
from bayeslang.syntax import tree


class NeedsValue(Exception):
    """A rule of the interpreter has gone as far as it can without running the script."""


class StaticScope(Evaluator):
    """Its names stand for `Unevaluated`s and functions, so that the interpreter's own rules apply to it."""

    occurrences: Sequence[Occurrence] = ()
    any_label = False
    """Whether data, bound values or f-strings may have brought labels that the script does not write out."""
    any_name = False
    """Whether something that cannot be followed, such as a computed `include`, may have defined names."""
    error: BayesError | None = None
    """One that was met in following the statement."""
    reads_numbers = False
    """Whether numbers that are written out are evaluated."""

    def value(self, node: tree.Expression) -> ScriptValue:
        if self.reads_numbers and is_written_out(node):
            return super().value(node)
        raise NeedsValue

    def enter(self, occurrence: Occurrence) -> None:
        self.locals = {word: Unevaluated(name) for word, name in occurrence.local.items()}

    def defines(self, occurrence: Occurrence) -> bool:
        word = occurrence.name.name
        if word in PREDEFINED or self.definition(occurrence) or self.binding(word):
            return True
        family = families.find(word)
        return family is not None and not family.parameters

    def is_own(self, occurrence: Occurrence) -> bool:
        """Whether it may mean the script's own name. Calling a number named `beta` calls the family."""
        statement = self.statement_of(occurrence)
        if occurrence.role != CALLEE or occurrence.name.name in occurrence.local:
            return True
        if isinstance(statement, tree.Let) and statement.parameters is None:
            return isinstance(statement.value, tree.Name | tree.Index | tree.If | tree.Match | tree.Call)
        return isinstance(statement, tree.Let | tree.Loop)

    def definition(self, occurrence: Occurrence) -> Span | None:
        """Where a name is declared, or first written as a label."""
        word = occurrence.name.name
        if word in occurrence.local:
            return occurrence.local[word].span
        if binding := self.binding(word):
            name = _unevaluated(binding.value).name
            return name.span if name else None
        return self.model.labels[word][0] if word in self.model.labels else self.labels.get(word)

    def statement_of(self, occurrence: Occurrence) -> tree.Statement | None:
        """The statement that defines a variable or a function."""
        binding = None if occurrence.name.name in occurrence.local else self.binding(occurrence.name.name)
        return binding and _unevaluated(binding.value).statement


def _unevaluated(value: ScriptValue) -> Unevaluated:
    if isinstance(value, Function):
        return Unevaluated(value.definition.name, value.definition)
    assert isinstance(value, Unevaluated)
    return value


def is_written_out(node: tree.Expression) -> bool:
    """Whether it is a number such as `2`, `-1` or `1/3`."""
    if isinstance(node, tree.Unary):
        return is_written_out(node.operand)
    if isinstance(node, tree.Operation):
        return node.operators == ("/",) and all(map(is_written_out, node.operands))
    return isinstance(node, tree.Constant)
