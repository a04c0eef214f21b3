"""Checks fourteen models of applied statistics against long runs of NumPyro, as a Markdown table.

    python bootstrap.py with test benchmarks.applied [MODEL ...]

The mean and the sd of each unknown are compared. A gap is a difference over its standard error, which is that
of both sides together. The exit status is 1 if a script is refused, or a gap is too large to be chance.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import bayeslang
from benchmarks import table
from benchmarks.applied.datasets import MODELS
from benchmarks.measure import HERE, install_peers
from benchmarks.samplers.shapes import write_table

_AGREE = 4.5
"""Among a thousand gaps, chance gives one this large in about 1 run of 100."""
_WORDS = ("mean", "sd")


def _peer(model: str, file: Path, options: argparse.Namespace) -> dict:
    last = file.with_suffix(".numpyro.json")
    if not (options.quick and last.exists()):
        python = (options.peers or install_peers()).absolute() / "bin/python"
        command = [python, "-m", "benchmarks.applied.with_numpyro", model, file]
        done = subprocess.run(command, capture_output=True, text=True, cwd=HERE.parent)
        if done.returncode:
            sys.exit(done.stderr)
        last.write_text(done.stdout)
    return json.loads(last.read_text())


def _ours(script: str, folder: Path, seed: int) -> np.ndarray:
    """A row for each number: its value and its standard error."""
    answers = bayeslang.Session(files=folder, seed=seed).run(script)
    each = [x for answer in answers for x in (answer.values() if answer.kind == "rows" else [answer])]
    return np.array([(float(answer.value), answer.abs_error / 3) for answer in each])


def _row(model: str, options: argparse.Namespace) -> tuple[list[str], bool]:
    simulate, asked = MODELS[model]
    file = options.folder.resolve() / f"applied-{model}-{options.seed}.csv"
    write_table(file, simulate(np.random.default_rng(options.seed)))
    script = f'data d = "{file.name}"\n' + (HERE / f"applied/scripts/{model}.bayes").read_text("utf-8")
    script += "".join(f"{word} {name}\n" for word in _WORDS for name in asked)
    file.with_suffix(".bayes").write_text(script, "utf-8")
    peer, start = _peer(model, file, options), time.process_time()
    checks = [f"{peer['rhat']:.3f}", str(peer["divergent"])]
    try:
        ours = _ours(script, file.parent, options.seed)
    except bayeslang.BayesError as error:
        return [model, "", f"**{error.message}**", "", "", "", *checks], False
    seconds, theirs = time.process_time() - start, np.concatenate([peer[word] for word in _WORDS])
    gaps = np.abs(ours[:, 0] - theirs[:, 0]) / np.hypot(ours[:, 1], theirs[:, 1])
    count = len(peer["sd"])
    errors = (f"{np.max(side[:count, 1] / theirs[count:, 0]):.1%}" for side in (ours, theirs))
    return [model, str(count), f"{seconds:.2g} s", *errors, f"{gaps.max():.1f}", *checks], gaps.max() < _AGREE


def main() -> int:
    parser = argparse.ArgumentParser(
        "benchmarks.applied", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"of {', '.join(MODELS)}; by default all")
    parser.add_argument("--seed", type=int, default=1, help="of the simulated data, and of bayeslang's draws")
    parser.add_argument("--quick", action="store_true", help="beside the peer's last answers")
    parser.add_argument("--peers", type=Path, default=os.environ.get("BAYESLANG_PEERS"), help="their venv")
    parser.add_argument("--folder", type=Path, default=HERE.parent / ".benchmark_cache", help="for inputs")
    options = parser.parse_args()
    if unknown := [model for model in options.models if model not in MODELS]:
        parser.error(f"there is no model `{unknown[0]}`; choose from {', '.join(MODELS)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    headings = [
        "model",
        "unknowns",
        "CPU time",
        "error",
        "peer's",
        "worst gap",
        "peer's R-hat",
        "divergences",
    ]
    print(table.heading(headings), flush=True)
    agreed = []
    for model in options.models or MODELS:
        cells, agrees = _row(model, options)
        print(table.line(cells), flush=True)
        agreed.append(agrees)
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
