"""Checks the families against mpmath, at random parameters from 1e-3 to 1e12.

    python -m benchmarks.sweep.families [--cases 50] [--seed 0] [FAMILY ...]

An answer is *wrong* if it is further from the reference than its stated error, and *refused* if that error
is too wide for 10 significant digits (of the log, where a probability is not a double). The worst error is
relative, among the answers not refused. The exit status is 1 if any answer is wrong.
"""

import argparse
import math
import random
import sys
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bayeslang.distributions import families
from bayeslang.errors import UndefinedError
from bayeslang.numerics.interval import Interval
from benchmarks.sweep import references
from benchmarks.sweep.references import mp, real

NAMES = [name for name in families.names() if hasattr(references, name)]
PROMISED = 1e-10


class Outcome(NamedTuple):
    question: str
    error: float
    stated: float
    """Both errors are relative."""

    @property
    def wrong(self):
        return not self.error <= self.stated

    @property
    def refused(self):
        return self.stated > PROMISED


def magnitude(rng, low=-3, high=12):
    """Log-uniform; as often small as large, and often whole."""
    if rng.random() < 0.15:  # Libraries treat these apart.
        return rng.choice([size for size in (Fraction(1, 2), 1, 2, 4, 39, 1000) if size <= 10**high])
    size = 10 ** rng.uniform(low, rng.choice([min(high, 2), high]))
    return math.ceil(size) if size > 0.5 and rng.random() < 0.4 else Fraction(f"{size:.5g}")


def parameter(rng, declared):
    if declared.whole:
        return math.ceil(magnitude(rng, 0))
    if declared.domain.high == 1:
        p = Fraction(magnitude(rng, -3, 12))
        return 1 / (1 + p) if rng.random() < 0.7 else p / (1 + p)
    if declared.name.endswith("log"):  # The quantity itself then spans the range of the other parameters.
        return Fraction(f"{rng.uniform(-7, 28):.4f}") if declared.domain.low < 0 else magnitude(rng, -3, 1)
    return magnitude(rng) * (rng.choice([-1, 0, 1]) if declared.domain.low < 0 else 1)


def member(rng, family):
    while True:
        values = [parameter(rng, declared) for declared in family.parameters]
        values = (
            [float(x) if isinstance(x, Fraction) else x for x in values] if rng.random() < 0.3 else values
        )
        if all(values[order.lesser] < values[order.greater] for order in family.orders):
            return family(*values)


def weighed(question, weight, truth):
    if weight.exact is not None:
        return Outcome(question, float(abs(real(weight.exact) - truth) / (truth or 1)), 1e-25)
    if not truth or mp.log(truth) < -1e308:
        return Outcome(question, 0.0 if weight.log == -math.inf else math.inf, 0.0)
    log = mp.log(truth)
    unit = float(abs(log)) if abs(log) > 700 else 1.0
    return Outcome(question, float(abs(log - float(weight.log))) / unit, float(weight.log_error) / unit)


def estimated(question, ask, truth):
    try:
        value, error, _ = ask()
    except UndefinedError:
        return Outcome(question, 0.0 if truth is None else math.inf, 0.0)
    if truth is None or mp.isinf(truth) or error == math.inf:
        return Outcome(question, 0.0 if value == truth or error == math.inf else math.inf, float(error))
    unit = abs(truth) or 1
    return Outcome(question, float(abs(real(value) - truth) / unit), float(error / unit) + 1e-25)


