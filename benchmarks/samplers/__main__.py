"""Times eight shapes of model beside NumPyro and nutpie, at an equal standard error, as a Markdown table.

    python bootstrap.py with test benchmarks.samplers [SHAPE ...]

Every side has one core, and its CPU time counts. A peer takes 4 chains of 1,000 draws. The time of those
draws, but not of its start, compiling or warm-up, is then scaled to the error that bayeslang states for its
worst unknown. The exit status is 1 if the answers disagree.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import bayeslang
from benchmarks import table
from benchmarks.samplers.driver import numbers, options_of, output, peer_result
from benchmarks.samplers.shapes import SHAPES, write_table

_PEERS = ("numpyro", "nutpie")
_AGREE = 5.0
"""Standard errors. Among a thousand unknowns one is out by more than three."""


def _ours(script: str, folder: Path) -> dict:
    (file := folder / "shape.bayes").write_text(script, "utf-8")
    whole = output([sys.executable, "-m", "bayeslang", "--json", file])[1]
    bayeslang.Session(folder).run(script)  # So that no import is timed.
    start, answers = time.process_time(), bayeslang.Session(folder).run(script)
    sampling, (means, errors) = time.process_time() - start, numbers(answers).T
    return {"whole": whole, "sampling": sampling, "means": means, "errors": errors}


def _peer(name: str, shape: str, file: Path, options: argparse.Namespace) -> dict:
    module = ["benchmarks.samplers.side", name, shape, file]
    return peer_result(file.with_suffix(f".{name}.json"), module, options)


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
    options = options_of("benchmarks.samplers", __doc__, "shape", SHAPES)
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
    for shape in options.names:
        rows.append(_row(shape, options))
        print(table.line(rows[-1][0]), flush=True)
    _, colds, warms, agreed = zip(*rows, strict=True)
    cold, warm = (f"**{geometric_mean(ratios):.3g}×**" for ratios in (colds, warms))
    print(table.line(["geometric mean", *[""] * 4, cold, "", "", warm, ""]))
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
