"""Tables outlive the network that they were made for, as long as their law or factor does."""

from typing import NamedTuple
from weakref import ref

from bayeslang.inference.elimination.contraction import TableScope
from bayeslang.inference.elimination.grid import Domain, Domains
from bayeslang.inference.elimination.tabulation import CellTable
from bayeslang.model.factors import Factor
from bayeslang.model.laws import Law


class StoredTable(NamedTuple):
    """A table that serves every network in which its variables have these very domains."""

    scope: TableScope
    domains: tuple[Domain, ...]
    table: CellTable
    domain: Domain | None = None
    """For a law, the values along the table's last axis."""
    more: tuple[ref[Factor], ...] = ()
    """For a factor, the later ones that have been multiplied into the table."""


def entry(space: Domains, scope: TableScope, table: CellTable, domain: Domain | None = None) -> StoredTable:
    return StoredTable(scope, tuple(space.domains[variable] for variable in scope), table, domain)


def recalled(space: Domains, source: Law | Factor) -> StoredTable | None:
    known: StoredTable | None = source.cache.get(StoredTable)
    if known is None:
        return None
    for variable, domain in zip(known.scope, known.domains, strict=True):
        if space.domains.get(variable) is not domain:
            return None
    return known
