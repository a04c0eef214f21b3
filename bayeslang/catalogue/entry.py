"""What the catalogue knows of one word."""

from typing import NamedTuple

COUNT = "prior p ~ beta(1, 1)\nobserve 4 of 18\n"
DICE = "prior a ~ {1..6}\nprior b ~ {1..6}\n"
"""The models that many examples start from."""


class HelpEntry(NamedTuple):
    name: str
    form: str
    """How it is written; a line for each way."""
    summary: str
    example: str
    """A script that runs on its own."""
    parameters: tuple[str, ...] = ()
    """For a family, the names that its parameters may be given by."""
