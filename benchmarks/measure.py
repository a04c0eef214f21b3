"""Runs the sides of one row in turn, round after round, each in processes of its own."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from sys import executable
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
_STOPWATCH = [executable, "-I", "-S", HERE / "stopwatch.py"]


class Side(NamedTuple):
    name: str
    command: Sequence[str | Path]
    """It reads and writes the lines of worker.py, unless it has a `script`."""
    script: Callable[[dict], str] | None = None
    """For bayeslang's command line: the text that asks a case."""
    agrees: float = 6
    """With fewer correct digits than this, its answer is another answer. 0 if its question differs."""
    scale: int = 1
    """It does one part in this many of the work, and its time is multiplied by it."""
    rival: bool = True
    """The row's target is set against the fastest rival."""


class Result(NamedTuple):
    seconds: float
    megabytes: float
    digits: float
    """Of the worst number in an answer, at the median of the rounds."""
    agrees: bool


class SideError(Exception):
    """A side's process failed."""


def install_peers() -> Path:
    environment, wanted = HERE.parent / ".venv-peers", HERE / "peers/requirements.txt"
    installed = environment / wanted.name
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        print(f"Installing the peers into {environment} ...", file=sys.stderr)
        venv.create(environment, with_pip=True)
        if subprocess.call([environment / "bin/pip", "install", "-q", "-r", wanted], stdout=sys.stderr):
            sys.exit("The installation failed; pip's message is above.")
        shutil.copy(wanted, installed)
    return environment


def whole_process(command: Sequence[str | Path], text: str = "") -> tuple[float, float, str, str | None]:
    """Its seconds, megabytes and output, and its complaint if it failed."""
    done = subprocess.run([*_STOPWATCH, *command], input=text, capture_output=True, **_options())
    if not done.stdout:
        raise SideError(done.stderr)
    output, _, last = done.stdout.rstrip().rpartition("\n")
    return *json.loads(last), output, done.stderr if done.returncode else None


def _options() -> dict:
    return {"encoding": "utf-8", "env": os.environ | {"PYTHONPATH": str(HERE.parent)}}


def _flat(value) -> list[float]:
    """The numbers in the `value` of a JSON answer; of a distribution, its table."""
    if isinstance(value, dict):
        value = list(value.get("table", value).values())
    return [x for part in value for x in _flat(part)] if isinstance(value, list) else [value]


@contextmanager
def cold(side: Side, megabytes: list[float]) -> Iterator[Callable]:
    def run(cases):
        text = side.script(cases[0]) if side.script else json.dumps(cases) + "\n"
        seconds, peak, output, complaint = whole_process(side.command, text)
        if complaint is not None:
            raise SideError(f"{side.name} failed:\n{complaint}")
        megabytes.append(peak)
        lines = [json.loads(line) for line in output.splitlines()]
        return [seconds], _flat([line["value"] for line in lines]) if side.script else lines[0][1]

    yield run


@contextmanager
def warm(side: Side, megabytes: list[float]) -> Iterator[Callable]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen([*_STOPWATCH, *side.command], stderr=log, **pipes, **_options()) as process,
    ):

        def run(cases):
            print(json.dumps(cases), file=process.stdin, flush=True)
            reply = process.stdout.readline()
            if not reply.startswith("[["):
                log.seek(0)
                raise SideError(f"{side.name} failed:\n{log.read()}")
            return json.loads(reply)

        yield run
        megabytes.append(json.loads(process.communicate()[0])[1])


def digits(numbers: Sequence[float], right: Sequence[float]) -> float:
    """Correct significant digits of the worst number. The reference may cover only the first ones."""
    errors = [abs(x - y) / (abs(y) or 1) for x, y in zip(numbers, right, strict=False)]
    if len(numbers) < len(right) or not all(map(math.isfinite, errors)):
        return 0.0
    return max(0.0, -math.log10(max(*errors, 1e-16)))


def compare(
    sides: Sequence[Side], start: Callable, rounds: Sequence[list[dict]], reference: Callable, warm_up: list
) -> dict[str, Result]:
    """Each side answers `warm_up` untimed, then each round's cases; a round's first answer is checked."""
    seconds, megabytes, correct = ({side.name: [] for side in sides} for _ in range(3))
    with ExitStack() as stack:
        runs = {side.name: stack.enter_context(start(side, megabytes[side.name])) for side in sides}
        for run in runs.values() if warm_up else ():
            run(warm_up)
        for cases, right in [(cases, reference(cases[0])) for cases in rounds]:
            for name, run in runs.items():
                times, numbers = run(cases)
                seconds[name] += times
                correct[name].append(digits(numbers, right))
    return {
        side.name: Result(
            median(seconds[side.name]) * side.scale,
            median(megabytes[side.name]),
            median(correct[side.name]),
            min(correct[side.name]) >= side.agrees,
        )
        for side in sides
    }
