"""The syntax tree: immutable nodes, each with the span of text that it came from.

Brackets leave no node. Chains (`a + b - c`, `a and b and c`, `a < b < c`) are flat, and `parse` limits
the depth of everything else, so a recursive walk is safe.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from bayeslang.errors import Span

# Expressions


class Constant(NamedTuple):
    """A number, a string, `true` or `false`. A whole number is an int; a float is past the size budget."""

    value: bool | int | Fraction | float | str
    span: Span


class Numbers(NamedTuple):
    """A long list of plain numbers, with no node for each."""

    values: tuple[int | Fraction, ...]
    span: Span


class FString(NamedTuple):
    """`f"…{value:format}…"`. The `texts` come before, between and after the values."""

    texts: tuple[str, ...]
    values: "tuple[Expression, ...]"
    formats: tuple[str, ...]
    span: Span


class Name(NamedTuple):
    """A name, normalised as Python does."""

    name: str
    span: Span


class Collection(NamedTuple):
    """`kind` is "list" for `[a, b]`, "set" for `{a, b}` and "tuple" for `(a, b)`."""

    kind: str
    items: "tuple[Expression, ...]"
    span: Span


class TableLiteral(NamedTuple):
    """`{key: value, …}`"""

    keys: "tuple[Expression, ...]"
    values: "tuple[Expression, ...]"
    span: Span


class Range(NamedTuple):
    """`low..high`"""

    low: "Expression"
    high: "Expression"
    span: Span


class Clause(NamedTuple):
    """`for names in source if filters…` in a comprehension. Several names unpack a tuple."""

    names: tuple[Name, ...]
    source: "Expression"
    filters: "tuple[Expression, ...]"
    span: Span


class Comprehension(NamedTuple):
    """`kind` is "list" (in `sum(… for …)` too), "set", "table", or in a plot "curve". A table has `key`."""

    kind: str
    key: "Expression | None"
    element: "Expression"
    clauses: tuple[Clause, ...]
    span: Span


class Unary(NamedTuple):
    """`operator` is "-" or "not"."""

    operator: str
    operand: "Expression"
    span: Span


class Operation(NamedTuple):
    """Operands of one precedence, folded from the left: `+ -`, `* /`, `and`, `or`, or a single `^`."""

    operators: tuple[str, ...]
    operands: "tuple[Expression, ...]"
    span: Span


class Comparison(NamedTuple):
    """A chain of `= != < <= > >= in` and `not in`. A named argument, `sd = 2`, is one too."""

    operators: tuple[str, ...]
    operands: "tuple[Expression, ...]"
    span: Span


class If(NamedTuple):
    condition: "Expression"
    then: "Expression"
    otherwise: "Expression"
    span: Span


class Match(NamedTuple):
    """`match subject {key: value, …}`. The wildcard is the name `_`, alone or in a tuple."""

    subject: "Expression"
    keys: "tuple[Expression, ...]"
    values: "tuple[Expression, ...]"
    span: Span


class Call(NamedTuple):
    """A call of a family or a function. A call of a question is a `Question`."""

    callee: Name
    arguments: "tuple[Expression, ...]"
    span: Span
    given: "tuple[Expression, ...]" = ()
    """The groups of a summary, as in `sum(d.x given d.g)`."""


class Index(NamedTuple):
    """`target[key]`. In `t[a, b]` the key is a tuple."""

    target: "Expression"
    key: "Expression"
    span: Span


class Column(NamedTuple):
    """`d.dose` or `d."Visit count"`"""

    table: "Expression"
    name: str
    span: Span


class Against(NamedTuple):
    """`y against x`, which is among the arguments of a plot only."""

    y: "Expression"
    x: "Expression"
    span: Span


class Change(NamedTuple):
    """`target = value` or `target ~ value` after `with`, and the second also after `given`."""

    target: "Expression"
    operator: str
    value: "Expression"
    span: Span


class Question(NamedTuple):
    """A question, written as a statement or as a function.

    `word` is in lower case: posterior, predict, prob, credible, mean, median, mode, sd, variance, odds,
    bayesfactor, test, evidence, loo, independent, sample, plot; quantile, pdf, cdf, covariance, correlation;
    likelihood, as a layer of a plot; or "value" for a bare expression.
    `arguments` is empty where the subject is left out.
    """

    word: str
    arguments: "tuple[Expression, ...]"
    given: "tuple[Expression, ...]"
    span: Span
    against: "Expression | None" = None
    amount: "Expression | None" = None
    """The level of `credible`, or the size of `sample`."""
    shape: str | None = None
    """Of `credible`: equal, shortest, lower or upper."""
    file: "Expression | None" = None
    """What follows `to`."""
    callee: Name | None = None
    """In the function form, the name as written (`P`, `mean`), which a user's function may have taken."""
    title: "Expression | None" = None
    """Of `plot`."""
    changes: tuple[Change, ...] = ()
    """What follows `with`."""


