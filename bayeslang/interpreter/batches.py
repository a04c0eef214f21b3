"""Many runs of a script as one, in which each unknown is indexed by the run and each input is a list."""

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
    """The script with `count` independent copies of each unknown."""
    return [
        each._replace(
            axes=(
                tree.Axis(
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
