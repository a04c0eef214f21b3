"""Read, run, echo."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING

from prompt_toolkit.application import create_app_session
from prompt_toolkit.output import create_output
from prompt_toolkit.output.plain_text import PlainTextOutput
from prompt_toolkit.utils import is_dumb_terminal

from bayeslang import catalogue
from bayeslang.repl.prompt import Prompt
from bayeslang.syntax import parse, tree
from bayeslang.syntax.partial import read_draft

if TYPE_CHECKING:
    from bayeslang.cli.runner import Runner

_LEAVING = re.compile(r"\s*(quit|exit)(\(\))?[\s;]*", re.IGNORECASE)


def start(make_runner: "Callable[[], Runner]") -> None:
    """Runs what the user types until they leave. `make_runner` is slow, so it runs behind the prompt."""
    if not sys.stdin.isatty():
        runner = make_runner()
        for text in entries(sys.stdin):
            if _leaves(text, runner):
                break
            runner.run(text)
        return
    # The prompt stays on the terminal when the answers go to a file.
    terminal = PlainTextOutput(sys.stderr) if is_dumb_terminal() else create_output(always_prefer_tty=True)
    with create_app_session(output=terminal), ThreadPoolExecutor(1) as background:
        prompt = Prompt()
        loading = background.submit(_load, make_runner, prompt)
        while turn(prompt, loading.result):
            pass


def _load(make_runner: "Callable[[], Runner]", prompt: Prompt) -> "Runner":
    """Also imports what the first statements need: Ctrl-C cannot reach this thread and leave it half done."""
    runner = make_runner()
    catalogue.families()
    prompt.follow(runner.session)
    import_module("scipy.special")
    return runner


def turn(prompt: Prompt, ready: "Callable[[], Runner]") -> bool:
    """Whether there is to be another."""
    try:
        text = prompt.read()
    except KeyboardInterrupt:
        return True
    except EOFError:
        return False
    try:
        runner = ready()
        if _leaves(text, runner):
            return False
        _run(text, runner, prompt)
    except KeyboardInterrupt:
        prompt.say("", "interrupted; the model is as it was before that statement")
    return True


def _run(text: str, runner: "Runner", prompt: Prompt) -> None:
    from bayeslang.cli.runner import report

    status = runner.run(text)
    try:
        if status == 0 and _ends_in_update(text):
            prompt.say(*runner.session.beliefs())
    except Exception as error:  # No fault may cost the user their model.
        report(error, runner.console)


def _leaves(text: str, runner: "Runner") -> bool:
    match = _LEAVING.fullmatch(text)
    return match is not None and match[1] not in runner.session.names()


def _ends_in_update(text: str) -> bool:
    match parse(text):
        case (*_, tree.Declare("prior") | tree.ObserveCount() | tree.ObserveDraws() | tree.ObserveEvent()):
            return True
    return False


def entries(lines: Iterable[str]) -> Iterator[str]:
    """A whole statement at a time."""
    text = ""
    for line in lines:
        text += line
        if not read_draft(text).unfinished:
            yield text
            text = ""
    yield text
