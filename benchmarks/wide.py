"""Times every statement, function, family and method through each door, and lists the slowest first.

    python bootstrap.py with test benchmarks.wide [FOLDER_OR_FILE ...]

A script that has a size is run at two, ten times apart. The times are those of the larger, and the growth is
the worst ratio among the doors. The slowest step is the work up to one answer.

The command line is a whole process. The other doors count CPU time, in a process that has already run the
script once, but with none of that run's results at hand. `Session` parses and runs, and `compile` only runs.
The prompt takes a line at a time, with its echo, its toolbar and one completion, but no terminal. The
language server checks, runs, highlights and places the answers, and completes and hovers once, without its
pipes. The report is the command line's run with its page.
"""

import argparse
import cProfile
import io
import pstats
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pygls.workspace import PositionCodec

import bayeslang
from bayeslang.cli.options import read as read_options
from bayeslang.cli.reporting import run_and_report
from bayeslang.cli.runner import Runner
from bayeslang.completion import complete
from bayeslang.errors import Source
from bayeslang.files import Files
from bayeslang.lsp import features, worker
from bayeslang.lsp.document import Document
from bayeslang.lsp.messages import Answered, Job, ScriptProblem, ScriptRange, Snapshot, packed
from bayeslang.lsp.tokens import semantic_tokens
from bayeslang.repl import loop
from bayeslang.repl.prompt import MOST_SHOWN, toolbar
from benchmarks import table, workloads
from benchmarks.jobs import COMMAND
from benchmarks.measure import whole_process
from benchmarks.workloads import Workload


class DoorError(Exception):
    """A script has failed behind a door that raises no error."""


class Script(NamedTuple):
    file: Path
    text: str
    limits: bayeslang.Limits


class Timing(NamedTuple):
    script: Script
    seconds: dict[str, float]
    megabytes: float | None
    remark: str


def _session(script: Script) -> Callable:
    return partial(bayeslang.Session(script.file.parent, script.limits).run, script.text)


def _compiled(script: Script) -> Callable:
    return bayeslang.compile(script.text, files=script.file.parent, limits=script.limits).run


class _Typist:
    """Stands in for the line editor."""

    def __init__(self, script: Script) -> None:
        self.runner = Runner(read_options([str(script.file)]), {})
        self.lines = loop.entries(script.text.splitlines(keepends=True))

    def read(self) -> str:
        toolbar(*self.runner.session.latest_statements(MOST_SHOWN), 80)
        if (text := next(self.lines, None)) is None:
            raise EOFError
        complete(text.strip()[:-1], self.runner.session, asked=False)
        return text

    def say(self, *_: str) -> None:
        pass

    def type(self) -> None:
        while loop.turn(self, lambda: self.runner):
            pass


def _served(script: Script) -> None:
    document = Document("file:///script.bayes", 1, script.text, PositionCodec(), Files(script.file.parent))
    for report in worker.run(Job(document.script, document.files, script.limits.seconds)):
        packed(report)
        if isinstance(report, Answered | ScriptProblem):
            (document.answers if isinstance(report, Answered) else document.problems).append(report)
        elif isinstance(report, Snapshot):
            features.completions(document, len(document.text), report, asked=True)
    features.hover(document, document.text.rfind("\n") + 1)
    semantic_tokens(document)
    features.inlay_hints(document, document.range(ScriptRange(0, len(document.text))))
    for each in document.diagnostics():
        if each.severity.name != "Information":
            raise DoorError(each.message)


def _reported(script: Script) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = read_options([str(script.file), "--report", str(Path(folder, "page.html"))])
        run_and_report(Runner(options, {}), Source(script.text, str(script.file)), options)


_DOORS: dict[str, Callable[[Script], Callable]] = {
    "session": _session,
    "compile": _compiled,
    "prompt": lambda script: _Typist(script).type,
    "server": lambda script: partial(_served, script),
    "report": lambda script: partial(_reported, script),
}
"""Each gives the work to time."""
_HEADINGS = {
    "cli": "command line",
    "session": "`Session`",
    "compile": "`compile`",
    "prompt": "prompt",
    "server": "language server",
    "report": "report",
}


def _clock(work: Callable) -> float:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as complaints:
        start = time.process_time()
        work()
        seconds = time.process_time() - start
    if error := re.search("^error: (.*)", complaints.getvalue(), re.MULTILINE):
        raise DoorError(error[1])
    return seconds


def _slowest_step(script: Script) -> str:
    steps, start = [], time.process_time()
    for output in bayeslang.Session(script.file.parent, script.limits).stream(script.text):
        if isinstance(output, bayeslang.Answer):
            now = time.process_time()
            steps.append((now - start, " ".join(output.query.split())[:40], output.method or "text"))
            start = now
    return "`{1}`, {2}".format(*max(steps)) if steps else ""