class Case:
    """One distribution beside its reference."""

    def __init__(self, distribution):
        self.distribution = distribution
        self.reference = getattr(references, distribution.name)(*map(real, distribution.values))
        self.low, self.high = map(real, distribution.support)

    def tails(self, x):
        x = real(x) if self.distribution.has_density else mp.floor(real(x))
        if x >= self.high:
            return mp.one, mp.zero
        before = x <= self.low if self.distribution.has_density else x < self.low
        return (mp.zero, mp.one) if before else self.reference.tails(x)

    def quantile(self, tail, upper, logged=False):
        """The true quantile must lie between the ends of the stated error."""
        ask = self.distribution.log_quantile if logged else self.distribution.quantile
        (value, error, _), question = ask(tail, upper), f"{ask.__name__}({float(tail):g}, {upper})"
        if error == math.inf:
            return Outcome(question, 0.0, math.inf)
        unit = max(abs(real(value)), logged) or mp.mpf(1e-300)
        reach = real(error) + unit * 1e-25
        ends = [real(value) - reach - (not self.distribution.has_density) / 2, real(value) + reach]
        masses = [self.tails(mp.exp(end) if logged else end)[upper] for end in ends]
        before, after = ((mass / real(tail) - 1) * (-1 if upper else 1) for mass in masses)
        inside = before <= 1e-30 and after >= -1e-30
        share = (
            abs((after + before) / (after - before))
            if self.distribution.has_density and after != before
            else 0
        )
        return Outcome(question, float(share * error / unit) if inside else math.inf, float(error / unit))

    def point(self, rng):
        """Somewhere from the centre to a tail of 1e-600."""
        tail = Fraction(10) ** -int(10 ** rng.uniform(0, 2.8)) if rng.random() < 0.5 else rng.random()
        x = self.distribution.quantile(tail, rng.random() < 0.5).value
        if not self.distribution.has_density:
            return x if x < 2**53 else 0
        tiny = Fraction(10) ** -rng.randint(17, 22 if 0 < abs(x) < math.inf else 500)
        if abs(x) == math.inf:
            return 1 / tiny if x > 0 else -1 / tiny
        if float(x) in map(float, self.distribution.support):
            # A float stands for the decimal that rounds to it, so only exact numbers come this close.
            low, high = self.distribution.support
            end, step = (low, tiny) if float(x) == float(low) else (high, -tiny)
            return self.point(rng) if isinstance(end, float) else end + step * (abs(end) or 1)
        return float(x) if rng.random() < 0.4 else Fraction(x) * (1 - Fraction(1, 3 * 10**17))

    def outcomes(self, rng):
        d = self.distribution
        yield estimated("mean", d.mean, self.reference.mean)
        yield estimated("variance", d.variance, self.reference.variance)
        if not self.reference.tails:
            x = int(d.mean().value)
            yield weighed(f"density({x})", d.density(x), self.reference.density(real(x)))
            return
        level = 10 ** rng.uniform(-6, 0) if rng.random() < 0.3 else 1 - Fraction(10 ** rng.uniform(-20, 0))
        for upper in (False, True):
            yield self.quantile((1 - Fraction(level)) / 2, upper)
        yield self.quantile(
            Fraction(10) ** -rng.randint(1, 400), rng.random() < 0.5, d.has_density and self.low == 0
        )
        for _ in range(2):
            yield from self.at(self.point(rng), rng)

    def at(self, x, rng):
        d, (below, above), shown = self.distribution, self.tails(x), mp.nstr(real(x), 20)
        if self.low <= real(x) <= self.high:
            yield weighed(f"density({shown})", d.density(x), self.reference.density(real(x)))
        yield weighed(f"cdf({shown})", d.probability(Interval(high=x)), below)
        yield weighed(f"sf({shown})", d.probability(Interval(x, low_closed=False)), above)
        width = abs(Fraction(x)) * Fraction(10 ** rng.uniform(-14, 0))
        end = Fraction(x) + (width if d.has_density else math.ceil(width))
        to_end, past_end = self.tails(end)
        mass = to_end - below if below < 0.5 else above - past_end
        if mass > min(below, above) * 1e-18:
            between = d.probability(Interval(Fraction(x), end, low_closed=False))
            yield weighed(f"between({shown}, +{mp.nstr(real(width), 3)})", between, mass)


def sweep(name, cases, seed=0):
    rng, found = random.Random(f"{name} {seed}"), []
    with np.errstate(all="ignore"):
        for _ in range(cases):
            case = Case(member(rng, families.find(name)))
            found += [o._replace(question=f"{case.distribution}.{o.question}") for o in case.outcomes(rng)]
    return found


def report(name, outcomes):
    worst = max(o.error for o in outcomes if not o.refused)
    refused = sum(o.refused for o in outcomes) / len(outcomes)
    wrong = sum(o.wrong for o in outcomes)
    print(f"{name:<15}{len(outcomes):>8}{worst:>13.1e}{wrong:>7}{refused:>9.2%}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=NAMES, metavar="FAMILY")
    parser.add_argument("--cases", type=int, default=50, help="distributions of each family")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--refusals", action="store_true", help="list the refused answers too")
    options, everything = parser.parse_args(), []
    print(f"{'family':<15}{'answers':>8}{'worst error':>13}{'wrong':>7}{'refused':>9}")
    for name in options.names:
        report(name, outcomes := sweep(name, options.cases, options.seed))
        everything += outcomes
    report("all", everything)
    for o in everything:
        if o.wrong or (options.refusals and o.refused):
            verdict = "wrong" if o.wrong else "refused"
            print(f"{verdict}: {o.question}: error {o.error:.1e}, stated {o.stated:.1e}")
    return any(o.wrong for o in everything)


if __name__ == "__main__":
    sys.exit(main())
