"""The runs of one script: which are interpreted, and which go through a plan that is kept."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from bayeslang.caching import Cache
from bayeslang.errors import BayesError
from bayeslang.interpreter.embedding.bound import bound_value
from bayeslang.interpreter.embedding.traced_run import TracedRun, input_kind
from bayeslang.interpreter.statements.state import State
from bayeslang.numerics.estimate import Method
from bayeslang.questions.answers import Answer
from bayeslang.syntax import tree

Values = Mapping[str, Any]
_MOST_PLANS = 32
_LONG_SECONDS = 0.2
"""A run that takes longer would gain too little to pay for being done twice, as a check."""
_SEEN, _UNPLANNED = "seen once", "cannot be planned"


class KeptRuns:
    """Plans at the second run with inputs of the same kinds, so that a single run pays nothing.

    A plan is used once it has given what the interpreter gave, to the last digit.
    """

    def __init__(self, statements: Sequence[tree.Statement], state: State, names: Sequence[str]) -> None:
        self._statements, self._state, self._names = statements, state, names
        self._runs = Cache(_MOST_PLANS)

    def answers(self, values: Values, interpret: Callable[[Values], list[Any]]) -> list[Any]:
        values = dict(zip(values, map(bound_value, values, values.values()), strict=True))
        bound = list(map(values.__getitem__, self._names))
        kinds: tuple[Any, ...] = tuple(map(input_kind, bound))
        run: TracedRun | str | None = self._runs.get(kinds)
        if isinstance(run, TracedRun) and run.is_confirmed:
            planned = run.answers(bound)
            return interpret(values) if planned is None else planned
        start = time.monotonic()
        interpreted = interpret(values)
        if run is None:
            self._runs.put(kinds, _UNPLANNED if None in kinds else _SEEN)
        elif run is not _UNPLANNED and time.monotonic() - start < _LONG_SECONDS:
            traced = run if isinstance(run, TracedRun) else self._traced(kinds)
            self._runs.put(kinds, traced if traced and _may_serve(traced, bound, interpreted) else _UNPLANNED)
        return interpreted

    def _traced(self, kinds: Sequence[Any]) -> TracedRun | None:
        return TracedRun.of(self._statements, self._state, dict(zip(self._names, kinds, strict=True)))


def _may_serve(run: TracedRun, bound: Sequence[Any], interpreted: list[Answer]) -> bool:
    """It is confirmed too, unless these values fail its guards."""
    if any(answer.method == str(Method.SAMPLING) for answer in interpreted):
        return False
    with suppress(BayesError):
        if (planned := run.answers(bound)) is not None:
            run.is_confirmed = _as_seen(planned) == _as_seen(interpreted)
        return planned is None or run.is_confirmed
    return False


def _as_seen(answers: list[Answer]) -> list[object]:
    return [(answer.question, answer.to_dict()) for answer in answers]
