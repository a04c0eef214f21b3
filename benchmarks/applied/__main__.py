"""Checks fourteen models of applied statistics against long runs of NumPyro, as a Markdown table.

    python bootstrap.py with test benchmarks.applied [MODEL ...]

The mean and the sd of each unknown are compared. A gap is a difference over its standard error, which is that
of both sides together. The exit status is 1 if a script is refused, or a gap is too large to be chance.
"""

import argparse
import sys
import time

import numpy as np

import bayeslang
from benchmarks import table
from benchmarks.applied.datasets import MODELS
from benchmarks.measure import HERE
from benchmarks.samplers.driver import numbers, options_of, peer_result
from benchmarks.samplers.shapes import write_table

_AGREE = 4.5
"""Among a thousand gaps, chance gives one this large in about 1 run of 100."""
_WORDS = ("mean", "sd")


def _row(model: str, options: argparse.Namespace) -> tuple[list[str], bool]:
    simulate, asked = MODELS[model]
    file = options.folder.resolve() / f"applied-{model}-{options.seed}.csv"
    write_table(file, simulate(np.random.default_rng(options.seed)))
    script = f'data d = "{file.name}"\n' + (HERE / f"applied/scripts/{model}.bayes").read_text("utf-8")
    script += "".join(f"{word} {name}\n" for word in _WORDS for name in asked)
    file.with_suffix(".bayes").write_text(script, "utf-8")
    module = ["benchmarks.applied.with_numpyro", model, file]
    peer, start = peer_result(file.with_suffix(".numpyro.json"), module, options), time.process_time()
    checks = [f"{peer['rhat']:.3f}", str(peer["divergent"])]
    try:
        ours = numbers(bayeslang.Session(files=file.parent, seed=options.seed).run(script))
    except bayeslang.BayesError as error:
        return [model, "", f"**{error.message}**", "", "", "", *checks], False
    seconds, theirs = time.process_time() - start, np.concatenate([peer[word] for word in _WORDS])
    gaps = np.abs(ours[:, 0] - theirs[:, 0]) / np.hypot(ours[:, 1], theirs[:, 1])
    count = len(peer["sd"])
    errors = (f"{np.max(side[:count, 1] / theirs[count:, 0]):.1%}" for side in (ours, theirs))
    return [model, str(count), f"{seconds:.2g} s", *errors, f"{gaps.max():.1f}", *checks], gaps.max() < _AGREE


def main() -> int:
    options = options_of("benchmarks.applied", __doc__, "model", MODELS)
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
    for model in options.names:
        cells, agrees = _row(model, options)
        print(table.line(cells), flush=True)
        agreed.append(agrees)
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
