"""Times every statement, function, family and method through each door, and lists the slowest first.

    python bootstrap.py with test benchmarks.wide [FOLDER_OR_FILE ...]

Each time is of one run, with no other run's results at hand. The command line is a whole process; `Session`
parses and runs, and `compile` only runs, both in a process that has already run the script once. The slowest
step is the work up to one answer, which shows a question that does an earlier one's work again.
"""

import argparse
import cProfile
import pstats
import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import bayeslang
from benchmarks import table, workloads
from benchmarks.jobs import COMMAND
from benchmarks.measure import whole_process

_DOORS = ["cli", "session", "compile"]


class Timing(NamedTuple):
    name: str
    file: Path
    seconds: dict[str, float]
    megabytes: float | None
    remark: str


def _clock(work: Callable) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _slowest_step(session: bayeslang.Session, text: str) -> str:
    steps, start = [], time.perf_counter()
    for output in session.stream(text):
        if isinstance(output, bayeslang.Answer):
            now = time.perf_counter()
            steps.append((now - start, " ".join(output.query.split())[:40], output.method or "text"))
            start = now
    return "`{1}`, {2}".format(*max(steps)) if steps else ""


def _time(name: str, file: Path, doors: list[str], limits: bayeslang.Limits, saved: Path) -> Timing:
    """`saved` is what the example of `save` writes, and will not write over."""
    text, options = file.read_text(encoding="utf-8-sig"), {"files": file.parent, "limits": limits}
    seconds, megabytes, start = {}, None, time.perf_counter()
    try:
        remark = _slowest_step(bayeslang.Session(**options), text)
        runs = {
            "session": partial(bayeslang.Session(**options).run, text),
            "compile": bayeslang.compile(text, **options).run,
        }
        for door in filter(runs.get, doors):
            saved.unlink(missing_ok=True)
            seconds[door] = _clock(runs[door])
    except bayeslang.BayesError as error:
        seconds["session"], remark = time.perf_counter() - start, f"**error**: {str(error).splitlines()[0]}"
    if "cli" in doors and seconds.get("session", 0) < limits.seconds:  # It has no limit of its own.
        saved.unlink(missing_ok=True)
        seconds["cli"], megabytes, _, complaint = whole_process([COMMAND, file])
        if complaint is not None and not remark.startswith("**error"):
            remark = f"**error**, on the command line: {complaint.strip().splitlines()[0]}"
    return Timing(name, file, seconds, megabytes, remark)


def _profile(timing: Timing, limits: bayeslang.Limits) -> None:
    print(f"\n### {timing.name}\n\n```")
    with cProfile.Profile() as profile:
        try:
            bayeslang.Session(timing.file.parent, limits).run(timing.file.read_text(encoding="utf-8-sig"))
        except bayeslang.BayesError as error:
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
    add("--doors", nargs="+", choices=_DOORS, default=_DOORS)
    add("--seconds", type=float, default=20, help="give up on a script after so many")
    add("--profile", type=int, default=0, metavar="N", help="profile the N slowest")
    options = parser.parse_args()
    if missing := [path for path in options.paths if not path.exists()]:
        parser.error(f"there is no file or folder {missing[0]}")
    return options


def main() -> None:
    options = _options()
    limits = bayeslang.Limits(seconds=options.seconds)
    with tempfile.TemporaryDirectory() as scratch:
        workloads.write_files(Path(scratch))
        files = {}
        for number, (name, text) in enumerate(workloads.scripts()):
            files[name] = Path(scratch, f"{number}.bayes")
            files[name].write_text(text, encoding="utf-8")
        for path in options.paths:
            files |= {
                str(file): file for file in (sorted(path.rglob("*.bayes")) if path.is_dir() else [path])
            }
        names, timings = list(filter(options.match.search, files)), []
        for number, name in enumerate(names, 1):
            print(f"{number}/{len(names)} {name}", file=sys.stderr)
            timings.append(_time(name, files[name], options.doors, limits, Path(scratch, "work.bayes")))
        timings.sort(key=lambda timing: max(timing.seconds.values()), reverse=True)
        print(table.heading(["script", "command line", "`Session`", "`compile`", "MB", "slowest step"]))
        for name, _, seconds, megabytes, remark in timings:
            times = (table.duration(seconds[door]) if door in seconds else "" for door in _DOORS)
            print(
                table.line(
                    [name, *times, f"{megabytes:.0f}" if megabytes else "", remark.replace("|", r"\|")]
                )
            )
        for timing in timings[: options.profile]:
            _profile(timing, limits)


if __name__ == "__main__":
    main()
