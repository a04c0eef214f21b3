"""What the model and the disk have to offer at a place: parameters, labels, columns and files."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, Protocol

from bayeslang import catalogue
from bayeslang.completion.place import Place
from bayeslang.errors import BayesError
from bayeslang.files import Files
from bayeslang.syntax.lexer import vocabulary
from bayeslang.syntax.literals import normal
from bayeslang.syntax.tokens import nesting

MOST = 200
_RELATIONS = ("=", "==", "!=", "≠", "in")


class KnownNames(Protocol):
    """What completion asks of a `Session`."""

    @property
    def files(self) -> Files: ...
    def names(self) -> dict[str, str]: ...
    def labels(self, name: str | None = None) -> list[str]: ...
    def keys(self, name: str) -> list[Any]: ...
    def columns(self, name: str) -> list[str]: ...


class Suggestion(NamedTuple):
    text: str
    meaning: str = ""
    shown: str | None = None
    """In the menu, if that is not `text`."""
    replaces: int = 0
    """How many characters before the cursor it takes the place of."""


def parameters(place: Place) -> list[Suggestion]:
    """Those that the call has not been given yet, by name or by position."""
    start = place.item_start
    if not start or place.text(start) != "(":
        return []
    names = [name for entry in catalogue.find(place.text(start - 1)) for name in entry.parameters]
    given = _argument_names(place, start)
    if given:  # Quantiles fix every parameter, so they go with no other.
        names = [] if "quantiles" in given else [name for name in names if name != "quantiles"]
    return [Suggestion(f"{name} = ", "parameter") for name in names[given.count(None) :] if name not in given]


def _argument_names(place: Place, start: int) -> list[str | None]:
    names, depth, first = [], 0, start + 1
    for position in range(start + 1, len(place.before)):
        text = place.text(position)
        depth += nesting(text)
        if text == "," and depth == 0:
            names.append(place.text(first) if place.text(first + 1) == "=" else None)
            first = position + 1
    return names


def subject_labels(place: Place, session: KnownNames) -> list[Suggestion]:
    """After `coin =`, and in `toss = [`, `coin in {`, `match coin {` and `rate[`."""
    start = place.item_start
    if start and place.text(start) == "[" and place.before[start - 1].type == "NAME":
        name, part = place.text(start - 1), len(_argument_names(place, start))
        if columns := session.columns(name):
            return [Suggestion(_quoted(column), "column") for column in columns]
        keys = (
            key[part] if isinstance(key, tuple) and part < len(key) else key for key in session.keys(name)
        )
        return labels(dict.fromkeys(keys), place, session)
    end = len(place.before) if start is None else start
    if start and place.text(start) == "{" and start > 1 and place.text(start - 2) == "match":
        return labels(session.labels(place.text(start - 1)), place, session)
    if end < 2 or place.text(end - 1) not in _RELATIONS or (place.text(0).lower(), end) == ("let", 3):
        return []
    end -= 2 + (place.text(end - 2) == "not")
    if place.text(end) == "]":  # An element of an indexed unknown.
        end = max((i for i in range(1, end) if place.text(i) == "["), default=1) - 1
    return labels(session.labels(place.text(end)), place, session)


def labels(known: Iterable[object], place: Place, session: KnownNames) -> list[Suggestion]:
    names, typed = session.names(), place.typed.removeprefix('"').lower()
    fitting = (label for label in known if isinstance(label, str) and label.lower().startswith(typed))
    return [Suggestion(_spelt(label, place, label in names), "label") for label in islice(fitting, MOST)]


def columns(place: Place, session: KnownNames) -> list[Suggestion]:
    return [Suggestion(_spelt(column, place), "column") for column in session.columns(place.text(-2))]


def _spelt(text: str, place: Place, taken: bool = False) -> str:
    """Bare if that would be read back as the same text, and else in quotes."""
    plain = text.isidentifier() and normal(text) == text and text not in vocabulary().fixed
    return text if plain and not taken and not place.typed.startswith('"') else _quoted(text)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def files(typed: str, reach: Files) -> Iterator[Suggestion]:
    """Those that the script may use."""
    folder, slash, start = typed.removeprefix('"').rpartition("/")
    try:
        path = reach.resolve(folder + slash or ".")
        names = sorted(name for name in os.listdir(path) if name.startswith(start))
    except (BayesError, OSError):
        return
    for name in names:
        if start or not name.startswith("."):
            quoted, is_folder = _quoted(folder + slash + name), os.path.isdir(path / name)
            yield Suggestion(quoted[:-1] + "/" if is_folder else quoted, shown=name + "/" * is_folder)
