"""`--check`."""

from pathlib import Path

from bayeslang.cli.console import Console
from bayeslang.cli.options import Options
from bayeslang.cli.settings import constants
from bayeslang.errors import Source
from bayeslang.files import Files
from bayeslang.interpreter.static.mistakes import mistakes
from bayeslang.interpreter.static.outline import Outline
from bayeslang.syntax import parse


def check(script: Source, options: Options) -> int:
    """Shows each mistake, and gives the exit status."""
    files = Files(Path(options.file or "-").parent, confined=False)
    found = mistakes(Outline(parse(*script), files, constants(options.settings, script)))
    console = Console(options.format)
    for error, statement in found:
        console.error(error, statement)
    return 1 if found else 0
