"""`include`: the statements of another script, or those that declare a network in a BIF file."""

from collections.abc import Sequence
from pathlib import Path

from bayeslang.errors import BayesError
from bayeslang.files import Files
from bayeslang.syntax import parse, tree

MOST_INCLUDES = 30


def included(name: str, files: Files, including: Sequence[Path]) -> tuple[Path, Sequence[tree.Statement]]:
    """The script's path and statements. `including` are those that lead to it."""
    path = files.locate(name)
    if path in including or len(including) >= MOST_INCLUDES:
        raise BayesError(f'"{name}" includes itself' if path in including else "includes are nested too deep")
    if path.suffix.lower() == ".bif":
        from bayeslang.syntax import bif

        return path, bif.statements(files.read(name), name)
    return path, parse(files.read(name), name)
