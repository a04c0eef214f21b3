"""The values of numbers, strings and names."""

import math
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

from bayeslang.errors import BayesError, LimitError, Span, abridged
from bayeslang.numerics import whole_if_possible
from bayeslang.numerics.limits import check_time
from bayeslang.syntax.tokens import Token

EXACT_DIGITS = 3010  # 10,000 bits


def number(token: Token) -> int | Fraction | float:
    text = token.text.replace("_", "")
    if text[0] == "0" and text[1:2].isdigit():
        hint = 'write a large number as 1000 or 1_000, with no comma; put quotes round a code such as "007"'
        raise BayesError(f"the number {abridged(token.text, 30)} has a leading zero", hint, token.span)
    if text.isdigit() and len(text) <= EXACT_DIGITS:
        return int(text)
    mantissa, _, exponent = text.rstrip("%").lower().partition("e")
    whole, _, decimals = mantissa.partition(".")
    decimals = decimals.rstrip("0")
    digits = (whole + decimals).lstrip("0")
    if not digits:
        return 0
    # An exponent is read as a float because int() refuses very long ones.
    written = int(max(-1e15, min(float(exponent), 1e15))) if exponent else 0
    power = written - len(decimals) - 2 * (text[-1] == "%")
    if -power > EXACT_DIGITS or len(digits) + max(power, 0) > EXACT_DIGITS + 1:
        return _floating(float(f"{digits}e{power}"), token)
    if power >= 0:
        return int(digits + "0" * power)
    return whole_if_possible(Fraction(int(digits), 10**-power))


def numbers(token: Token) -> tuple[int | Fraction, ...]:
    texts, values = token.text.rstrip().rstrip(",").split(","), list[int | Fraction]()
    read = _decimal if re.search("[.eE]", token.text) else int
    for start in range(0, len(texts), 10_000):
        check_time()
        values += map(read, map(str.strip, texts[start : start + 10_000]))
    return tuple(values)


def _decimal(text: str) -> int | Fraction:
    return whole_if_possible(Fraction(Decimal(text)))


def _floating(value: float, token: Token) -> float:
    if value == 0 or math.isinf(value):
        message = f"the number {abridged(token.text, 30)} is too {'large' if value else 'small'}"
        raise LimitError(message, f"a number lies between 1e-{EXACT_DIGITS} and 1e{EXACT_DIGITS}", token.span)
    return value


def string(token: Token) -> str:
    if "\\" not in token.text:
        return token.text[1:-1]
    if token.text[0] == "\\":  # Its quotes are escaped, inside an f-string.
        return token.text[2:-2]
    import json

    try:
        value: str = json.loads(token.text, strict=False)
        value.encode()
    except json.JSONDecodeError as error:
        start = token.span.start + token.text.rfind("\\", 0, error.pos + 1)
        span = Span(token.span.source, start, start + 2)
        hint = "write `\\\\` for a backslash; in a file's path, `/` works everywhere"
        raise BayesError(f"`{span.text}` is not an escape that a string can hold", hint, span) from None
    except UnicodeEncodeError:
        message = "this string holds half of a surrogate pair, which is no character"
        raise BayesError(message, "write the character itself", token.span) from None
    return value


def name(token: Token) -> str:
    return normal(token.text)


def normal(text: str) -> str:
    """Names are normalised as Python's are."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text)
