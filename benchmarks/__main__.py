"""Runs bayeslang beside its peers, checks every side's answers, and prints a Markdown table.

    python bootstrap.py with test benchmarks [JOB ...]

The exit status is 1 if a side fails or the answers disagree; a missed target is only reported.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from functools import cache
from itertools import islice
from pathlib import Path

from benchmarks import measure, table
from benchmarks.jobs import JOBS, Bench, Job, Row
from benchmarks.measure import HERE, Result, SideError

_METHOD = """Times and peak memory are medians, with the sides taking turns. Cold is a whole process;
warm is a compiled program, given new numbers on every run. Digits are those of an answer's worst number,
against an independent reference; `+` marks that reference's own limit. Samplers take 4 chains of 1,000 draws.
The ratio is the peer's time over bayeslang's, and a target is set against the fastest of its peers."""


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "benchmarks", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; by default all")
    add("--only", choices=["cold", "warm"], help="only these rows")
    add("--rounds", type=int, help="in place of each row's own number")
    add("--quick", action="store_true", help="for tuning: one round, beside the peers' last times")
    add(
        "--peers",
        type=Path,
        default=os.environ.get("BAYESLANG_PEERS"),
        help="or $BAYESLANG_PEERS: their venv",
    )
    add("--folder", type=Path, default=HERE.parent / ".benchmark_cache", help="for inputs and last times")
    options = parser.parse_args()
    if unknown := [job for job in options.jobs if job not in JOBS]:
        parser.error(f"there is no job `{unknown[0]}`; choose from {', '.join(JOBS)}")
    if options.rounds is not None and not 1 <= options.rounds <= 20:
        parser.error("--rounds is from 1 to 20")
    if options.peers and not (options.peers / "bin/python").exists():
        parser.error(f"{options.peers} is not a virtual environment")
    return options


def _imports(row: Row, case: dict) -> bool:
    ours = row.sides[0]
    command = [sys.executable, "-X", "importtime", *ours.command]
    log = subprocess.run(command, input=ours.script(case), capture_output=True, text=True, check=True).stderr
    return bool(re.search(rf"\| +{row.without}$", log, re.MULTILINE))


def _run(name: str, job: Job, options: argparse.Namespace, pooled: list) -> bool:
    """Prints a job's rows, and says whether all its answers agree. Pooled rows are added to that list."""
    first, agreed = next(job.cases), True
    reference = cache(lambda case: job.reference(**json.loads(case)))
    most = max(((options.rounds or row.rounds) + 1) * row.batch for row in job.rows)
    cases = [first, *islice(job.cases, most)]
    for number, row in enumerate(job.rows):
        if options.only == ("cold" if row.batch else "warm"):
            continue
        last = options.folder / f"last-{name}-{number}.json"
        reused = options.quick and last.exists()
        sides = row.sides[:1] if reused else [side for side in row.sides if shutil.which(side.command[0])]
        size, count = row.batch, options.rounds or (1 if reused else row.rounds)
        warm_up, *rounds = (cases[i * size : (i + 1) * size] for i in range(count + 1))
        start, rounds = (measure.warm, rounds) if size else (measure.cold, [[first]] * count)
        results = measure.compare(sides, start, rounds, lambda case: reference(json.dumps(case)), warm_up)
        if reused:
            results = {side: Result(*x) for side, x in json.loads(last.read_text()).items()} | results
        else:
            last.write_text(json.dumps(results))
        imported = bool(row.without) and _imports(row, first)
        print(*table.lines(name, row, results, job.vouched, imported, reused), sep="\n", flush=True)
        pooled += [(row, results)] * row.is_pooled
        agreed &= all(result.agrees for result in results.values())
    return agreed


def main() -> int:
    options = _options()
    options.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(
        (options.peers or measure.install_peers()).absolute() / "bin/python", options.folder.resolve()
    )
    names, passed, pooled = options.jobs or list(JOBS), True, []
    if options.quick:
        print("**A quick run, for tuning only: a peer marked `earlier run` was not timed in this one.**\n")
    print(table.heading(table.HEADINGS), flush=True)
    for name in names:
        try:
            passed &= _run(name, JOBS[name](bench), options, pooled)
        except SideError as error:
            print(f"{name}: {error}", file=sys.stderr)
            print(table.line([name, *[""] * (len(table.HEADINGS) - 2), "**failed**"]), flush=True)
            passed = False
    if pooled:
        print(table.pooled(pooled))
    machine = f"{platform.system()} on {os.cpu_count()} {platform.machine()} cores"
    print(f"\n{machine}, Python {platform.python_version()}. {_METHOD}\n")
    for name in names:
        print(f"- `{name}`: {' '.join(JOBS[name].__doc__.split())}")
    if "rate" in names and not shutil.which("Rscript"):
        print(
            "\nRscript is not installed, so its rows are left out. Debian and conda-forge call it `r-base`."
        )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
