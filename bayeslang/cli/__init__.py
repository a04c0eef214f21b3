"""The command line. It owns its process, so it alone may change what is global."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bayeslang.cli.options import Options, UsageError, read
from bayeslang.cli.script import chosen
from bayeslang.errors import Source

if TYPE_CHECKING:
    from bayeslang.cli.runner import Runner

_INTERRUPTED, _CLOSED_PIPE = 130, 141
"""The statuses that a shell gives a process that these signals end."""


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _prepare_process()
        return _run(read(arguments))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:  # Nothing more can be written, and Python must not try at exit.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return _CLOSED_PIPE if isinstance(error, BrokenPipeError) else 1


def _prepare_process() -> None:
    warnings.simplefilter("ignore")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Starting more takes longer than most scripts.
    gc.set_threshold(250_000)  # Imports make over 100,000 objects, and no garbage.
    atexit.register(gc.freeze)  # Nor is there any use in collecting them at the end.
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _run(options: Options) -> int:
    if options.version:
        from importlib.metadata import version

        print("bayeslang", version("bayeslang"), flush=True)
        return 0
    if options.lsp:
        from bayeslang.lsp.server import serve

        serve()
        return 0
    if options.format == "csv" and isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # A file keeps every key.
    try:
        return _run_script(options)
    except BrokenPipeError:
        raise
    except Exception as error:
        from bayeslang.cli.console import Console
        from bayeslang.cli.runner import report

        return report(error, Console(options.format))


def _run_script(options: Options) -> int:
    script = chosen(options)
    if script is None and options.report:
        raise UsageError("--report needs a script", "as in `bayeslang model.bayes --report model.html`")
    if script is None:
        from bayeslang import repl

        ready = _runner(options, None) if options.settings else None  # A bad --set is refused at once.
        repl.start(lambda: ready or _runner(options, None))
        return 0
    if options.check:
        from bayeslang.cli.check import check

        return check(script, options)
    runner = _runner(options, None if options.interactive else script)
    if options.report:
        from bayeslang.cli.reporting import run_and_report

        return run_and_report(runner, script, options)
    status = runner.run(*script)
    if options.interactive:
        from bayeslang import repl

        repl.start(lambda: runner)
        return 0
    return status


def _runner(options: Options, script: Source | None) -> "Runner":
    import logging

    from bayeslang.cli.runner import Runner

    logging.getLogger().addHandler(logging.NullHandler())  # Or Matplotlib's log reaches standard error.
    if not options.settings:
        return Runner(options, {})
    from bayeslang.cli.settings import constants

    return Runner(options, constants(options.settings, script))