def _clear(scratch: Path) -> None:
    """Removes what the workloads write, and will not write over."""
    for file in (*scratch.glob("work.*"), *scratch.glob("summary.*")):
        file.unlink()


def timed(script: Script, doors: list[str], scratch: Path) -> Timing:
    seconds, megabytes, door, start = {}, None, "session", time.process_time()
    try:
        _clear(scratch)
        remark = _slowest_step(script)  # If it passes the limit, the doors that have none are not tried.
        for door in doors:
            _clear(scratch)
            start = time.process_time()
            if door != "cli":
                seconds[door] = _clock(_DOORS[door](script))
                continue
            seconds[door], megabytes, _, complaint = whole_process([COMMAND, script.file])
            if complaint is not None:
                raise DoorError(complaint.strip())
    except (bayeslang.BayesError, DoorError) as error:
        seconds.setdefault(door, time.process_time() - start)
        remark = f"**error**, {_HEADINGS[door]}: {str(error).splitlines()[0]}"
    return Timing(script, seconds, megabytes, remark)


def row(workload: Workload, timings: list[Timing]) -> list[str]:
    small, (_, seconds, megabytes, remark) = timings[0], timings[-1]
    ratios = [
        (seconds[door] / max(before, 1e-6), door) for door, before in small.seconds.items() if door in seconds
    ]
    if errors := [each.remark for each in timings if each.remark.startswith("**error")]:
        remark = errors[0]
    return [
        workload.name,
        f"{10 * workload.size:,}" if workload.size else "",
        *(table.duration(seconds[door]) if door in seconds else "" for door in _HEADINGS),
        f"{max(ratios)[0]:.1f}×, {_HEADINGS[max(ratios)[1]]}" if workload.size and not errors else "",
        f"{megabytes:.0f}" if megabytes else "",
        remark.replace("|", r"\|"),
    ]


def _profile(name: str, timing: Timing, scratch: Path) -> None:
    """Its slowest door in this process."""
    door = max(_DOORS, key=lambda door: timing.seconds.get(door, 0))
    print(f"\n### {name}, {_HEADINGS[door]}\n\n```")
    _clear(scratch)
    with cProfile.Profile() as profile:
        try:
            _clock(_DOORS[door](timing.script))
        except (bayeslang.BayesError, DoorError) as error:
            print(error)
    pstats.Stats(profile).strip_dirs().sort_stats("tottime").print_stats(8).sort_stats("cumtime").print_stats(
        35
    )
    print("```")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "benchmarks.wide", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="FOLDER_OR_FILE", help="more .bayes files to time")
    add("--match", type=re.compile, default="", help="only names that match this regular expression")
    add("--doors", nargs="+", choices=_HEADINGS, default=list(_HEADINGS))
    add("--seconds", type=float, default=20, help="give up on a script after so many")
    add("--profile", type=int, default=0, metavar="N", help="profile the N slowest")
    options = parser.parse_args()
    if missing := [path for path in options.paths if not path.exists()]:
        parser.error(f"there is no file or folder {missing[0]}")
    return options


def _scripts(workload: Workload, stem: Path, limits: bayeslang.Limits) -> list[Script]:
    """At each size, written to files along with those that they read."""
    scripts = []
    for size in [workload.size, 10 * workload.size] if workload.size else [None]:
        script = Script(Path(f"{stem}-{size}.bayes"), workload.at(size), limits)
        script.file.write_text(script.text, encoding="utf-8")
        workloads.write_files(stem.parent, script.text)
        scripts.append(script)
    return scripts


def main() -> None:
    options = _options()
    limits = bayeslang.Limits(seconds=options.seconds)
    files = (
        file
        for path in options.paths
        for file in (sorted(path.rglob("*.bayes")) if path.is_dir() else [path])
    )
    own = {Workload(str(file), file.read_text(encoding="utf-8-sig")): file for file in files}
    chosen = [each for each in (*workloads.workloads(), *own) if options.match.search(each.name)]
    with tempfile.TemporaryDirectory() as folder:
        scratch, results = Path(folder), []
        for number, each in enumerate(chosen, 1):
            print(f"{number}/{len(chosen)} {each.name}", file=sys.stderr)
            if each in own:
                scripts = [Script(own[each], each.text, limits)]
            else:
                scripts = _scripts(each, scratch / str(number), limits)
            results.append((each, [timed(script, options.doors, scratch) for script in scripts]))
        results.sort(key=lambda result: max(result[1][-1].seconds.values()), reverse=True)
        print(table.heading(["script", "size", *_HEADINGS.values(), "growth", "MB", "slowest step"]))
        for each, timings in results:
            print(table.line(row(each, timings)))
        for each, timings in results[: options.profile]:
            _profile(each.name, timings[-1], scratch)


if __name__ == "__main__":
    main()
