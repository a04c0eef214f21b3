"""Simulation-based calibration of the eight shapes (Talts and others, 2018), as a Markdown table.

    python bootstrap.py with test benchmarks.samplers.calibration [SHAPE ...] [--rounds N]

Each round draws the unknowns from their priors, and data from those. The rank of a true value among draws
from the posterior is then uniform. A list is tested by one of its elements in each round, and by the share of
all of them inside their central 90% intervals. The exit status is 1 if a script is refused, or a test fails.
"""

import argparse
import sys

import numpy as np
from scipy import stats

import bayeslang
from benchmarks import table
from benchmarks.samplers.shapes import SHAPES

_DRAWS, _LEVEL = 399, 0.01
_SMALLER = {"items": {"people": 150}, "logistic": {"each": 8}, "crossed": {"people": 30, "words": 20}}
"""They take the same ways as the benchmark's sizes do."""


def ranks(shape: str, seed: int) -> dict[str, np.ndarray]:
    """Of each element of each unknown, as a share of the draws."""
    rng, model = np.random.default_rng([seed, len(shape)]), SHAPES[shape]
    columns, truth = model.simulate(rng, **_SMALLER.get(shape, {}))
    session, found = bayeslang.Session(seed=seed), {}
    session.run("data d = table\n" + model.model, table=columns)
    for name in model.asked:
        answer = session.ask(f"sample {_DRAWS} of {name}")
        draws = np.array([x.value for x in (answer.values() if answer.kind == "rows" else [answer])], float)
        below = (draws < np.reshape(truth[name], (-1, 1))).sum(axis=1)
        found[name] = (below + rng.random(len(below))) / (_DRAWS + 1)
    return found


def _row(shape: str, seeds: range) -> tuple[list[str], bool]:
    rounds = []
    for seed in seeds:
        try:
            rounds.append(ranks(shape, seed))
        except bayeslang.BayesError as error:
            print(f"{shape}, seed {seed}: {error.message}", file=sys.stderr)
    picked = ([each[name][i % len(each[name])] for i, each in enumerate(rounds)] for name in rounds[0])
    chances = [stats.kstest(shares, "uniform").pvalue for shares in picked]
    covered = [np.mean(np.abs(np.concatenate(list(each.values())) - 0.5) < 0.45) for each in rounds]
    chances.append(stats.ttest_1samp(covered, 0.9).pvalue)
    least, refused = min(1.0, len(chances) * min(chances)), len(seeds) - len(rounds)  # After Bonferroni.
    cells = [shape, str(refused), f"{np.mean(covered):.1%} ± {stats.sem(covered):.1%}", f"{least:.2g}"]
    return cells, least > _LEVEL and not refused


def main() -> int:
    parser = argparse.ArgumentParser(
        "benchmarks.samplers.calibration", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"of {', '.join(SHAPES)}; by default all")
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1, help="that of the first round")
    options = parser.parse_args()
    print(table.heading(["shape", "refused", "inside 90% intervals", "least adjusted p-value"]), flush=True)
    passed = []
    for shape in options.shapes or SHAPES:
        cells, holds = _row(shape, range(options.seed, options.seed + options.rounds))
        print(table.line(cells), flush=True)
        passed.append(holds)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
