"""Lists of unknowns whose elements fall into groups that are independent, given the shared unknowns."""

from bayeslang.compiler.by_group import by_group
from bayeslang.inference.network import Network
from bayeslang.model.expression import Variable
from bayeslang.model.factors import Observation

_FEWEST_GROUPS = 8
_MOST_EACH = 4
"""Unknowns in one group. The nodes of a rule grow quickly with them."""


def grouped_variables(network: Network) -> list[Variable]:
    """The lists with the most elements such that each row of the data touches one position of them."""
    lists = [v for v, law in network.laws.items() if (v.size or 0) >= _FEWEST_GROUPS and law.has_formula]
    for size in sorted({variable.size or 0 for variable in lists}, reverse=True):
        alike = [variable for variable in lists if variable.size == size]
        for members in (alike, *([variable] for variable in reversed(alike[1:] and alike))):
            if len(members) <= _MOST_EACH and _are_grouped(network, members):
                return members
    return []


def _are_grouped(network: Network, members: list[Variable]) -> bool:
    others = [law for variable, law in network.laws.items() if variable not in members]
    if not others or any(not law.parents.isdisjoint(members) for law in others):
        return False
    factors = [factor for factor in network.factors if not factor.variables.isdisjoint(members)]
    priors = [Observation(network.laws[variable], variable) for variable in members]
    return set(factors).isdisjoint(network.conditions) and by_group([*factors, *priors], members) is not None
