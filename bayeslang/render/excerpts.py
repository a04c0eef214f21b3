"""An error with its place in the script underlined."""

from bayeslang.errors import BayesError, Span
from bayeslang.render.style import PLAIN, Style, width

_TAB = "    "
_BEFORE, _MARKED, _AFTER = 60, 100, 40
"""The characters of a long line that are kept around the place."""


def error(fault: BayesError, style: Style = PLAIN) -> str:
    lines = [style.paint("error:", "error") + " " + style.paint(style.printable(fault.message), "strong")]
    if fault.span:
        caption, other = fault.related or ("", None)
        margin = len(str(max(fault.span.line, other.line if other else 0)))
        lines += [_address(fault.span, margin, style), *_excerpt(fault.span, "^", "", margin, style)]
        if other:
            if other.source != fault.span.source:
                lines.append(_address(other, margin, style))
            lines += _excerpt(other, "-", caption, margin, style)
    if fault.hint:
        lines.append(style.paint("hint:", "hint") + " " + style.printable(fault.hint))
    return "\n".join(lines)


def note(text: str, style: Style = PLAIN) -> str:
    return style.paint("note:", "note") + " " + style.printable(text)


def _address(span: Span, margin: int, style: Style) -> str:
    arrow = style.paint(" " * margin + "-->", "margin")
    return f"{arrow} {style.one_line(span.source.name)}:{span.line}:{span.column}"


def _excerpt(span: Span, mark: str, caption: str, margin: int, style: Style) -> list[str]:
    before, marked, after = (style.printable(part.replace("\t", _TAB)) for part in first_line(span))
    underline = f"{mark * max(width(marked), 1)} {style.printable(caption)}".rstrip()
    blank = style.paint(" " * margin + " |", "margin")
    return [
        blank,
        f"{style.paint(f'{span.line:>{margin}} |', 'margin')} {before}{marked}{after}".rstrip(),
        f"{blank} {' ' * width(before)}{style.paint(underline, 'error' if mark == '^' else 'margin')}",
    ]


def first_line(span: Span) -> tuple[str, str, str]:
    """What stands before, in and after the span on the line where it starts."""
    text, start = span.source.text, span.start
    first = text.rfind("\n", 0, start) + 1
    last = len(text) if (newline := text.find("\n", start)) < 0 else newline
    end = min(span.end, last)
    before = text[first:start] if start - first <= _BEFORE + 20 else "..." + text[start - _BEFORE : start]
    after = text[end:last] if last - end <= _AFTER + 20 else text[end : end + _AFTER] + "..."
    if end - start > _MARKED:
        return before, text[start : start + _MARKED // 2] + "..." + text[end - _MARKED // 4 : end], after
    return before, text[start:end], after
