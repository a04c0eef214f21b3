"""Removing, for one question, the unknowns that no factor depends on and whose effect has a closed form."""

from collections.abc import Sequence

from bayeslang.inference.network import Network
from bayeslang.model.expression import Term, Variable
from bayeslang.model.laws import Dirichlet


def predict(network: Network, terms: Sequence[Term]) -> tuple[Network, list[Term]]:
    """A network with fewer or simpler unknowns, and terms that have the same joint distribution in it."""
    network, terms = network.pruned(terms), list(terms)
    free: list[Variable] = [variable for variable in network.laws if variable not in network.informed]
    if all(variable.size is None for variable in free) and len(free) < 2:
        return network, terms
    from bayeslang.inference.conjugate import combinations, predictives, sticks

    # Means that have their own variances become Students before a sum can tie those variances together.
    network, terms = predictives.collapsed(network, terms, chains=False)
    network, terms = combinations.reduced_to_combinations(network, terms)
    network, terms = predictives.collapsed(network, terms, chains=True)
    if any(isinstance(law, Dirichlet) for law in network.laws.values()):
        network, terms = predictives.collapsed(*sticks.aggregated(network, terms), chains=True)
    return network, terms
