"""What the benchmarks beside samplers share: their options, a peer's run, and our answers as numbers."""

import argparse
import json
import os
import resource
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

import numpy as np

from benchmarks.measure import HERE, install_peers


def options_of(
    program: str, description: str | None, word: str, known: Collection[str]
) -> argparse.Namespace:
    """`names` are the chosen ones of `known`, each of which is a `word`."""
    parser = argparse.ArgumentParser(
        program, None, description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "names", nargs="*", metavar=word.upper(), help=f"of {', '.join(known)}; by default all"
    )
    parser.add_argument("--seed", type=int, default=1, help="of the simulation")
    parser.add_argument("--quick", action="store_true", help="for tuning: beside the peers' last results")
    parser.add_argument("--peers", type=Path, default=os.environ.get("BAYESLANG_PEERS"), help="their venv")
    parser.add_argument("--folder", type=Path, default=HERE.parent / ".benchmark_cache", help="for inputs")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no {word} `{unknown[0]}`; choose from {', '.join(known)}")
    options.names = options.names or list(known)
    options.folder.mkdir(parents=True, exist_ok=True)
    return options


def output(command: list) -> tuple[str, float]:
    """And the CPU seconds of the whole process."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, input="", capture_output=True, text=True, cwd=HERE.parent)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def peer_result(last: Path, module: list, options: argparse.Namespace) -> dict:
    """The JSON that a module prints in the peers' environment. It is kept in `last`, for `--quick`."""
    if not (options.quick and last.exists()):
        python = (options.peers or install_peers()).absolute() / "bin/python"
        last.write_text(output([python, "-m", *module])[0])
    return json.loads(last.read_text())


def numbers(answers: list) -> np.ndarray:
    """A row for each number: its value and its standard error."""
    each = [x for answer in answers for x in (answer.values() if answer.kind == "rows" else [answer])]
    return np.array([(float(answer.value), answer.abs_error / 3) for answer in each])
