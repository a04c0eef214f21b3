"""Checks whole scripts against an independent reference, on random small models.

    python -m benchmarks.sweep.models [--rounds 20] [--seed 0] [KIND ...]

Each question is answered by the method that bayeslang chooses, again by quadrature where that was a closed
form, and for some models by sampling. An answer is *outside* if it is further from the reference than its
`abs_error` plus the reference's own doubt. The worst error is relative to the value, or for a location to the
posterior's spread if that is larger. A sampled answer states three standard errors, so a few are outside by
chance. The exit status is 1 if any other answer is, if more than 1% of those are, or if bayeslang crashes.
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np

import bayeslang
from bayeslang.interpreter.interpreter import InternalError
from benchmarks.sweep import generators, hard_models
from benchmarks.sweep.forcing import METHODS, forced

KINDS = generators.KINDS | hard_models.KINDS
NAMES = {kind.__name__: kind for kind in KINDS}
ROUNDING = 1e-11
"""The reference's own, relative: it adds up logarithms in doubles."""
SETTLED = 1e-10
"""A question is left out if the reference itself moves by more than this when it is refined."""
SAMPLED_SHARE = 0.01


class Outcome(NamedTuple):
    script: str
    method: str
    """The method of the answer. A refusal counts against the method of the model's evidence."""
    error: float = 0.0
    verdict: str = "right"
    """Or `outside`, `refused` or `crashed`."""
    detail: str = ""


def references(model):
    """Each question's true value, the scale of its errors, and how far a coarser reference is from it."""
    coarse, fine = model.truths(1), model.truths(2)
    for question, (value, scale) in fine.items():
        rough = coarse.get(question, (None,))[0]
        if value is None or rough is None or np.shape(rough) != np.shape(value):
            continue
        size, doubt = np.maximum(np.abs(value), scale), np.abs(np.subtract(value, rough))
        if np.all(doubt < SETTLED * size):
            yield question, np.array(value), size, doubt + ROUNDING * size


def judged(script, answer, truth, size, doubt):
    same_shape = np.shape(answer.value) == truth.shape
    miss = np.abs(answer.value - truth) if same_shape else np.inf
    verdict = "right" if np.all(miss <= answer.abs_error + doubt) else "outside"
    detail = f"{answer.value} ± {answer.abs_error:.1e}, against {truth.tolist()} ± {np.max(doubt):.1e}"
    return Outcome(script, answer.method, float(np.max(miss / size)), verdict, detail)


def asked(model, truths, method, seed):
    session = bayeslang.Session(seed=seed, limits=bayeslang.Limits(seconds=10))
    with forced(method):
        usual = "quadrature" if method == "chosen" else method
        session.run(model.script)
        for question, *truth in truths:
            script = f"{model.script}; {question}"
            try:
                outcome = judged(script, session.ask(question), *truth)
                usual = outcome.method if question == "evidence" else usual
            except bayeslang.BayesError as error:
                verdict = "crashed" if isinstance(error, InternalError) else "refused"
                outcome = Outcome(script, usual, verdict=verdict, detail=error.message)
            yield outcome


def check(name, seed, methods=METHODS):
    """The outcomes of one model. A cruder method counts only for what it answers differently."""
    with np.errstate(all="ignore"):
        model = NAMES[name](np.random.default_rng([seed, *name.encode()]))
        truths = list(references(model))
    found = {}
    for method in methods:
        closed = any(outcome.method in ("exact", "closed form") for outcome in found.values())
        if method != "quadrature" or (closed and name in ("single", "pair")):
            found = {(o.script, o.method): o for o in asked(model, truths, method, seed)} | found
    return list(found.values())


def sweep(names, rounds, seed=0):
    """Sampling is slow, so it takes one model in four."""
    for name in names:
        count = rounds * KINDS[NAMES[name]]
        for each in range(seed * count, (seed + 1) * count):
            yield from check(name, each, METHODS[: 2 + (each % 4 == 0)])


def failed(outcomes):
    sampled = [outcome.verdict == "outside" for outcome in outcomes if outcome.method == "sampling"]
    faults = (o.verdict == "crashed" or (o.verdict == "outside" and o.method != "sampling") for o in outcomes)
    return any(faults) or sum(sampled) > max(SAMPLED_SHARE * len(sampled), 1)


def report(outcomes):
    print(f"{'method':<15}{'answers':>8}{'worst error':>13}{'outside':>9}{'refused':>9}")
    for method in ("exact", "closed form", "quadrature", "sampling", "all"):
        if own := [outcome for outcome in outcomes if method in (outcome.method, "all")]:
            outside, refused = (sum(o.verdict == word for o in own) for word in ("outside", "refused"))
            worst = max(outcome.error for outcome in own)
            print(f"{method:<15}{len(own):>8}{worst:>13.1e}{outside:>9}{refused / len(own):>9.2%}")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=NAMES, metavar="KIND", help=", ".join(NAMES))
    parser.add_argument("--rounds", type=int, default=20, help=f"of {sum(KINDS.values())} models each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--refusals", action="store_true", help="list the refused answers too")
    options, outcomes = parser.parse_args(arguments), []
    for outcome in sweep(options.names, options.rounds, options.seed):
        outcomes.append(outcome)
        if outcome.verdict != "right" and (options.refusals or outcome.verdict != "refused"):
            print(f"{outcome.verdict} ({outcome.method}): {outcome.script}: {outcome.detail}", flush=True)
    report(outcomes)
    return failed(outcomes)


if __name__ == "__main__":
    sys.exit(main())
