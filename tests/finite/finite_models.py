"""Short ways to write discrete models as terms."""

from fractions import Fraction

from bayeslang.distributions.discrete_uniform import DiscreteUniform
from bayeslang.distributions.families.bernoulli import Bernoulli
from bayeslang.inference.network import Network
from bayeslang.inference.planning.finite_methods import FiniteSolver
from bayeslang.model.expression import Variable
from bayeslang.model.laws import Categorical, Parametric
from bayeslang.numerics import arithmetic

F = Fraction


def unknown(law, name="x"):
    return Variable(name, law=law)


def table(weights):
    return Categorical(arithmetic.array(list(weights)), arithmetic.array(list(weights.values())))


def among(*values):
    return unknown(Categorical(arithmetic.array(values)))


def coin(p=arithmetic.HALF):
    return unknown(Parametric(Bernoulli, p))


def die(faces=6):
    return unknown(Parametric(DiscreteUniform, 1, faces))


def given(*factors, terms=()):
    return FiniteSolver(Network.of(factors, terms))


def holds(result, truth, digits=10):
    """Whether an estimate or a weight is within its own error of the truth, and that error is small."""
    value, error, _ = result.estimate() if hasattr(result, "estimate") else result
    return abs(F(value) - F(truth)) <= F(error) + abs(F(truth)) / 10**16 and error <= abs(truth) / 10**digits
