"""The command line's arguments."""

import argparse
import re
import sys
from collections.abc import Callable, Sequence

from bayeslang.errors import BayesError

_EPILOGUE = """\
With no script, bayeslang opens a prompt, where `help` gives a tour of the language.

  bayeslang -e 'prior p ~ beta(1, 1); observe 4 of 18; credible 0.9 shortest'

`bayeslang lsp` is the language server, for an editor to start.

Exit status: 0; 1 for an error in the script; 2 for wrong usage; 3 for a failed `assert`."""


class UsageError(BayesError):
    """A mistake in the command, not in the script."""


class Options(argparse.Namespace):
    file: str | None
    statements: list[str]
    interactive: bool
    settings: list[str]
    format: str
    digits: int
    seed: int
    report: str | None
    check: bool
    version: bool
    lsp = False


def parser() -> argparse.ArgumentParser:
    command = argparse.ArgumentParser(
        prog="bayeslang",
        usage="%(prog)s [OPTIONS] [FILE | -e STATEMENTS]\n       %(prog)s lsp",
        description="A small language for Bayesian inference.",
        epilog=_EPILOGUE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    script, output = command.add_mutually_exclusive_group(), command.add_mutually_exclusive_group()
    script.add_argument(
        "file", nargs="?", metavar="FILE", help="the script; - or a pipe reads standard input"
    )
    script.add_argument("-e", dest="statements", action="append", default=[], help="run these statements")
    add = command.add_argument
    add("-i", dest="interactive", action="store_true", help="stay at the prompt after the script")
    add(
        "--set",
        dest="settings",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="override `let NAME`",
    )
    output.add_argument(
        "--json", dest="format", action="store_const", const="json", help="one JSON object a line"
    )
    output.add_argument("--csv", dest="format", action="store_const", const="csv", help="each answer as CSV")
    add("--digits", type=_whole(1, 1000), default=6, metavar="N", help="significant digits (default: 6)")
    add("--seed", type=_whole(0, 2**64 - 1), default=0, metavar="N", help="the seed of draws (default: 0)")
    add("--report", type=_page, metavar="OUT.html", help="also write the script and its answers as a page")
    add("--check", action="store_true", help="check syntax, names and parameters, and run nothing")
    add("--version", action="store_true", help="print the version")
    command.set_defaults(format="text")
    return command


def read(arguments: Sequence[str] | None) -> Options:
    command = parser()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments in (["lsp"], ["lsp", "--stdio"]):  # Some clients add that option, for what is the only way.
        return command.parse_args([], Options(lsp=True))
    options = command.parse_args(_attached(arguments), Options())
    if options.check and options.interactive:
        command.error("--check runs nothing, so it cannot go with -i")
    if options.report and (options.check or options.interactive):
        command.error("--report is of one whole run, so it cannot go with --check or -i")
    return options


def _attached(arguments: Sequence[str]) -> list[str]:
    """With `-e` joined to statements that start with a minus, which argparse would take for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] == ["-e"] and re.match(r"-(?!-|[eih]?$)", argument):
            joined[-1] += argument
        else:
            joined.append(argument)
    return joined


def _page(name: str) -> str:
    """The ending keeps a slip such as `--report model.bayes` from replacing the script."""
    if not name.lower().endswith((".html", ".htm")):
        raise argparse.ArgumentTypeError(f"expected a name that ends in .html, not {name!r}")
    return name


def _whole(low: int, high: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isdecimal() and len(text) < 30 and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"expected a whole number from {low} to {high}, not {text!r}")
        return int(text)

    return convert
