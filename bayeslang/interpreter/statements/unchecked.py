"""Observations in a row are checked for being possible once, and not each with all those before it."""

from bisect import bisect_left
from typing import NamedTuple

from bayeslang.errors import Span
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.statements.state import State
from bayeslang.model.factors import Factor


class Unchecked(NamedTuple):
    before: State
    span: Span
    factors: tuple[Factor, ...]
    posterior: Posterior
    """With these factors, and those of the earlier observations."""


def first_failure(observations: list[Unchecked]) -> tuple[Unchecked, Exception] | None:
    """What a check of each in turn would have found. Once one is impossible, all that follow it are."""
    failures: dict[int, Exception] = {}

    def fails(last: int) -> bool:
        try:
            observations[last].posterior.checked(
                [f for each in observations[: last + 1] for f in each.factors]
            )
        except Exception as error:
            failures[last] = error
        return last in failures

    if not fails(last := len(observations) - 1):
        return None
    first = bisect_left(range(last), True, key=fails)
    return observations[first], failures[first]
