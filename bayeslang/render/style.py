"""How text is dressed for where it goes: digits, colour, width, and what a terminal may be sent."""

from typing import NamedTuple

from bayeslang.errors import escaped

_COLOURS = {
    "strong": "1",
    "faint": "2",
    "error": "1;31",
    "note": "33",
    "hint": "1;36",
    "margin": "34",
    "bar": "36",
}
_ASCII = str.maketrans(
    {"×": "x", "±": "+/-", "…": "...", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "∝": "~", "∪": "U"}
    | {"−": "-", "·": "*", "∫": "integral", "Σ": "sum", "∞": "inf", "→": "->", "’": "'", "—": "-"}
    | {"÷": "/", "π": "pi", "∑": "sum", "∏": "product", "√": "sqrt", "Γ": "Gamma", "Θ": "Theta", "ᵀ": "'"}
)


class Style(NamedTuple):
    digits: int = 6
    colour: bool = False
    encoding: str = "utf-8"
    width: int = 100

    @property
    def unicode(self) -> bool:
        return self.encoding.lower().startswith("utf")

    def paint(self, text: str, role: str) -> str:
        return f"\x1b[{_COLOURS[role]}m{text}\x1b[0m" if self.colour and text else text

    def printable(self, text: str) -> str:
        """Text that a terminal shows and does not obey. Newlines and tabs stay."""
        text = escaped(text)
        if self.unicode:
            return text
        return text.translate(_ASCII).encode(self.encoding, "backslashreplace").decode(self.encoding)

    def one_line(self, text: str) -> str:
        return self.printable(text).replace("\n", "\\n").replace("\t", "\\t")


PLAIN = Style()


def width(text: str) -> int:
    """The terminal cells that printable text takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)


def clipped(text: str, cells: int) -> str:
    """Printable text, cut to fit."""
    if width(text) <= cells:
        return text
    text = text[:cells]
    while width(text) > cells - 3:
        text = text[:-1]
    return text + "..."


def in_html(text: str) -> str:
    import html

    return html.escape(escaped(text))
