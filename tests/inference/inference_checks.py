"""For tests of whole models: SciPy's quadrature as a reference, and the check of an error bound."""

from itertools import pairwise

import numpy as np
from scipy import integrate, optimize

import bayeslang


def area(function, *edges):
    pieces = (
        integrate.quad(function, a, b, epsabs=0, epsrel=1e-11, limit=200)[0] for a, b in pairwise(edges)
    )
    return sum(pieces)


def root(function, low, high):
    return optimize.brentq(function, low, high, xtol=1e-15, rtol=1e-15)


def bell(x, centre=0.0, sd=1.0):
    return np.exp(-(((x - centre) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))


class Density:
    """An unnormalised density, with edges that keep its peaks and kinks in view."""

    def __init__(self, function, *edges):
        self.function, self.edges = function, sorted(edges)
        self.evidence = area(function, *self.edges)

    def mean(self, of=lambda x: x):
        return area(lambda x: of(x) * self.function(x), *self.edges) / self.evidence

    def cdf(self, x):
        return area(self.function, *(edge for edge in self.edges if edge < x), x) / self.evidence

    def quantile(self, level):
        return root(lambda x: self.cdf(x) - level, self.edges[0], self.edges[-1])


def holds(model, truths):
    """Each question's answer is within its own stated error of the truth, which is good to 11 digits."""
    session = bayeslang.Session()
    session.run(model)
    for question, truth in truths.items():
        answer = session.ask(question)
        value = list(answer.value.values()) if answer.kind == "rows" else answer.value
        assert answer.method != "sampling", question
        np.testing.assert_allclose(value, truth, rtol=1e-11, atol=answer.abs_error + 1e-15, err_msg=question)
