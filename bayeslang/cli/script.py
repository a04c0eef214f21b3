"""Where the command's statements come from."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from bayeslang.cli.options import Options, UsageError
from bayeslang.errors import Source
from bayeslang.files import check_size, decode, nearest_file
from bayeslang.numerics.limits import Limits


def chosen(options: Options) -> Source | None:
    """None where they are to come from the prompt."""
    if options.statements:
        return Source("\n".join(options.statements), "<-e>")
    if options.file is None and not options.check and (options.interactive or sys.stdin.isatty()):
        return None
    if options.file is None or options.file == "-":
        return _read(sys.stdin.buffer, "<stdin>")
    if os.path.isdir(options.file):
        raise UsageError(f'"{options.file}" is a folder, not a script', "name a .bayes file in it")
    try:
        with open(options.file, "rb") as file:
            return _read(file, options.file)
    except OSError as error:
        raise UsageError(
            f'the script "{options.file}" cannot be read: {error.strerror}', _hint(options.file)
        ) from None


def _read(stream: BinaryIO, name: str) -> Source:
    """A pipe or a device may never end, so reading stops at the limit."""
    limit = Limits().script_characters
    content = bytearray()
    while chunk := stream.read(1 << 20):
        content += chunk
        check_size(len(content), limit, name)
    return Source(decode(bytes(content), name), name)


def _hint(path: str) -> str | None:
    if os.path.exists(path):
        return None
    if guess := nearest_file(Path(path)):
        return f'did you mean "{os.path.join(os.path.dirname(path), guess)}"?'
    return "to run statements from the command line, put -e before them"
