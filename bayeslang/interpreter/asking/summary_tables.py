"""One question about several subjects, as in `posterior a, b, sigma`: a row for each."""

from collections.abc import Iterator, Sequence

from bayeslang.interpreter.asking.conditions import check_rows
from bayeslang.numerics.limits import check_time
from bayeslang.questions.answers import Answer, Rows
from bayeslang.questions.question import Question
from bayeslang.render.plain import key_text
from bayeslang.syntax import tree

_WORDS = ("posterior", "predict", "mean", "median", "sd", "variance", "credible")


def has_several_subjects(node: tree.Question) -> bool:
    return node.word in _WORDS and len(node.arguments) > 1 and node.callee is None


def table(question: Question, answers: Sequence[tuple[str, Answer]], is_given_variables: bool) -> Rows:
    """An indexed subject has a row for each key. Given variables, each subject keeps a table of its own."""
    check_rows(sum(len(each) if isinstance(each, Rows) else 1 for _, each in answers))
    rows = dict(answers if is_given_variables else (row for each in answers for row in _rows(*each)))
    notes = tuple(dict.fromkeys(f"`{name}`: {note}" for name, answer in answers for note in answer.notes))
    return Rows.of(list(rows), list(rows.values()), question.words, "quantity").replace(
        summarised=True, notes=notes
    )


def _rows(name: str, answer: Answer) -> Iterator[tuple[str, Answer]]:
    if not isinstance(answer, Rows):
        yield name, answer
        return
    name = name if name.replace(".", "_").isidentifier() else f"({name})"
    for position, key in enumerate(answer.index.tolist()):
        check_time()
        yield f"{name}[{key_text(key)}]", answer.at(position)
