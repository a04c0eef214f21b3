"""Plots, in characters and as pictures. Each library is loaded by the first plot that needs it."""

from bayeslang.questions.answers import Plot

FORMATS = ("png", "svg", "pdf")


def picture(plot: Plot, format: str) -> bytes:
    """The contents of a file in one of the `FORMATS`."""
    from bayeslang.render.plots.figure import encoded

    return encoded(plot, format)


def png(plot: Plot) -> bytes:
    return picture(plot, "png")
