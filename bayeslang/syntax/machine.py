"""Runs Lark's LALR tables, passing in one move over the rules that only hand their one part on.

A name goes through nine such rules on its way to being an expression, which is most of Lark's own time.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from bayeslang.syntax.grammar import tables
from bayeslang.syntax.tokens import Token


class Misplaced(Exception):
    """The grammar has no place for this token."""

    def __init__(self, token: Token) -> None:
        self.token = token


_Move = tuple[int, int | None, int, str, Callable[[list[Any]], Any]]
"""The state that the skipped rules leave on top, and then the state to shift to, if any. Otherwise the size,
the nonterminal and the builder of a rule to reduce by. It is a plain tuple, which unpacks faster."""


@cache
def _configuration() -> Any:
    return tables().parse_interactive("").parser_state.parse_conf


@cache
def _move(below: int, top: int, terminal: str) -> _Move | None:
    actions, callbacks = _configuration().states, _configuration().callbacks
    while terminal in actions[top]:
        if isinstance(rule := actions[top][terminal][1], int):
            return top, rule, 0, "", list
        parts, options = rule.expansion, rule.options
        is_plain = options.expand1 and not (rule.alias or any(options.empty_indices))
        if not is_plain or len(parts) != 1 or parts[0].name.startswith("_"):
            return top, None, len(parts), str(rule.origin.name), callbacks[rule]
        top = actions[below][rule.origin.name][1]
    return None


class Machine:
    """The stacks of one parse."""

    def __init__(self) -> None:
        configuration = _configuration()
        self._actions, self._end = configuration.states, configuration.end_state
        self._states: list[int] = [configuration.start_state] * 2  # So that each state has one below it.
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
                values[-1], states[-1] = build([values[-1]]), actions[states[-2]][name][1]
            else:
                start = len(values) - size
                values[start:] = (build(values[start:]),)
                states[start + 2 :] = (actions[states[start + 1]][name][1],)
            if terminal == "$END" and states[-1] == self._end:
                return values[-1]
        raise Misplaced(token)

    def choices(self) -> dict[str, object]:
        """What the present state has a move for, though a later one may not."""
        choices: dict[str, object] = self._actions[self._states[-1]]
        return choices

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
            states.append(self._actions[states[-1]][name][1])
            if terminal == "$END" and states[-1] == self._end:
                return True
        return False
