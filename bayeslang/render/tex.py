"""Text as LaTeX sets it with no package: what must be escaped, and the names of signs."""

import unicodedata

from bayeslang.render.style import PLAIN


def _name(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return name.title() if letter.isupper() else name


GREEK = {_name(letter): letter for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"}
SIGNS = {letter: "\\" + name for name, letter in GREEK.items()}
SIGNS |= {"×": r"\times", "÷": r"\div", "±": r"\pm", "…": r"\ldots", "∪": r"\cup", "∝": r"\propto"}
SIGNS |= {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "∞": r"\infty", "→": r"\to", "−": "-"}
SIGNS |= {"∫": r"\int", "∑": r"\sum", "∏": r"\prod", "ᵀ": "{}^T", "√": r"\surd", "·": r"\cdot"}
"""For mathematics mode."""
_IN_TEXT = str.maketrans(
    {sign: f"${name}$" for sign, name in SIGNS.items()}
    | {sign: "\\" + sign for sign in "#$%&_"}
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"{": r"$\{$", "}": r"$\}$", "\\": r"$\backslash$", "~": r"$\sim$", "^": r"\textasciicircum{}"}
    | {"[": "{[}", "*": "{*}"}  # After a line's end, LaTeX would read these as its options.
    | {"-": "-{}", "`": "{}`", '"': r"\texttt{\char34}"}  # Nor may two join into a dash or a quote.
)


def escaped(text: str) -> str:
    return PLAIN.one_line(text).translate(_IN_TEXT)
