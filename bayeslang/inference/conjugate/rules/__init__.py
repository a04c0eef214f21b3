"""The table of conjugate pairs. Each module reads data as sufficient statistics, and updates one family."""

from bayeslang.distributions.families.poisson import Poisson
from bayeslang.inference.conjugate.gaussian import read_gaussian
from bayeslang.inference.conjugate.grouping import locate
from bayeslang.inference.conjugate.rules import beta, dirichlet, gamma, normal, pareto
from bayeslang.inference.conjugate.rules.statistic import Statistic, StatisticReader
from bayeslang.model.expression import Variable, mentions, variables_of
from bayeslang.model.factors import Censored, Factor, Observation
from bayeslang.model.laws import Categorical, Dirichlet, Law, Parametric, is_family

_READERS: dict[type, StatisticReader] = {**beta.READERS, **gamma.READERS, **pareto.READERS}
"""By the family of the data."""


def read(factor: Factor, variable: Variable, prior: Law) -> Statistic | None:
    """What `factor` says of `variable`, if some rule knows its form. Planning asks again and again."""
    unread: set[tuple[Variable, type]] = factor.cache.computed("unread", set)
    if (variable, type(prior)) not in unread and (found := _read(factor, variable, prior)):
        return found
    unread.add((variable, type(prior)))
    return None


def _read(factor: Factor, variable: Variable, prior: Law) -> Statistic | None:
    if isinstance(factor, (Observation, Censored)):
        law = factor.law
        if isinstance(law, Categorical) and law.probabilities is variable:
            return dirichlet.categorical(factor, variable)
        if isinstance(prior, Dirichlet) and isinstance(factor, Observation) and is_family(law, Poisson):
            return dirichlet.poisson(factor, variable)
        reader = _READERS.get(law.family if isinstance(law, Parametric) else type(law))
        if reader is not None:
            found = variable not in variables_of(factor.data) and locate(variable, law.terms, factor.size)
            return reader(factor, *found) if found else None
    if (reading := read_gaussian(factor)) is None:
        return None
    residual, variance, *counts = reading.gaussian
    if variable in variables_of(counts) or mentions(residual, variable) == mentions(variance, variable):
        return None
    if (found := locate(variable, (residual, variance), reading.rows)) is None:
        return None
    return (normal.mean if mentions(residual, variable) else gamma.variance)(reading, *found)
