"""The observations in independent parts. One more observation changes only the parts that it mentions."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from rpds import HashTrieMap

from bayeslang.caching import cached_property
from bayeslang.graphs import linked_groups
from bayeslang.inference.network import Network
from bayeslang.model.expression import Variable
from bayeslang.model.factors import Factor

if TYPE_CHECKING:
    from bayeslang.inference.cases.pooling import Pool

FactorHistory: TypeAlias = "tuple[tuple[Factor, ...], FactorHistory] | None"
"""The latest factors and those before them, so that adding some or going back takes constant time."""
_FEWEST_POOLED = 8


def factors_since(earlier: FactorHistory, history: FactorHistory) -> tuple[tuple[Factor, ...], bool]:
    """In order, and whether `earlier` was on the way. If it was not, they are all the factors."""
    groups = []
    while history and history is not earlier:
        groups.append(history[0])
        history = history[1]
    return tuple(factor for group in reversed(groups) for factor in group), history is earlier


class Part:
    """Immutable. The last `loose` of the network's factors are as they came, and `pool` gives the others."""

    def __init__(self, network: Network, count: int, loose: int, pool: "Pool | None" = None) -> None:
        self.network, self.count, self.loose, self.pool = network, count, loose, pool
        """`count` is that of all the factors that came."""

    @cached_property
    def rank(self) -> int:
        return min(v.serial for factor in self.network.factors for v in factor.variables)

    @staticmethod
    def joined(old: Sequence["Part"], new: Sequence[Network]) -> "Part":
        pooled: list[Factor] = []
        loose: list[Factor] = []
        for part in old:
            split = len(part.network.factors) - part.loose
            pooled += part.network.factors[:split]
            loose += part.network.factors[split:]
        loose += (factor for network in new for factor in network.factors)
        pools = [part.pool for part in old if part.pool]
        pool = pools[0].joined(pools[1:]) if len(pools) > 1 else pools[0] if pools else None
        count = sum(part.count for part in old) + sum(len(network.factors) for network in new)
        return Part(Network.of([*pooled, *loose]), count, len(loose), pool)

    def pooled(self) -> "Part":
        """Making a pool's factors takes a step for each member, so a large pool waits for more."""
        if self.loose < _FEWEST_POOLED + (math.isqrt(len(self.pool.members) // 4) if self.pool else 0):
            return self
        from bayeslang.inference.cases.pooling import Pool

        pool = (self.pool or Pool()).plus(self.network.factors[-self.loose :])
        return Part(Network(self.network.laws, pool.factors()), self.count, 0, pool)


class Partition(NamedTuple):
    history: FactorHistory = None
    """The observations that it holds."""
    part_of: "HashTrieMap[Variable, Part]" = HashTrieMap()
    constants: tuple[Network, ...] = ()
    """Each factor that has no variable."""

    def up_to(self, history: FactorHistory) -> "Partition":
        """Factors that all came at once are left as they are."""
        if history is self.history:
            return self
        factors, follows = factors_since(self.history, history)
        start = self if follows else Partition()
        return start.plus(factors, pools=bool(history and history[1]))._replace(history=history)

    def plus(self, factors: tuple[Factor, ...], pools: bool = False) -> "Partition":
        if not factors:
            return self
        new = Network.of(factors).parts()
        linked = [network for network in new if network.laws]
        changed: dict[Variable, Part] = {}
        for group in linked_groups(linked, lambda network: self.parts(network.laws)):
            old = self.parts(variable for network in group for variable in network.laws)
            count = len(group[0].factors)
            part = Part.joined(old, group) if old else Part(group[0], count, count)
            changed.update(dict.fromkeys(part.network.laws, part.pooled() if pools else part))
        constants = (*self.constants, *(network for network in new if not network.laws))
        return Partition(self.history, self.part_of.update(changed), constants)

    def without(self, factors: Sequence[Factor], history: FactorHistory) -> "Partition":
        """`history` lacks these factors. Unless they made up whole parts, the rest must be split afresh."""
        parts, part_of = self.parts(v for factor in factors for v in factor.variables), self.part_of
        if sum(part.count for part in parts) != len(factors) or not all(f.variables for f in factors):
            return Partition()
        for variable in (variable for part in parts for variable in part.network.laws):
            part_of = part_of.discard(variable)
        return Partition(history, part_of, self.constants)

    def parts(self, variables: Iterable[Variable]) -> list[Part]:
        """Those that hold any of the variables, in order."""
        found = dict.fromkeys(filter(None, map(self.part_of.get, variables))) if self.part_of else {}
        return sorted(found, key=lambda part: part.rank) if len(found) > 1 else list(found)
