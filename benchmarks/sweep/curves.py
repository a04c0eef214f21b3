"""A reference posterior: a dense, fixed Gauss-Legendre grid that shares no code with bayeslang."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.optimize import brentq

NODES, WEIGHTS = np.polynomial.legendre.leggauss(16)


def rule(edges):
    """Nodes and weights, a row for each panel between the edges."""
    edges = np.asarray(edges, float)
    half = np.diff(edges)[:, None] / 2
    return edges[:-1, None] + half * (1 + NODES), half * WEIGHTS


def root(function, low, high):
    return brentq(function, low, high, xtol=1e-300, rtol=1e-15, maxiter=2000)


class Curve:
    """A density on the line, from its unnormalised log and from panel edges that resolve it."""

    def __init__(self, log_density, edges):
        self.log_density, self.edges = log_density, np.unique(edges)
        self.x, weights = rule(self.edges)
        self.logs = log_density(self.x.ravel()).reshape(self.x.shape)
        top = self.logs.max()
        terms = np.exp(self.logs - top) * weights
        self.log_evidence, self.masses = top + np.log(terms.sum()), terms / terms.sum()

    @staticmethod
    def over(log_density, low, high, panels, marks=(), scan=4001):
        """Scans from 1e-60 to 1e60 for the mass. Edges also crowd about `marks`: kinks and narrow peaks."""
        steps = np.sinh(np.linspace(-5.6, 5.6, scan))
        if np.isfinite(high):
            x = low + (high - low) / (1 + np.exp(-steps))
        else:
            x = low + np.exp(steps) if np.isfinite(low) else np.sinh(steps)
        marks = np.array([mark for mark in marks if low < mark < high])
        x = np.unique([*x[(low < x) & (x < high)], *marks])
        logs = np.nan_to_num(log_density(x), nan=-np.inf, neginf=-np.inf) + np.log(np.gradient(x))

        def across(depth):
            held = np.flatnonzero(logs > logs.max() - depth)
            ranks = np.linspace(max(held[0] - 1, 0), min(held[-1] + 1, len(x) - 1), panels)
            return np.interp(ranks, np.arange(len(x)), x)

        edges = np.concatenate([across(100), across(15)])
        near = marks[:, None] + np.outer([-1, 0, 1], np.geomspace(1e-4, 3, panels // 4)).ravel()
        return Curve(log_density, [*edges, *near[(edges.min() < near) & (near < edges.max())]])

    def pdf(self, x):
        return np.exp(self.log_density(np.ravel(x).astype(float)) - self.log_evidence).reshape(np.shape(x))

    def tail(self, x, upper=False):
        x = np.clip(x, self.edges[0], self.edges[-1])
        panel = np.clip(np.searchsorted(self.edges, x) - 1, 0, len(self.x) - 1)
        side = -1 if upper else 1
        whole = np.cumsum([0, *self.masses.sum(axis=1)[::side]])[len(self.x) - 1 - panel if upper else panel]
        half = (self.edges[panel + upper] - x) / 2
        nodes = np.asarray(x)[..., None] + np.asarray(half)[..., None] * (1 + NODES)
        return whole + np.abs(half) * (self.pdf(nodes) @ WEIGHTS)

    def quantile(self, level):
        panel = np.searchsorted(np.cumsum(self.masses.sum(axis=1)), level)
        return root(lambda x: self.tail(x) - level, *self.edges[panel : panel + 2])

    def mean(self, function=lambda x: x):
        """None if the tails still matter where the grid ends."""
        terms = self.masses * function(self.x)
        reach = np.abs(self.x[[0, -1], 0]) > 1e3
        unsettled = np.abs(terms[[0, -1]][reach]).sum() > 1e-16 * np.abs(terms).sum()
        return None if unsettled else terms.sum()

    def sd(self):
        centre = self.mean()
        variance = None if centre is None else self.mean(lambda x: (x - centre) ** 2)
        return None if variance is None else np.sqrt(variance)

    @cached_property
    def spread(self):
        return (self.quantile(0.84) - self.quantile(0.16)) / 2

    def shortest(self, level):
        """The intervals in which the density is above the threshold that leaves `level` inside."""
        x, heights = self.x.ravel(), np.exp(self.logs.ravel() - self.log_evidence)

        def intervals(threshold):
            above = heights > threshold
            changes = np.flatnonzero(above[:-1] != above[1:])
            inner = [root(lambda y: self.pdf(y) - threshold, x[i], x[i + 1]) for i in changes]
            ends = [*self.edges[:1][above[:1]], *inner, *self.edges[-1:][above[-1:]]]
            return np.reshape(ends, (-1, 2))

        order = np.argsort(-heights)
        rough = heights[order[np.searchsorted(np.cumsum(self.masses.ravel()[order]), level)]]
        excess = lambda threshold: np.diff(self.tail(intervals(threshold))).sum() - level  # noqa: E731
        return intervals(root(excess, rough / 2, min(rough * 2, heights.max() * (1 - 1e-9))))

    def cut(self, *points):
        """The same curve with edges at the kinks of an integrand."""
        inside = [point for point in points if self.edges[0] < point < self.edges[-1]]
        return Curve(self.log_density, [*self.edges, *inside])


def axis(centre, scale, panels):
    """Nodes and log weights for an inner axis: fine about the centre, and reaching 25 scales from it."""
    u, weights = rule(np.linspace(-1, 1, panels + 1) * np.arcsinh(25))
    return centre + scale * np.sinh(u.ravel()), np.log(scale * np.cosh(u) * weights).ravel()


def in_chunks(function, size=64):
    return lambda x: np.concatenate(
        [function(x[a:b]) for a, b in pairwise([*range(0, len(x), size), len(x)])]
    )
