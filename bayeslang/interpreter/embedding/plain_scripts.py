"""Scripts that are plain enough for their runs to share work: as one batch, or through one plan."""

from collections.abc import Sequence

from bayeslang.distributions import families
from bayeslang.model.functions import IN_SCRIPTS
from bayeslang.syntax import tree

_QUESTIONS = (
    "posterior",
    "prob",
    "credible",
    "mean",
    "median",
    "mode",
    "sd",
    "variance",
    "quantile",
    "cdf",
    "test",
    "odds",
)
_PARTS = (tree.Constant, tree.Name, tree.Unary, tree.Operation, tree.If, tree.ObserveCount, tree.ObserveDraws)
_KEPT_QUESTIONS = frozenset(_QUESTIONS) - {"test"}
_LISTS = (tree.Index, tree.Collection, tree.Numbers)
LONGEST_LIST = 100
"""With a longer one, planning is a small part of the work."""


def can_be_traced(opening: Sequence[tree.Statement], rest: Sequence[tree.Statement]) -> bool:
    """Whether the interpreter does the same for any values of the inputs, apart from its checks on them."""
    has_functions = any(isinstance(each, tree.Let) and each.parameters is not None for each in opening)
    return not has_functions and all(map(_can_be_traced, rest))


def _can_be_traced(statement: tree.Statement) -> bool:
    match statement:
        case tree.Let(parameters=None, axes=()):
            parts: object = statement.value
        case tree.Declare(word="prior", axes=() | (_,), where=None):
            keys = (axis.source for axis in statement.axes if not _is_short_range(axis.source))
            parts = (statement.distribution, *keys)
        case tree.Ask(question=tree.Question(changes=()) as asked) if asked.word in _KEPT_QUESTIONS:
            parts = (asked.arguments, asked.against, asked.amount, asked.given)
        case _:
            parts = statement
    return all(
        not isinstance(node, tree.If) and (isinstance(node, _LISTS) or _is_elementwise_part(node))
        for node in tree.walk(parts)
    )


def _is_short_range(node: tree.Expression) -> bool:
    ends = [end.value for end in node[:2] if type(end) is tree.Constant] if type(node) is tree.Range else []
    return len(ends) == 2 and all(type(end) is int and end <= LONGEST_LIST for end in ends)


def is_elementwise(statements: Sequence[tree.Statement]) -> bool:
    """Whether a script is made only of what treats a list element by element, and of single values."""
    return all(map(_is_elementwise, statements))


def _is_elementwise(statement: tree.Statement) -> bool:
    match statement:
        case tree.Let(parameters=None):
            parts: object = statement.value
        case tree.Declare(word="prior", names=(_,), axes=(), where=None):
            parts = statement.distribution
        case tree.Ask(question=tree.Question(word=word, given=())) if word in _QUESTIONS:
            question = statement.question
            # A list of levels or points would be taken for every element, and not paired with them.
            levels = (question.amount, *question.arguments[1:])
            if not all(isinstance(level, tree.Constant | None) for level in levels):
                return False
            parts = (question.arguments, question.against)
        case _:
            parts = statement
    return all(map(_is_elementwise_part, tree.walk(parts)))


def _is_elementwise_part(node: object) -> bool:
    if isinstance(node, tree.Call):
        return node.callee.name in IN_SCRIPTS or families.find(node.callee.name) is not None
    if isinstance(node, tree.Comparison):
        return not any(operator.endswith("in") for operator in node.operators)
    return isinstance(node, _PARTS)


def indexed(statements: Sequence[tree.Statement], count: int) -> list[tree.Statement]:
    """The script with `count` independent copies of each unknown, for inputs that are such lists."""
    return [
        each._replace(
            axes=(
                tree.KeySet(
                    None,
                    tree.Range(tree.Constant(1, each.span), tree.Constant(count, each.span), each.span),
                    each.span,
                ),
            )
        )
        if isinstance(each, tree.Declare)
        else each
        for each in statements
    ]
