"""The parts of a mixture of a few families and points, with their weights."""

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.mixture import Mixture
from bayeslang.distributions.table import Table
from bayeslang.numerics import arithmetic
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.render import constants, quantities

_FEW = 8


def parts(marginal: Marginal, digits: int) -> dict[str, Weight]:
    """Each family or point as text, with its weight. Nothing if there are many, or some have no name."""
    if not isinstance(marginal, Mixture):
        return _named(marginal, digits)
    if marginal.method > Method.CLOSED_FORM or sum(group.size for group in marginal.groups) > _FEW:
        return {}
    rows: dict[str, Weight] = {}
    for batch, weights in marginal.groups:
        for position in range(weights.shape[0]):
            named = _named(batch.member(position), digits)
            if not named:
                return {}
            for name, share in named.items():
                weight = share * weights[position]
                rows[name] = rows[name] + weight if name in rows else weight
    return rows


def _named(part: Marginal, digits: int) -> dict[str, Weight]:
    if isinstance(part, Table) and len(part.values) <= _FEW:
        return {constants.value(x, digits): part.weights[i] for i, x in enumerate(part.values.tolist())}
    if not isinstance(part, Family):
        return {}
    texts = (quantities.plain(Estimate.of(arithmetic.scalar(value)), digits) for value in part.values)
    names = (parameter.name for parameter in part.parameters)
    return {quantities.family(part.name, zip(names, texts, strict=True)): Weight.of(1)}
