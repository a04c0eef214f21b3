"""The phrases that error messages share."""

from collections.abc import Iterable
from itertools import islice

from bayeslang.data.table import DataTable
from bayeslang.errors import BayesError, Span, nearest
from bayeslang.interpreter.values.kinds import EVENT, LABEL, MIXED, NUMBER
from bayeslang.interpreter.values.types import (
    Chain,
    Choice,
    Correlations,
    Distribution,
    Function,
    Items,
    JointNormal,
    MixtureTable,
    Quantity,
    Range,
    ScriptValue,
    Set,
    Tuple,
    Unevaluated,
)
from bayeslang.numerics.arithmetic import Value


def words(span: Span) -> str:
    """The user's text on one line."""
    text = span.text
    if "\n" not in text:
        return text
    return " ".join((line if '"' in line else line.partition("#")[0]).strip() for line in text.split("\n"))


def brief(span: Span, most: int = 50) -> str:
    text = words(span._replace(end=min(span.end, span.start + 10 * most)))
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(span: Span) -> str:
    return f"`{brief(span)}`"


def plural(count: int, word: str) -> str:
    return f"{count:,} {word}{'' if count == 1 else 's'}"


def suggestion(word: Value | None, known: Iterable[Value]) -> str | None:
    near = isinstance(word, str) and nearest(word, (x for x in islice(known, 5000) if isinstance(x, str)))
    return f"did you mean `{near}`?" if near else None


def mismatch(value: ScriptValue, wanted: str, span: Span, hint: str | None = None) -> BayesError:
    return BayesError(f"{quoted(span)} is {noun(value)}, where {wanted} is needed", hint, span)


def noun(value: ScriptValue) -> str:
    """What a value is, for a message."""
    if isinstance(value, Quantity):
        if value.is_list:
            kind = (
                "labels" if value.kind in (LABEL, MIXED) else "events" if value.kind == EVENT else "numbers"
            )
            return f"a {'table' if value.is_table else 'list'} of {kind}"
        return {NUMBER: "a number", EVENT: "an event"}.get(value.kind, "a label")
    if isinstance(value, Items):
        return "a list of random length" if value.present else "a list that holds more than plain values"
    return noun(value.options[0]) if isinstance(value, Choice) else _NOUNS[type(value)]


_NOUNS: dict[type, str] = {
    Tuple: "a tuple",
    Range: "a range",
    Set: "a set",
    MixtureTable: "a mixture",
    Distribution: "a distribution",
    JointNormal: "a distribution of several values",
    Correlations: "a distribution of matrices",
    Function: "a function",
    Unevaluated: "a variable",
    Chain: "the unknown that is being declared",
    DataTable: "a data table",
}
