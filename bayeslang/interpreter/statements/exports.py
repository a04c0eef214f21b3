"""`QUESTION to "FILE"`: an answer or a picture, in the format that the file's ending names."""

from bayeslang import render
from bayeslang.errors import BayesError, LimitError, errors_at
from bayeslang.files import Files
from bayeslang.interpreter.asking import answers
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.questions.answers import Answer, Distribution, Plot, Rows
from bayeslang.render.constants import listing
from bayeslang.syntax import tree

_FORMATS = ("csv", "json", "md", "tex")
_MOST_TYPESET = 10_000
"""Rows of Markdown or LaTeX."""


def write(scope: Scope, answer: Answer, node: tree.Expression, files: Files) -> Answer:
    """The answer, which now says where it was saved."""
    name, statement = conversions.file_name(scope, node), scope.statement
    with errors_at(node.span):
        format = files.resolve(name).suffix.lower().removeprefix(".")
        _check_format(name, format, answer)
        files.check_unread(name, statement.span.source.name)
        whole = answers.placed(scope, answer)
        files.write(name, _contents(whole, format, scope.digits), overwrite=not files.confined)
    if isinstance(answer, Plot):
        return answer.replace(file=name)
    return answer.replace(notes=(*answer.notes, f"saved to {name}"))


def _check_format(name: str, format: str, answer: Answer) -> None:
    noun, formats = ("a picture", render.FORMATS) if isinstance(answer, Plot) else ("a table", _FORMATS)
    if format not in formats:
        hint = f"its ending is one of {listing(formats)}" + "; for a picture, `plot`" * (
            format in render.FORMATS
        )
        raise BayesError(f'"{name}" is not the name of {noun}', hint)


def _contents(answer: Answer, format: str, digits: int) -> bytes:
    if isinstance(answer, Plot):
        return render.picture(answer, format)
    if format in ("csv", "json"):
        return ((render.csv if format == "csv" else render.json)(answer) + "\n").encode()
    if (count := _rows(answer)) > _MOST_TYPESET:
        message = (
            f"this has {count:,} rows, which is past the limit of {_MOST_TYPESET:,} for a .{format} file"
        )
        raise LimitError(message, "write it to a .csv file")
    return (render.markdown if format == "md" else render.latex)(answer, digits, whole=True).encode()


def _rows(answer: Answer) -> int:
    if isinstance(answer, Rows):
        return len(answer) if answer.columns else sum(map(_rows, answer.answers))
    return len(answer.values) if isinstance(answer, Distribution) and answer.values is not None else 1
