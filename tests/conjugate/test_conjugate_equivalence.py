"""On random models, `update` leaves the joint density as it was, and parents before their children."""

import random
from fractions import Fraction

import numpy as np
import pytest
from conjugate_models import law, power_prior, unknown, weight
from hypothesis import given, settings
from hypothesis import strategies as st

from bayeslang.inference.conjugate import update
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point
from bayeslang.model.factors import NormalSummary, Observation
from bayeslang.model.laws import Density, Switch
from bayeslang.model.vectors import stack, take

ROWS = 5


class RandomModel:
    """Means, scales and rates, of which some are indexed, under data that mixes them in every way."""

    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        self.size = pick.choice([3, ROWS, 14])
        self.change = unknown("uniform", 0, 3)
        self.scales, self.means = [], []
        for _ in range(pick.randint(1, 2)):
            size = pick.choice([None, None, self.size])
            family = pick.choice(["gamma", "invgamma", "weibull", None])
            self.scales.append(unknown(family, 2, 3, size=size) if family else power_prior(-1, 2, size))
        for _ in range(pick.randint(1, 3)):
            size = pick.choice([None, None, self.size])
            centre = self.element(pick.choice(self.means), size) if self.means and pick.random() < 0.5 else 1
            family = pick.choice(["normal", "normal", "normal", "flat", "laplace"])
            parameters = () if family == "flat" else (centre, self.scale(size))
            self.means.append(unknown(family, *parameters, size=size))

    def numbers(self, rows, low=0, high=4):
        values = [self.random.randint(low, high) for _ in range(rows or 1)]
        return np.array(values) if rows else values[0]

    def element(self, variable, rows):
        if variable.size is None or (variable.size == rows and self.random.random() < 0.6):
            return variable
        return take(variable, self.numbers(self.random.choice([None, rows]), 0, 2))

    def scale(self, rows):
        if self.random.random() < 0.25:
            return self.numbers(self.random.choice([None, rows]), 1)
        scale = ops.multiply(self.numbers(None, 1), self.element(self.random.choice(self.scales), rows))
        return ops.power(scale, self.random.choice([1, Fraction(1, 2), Fraction(1, 2), Fraction(-1, 2)]))

    def mean(self, rows):
        chosen = self.random.sample(self.means, self.random.randint(1, len(self.means)))
        slopes = (self.random.choice([1, 1, self.numbers(rows, -1), self.change]) for _ in chosen)
        return ops.add(*(ops.multiply(next(slopes), self.element(v, rows)) for v in chosen))

    def chosen(self, make, rows):
        kind = self.random.choice(["plain"] * 5 + ["mask", "change", "list"])
        if kind == "mask" and rows:
            return ops.select(self.numbers(rows, 0, 1), make(rows), make(rows))
        if kind == "change":
            return ops.where(ops.less(self.numbers(rows), self.change), make(rows), make(rows))
        return stack(*(make(None) for _ in range(rows))) if kind == "list" and rows else make(rows)

    def factor(self):
        rows = self.random.choice([None, ROWS, ROWS])
        times = self.random.choice([1, 1, Fraction(1, 2), self.numbers(rows)])
        family = self.random.choice(["normal"] * 4 + ["summary", "poisson", "exponential"])
        value, scale = self.numbers(rows), self.chosen(self.scale, rows)
        if family in ("poisson", "exponential"):
            return Observation(law(family, scale), value, times)
        normal = law("normal", self.chosen(self.mean, rows), scale)
        return (
            NormalSummary(normal, value, 3, 4) if family == "summary" else Observation(normal, value, times)
        )


def log_law(law, x, point):
    """An improper law counts as its bare kernel."""
    if isinstance(law, Density):
        return np.log(point.extended({law.bound[0]: x}).value(law.factor))
    if isinstance(law, Switch):
        return np.where(point.value(law.index), *(log_law(part, x, point) for part in law.branches[::-1]))
    return law.map(lambda term: ops.multiply(1.0, term)).distribution(point).logpdf(x)


def log_joint(network, values):
    point = Point(values, 1)
    laws = (np.atleast_2d(log_law(law, values[v], point)).sum(axis=0) for v, law in network.laws.items())
    return sum(laws) + weight(network, values, 1).log


@settings(max_examples=80)
@given(seed=st.integers(0, 10**6))
def test_the_joint_density_is_unchanged(seed):
    model = RandomModel(seed)
    before = Network.of([model.factor() for _ in range(model.random.randint(1, 3))])
    after, replacements, _ = update(before)
    order = list(after.laws)
    assert all(law.parents <= set(order[: order.index(v)]) for v, law in after.laws.items())
    rng = np.random.default_rng(seed)
    new = {v: rng.uniform(0.5, 2.5, 3 if v.size is None else (v.size, 3)) for v in order}
    old = {v: Point(new, 1).value(replacements.get(v, v)) for v in before.laws}
    jacobian = 0
    for variable, term in replacements.items():
        if term.operator is ops.power:
            slope = float(term.arguments[1]) * old[variable] / new[term.arguments[0]]
            jacobian += np.atleast_2d(np.log(slope)).sum(axis=0)
    assert log_joint(after, new) == pytest.approx(log_joint(before, old) + jacobian, rel=1e-9, abs=1e-9)
