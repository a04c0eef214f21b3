"""Terms as a straight-line program of NumPy calls, for batches of points with one axis.

Each distinct operation is done once (value numbering), constants are converted once, and an operation on a
continuous value skips the tests that keep fractions exact. The values are those that `Point.value` gives.
"""

from collections.abc import Callable, Hashable, Mapping
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bayeslang.compiler.float_forms import SINGLE_FORMS, RowChoice, sum_of_logs, sum_of_softplus, weighted_sum
from bayeslang.compiler.matrix_product import with_matrix_product
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import (
    Apply,
    Expr,
    Operator,
    Point,
    Term,
    Variable,
    Walk,
    applies,
    exact_count,
    is_count,
    size_of,
)
from bayeslang.numerics.arithmetic import Value, to_float, unboxed
from bayeslang.numerics.limits import check_time

_SUMS: dict[Operator, Callable[..., Value]] = {fn.log: sum_of_logs, fn.softplus: sum_of_softplus}


class Register(NamedTuple):
    """Where a program keeps one value."""

    number: int
    is_continuous: bool = False
    """Whether it holds plain floats, none of which could be exact."""


class _Instruction(NamedTuple):
    result: int
    function: Callable[..., Value]
    operands: list[int]
    spent: list[int]
    """The operands that nothing needs again. Freeing them at once keeps the work in the processor's cache."""


