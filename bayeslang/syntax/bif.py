"""A Bayesian network in the BIF format, version 0.15, as `prior` statements, parents first."""

import math
import re
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, pairwise, product
from typing import NamedTuple

import numpy as np

from bayeslang.errors import BayesError, Span, first_few
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.syntax import tree
from bayeslang.syntax.lexer import vocabulary
from bayeslang.syntax.literals import normal
from bayeslang.syntax.parser import source_of

_WORD = re.compile(r'"([^"\n]*)"|([^\s,|"]+)')
_ROW = re.compile(r"\(([^()]*)\)([^;]*);")
_COMMENT = re.compile(r'"[^"\n]*+"|((?<![^\s,;{})])//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))')
_NAME, _PROPERTY = r'[^\s{}"]++|"[^"\n]*+"', r'property\b(?:"[^"]*+"|[^;"])*+;'
_PROPERTIES = rf"\s*+(?:{_PROPERTY}\s*+)*+"
_TYPE = r"type\s+discrete\s*(?P<size>\[\s*[0-9]{1,9}\s*\])\s*(?P<states>\{[^{}]*+\})\s*;"
_BLOCK = re.compile(
    rf"network\b\s*+(?:(?:{_NAME})\s*+)*+\{{{_PROPERTIES}\}}"
    rf"|variable\b\s*+(?P<name>{_NAME})\s*+\{{{_PROPERTIES}{_TYPE}{_PROPERTIES}\}}"
    r"|probability\s*+(?P<head>\([^()]*+\))\s*+\{"
)
_ENTRY = re.compile(
    r"(?P<rows>(?:\([^()]*+\)[^;(){}]*+;\s*+)++)|(?P<table>table\b[^;{}]*+;)|(?P<default>default\b[^;{}]*+;)"
    rf"|(?P<end>\}})|{_PROPERTY}"
)
"""A run of rows is one entry, since a large network has tens of thousands."""
_SPACE = re.compile(r"\s*+")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_SLACK = 0.011
"""Files round their rows, some to two decimals. A row within this of 1 is scaled to sum to 1."""
_EVENTS = ({"True", "False"}, {"true", "false"})


class _Piece(NamedTuple):
    """A named group of one of the patterns."""

    kind: str
    text: str
    start: int

    @staticmethod
    def of(match: re.Match[str], kind: str) -> "_Piece":
        return _Piece(kind, match[kind], match.start(kind))


def statements(text: str, name: str) -> list[tree.Declare]:
    return _File(text, name).declarations()


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(text)]


def _without_comments(text: str) -> str:
    """With spaces in their place, so that positions hold."""
    if "//" not in text and "/*" not in text:
        return text
    return _COMMENT.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)


def _values(states: Sequence[str]) -> tuple[object, ...]:
    """True and False make an event, and whole numbers a number. Any other states are labels."""
    if set(states) in _EVENTS:
        return tuple(state.lower() == "true" for state in states)
    return tuple(map(int, states)) if all(map(_WHOLE.fullmatch, states)) else tuple(states)


