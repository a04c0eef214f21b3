"""Small helpers for building networks by hand and reading what is left of them."""

from fractions import Fraction

import numpy as np

from bayeslang.distributions import families
from bayeslang.inference.conjugate import predict, update
from bayeslang.inference.densities import density
from bayeslang.inference.network import Network
from bayeslang.model.expression import Point, Variable, substitute
from bayeslang.model.laws import Parametric
from bayeslang.numerics import arithmetic
from bayeslang.numerics.weight import ONE


def law(name, *parameters):
    return Parametric(families.find(name), *parameters)


def unknown(name, *parameters, size=None):
    return Variable(name, size, law(name, *parameters))


def power_prior(exponent, coefficient=1, size=None):
    """An unknown with the density `coefficient × s^exponent` for s > 0."""
    from bayeslang.model import operators as ops

    s = Variable("s", law=law("flat"))
    return Variable(
        "s", size, density([s], ops.multiply(coefficient, ops.power(s, exponent)), ops.less(0, s))
    )


def vector(*values):
    return arithmetic.array([Fraction(value) if isinstance(value, str) else value for value in values])


def updated(*factors, terms=()):
    return update(Network.of(factors, terms))[:2]


def weight(network, values=None, ndim=0):
    """The product of the network's factors."""
    point, product = Point(values, ndim), ONE
    for factor in network.factors:
        product = product * factor.likelihood(point)
    return product


def marginal(factors, term):
    """The family that `term` is left with, which must be a single variable with constant parameters."""
    network, replacements = updated(*factors, terms=[term])
    network, (term,) = predict(network, [substitute(term, replacements)])
    return network.laws[term].distribution(Point())


def integral(function, low, high):
    """By Gauss-Legendre panels in a coordinate that flattens both ends."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    edges = np.concatenate([np.arange(-40, -5), np.arange(-5, 5, 0.0625), np.arange(5, 41)])
    halves = np.diff(edges)[:, None] / 2
    t = (edges[:-1, None] + halves * (nodes + 1)).ravel()
    if high < np.inf:
        x, slope = low + (high - low) / (1 + np.exp(-t)), (high - low) / (2 + 2 * np.cosh(t))
    else:
        x, slope = (low + np.exp(t), np.exp(t)) if low > -np.inf else (np.sinh(t), np.cosh(t))
    return float(np.nansum(function(x) * slope * (halves * weights).ravel()))
