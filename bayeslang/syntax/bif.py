"""A Bayesian network in the BIF format as `prior` statements, parents first, by grammar/bif.lark."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Any

import lark
import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.syntax import tree
from bayeslang.syntax.grammar import cache_folder, grammar_text, lalr_parser
from bayeslang.syntax.lexer import vocabulary
from bayeslang.syntax.parser import source_of

_WORD = re.compile(r'"([^"\n]*)"|([^\s,|"]+)')
_ROW = re.compile(r"\(([^()]*)\)([^;]*);")
_COMMENT = re.compile(r"(?<![^\s,;{])//[^\n]*|/\*.*?\*/", re.DOTALL)
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_SLACK = 0.011
"""Files round their rows, some to two decimals. A row within this of 1 is scaled to sum to 1."""
_EVENTS = ({"True", "False"}, {"true", "false"})


@cache
def _parser() -> lark.Lark:
    return lalr_parser(grammar_text("bif"), cache_folder(), {})


def statements(text: str, name: str) -> list[tree.Declare]:
    return _File(text, name).declarations()


def _words(text: str) -> list[str]:
    return [
        quoted or bare for quoted, bare in _WORD.findall(_COMMENT.sub(" ", text) if "/" in text else text)
    ]


def _values(states: Sequence[str]) -> tuple[object, ...]:
    """True and False make an event, and whole numbers a number. Any other states are labels."""
    if set(states) in _EVENTS:
        return tuple(state.lower() == "true" for state in states)
    return tuple(map(int, states)) if all(map(_WHOLE.fullmatch, states)) else tuple(states)


def _identifiers(names: Iterable[str]) -> dict[str, str]:
    found = {name: unicodedata.normalize("NFKC", name) for name in names}
    reserved = vocabulary().fixed
    taken = {word for name, word in found.items() if word == name and word.isidentifier()} - reserved.keys()
    for name, word in found.items():
        if name not in taken or word != name:
            word = "".join(x if f"_{x}".isidentifier() else "_" for x in word)
            word = word if word.isidentifier() else f"_{word}"
            while word in taken or word in reserved:
                word += "_"
            taken.add(word)
            found[name] = word
    return found


class _File:
    def __init__(self, text: str, name: str) -> None:
        self.source = source_of(text, name)
        self.states: dict[str, list[str]] = {}
        self.places: dict[str, lark.Token] = {}
        self.blocks: dict[str, list[lark.Token]] = {}
        self.parents: dict[str, list[str]] = {}
        parts: list[tuple[str, Any]] = [(str(part.data), part.children) for part in self._parsed().children]
        for tokens in (tokens for kind, tokens in parts if kind == "variable"):
            self._variable(*(token for token in tokens if token.type != "PROPERTY"))
        for tokens in (tokens for kind, tokens in parts if kind == "probability"):
            self._probability(tokens)

    def _parsed(self) -> "lark.Tree[Any]":
        try:
            return _parser().parse(self.source.text)
        except lark.UnexpectedInput as error:
            start = max(error.pos_in_stream or 0, 0)
            hint = "a network has blocks such as `variable A { type discrete [ 2 ] { yes, no }; }`"
            span = Span(self.source, start, min(start + 1, len(self.source.text)))
            raise BayesError("this is not in the BIF format", hint, span) from None

    def _span(self, token: lark.Token) -> Span:
        return Span(self.source, token.start_pos or 0, token.end_pos or 0)

    def _error(self, token: lark.Token, message: str, hint: str | None = None) -> BayesError:
        span = self._span(token)
        return BayesError(message, hint, span._replace(end=span.start + len(token.partition("\n")[0])))

    def _variable(self, token: lark.Token, size: lark.Token, listed: lark.Token) -> None:
        name, states = token.strip('"'), _words(listed[1:-1])
        if name in self.states:
            raise self._error(token, f"`{name}` is declared twice")
        if not states or not len(set(states)) == len(states) == int(size[1:-1]):
            raise self._error(listed, f"`{name}` needs {int(size[1:-1]) or 'some'} different states")
        self.states[name], self.places[name] = states, token

    def _probability(self, tokens: list[lark.Token]) -> None:
        names = _words((head := tokens[1])[1:-1])
        for name in names or [""]:
            if name not in self.states:
                raise self._error(head, f"the file has no variable `{name}`")
        if names[0] in self.blocks or len(set(names)) < len(names):
            raise self._error(head, f"`{names[0]}` needs one `probability` block, with each parent once")
        self.blocks[names[0]], self.parents[names[0]] = tokens, names[1:]

    def declarations(self) -> list[tree.Declare]:
        if not self.states:
            raise BayesError(f'"{self.source.name}" declares no variable')
        for name in (name for name in self.states if name not in self.blocks):
            raise self._error(self.places[name], f"`{name}` has no `probability` block")
        identifiers = _identifiers(self.states)
        values = {name: _values(states) for name, states in self.states.items()}
        names = {name: tree.Name(identifiers[name], self._span(self.places[name])) for name in self.states}
        note, found = _renamings(identifiers), list[tree.Declare]()
        for name in self._order():
            check_time()
            (word, head, *entries), parents = self.blocks[name], self.parents[name]
            span = self._span(word)._replace(end=self._span(head).end)
            table = tree.ProbabilityTable(
                values[name],
                tuple(map(names.__getitem__, parents)),
                tuple(map(values.__getitem__, parents)),
                self._weights(name, head, entries),
                None if found else note,
                span,
            )
            found.append(tree.Declare("prior", (names[name],), (), table, None, span, word.line or 1))
        return found

    def _order(self) -> list[str]:
        try:
            return list(TopologicalSorter({name: self.parents[name] for name in self.states}).static_order())
        except CycleError as error:
            cycle = error.args[1]
            message = f"the network has a cycle: {' -> '.join(cycle[:10])}"
            raise self._error(self.blocks[cycle[0]][1], message) from None

    def _weights(self, name: str, head: lark.Token, entries: list[lark.Token]) -> Array:
        parents = [self.states[parent] for parent in self.parents[name]]
        size, count = len(self.states[name]), math.prod(map(len, parents))
        check_cells(size * count)
        weights = np.full((count, size), np.nan)
        for entry in sorted(entries, key=lambda each: each.type != "DEFAULT"):
            if entry.type == "DEFAULT":
                weights[:] = self._numbers(entry, [entry[len("default") : -1]], size)
            elif entry.type == "TABLE":  # The variable's own state changes slowest.
                weights[:] = (
                    self._numbers(entry, [entry[len("table") : -1]], size * count).reshape(size, -1).T
                )
            elif entry.type == "ROWS":
                keys, rows = zip(*_ROW.findall(entry), strict=True)
                weights[self._positions(entry, keys, parents)] = self._numbers(entry, rows, size)
        totals = weights.sum(axis=1)
        if not (are_right := np.abs(totals - 1) <= _SLACK).all():
            places = np.unravel_index(row := are_right.argmin(), [*map(len, parents)] or 1)
            given = ", ".join(states[place] for states, place in zip(parents, places, strict=False))
            fault = "are missing" if np.isnan(totals[row]) else f"sum to {totals[row]:.6g}, not to 1"
            raise self._error(head, f"the probabilities of `{name}`{given and f' given ({given})'} {fault}")
        return weights.reshape(*map(len, parents), size)

    def _numbers(self, entry: lark.Token, rows: Sequence[str], size: int) -> Array:
        """A row of `size` probabilities for each text. Tables repeat their rows, so each is read once."""
        places = {text: place for place, text in enumerate(dict.fromkeys(rows))}
        cells = [_words(text) if "/" in text else text.replace(",", " ").split() for text in places]
        try:
            numbers = np.array(cells, dtype=float)
            if numbers.shape[1] == size and numbers.min() >= 0:
                return numbers if len(places) == len(rows) else numbers[list(map(places.__getitem__, rows))]
        except ValueError:
            pass
        raise self._error(entry, f"each row here needs {size:,} numbers that are not negative")

    def _positions(self, entry: lark.Token, keys: Sequence[str], parents: list[list[str]]) -> list[int]:
        known = {", ".join(states): place for place, states in enumerate(product(*parents))}
        if not all(map(known.__contains__, keys)):
            keys = [", ".join(_words(key)) for key in keys]
            for key in (key for key in keys if key not in known):
                raise self._error(entry, f"the parents here have no states ({key})")
        if len(set(keys)) < len(keys):
            raise self._error(entry, "two rows here are for the same states of the parents")
        return list(map(known.__getitem__, keys))


def _renamings(identifiers: dict[str, str]) -> str | None:
    changed = [f"`{name}` is `{word}`" for name, word in identifiers.items() if name != word]
    rest = f", and {len(changed) - 10:,} more" if len(changed) > 10 else ""
    return f"names were made identifiers: {', '.join(changed[:10])}{rest}" if changed else None