class ProbabilityTable(NamedTuple):
    """A distribution in a network file. `weights` has an axis for each parent, and last its own."""

    states: tuple[Any, ...]
    parents: tuple[Name, ...]
    parent_states: tuple[tuple[Any, ...], ...]
    weights: Any
    note: str | None
    span: Span


Expression: TypeAlias = (
    Constant
    | Numbers
    | FString
    | Name
    | Collection
    | TableLiteral
    | Range
    | Comprehension
    | Unary
    | Operation
    | Comparison
    | If
    | Match
    | Call
    | Index
    | Column
    | Question
    | Change
    | ProbabilityTable
)

LEAVES = (Span, Constant, Numbers, Name, ProbabilityTable)


def walk(node: object) -> Iterator[Any]:
    """A node and all the nodes in it."""
    if isinstance(node, tuple) and not isinstance(node, Span):
        if type(node) is not tuple:
            yield node
        for child in () if isinstance(node, LEAVES) else node:
            yield from walk(child)


# Statements. Each ends with its span and the line on which it starts.


class Let(NamedTuple):
    """`let name = value`, or with `parameters` a function, or with `axes` a sequence."""

    name: Name
    parameters: tuple[Name, ...] | None
    value: Expression
    span: Span
    line: int
    axes: "tuple[KeySet, ...]" = ()


class Symbols(NamedTuple):
    """`symbol names`"""

    names: tuple[Name, ...]
    span: Span
    line: int


class KeySet(NamedTuple):
    """One set of keys of an indexed unknown: `source`, or `name in source`."""

    name: Name | None
    source: Expression
    span: Span


class Declare(NamedTuple):
    """`word names[axes] ~ distribution where condition`; `word` is "prior" or "likelihood"."""

    word: str
    names: tuple[Name, ...]
    axes: tuple[KeySet, ...]
    distribution: Expression
    where: Expression | None
    span: Span
    line: int


class Data(NamedTuple):
    """`data name = source where condition`"""

    name: Name
    source: Expression
    where: Expression | None
    span: Span
    line: int


class ObserveCount(NamedTuple):
    """`observe successes of trials for subject weight w`"""

    successes: Expression
    trials: Expression
    subject: Expression | None
    weight: Expression | None
    span: Span
    line: int


class ObserveDraws(NamedTuple):
    """`observe data ~ distribution censored condition weight w`"""

    data: Expression
    distribution: Expression
    censored: Expression | None
    weight: Expression | None
    span: Span
    line: int


class ObserveEvent(NamedTuple):
    """`observe event weight w`"""

    event: Expression
    weight: Expression | None
    span: Span
    line: int


class Ask(NamedTuple):
    """A question or a bare expression. `prob(a)` alone on a line asks the same as `prob a`."""

    question: Question
    span: Span
    line: int


class Explain(NamedTuple):
    question: Question | None
    span: Span
    line: int


class Loop(NamedTuple):
    """`for names in source { body }`"""

    names: tuple[Name, ...]
    source: Expression
    body: "tuple[Statement, ...]"
    span: Span
    line: int


class Command(NamedTuple):
    """print (any number of arguments); assert, include, save (one); show, undo, reset (none).

    And help, whose one optional argument is the topic as a string `Constant`.
    """

    word: str
    arguments: tuple[Expression, ...]
    span: Span
    line: int


Statement: TypeAlias = (
    Let
    | Symbols
    | Declare
    | Data
    | ObserveCount
    | ObserveDraws
    | ObserveEvent
    | Ask
    | Explain
    | Loop
    | Command
)
