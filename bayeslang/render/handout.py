"""Answers as LaTeX fragments, which need no package."""

from bayeslang.render import typesetting
from bayeslang.render.blocks import (
    Aside,
    Block,
    Headline,
    Picture,
    Renderable,
    Title,
    Verbatim,
    Working,
    paragraphs,
)
from bayeslang.render.equations import Code, Formula, Line
from bayeslang.render.plots import in_characters
from bayeslang.render.style import PLAIN, Style
from bayeslang.render.tables import TextGrid
from bayeslang.render.tex import escaped

_PLOT_COLUMNS = 74
"""What fits the line of LaTeX's `article`."""


def latex(answer: Renderable, digits: int = 6, whole: bool = False) -> str:
    """The answer with its notes, as paragraphs and tables. A plot is set in characters.

    Unless `whole`, a long table is shortened.
    """
    return paragraphs(answer, digits, whole, _block)


def _typed(lines: str, is_whole: bool) -> str:
    """Not `verbatim`, which the text itself could end. What `is_whole` stays on one page."""
    rows = ("".join(map(_typed_character, line.expandtabs())) for line in lines.splitlines())
    body = ("\\\\" + "*" * is_whole + "\n").join(rf"\mbox{{{row}}}" for row in rows)
    return f"\\begin{{flushleft}}\\small\\ttfamily\n{body}\n\\end{{flushleft}}"


def _typed_character(character: str) -> str:
    if character in '\\{}#$%&_^~`"':
        return rf"\symbol{{{ord(character)}}}"
    return "~" if character == " " else character if character.isascii() else escaped(character)


def _block(block: Block, digits: int) -> str:
    match block:
        case Headline(question, link, result, method, _, formula):
            shown = typesetting.latex(formula, digits) if formula else rf"\textbf{{{escaped(result)}}}"
            sentence = escaped(question + link) + shown
            return rf"\medskip\noindent {sentence}\quad{{\small {escaped(method)}}}"
        case Title(title):
            return rf"\medskip\noindent\textbf{{{escaped(title)}}}\nopagebreak"
        case Working(caption, line):
            label = rf"\makebox[6em][l]{{{escaped(caption)}}}" if caption is not None else ""
            return rf"{{\smallskip\raggedright\leftskip=1.2em\noindent {label}{_line(line, digits)}\par}}"
        case Aside(remark):
            return rf"\noindent{{\small\itshape {escaped(remark)}}}"
        case Verbatim(words):
            return _typed(PLAIN.printable(words), False)
        case Picture(plot):
            return _typed(in_characters(plot, Style(digits, False, "ascii", _PLOT_COLUMNS)), True)
    return _table(block)


def _line(line: Line, digits: int) -> str:
    texts = []
    for piece in line:
        match piece:
            case Formula(row):
                texts.append(typesetting.latex(row, digits))
            case Code(code):
                texts.append(rf"\texttt{{{escaped(code)}}}")
            case _:
                texts.append(escaped(typesetting.in_text(piece, digits)))
    return "".join(texts)


def _table(grid: TextGrid) -> str:
    columns = [
        [
            (r"$-$" + escaped(cell[1:]) if stack.numeric and cell[:1] == "-" else escaped(cell))
            for cell in stack.cells
        ]
        for stack in grid.stacks
    ]
    rows = [" & ".join(cells) + r" \\" for cells in zip(*columns, strict=True)]
    if any(stack.heading for stack in grid.stacks):
        rows.insert(0, " & ".join(escaped(stack.heading) for stack in grid.stacks) + r" \\ \hline")
    alignment = "".join("r" if stack.numeric else "l" for stack in grid.stacks)
    return "\n".join([rf"\smallskip\begin{{tabular}}{{{alignment}}}", *rows, r"\end{tabular}"])
