"""Runs the LALR tables, passing in one move over the rules that only hand their one part on.

A name goes through nine such rules on its way to being an expression.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from bayeslang.syntax.grammar import Production, tables
from bayeslang.syntax.nodes.parts import NodeParts
from bayeslang.syntax.nodes.statements import Builder
from bayeslang.syntax.tokens import Token

_BUILDER = Builder()


class Misplaced(Exception):
    """The grammar has no place for this token."""

    def __init__(self, token: Token) -> None:
        self.token = token


_Move = tuple[int, int | None, int, str, Callable[[NodeParts], Any]]
"""The state that the skipped rules leave on top, and then the state to shift to, if any. Otherwise the size,
the nonterminal and the builder of a rule to reduce by. It is a plain tuple, which unpacks faster."""


@cache
def _move(below: int, top: int, terminal: str) -> _Move | None:
    actions, rules = tables().actions, tables().rules
    while terminal in actions[top]:
        if (action := actions[top][terminal]) >= 0:
            return top, action, 0, "", list
        name, _, symbols, may_stand_for = rule = rules[~action]
        if not may_stand_for or len(symbols) != 1 or symbols[0] is None or _is_spliced(symbols[0]):
            return top, None, len(symbols) - symbols.count(None), name, _builder(rule)
        top = actions[below][name]
    return None


def _is_spliced(symbol: str) -> bool:
    """As in Lark, a rule whose name starts with `_` has no node: its parts go among those of its user."""
    return symbol.startswith("_") and not symbol.isupper()


@cache
def _builder(rule: Production) -> Callable[[NodeParts], Any]:
    name, method, symbols, may_stand_for = rule
    build = None if _is_spliced(name) else getattr(_BUILDER, method)
    gaps = [i for i, symbol in enumerate(symbols) if symbol is None]
    spliced = [i for i, symbol in enumerate(symbols) if symbol and _is_spliced(symbol)][::-1]
    if not (gaps or spliced):
        return build or list

    def built(parts: NodeParts) -> Any:
        for position in gaps:
            parts.insert(position, None)
        for position in spliced:
            if position:
                parts[position : position + 1] = parts[position]
            else:  # A long list grows in place.
                parts[0] += parts[1:]
                parts = parts[0]
        return parts if build is None else parts[0] if may_stand_for and len(parts) == 1 else build(parts)

    return built


class Machine:
    """The stacks of one parse."""

    def __init__(self) -> None:
        *_, self._actions, start, self._end = tables()
        self._states = [start] * 2  # So that each state has one below it.
        self._values: list[Any] = []

    def feed(self, token: Token) -> Any:
        """Gives the whole tree once the token is `$END`."""
        states, values, actions, terminal = self._states, self._values, self._actions, token.type
        while move := _move(states[-2], states[-1], terminal):
            states[-1], shifted, size, name, build = move
            if shifted is not None:
                states.append(shifted)
                values.append(token)
                return None
            if size == 1:
                values[-1], states[-1] = build([values[-1]]), actions[states[-2]][name]
            else:
                start = len(values) - size
                values[start:] = (build(values[start:]),)
                states[start + 2 :] = (actions[states[start + 1]][name],)
            if terminal == "$END" and states[-1] == self._end:
                return values[-1]
        raise Misplaced(token)

    def choices(self) -> dict[str, int]:
        """What the present state has a move for, though a later one may not."""
        return self._actions[self._states[-1]]

    def accepts(self) -> set[str]:
        """The terminals that can come next."""
        return {terminal for terminal in self.choices() if terminal.isupper() and self._takes(terminal)}

    def _takes(self, terminal: str) -> bool:
        states = self._states.copy()
        while move := _move(states[-2], states[-1], terminal):
            states[-1], shifted, size, name, _ = move
            if shifted is not None:
                return True
            del states[len(states) - size :]
            states.append(self._actions[states[-1]][name])
            if terminal == "$END" and states[-1] == self._end:
                return True
        return False
