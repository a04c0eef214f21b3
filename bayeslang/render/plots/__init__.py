"""Plots, in characters and as pictures. Each library is loaded by the first plot that needs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from bayeslang.errors import BayesError
from bayeslang.numerics.silence import silenced
from bayeslang.render.plots.shapes import Drawable
from bayeslang.render.style import Style

FORMATS = ("png", "svg", "pdf")


def picture(plot: Drawable, format: str) -> bytes:
    """The contents of a file in one of the `FORMATS`."""
    with _drawing(plot):
        from bayeslang.render.plots.figure import encoded

        return encoded(plot.scene(), format)


def png(plot: Drawable) -> bytes:
    return picture(plot, "png")


def in_characters(plot: Drawable, style: Style) -> str:
    if plot.file:
        return style.one_line(f"{plot.question}: saved to {plot.file}")
    with _drawing(plot):
        from bayeslang.render.plots.characters import drawn

        return drawn(plot.scene(), style)


@contextmanager
def _drawing(plot: Drawable) -> Iterator[None]:
    """The libraries raise errors of many types, as for numbers at the ends of floating point."""
    try:
        with silenced():
            yield
    except BayesError:
        raise
    except Exception as error:
        message = f"the {plot.question} cannot be drawn ({type(error).__name__}: {error})"
        raise BayesError(message, "if its numbers are extreme, rescale them") from error
