"""A derivation's formulas in three notations: plain text, MathML and LaTeX."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest

from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight
from bayeslang.render import quantities, tex
from bayeslang.render.equations import Formula, Piece, Power, Quotient, Root, Row, Symbol, Ways, Words
from bayeslang.render.style import in_html

_NUMBER = re.compile(
    r"(?P<minus>-?)(?:(?P<top>\d+)/(?P<bottom>\d+)|(?P<digits>[\d.]+)e(?P<exponent>[-+]\d+))"
)
_TOKEN = re.compile(r"\d+(?:\.\d+)?|inf|\S| ")
_DECORATED = re.compile(r"(?P<stem>[^\W\d_]+?)(?P<bar>_?bar)?(?:(?P<digits>\d+)|_(?P<word>[^\W_]+))?")
_OPEN, _CLOSE = "\1", "\2"
"""They stand for brackets until those are paired. Printable text has neither."""
_BRACKETED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_SPACED = "=+-×÷∝≈<>≤≥≠~|→"
_BREAKS = re.compile(r" [=+\-×÷∝≈~] |, ")
"""A long formula may go on to the next line here."""


def number(quantity: Estimate | Weight, digits: int) -> str:
    """A fraction if it is exact and short enough to read."""
    return quantities.short_fraction(quantity) or quantities.decimal(quantity, digits)


def in_text(piece: Piece, digits: int) -> str:
    """One piece of a line."""
    if isinstance(piece, Estimate | Weight):
        return number(piece, digits)
    if isinstance(piece, Formula):
        return plain(piece.row, digits).lstrip()
    return piece if isinstance(piece, str) else piece.text


def plain(row: Row, digits: int) -> str:
    def part(inner: Row, simple: str) -> str:
        text = plain(inner, digits)
        return text if re.fullmatch(simple, _outside_brackets(text)) else f"({text})"

    texts = []
    for piece, following in zip_longest(row, row[1:]):
        match piece:
            case Symbol(name, subscript):
                texts.append(f"{name}_{subscript}" if subscript else name)
            case Words("d") if isinstance(following, Symbol):  # A differential.
                texts.append("d" if len(following.name) == 1 else "d ")
            case Words(text) | str(text):
                texts.append(text)
            case Quotient(top, bottom):
                text = part(top, r"(?!.* [-+] ).*") + " / " + part(bottom, r"[^ /]*")
                texts.append(f"({text})" if following == " " else text)  # Or it would seem to divide by more.
            case Power(base, exponent):
                texts.append(plain(base, digits) + "^" + part(exponent, r"[\w.]*"))
            case Root(inside):
                texts.append(f"sqrt({plain(inside, digits)})")
            case Ways(top, bottom):
                texts.append(f"choose({plain(top, digits)}, {plain(bottom, digits)})")
            case _:
                texts.append(number(piece, digits))
    return "".join(texts)


def _outside_brackets(text: str) -> str:
    while (shorter := re.sub(r"\([^()]*\)", "", text)) != text:
        text = shorter
    return text


def _in_parts(name: str, subscript: str) -> tuple[str, str, bool]:
    """A name such as `mu0`, `x_i` or `xbar` as its letter, its subscript, and whether it has a bar."""
    found = None if subscript else _DECORATED.fullmatch(name)
    if not found or not (len(found["stem"]) == 1 or found["stem"] in tex.GREEK):
        return tex.GREEK.get(name, name), subscript, False
    return (
        tex.GREEK.get(found["stem"], found["stem"]),
        found["digits"] or found["word"] or "",
        bool(found["bar"]),
    )


class _Typeset:
    """What MathML and LaTeX share: the walk over a row, and the reading of numbers and signs."""

    quotient: Callable[[str, str], str]
    power: Callable[[str, str], str]
    root: Callable[[str], str]
    ways: Callable[[str, str], str]
    tall: Callable[[str], str]
    quotient_sign: str
    space: str

    def __init__(self, digits: int) -> None:
        self.digits = digits

    def row(self, row: Row) -> str:
        text = "".join(self._pieces(row))
        while (paired := _BRACKETED.sub(lambda found: self._bracketed(found[1]), text)) != text:
            text = paired
        return text.replace(_OPEN, self.sign("(", False)).replace(_CLOSE, self.sign(")", False))

    def _bracketed(self, inside: str) -> str:
        """Brackets grow to hold a quotient."""
        if self.quotient_sign in inside:
            return self.tall(inside)
        return self.sign("(", False) + inside + self.sign(")", False)

    def _pieces(self, row: Row) -> Iterator[str]:
        for piece in row:
            match piece:
                case Symbol(name, subscript):
                    yield self.symbol(*_in_parts(name, subscript))
                case Words(text):
                    yield self.words(text)
                case Quotient(top, bottom):
                    yield self.quotient(self.row(top), self.row(bottom))
                case Power(base, exponent):
                    yield self.power(self.row(base), self.row(exponent))
                case Root(inside):
                    yield self.root(self.row(inside))
                case Ways(top, bottom):
                    yield self.ways(self.row(top), self.row(bottom))
                case str():
                    yield self._signs(piece)
                case _:
                    yield self._number(number(piece, self.digits))

    def _number(self, text: str) -> str:
        if not (found := _NUMBER.fullmatch(text)):
            return self._signs(text)
        minus = self._signs(found["minus"])
        if found["top"]:
            return minus + self.quotient(self._signs(found["top"]), self._signs(found["bottom"]))
        ten = self.power(self._signs("10"), self._signs(str(int(found["exponent"]))))
        return minus + self._signs(f"{found['digits']} × ") + ten

    def _signs(self, text: str) -> str:
        """A sign between spaces is an operator, and brings its own room."""
        tokens: list[str] = _TOKEN.findall(text)
        made = []
        for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
            if token in "()":
                made.append(_OPEN if token == "(" else _CLOSE)
            elif token != " ":
                made.append(
                    self.sign(
                        "∞" if token == "inf" else token, token in _SPACED and (before == " " or after == " ")
                    )
                )
            elif not any(each and each in _SPACED + "," for each in (before, after)):
                made.append(self.space)
        return "".join(made)

    def symbol(self, name: str, subscript: str, has_bar: bool = False) -> str:
        raise NotImplementedError

    def words(self, text: str) -> str:
        raise NotImplementedError

    def sign(self, token: str, is_infix: bool) -> str:
        raise NotImplementedError


class _MathML(_Typeset):
    quotient = "<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>".format
    power = "<msup><mrow>{}</mrow><mrow>{}</mrow></msup>".format
    root = "<msqrt>{}</msqrt>".format
    ways = (
        '<mrow><mo>(</mo><mfrac linethickness="0"><mrow>{}</mrow><mrow>{}</mrow></mfrac><mo>)</mo></mrow>'
    ).format
    tall, quotient_sign = "<mrow><mo>(</mo>{}<mo>)</mo></mrow>".format, "<mfrac"
    space = '<mspace width=".2em"></mspace>'

    def symbol(self, name: str, subscript: str, has_bar: bool = False) -> str:
        style = ' style="font-style:italic"' * (len(name) > 1)
        whole = f"<mi{style}>{in_html(name)}</mi>"
        # As an accent, Chromium sets the bar on the letter itself in some fonts.
        whole = f"<mover>{whole}<mo>¯</mo></mover>" if has_bar else whole
        return f"<msub>{whole}<mi>{in_html(subscript)}</mi></msub>" if subscript else whole

    def words(self, text: str) -> str:
        # Between two `mtext` elements, an operator would lose its room.
        return f"""<mi mathvariant="normal">{in_html(text).replace(" ", "&#160;")}</mi>"""

    def sign(self, token: str, is_infix: bool) -> str:
        if token[0].isdigit() or token == "∞":
            return f"<mn>{token}</mn>"
        left = ".25em" if is_infix else "0"
        right = ".25em" if is_infix or token == "," else "0"
        shown = in_html({"-": "−", "~": "∼"}.get(token, token))
        return f'<mo lspace="{left}" rspace="{right}" stretchy="false">{shown}</mo>'


class _LaTeX(_Typeset):
    quotient = r"\frac{{{}}}{{{}}}".format
    power = "{{{}}}^{{{}}}".format
    root = r"\sqrt{{{}}}".format
    ways = r"{{{} \choose {}}}".format
    tall, quotient_sign = r"\left({}\right)".format, r"\frac"
    space = r"\,"

    def symbol(self, name: str, subscript: str, has_bar: bool = False) -> str:
        is_letter = name in tex.SIGNS or (name.isascii() and (name.isdigit() or len(name) == 1))
        whole = f"{{{tex.SIGNS.get(name, name)}}}" if is_letter else rf"\textit{{{tex.escaped(name)}}}"
        whole = rf"\bar{whole}" if has_bar and is_letter else whole
        return f"{whole}_{{{self.symbol(subscript, '')}}}" if subscript else whole

    def words(self, text: str) -> str:
        return rf"\textrm{{{tex.escaped(text)}}}"

    def sign(self, token: str, is_infix: bool) -> str:
        own = {
            "~": r"\sim",
            "|": r"\mid" if is_infix else "|",
            "{": r"\{",
            "}": r"\}",
            "%": r"\%",
            "^": r"\wedge",
        }
        written = own.get(token) or tex.SIGNS.get(token, token)
        return f"{written} " if written.startswith("\\") else written


def mathml(row: Row, digits: int) -> str:
    """A browser never breaks a `math` element, so a long formula is several."""
    parts = (f'<math displaystyle="true">{_MathML(digits).row(part)}</math>' for part in _broken(row))
    return "<wbr>".join(parts)


def latex(row: Row, digits: int) -> str:
    return rf"$\displaystyle {_LaTeX(digits).row(row)}$"


def _broken(row: Row) -> Iterator[Row]:
    start = depth = 0
    is_tall = any(isinstance(piece, Quotient) for piece in row)
    for position, piece in enumerate(row):
        if not isinstance(piece, str):
            continue
        depth += piece.count("(") - piece.count(")")
        # A parameter stays with its name, and brackets that must grow stay with each other.
        is_held = depth and (piece == " = " or (is_tall and piece != ", "))
        if _BREAKS.search(piece) and not is_held:
            end = position + 1 if piece.endswith(", ") or not piece.startswith(" ") else position
            yield from filter(None, [row[start:end]])
            start = end
    yield from filter(None, [row[start:]])
