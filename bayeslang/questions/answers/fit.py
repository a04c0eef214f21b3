"""The answer to `loo`: a number, with its spread across the draws and the draws that were predicted worst."""

from collections.abc import Iterator

from bayeslang.questions.answers.simple import Number
from bayeslang.render import numbers
from bayeslang.render.blocks import Aside, Block


class Fit(Number):
    draws: int = 0
    standard_error: float | None = None
    """Of the sum, had other draws been observed; None for a single draw."""
    worst: tuple[tuple[str, float], ...] = ()
    """The draws with the least log predictive density, each with that."""

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        yield self._sentence(digits)
        if self.standard_error is not None:
            yield Aside(
                f"standard error across the {self.draws:,} draws: {numbers.decimal(self.standard_error, 3)}"
            )
            listed = (f"{name} ({numbers.decimal(log, 3)})" for name, log in self.worst)
            yield Aside(f"worst predicted: {', '.join(listed)}")
