"""`--report OUT.html`."""

import os
from collections.abc import Iterable
from pathlib import Path

from bayeslang.cli.options import Options, UsageError
from bayeslang.cli.runner import Runner
from bayeslang.errors import BayesError, Source
from bayeslang.files import write_whole
from bayeslang.report import Transcript, page


def run_and_report(runner: Runner, script: Source, options: Options) -> int:
    """Gives the exit status. A script that fails still has its report."""
    name, session = options.report or "", runner.session
    if not Path(name).parent.is_dir() or os.path.isdir(name):
        raise UsageError(
            f'the report "{name}" cannot be written there', "name a file in a folder that exists"
        )
    _check_not_among(name, [Path(options.file or "-")])
    transcript = Transcript(*script, options.digits)
    status = runner.run(*script, transcript)
    _check_not_among(name, session.files.inputs)
    text = page(transcript, options.seed, session.files.inputs, options.settings)
    try:
        write_whole(Path(name), text.encode())
    except OSError as error:
        raise BayesError(f'the report "{name}" cannot be written: {error.strerror}') from None
    return status


def _check_not_among(name: str, inputs: Iterable[Path]) -> None:
    if os.path.exists(name) and any(path.exists() and path.samefile(name) for path in inputs):
        raise UsageError(
            f'the report would replace "{name}", which is read in this run', "choose another name"
        )