def _identifiers(names: Iterable[str]) -> dict[str, str]:
    found = {name: normal(name) for name in names}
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
        self.places: dict[str, _Piece] = {}
        self.blocks: dict[str, tuple[Span, _Piece, list[_Piece]]] = {}
        """For each variable, the first line of its `probability`, the head in that, and the entries."""
        self.parents: dict[str, list[str]] = {}
        self._text, self._position = _without_comments(self.source.text), 0
        blocks = []
        while self._skip_space() < len(self._text):
            if (block := self._next(_BLOCK))["name"]:
                self._variable(*(_Piece.of(block, kind) for kind in ("name", "size", "states")))
            elif block["head"]:
                span = Span(self.source, block.start(), block.end("head"))
                blocks.append((span, _Piece.of(block, "head"), self._entries()))
        for span, head, entries in blocks:
            self.blocks[self._child(head)] = span, head, entries

    def _skip_space(self) -> int:
        match = _SPACE.match(self._text, self._position)
        return match.end() if match else self._position

    def _next(self, pattern: re.Pattern[str]) -> re.Match[str]:
        check_time()
        if not (match := pattern.match(self._text, start := self._skip_space())):
            hint = "a network has blocks such as `variable A { type discrete [ 2 ] { yes, no }; }`"
            raise self._error(
                _Piece("", self._text[start : start + 80], start), "this is not in the BIF format", hint
            )
        self._position = match.end()
        return match

    def _entries(self) -> list[_Piece]:
        entries = []
        while (entry := self._next(_ENTRY)).lastgroup != "end":
            entries += [_Piece.of(entry, entry.lastgroup)] if entry.lastgroup else []
        return entries

    def _span(self, piece: _Piece) -> Span:
        """Of its first line."""
        return Span(self.source, piece.start, piece.start + len(piece.text.partition("\n")[0]))

    def _error(self, piece: _Piece, message: str, hint: str | None = None) -> BayesError:
        return BayesError(message, hint, self._span(piece))

    def _variable(self, word: _Piece, size: _Piece, listed: _Piece) -> None:
        name, states, count = word.text.strip('"'), _words(listed.text[1:-1]), int(size.text[1:-1])
        if name in self.states:
            raise self._error(word, f"`{name}` is declared twice")
        if not states or not len(set(states)) == len(states) == count:
            raise self._error(listed, f"`{name}` needs {count or 'some'} different states")
        self.states[name], self.places[name] = states, word

    def _child(self, head: _Piece) -> str:
        """The variable that a `probability` is of. Its parents are noted."""
        names = _words(head.text[1:-1])
        for name in names or [""]:
            if name not in self.states:
                raise self._error(head, f"the file has no variable `{name}`")
        if names[0] in self.blocks or len(set(names)) < len(names):
            raise self._error(head, f"`{names[0]}` needs one `probability` block, with each parent once")
        self.parents[names[0]] = names[1:]
        return names[0]

    def declarations(self) -> list[tree.Declare]:
        if not self.states:
            raise BayesError(f'"{self.source.name}" declares no variable')
        for name in (name for name in self.states if name not in self.blocks):
            raise self._error(self.places[name], f"`{name}` has no `probability` block")
        identifiers = _identifiers(self.states)
        values = {name: _values(states) for name, states in self.states.items()}
        names = {name: tree.Name(identifiers[name], self._span(self.places[name])) for name in self.states}
        note, found, lines = _renamings(identifiers), list[tree.Declare](), self._lines()
        for name in self._order():
            check_time()
            (span, head, entries), parents = self.blocks[name], self.parents[name]
            table = tree.ProbabilityTable(
                values[name],
                tuple(map(names.__getitem__, parents)),
                tuple(map(values.__getitem__, parents)),
                self._weights(name, head, entries),
                None if found else note,
                span,
            )
            found.append(tree.Declare("prior", (names[name],), (), table, None, span, lines[name]))
        return found

    def _lines(self) -> dict[str, int]:
        starts = [span.start for span, _, _ in self.blocks.values()]
        steps = (self.source.text.count("\n", *ends) for ends in pairwise([0, *starts]))
        return {name: 1 + count for name, count in zip(self.blocks, accumulate(steps), strict=True)}

    def _order(self) -> list[str]:
        try:
            return list(TopologicalSorter({name: self.parents[name] for name in self.states}).static_order())
        except CycleError as error:
            cycle = error.args[1]
            message = f"the network has a cycle: {' -> '.join(cycle[:10])}"
            raise self._error(self.blocks[cycle[0]][1], message) from None

    def _weights(self, name: str, head: _Piece, entries: list[_Piece]) -> Array:
        parents = [self.states[parent] for parent in self.parents[name]]
        size, count = len(self.states[name]), math.prod(map(len, parents))
        check_cells(size * count)
        weights = np.full((count, size), np.nan)
        for entry in sorted(entries, key=lambda each: each.kind != "default"):
            if entry.kind == "default":
                weights[:] = self._numbers(entry, [entry.text[len("default") : -1]], size)
            elif entry.kind == "table":  # The variable's own state changes slowest.
                weights[:] = (
                    self._numbers(entry, [entry.text[len("table") : -1]], size * count).reshape(size, -1).T
                )
            else:
                keys, rows = zip(*_ROW.findall(entry.text), strict=True)
                weights[self._positions(entry, keys, parents)] = self._numbers(entry, rows, size)
        totals = weights.sum(axis=1)
        if not (are_right := np.abs(totals - 1) <= _SLACK).all():
            places = np.unravel_index(row := are_right.argmin(), [*map(len, parents)] or 1)
            given = ", ".join(states[place] for states, place in zip(parents, places, strict=False))
            fault = "are missing" if np.isnan(totals[row]) else f"sum to {totals[row]:.6g}, not to 1"
            raise self._error(head, f"the probabilities of `{name}`{given and f' given ({given})'} {fault}")
        return weights.reshape(*map(len, parents), size)

    def _numbers(self, entry: _Piece, rows: Sequence[str], size: int) -> Array:
        """A row of `size` probabilities for each text. Tables repeat their rows, so each is read once."""
        places = {text: place for place, text in enumerate(dict.fromkeys(rows))}
        cells = [text.replace(",", " ").split() for text in places]
        try:
            numbers = np.array(cells, dtype=float)
            if numbers.shape[1] == size and numbers.min() >= 0:
                return numbers if len(places) == len(rows) else numbers[list(map(places.__getitem__, rows))]
        except ValueError:
            pass
        raise self._error(entry, f"each row here needs {size:,} numbers that are not negative")

    def _positions(self, entry: _Piece, keys: Sequence[str], parents: list[list[str]]) -> list[int]:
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
    return f"names were made identifiers: {first_few(changed, 10)}" if changed else None
