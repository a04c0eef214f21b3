"""Checks random finite programs against plain enumeration in fractions.

    python -m benchmarks.sweep.finite [--count 1000] [--seed 0] [--forced-every 1] [--refusals]

The programs have the seeds from `--seed` on. Each is answered by elimination, again with every array treated
as a long one, and again with harmless continuous unknowns that force quadrature and sampling. *By route* is
the share of answers that name the method forced. The exit status is 1 if an answer is wrong or an internal
error, or if more than 1% of sampled answers are outside their three standard errors.
"""

import argparse
import sys
from collections import Counter

from benchmarks.sweep.finite.checking import FORCED, ROUTES, outcomes
from benchmarks.sweep.finite.programs import program

VERDICTS = ("right", "outside", "refused", "wrong", "crashed")


def report(tally):
    print(f"{'route':<13}" + "".join(f"{verdict:>9}" for verdict in VERDICTS) + f"{'by route':>10}")
    for route in ROUTES:
        share = tally[route, route] / max(tally[route, "answers"], 1)
        counts = "".join(f"{tally[route, verdict]:>9}" for verdict in VERDICTS)
        print(f"{route:<13}{counts}" + (f"{share:>10.1%}" if route in FORCED else ""))
    print(f"{tally['programs']} programs; {tally['left out']} drafts were left out", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--forced-every", type=int, default=1, metavar="N", help="take the other routes for one in N"
    )
    parser.add_argument("--refusals", action="store_true", help="list the refused answers too")
    options, tally = parser.parse_args(), Counter()
    for seed in range(options.seed, options.seed + options.count):
        written = program(seed)
        tally.update({"programs": 1, "left out": written.left_out})
        routes = [route for route in ROUTES if route == "elimination" or seed % options.forced_every == 0]
        for outcome in (each for route in routes for each in outcomes(written, route, seed)):
            route, script, verdict, method, detail = outcome
            tally.update([(route, verdict), *([(route, method), (route, "answers")] if method else [])])
            if verdict in ("wrong", "crashed") or (options.refusals and verdict == "refused"):
                print(f"{verdict} ({route}, seed {seed}): {script}\n    {detail}", flush=True)
        if tally["programs"] % 1000 == 0 or tally["programs"] == options.count:
            report(tally)
    faults = sum(tally[route, verdict] for route in ROUTES for verdict in ("wrong", "crashed"))
    return faults > 0 or tally["sampling", "outside"] > max(0.01 * tally["sampling", "sampling"], 1)


if __name__ == "__main__":
    sys.exit(main())
