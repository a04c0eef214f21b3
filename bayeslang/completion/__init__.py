"""Completion at the prompt and in editors: a function of the text so far and of what the session knows."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from bayeslang import catalogue
from bayeslang.catalogue import HelpEntry
from bayeslang.completion import offers
from bayeslang.completion.offers import KnownNames, Suggestion
from bayeslang.completion.place import Place, locate

_SHAPES = ("equal", "shortest", "lower", "upper")


def complete(text: str, session: KnownNames, asked: bool = True) -> list[Suggestion]:
    """What may follow `text`. Unless `asked`, a long list of anything at all waits for a first letter."""
    place = locate(text)
    if place is None:
        return []
    found = _particular(place, session)
    if found is None:
        found = _general(place, session) if asked or place.typed else ()
    typed = place.typed.lower()
    fitting = (offer for offer in found if typed in _beginnings(offer.text.lower(), len(typed)))
    distinct = {offer.text: offer for offer in reversed(list(islice(fitting, offers.MOST)))}
    return [offer._replace(replaces=len(place.typed)) for offer in reversed(distinct.values())]


def _beginnings(text: str, length: int) -> tuple[str, str]:
    """A quoted label is found without its quote too."""
    return text[:length], text.removeprefix('"')[:length]


def _particular(place: Place, session: KnownNames) -> Iterable[Suggestion] | None:
    """What is offered where the place calls for one kind of thing."""
    kinds = [token.type for token in place.before]
    if kinds[:1] == ["HELP"]:
        return map(_word, catalogue.topics() if len(kinds) == 1 else ())
    if kinds in (["INCLUDE"], ["SAVE"], ["DATA", "NAME", "EQUAL"]) or kinds[-1:] == ["TO"]:
        tables = _names(session, "table") if kinds[0] == "DATA" else ()
        return [*offers.files(place.typed, session.files), *tables]
    if place.text(-1) == ".":
        return offers.columns(place, session)
    if place.text(-1) == "~":
        return [*map(_call, catalogue.families()), *_names(session, "distribution"), *_words({"if", "match"})]
    if "shortest" in place.accepts and len(kinds) > 1 and "NAME" not in place.accepts:
        return _words({*_SHAPES, "for", "given"})
    closed = [*offers.parameters(place), *offers.subject_labels(place, session)]
    if not closed:
        return None
    return [*closed, *_general(place, session)] if place.typed else closed


def _general(place: Place, session: KnownNames) -> Iterator[Suggestion]:
    starts_statement = "let" in place.accepts
    words = _words(place.accepts | ({"quit", "exit"} if starts_statement else set()))
    if "NUMBER" not in place.accepts:
        yield from words or (Suggestion(symbol + " ") for symbol in ("~", "=") if symbol in place.accepts)
        return
    names = [*_names(session), *map(Suggestion, place.declared)]
    yield from words + names if starts_statement or "shortest" in place.accepts else names + words
    yield from map(_call, catalogue.functions() + catalogue.families())
    yield from (Suggestion(name, "constant") for name in ("pi", "inf"))
    yield from offers.labels(session.labels(), place, session)


def _words(accepted: set[str]) -> list[Suggestion]:
    """Shapes and statements in the manual's order, then the rest."""
    order = [*_SHAPES, "of", *(entry.name for entry in catalogue.statements()), "given"]
    rest = sorted(word for word in accepted if word.isalpha() and word.islower())
    words = [word for word in dict.fromkeys(order + rest) if word in accepted]
    # The catalogue describes the `for` of a loop, which this is only at the start of a statement.
    return [Suggestion(word) if word == "for" and "let" not in accepted else _word(word) for word in words]


@cache
def _word(word: str) -> Suggestion:
    return Suggestion(word, next((entry.summary for entry in catalogue.find(word)), ""))


def _call(entry: HelpEntry) -> Suggestion:
    form = entry.form.partition("\n")[0]
    return Suggestion(entry.name + "(" * ("(" in form), entry.summary, form)


def _names(session: KnownNames, kind: str | None = None) -> list[Suggestion]:
    return [Suggestion(name, its) for name, its in session.names().items() if kind in (None, its)]
