"""What the catalogue knows of one word."""

from typing import NamedTuple


class HelpEntry(NamedTuple):
    name: str
    form: str
    """How it is written; a line for each way."""
    summary: str
    example: str
    """A script that runs on its own."""
    parameters: tuple[str, ...] = ()
    """For a family, the names that its parameters may be given by."""
