"""New variables in place of old ones, whose declared laws cannot change."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from bayeslang.model.expression import Substitution, Term, Variable
from bayeslang.model.laws.density import Density
from bayeslang.model.laws.law import Law


def copies(
    laws: Mapping[Variable, Law], kind: type[Variable] | None = None, values: Mapping[Any, Term] = {}
) -> Substitution:
    """Gives each variable a copy with its law in `laws`, and others their `values`, in those laws too.

    Copies of a `kind` are scalars.
    """
    fresh = {each: kind(each.name) if kind else type(each)(each.name, each.size) for each in laws}
    replace = Substitution({**values, **fresh})
    for old, new in fresh.items():
        if not hasattr(new, "law"):
            law = laws[old].substituted(replace)
            if isinstance(law, Density) and law.members:
                law = dataclasses.replace(law, members=tuple(fresh.get(each, each) for each in law.members))
            for member in law.members or (new,):
                member.law = law
    return replace
