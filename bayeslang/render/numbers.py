"""Numbers to text, with no digit that their error does not support."""

import math
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

from bayeslang.numerics.arithmetic import Number

_SHORT_FRACTION = 10**19
"""A fraction is printed if its two parts multiply to less: some 20 digits in all."""
_READABLE = 1000
"""A fraction stands alone, without its decimal, if its denominator is less."""
_LONG_INTEGER = 10**30
_LN_10 = math.log(10)


def decimal(x: Number, digits: int = 6, error: float = 0.0) -> str:
    """`x` to `digits` significant digits, or as many as leave the last one within a unit of the truth."""
    if isinstance(x, float) and not math.isfinite(x):
        return str(x)
    if not isinstance(x, float) and x.denominator == 1 and abs(x.numerator) < _LONG_INTEGER:
        return str(int(x))
    if x == 0:
        return "0"
    if isinstance(x, float):
        digits = min(digits, 17)
    if error > 0:
        digits = min(digits, _supported(x, error))
    if digits < 1:
        return "0" if -error <= x <= error else decimal(x, 1)
    return _written(_rounded(x, digits), digits)


def bound(error: float) -> str:
    """To the two digits that mean something, and never rounded down."""
    return decimal(error * 1.05, 2)


def from_log(log: float, digits: int = 6, log_error: float = 0.0) -> str:
    """The number with this natural logarithm, however far it is past the range of floats."""
    if not math.isfinite(log):
        return "inf" if log > 0 else "0"
    exponent = math.floor(log / _LN_10)
    log_error = max(log_error, 2 * math.ulp(log))
    if log_error > 0.5:
        return f"10^{decimal(log / _LN_10, digits, log_error / _LN_10)}"
    mantissa = 10 ** (log / _LN_10 - exponent)
    shown = decimal(mantissa, digits, mantissa * math.expm1(log_error))
    shown, exponent = ("1", exponent + 1) if shown == "10" else (shown, exponent)
    return f"{shown}e{exponent:+03d}"


def fraction(x: Number) -> str | None:
    """An exact number as a whole number or a fraction, if that is short."""
    if isinstance(x, bool) or not isinstance(x, int | Fraction):
        return None
    return str(x) if x.denominator * max(abs(x.numerator), 1) < _SHORT_FRACTION else None


def plain(x: Number, digits: int = 6, error: float = 0.0) -> str:
    """One form of `x`: a short fraction where the decimal is not all of it, and otherwise the decimal."""
    text = decimal(x, digits, error)
    short = fraction(x)
    return short if short and Fraction(text) != x and Fraction(x).denominator < _READABLE else text


def resolving(low: Number, high: Number, digits: int) -> int:
    """More digits where a narrow interval needs them: [1000000.12, 1000000.35], not [1e+06, 1e+06]."""
    try:
        shared = math.floor(math.log10(max(-low, high) / (high - low)))
    except (ArithmeticError, ValueError):  # An end is infinite, or there is no width.
        return digits
    return max(digits, min(shared + 3, 17)) if shared >= max(digits - 1, 1) else digits


def _supported(x: Number, error: float) -> int:
    """The significant digits down to the last place whose unit is at least twice the error."""
    if error == math.inf:
        return 0
    return _rounded(x, 20).adjusted() - math.ceil(math.log10(error) + math.log10(2)) + 1


def _rounded(x: Number, digits: int) -> Decimal:
    context = Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
    if isinstance(x, float):
        return context.create_decimal_from_float(x)
    return context.divide(x.numerator, x.denominator)


def _written(x: Decimal, digits: int) -> str:
    """As the format `g` writes a float, except that 30 and 120 are never in powers of ten."""
    sign, figures, _ = x.as_tuple()
    exponent = x.adjusted()
    if -4 <= exponent < max(digits, 3):
        text = f"{x:f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    first, rest = figures[0], "".join(map(str, figures[1:])).rstrip("0")
    return f"{'-' * sign}{first}{'.' * bool(rest)}{rest}e{exponent:+03d}"


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is no less."""
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least * (1 - 1e-9))