class CompiledTerms:
    """Evaluates `outputs`. A variable in `definitions` stands for its term, and any other is an input."""

    def __init__(self, outputs: list[Term], definitions: Mapping[Variable, Term] = {}) -> None:
        self._definitions = definitions
        self._constants: list[Value | None] = []
        """What each register holds at the start."""
        self._inputs: list[tuple[Variable, int]] = []
        self._instructions: list[_Instruction] = []
        self._numbered: dict[Hashable, Register] = {}
        self._choices: dict[Expr, RowChoice] = {}
        self.rows, self.least_batch = 1, 1
        """The length of its longest vector, and the most points that any of its operators wants at a time."""
        self.cost = 0
        """The sum of its operators' own."""
        self.cells = 0
        """About how many numbers it writes for one point."""
        register = Walk(self._register)
        for variable in definitions:  # In order, so that a long chain of them needs no deep recursion.
            register(variable)
        self._outputs = [register(term).number for term in outputs]
        self._drop_unused()

    def __call__(self, values: Mapping[Expr, Value] | Mapping[Variable, Value]) -> list[Any]:
        check_time()
        registers = self._constants.copy()
        read = registers.__getitem__
        for variable, number in self._inputs:
            registers[number] = values[variable]
        for number, function, operands, spent in self._instructions:
            registers[number] = function(*map(read, operands))
            for operand in spent:
                registers[operand] = None
        return list(map(read, self._outputs))

    def __len__(self) -> int:
        return len(self._instructions)

    def without_first(self) -> "CompiledTerms":
        """The program for its other outputs."""
        rest = copy(self)
        rest._outputs = self._outputs[1:]
        rest._drop_unused()
        return rest

    @property
    def has_single_forms(self) -> bool:
        return any(instruction.function in SINGLE_FORMS for instruction in self._instructions)

    def in_single_precision(self) -> "CompiledTerms":
        """With the costly part of a logistic likelihood about twice as quick, and good to seven digits."""
        rough = copy(self)
        rough._instructions = [
            x._replace(function=SINGLE_FORMS.get(x.function, x.function)) for x in self._instructions
        ]
        return rough

    def given(self, values: Mapping[Variable, Value]) -> "CompiledTerms":
        """The program in its other inputs, with all that rests on these alone done once."""
        rest = copy(self)
        rest._constants, rest._instructions = self._constants.copy(), []
        rest._inputs = [(variable, number) for variable, number in self._inputs if variable not in values]
        registers, waiting = rest._constants, {number for _, number in rest._inputs}
        for variable, number in self._inputs:
            registers[number] = values.get(variable)
        for instruction in self._instructions:
            number, function, operands, _ = instruction
            if waiting.isdisjoint(operands):
                registers[number] = function(*[registers[operand] for operand in operands])
            else:
                waiting.add(number)
                rest._instructions.append(instruction)
        return rest

    def _register(self, term: Term, of: Walk[Register]) -> Register:
        if not isinstance(term, Expr):
            return self._constant(term, unboxed)
        if isinstance(term, Apply):
            self.rows = max(self.rows, term.size or 1)
            self.least_batch = max(self.least_batch, term.operator.least_batch)
            self.cost, self.cells = self.cost + term.operator.cost, self.cells + (term.size or 1)
            return self._application(with_matrix_product(term), of)
        assert isinstance(term, Variable)
        if term in self._definitions:
            return of(self._definitions[term])
        register = self._new(None, not (hasattr(term, "law") and term.law.has_atoms))
        self._inputs.append((term, register.number))
        return register

    def _application(self, term: Apply, of: Walk[Register]) -> Register:
        operator, arguments = term.operator, tuple(term.arguments)
        first = arguments[0]
        is_fused = operator is vectors.total and isinstance(first, Apply) and first.operator in _SUMS
        if is_fused and (rows := of(first.arguments[0])).is_continuous:
            return self._call(_SUMS[first.operator], [rows], True)
        if operator is vectors.total and (pair := _weights_and_rows(first)) and of(pair[1]).is_continuous:
            return self._call(weighted_sum, [self._floats(each, of) for each in pair], True)
        random = {argument: of(argument) for argument in arguments if isinstance(argument, Expr)}
        is_continuous = _is_continuous(term, random)
        if is_continuous and (function := operator.rules.get("floats")):
            if operator.is_commutative and term.size and len(arguments) > 2:  # So that scalars meet first.
                arguments = tuple(sorted(arguments, key=lambda argument: size_of(argument) is not None))
            return self._call(function, [self._floats(argument, of) for argument in arguments], True)
        if type(operator).evaluate is Operator.evaluate:
            return self._call(operator.function, [self._exact(x, of) for x in arguments], is_continuous)
        return self._call(partial(_evaluate, term, list(random)), list(random.values()), is_continuous)

    def _floats(self, term: Term, of: Walk[Register]) -> Register:
        if not isinstance(term, Expr):
            return self._constant(to_float(term), to_float)
        if applies(term, ops.select) and isinstance(index := term.arguments[0], np.ndarray):
            choice = self._choices.setdefault(term, RowChoice(index))
            return self._call(choice, [self._floats(branch, of) for branch in term.arguments[1:]], True)
        return found if (found := of(term)).is_continuous else self._call(to_float, [found], True)

    def _exact(self, term: Term, of: Walk[Register]) -> Register:
        return self._call(exact_count, [of(term)], False) if is_count(term) else of(term)

    def _constant(self, value: Any, convert: Callable[[Any], Any]) -> Register:
        is_vector = isinstance(value, np.ndarray)
        key: tuple[object, ...] = (id(value), convert) if is_vector else (type(value), value)
        if key not in self._numbered:
            self._numbered[key] = self._new(convert(value)[:, None] if is_vector else value)
            self._new(value)  # It must live as long as its `id` is a key.
        return self._numbered[key]

    def _call(
        self, function: Callable[..., Value], operands: list[Register], is_continuous: bool
    ) -> Register:
        numbers = [operand.number for operand in operands]
        if (key := (function, *numbers)) not in self._numbered:
            register = self._numbered[key] = self._new(None, is_continuous)
            self._instructions.append(_Instruction(register.number, function, numbers, []))
        return self._numbered[key]

    def _new(self, constant: Value | None, is_continuous: bool = False) -> Register:
        self._constants.append(constant)
        return Register(len(self._constants) - 1, is_continuous)

    def _drop_unused(self) -> None:
        used, kept = set(self._outputs), []
        for result, function, operands, _ in reversed(self._instructions):
            if result in used:
                kept.append(_Instruction(result, function, operands, [*set(operands) - used]))
                used.update(operands)
        self._instructions = kept[::-1]
        self._inputs = [(variable, number) for variable, number in self._inputs if number in used]


def _weights_and_rows(term: Term) -> tuple[Term, ...] | None:
    """Of a constant vector times a random one."""
    parts = term.arguments if applies(term, ops.multiply) else ()
    return parts if len(parts) == 2 and isinstance(parts[0], np.ndarray) and size_of(parts[1]) else None


def _is_continuous(term: Apply, random: dict[Expr, Register]) -> bool:
    rules = term.operator.rules
    if "is_step" in rules:
        return False
    if picks := rules.get("picks"):
        return all(isinstance(x, Expr) and random[x].is_continuous for x in term.arguments[picks])
    return any(register.is_continuous for register in random.values())


def _evaluate(term: Apply, arguments: list[Expr], *values: Value) -> Value:
    """For an operator that needs to know which of its arguments are vectors."""
    return term.operator.evaluate(term, Point(dict(zip(arguments, values, strict=True)), 1))  # type: ignore[arg-type]
