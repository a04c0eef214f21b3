"""Times eight shapes of model beside NumPyro and nutpie, at an equal standard error, as a Markdown table.

    python bootstrap.py with test benchmarks.samplers [SHAPE ...]

Every side has one core, and its CPU time counts. A peer takes 4 chains of 1,000 draws. The time of those
draws, but not of its start, compiling or warm-up, is then scaled to the error that bayeslang states for its
worst unknown. The exit status is 1 if the answers disagree.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import bayeslang
from benchmarks import table
from benchmarks.measure import HERE, install_peers
from benchmarks.samplers.shapes import SHAPES, write_table

_PEERS = ("numpyro", "nutpie")
_AGREE = 5.0
"""Standard errors. Among a thousand unknowns one is out by more than three."""


def _output(command: list, text: str = "") -> tuple[str, float]:
    """And the CPU seconds of the whole process."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, input=text, capture_output=True, text=True, cwd=HERE.parent)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _ours(script: str, folder: Path) -> dict:
    (file := folder / "shape.bayes").write_text(script, "utf-8")
    whole = _output([sys.executable, "-m", "bayeslang", "--json", file])[1]
    bayeslang.Session(folder).run(script)  # So that no import is timed.
    start, answers = time.process_time(), bayeslang.Session(folder).run(script)
    sampling, each = time.process_time() - start, []
    for answer in answers:
        each += list(answer.values()) if answer.kind == "rows" else [answer]
    means, errors = np.array([(float(answer.value), answer.abs_error / 3) for answer in each]).T
    return {"whole": whole, "sampling": sampling, "means": means, "errors": errors}


def _peer(name: str, shape: str, file: Path, options: argparse.Namespace) -> dict:
    last = file.with_suffix(f".{name}.json")
    if not (options.quick and last.exists()):
        python = (options.peers or install_peers()).absolute() / "bin/python"
        last.write_text(_output([python, "-m", "benchmarks.samplers.side", name, shape, file])[0])
    return json.loads(last.read_text())


def _row(shape: str, options: argparse.Namespace) -> tuple[list[str], float, float, bool]:
    file = options.folder.resolve() / f"{shape}-{options.seed}.csv"
    write_table(file, SHAPES[shape].simulate(np.random.default_rng(options.seed))[0])
    peers = {name: _peer(name, shape, file, options) for name in _PEERS}
    ours = _ours(f'data d = "{file.name}"\n{SHAPES[shape].script()}', file.parent)
    sds = np.mean([peer["sds"] for peer in peers.values()], axis=0)
    error, *errors = (np.max(side["errors"] / sds) for side in (ours, *peers.values()))
    more = {
        name: peers[name]["drawing"] * ((own / error) ** 2 - 1)
        for name, own in zip(peers, errors, strict=True)
    }
    wholes = [peer["whole"] + more[name] for name, peer in peers.items()]
    sampling = peers["nutpie"]["sampling"] + more["nutpie"]
    gaps = [
        np.abs(ours["means"] - p["means"]) / np.hypot(ours["errors"], p["errors"]) for p in peers.values()
    ]
    cold, warm = min(wholes) / ours["whole"], sampling / ours["sampling"]
    cells = [shape, f"{error:.2%}", *(f"{x:.3g} s" for x in (ours["whole"], *wholes)), f"{cold:.3g}×"]
    cells += [f"{ours['sampling']:.3g} s", f"{sampling:.3g} s", f"{warm:.3g}×", f"{np.max(gaps):.1f}"]
    return cells, cold, warm, bool(np.max(gaps) < _AGREE)


def main() -> int:
    parser = argparse.ArgumentParser(
        "benchmarks.samplers", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"of {', '.join(SHAPES)}; by default all")
    parser.add_argument("--seed", type=int, default=1, help="of the simulated data")
    parser.add_argument("--quick", action="store_true", help="for tuning: beside the peers' last times")
    parser.add_argument("--peers", type=Path, default=os.environ.get("BAYESLANG_PEERS"), help="their venv")
    parser.add_argument("--folder", type=Path, default=HERE.parent / ".benchmark_cache", help="for inputs")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    headings = [
        "shape",
        "error",
        "whole process",
        "NumPyro",
        "nutpie",
        "ratio",
        "imported",
        "nutpie, compiled",
    ]
    print(table.heading([*headings, "ratio", "worst gap"]), flush=True)
    rows = []
    for shape in options.shapes or SHAPES:
        rows.append(_row(shape, options))
        print(table.line(rows[-1][0]), flush=True)
    _, colds, warms, agreed = zip(*rows, strict=True)
    cold, warm = (f"**{geometric_mean(ratios):.3g}×**" for ratios in (colds, warms))
    print(table.line(["geometric mean", *[""] * 4, cold, "", "", warm, ""]))
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
