"""Many cases that differ only in their parameters, as one network with the case's rank for a variable.

A quantile of `late / early` over a hundred change points is then one integral a step, and not a hundred.
"""

from typing import ClassVar

import numpy as np

from bayeslang.distributions.discrete import Discrete
from bayeslang.inference.cases.case import Case
from bayeslang.inference.network import Network
from bayeslang.model.algebra import same
from bayeslang.model.expression import Variable, variables_of
from bayeslang.model.laws import Law, Parametric
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, array, to_float
from bayeslang.numerics.weight import Weight

_FEWEST = 8
_LARGEST_ERROR = 1e-10
"""Of the cases' weights. It is then within what quadrature allows for anyway."""


class _Rank(Discrete):
    """The cases from the likeliest down, so that the sum over them may stop once they are negligible."""

    name = "rank"
    logs: ClassVar[Array]

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return 0, parameters[0]

    def _log_density(self, x: Numeric) -> Floats:
        return self.logs.take(np.asarray(x).astype(np.intp), mode="clip")

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return 0.0, 3.0


def merged(cases: list[Case], weights: Weight) -> Case | None:
    """None unless each case leaves the same terms, in variables of the same families."""
    first = cases[0]
    variables = variables_of(first.terms)
    if len(cases) < _FEWEST:
        return None
    if np.exp(weights.log) @ weights.log_error > _LARGEST_ERROR or not all(_alike(first, c) for c in cases):
        return None
    order = np.argsort(-weights.log, kind="stable")
    family = type("Rank", (_Rank,), {"logs": weights.logs[order]})
    rank = Variable("case", law=Parametric(family, len(cases) - 1))
    laws: dict[Variable, Law] = {rank: rank.law}
    for variable, law in first.network.laws.items():
        if variable in variables and isinstance(law, Parametric):
            columns = zip(*(cases[i].network.laws[variable].terms for i in order), strict=True)
            laws[variable] = Parametric(law.family, *(take(to_float(array(c)), rank) for c in columns))
    return Case(first.plan.rewritten(Network(laws), predicted=first.network), first.cache)


def _alike(first: Case, case: Case) -> bool:
    def known(variable: Variable) -> bool:
        model, law = first.network.laws[variable], case.network.laws[variable]
        if not isinstance(law, Parametric) or not isinstance(model, Parametric) or law.parents:
            return False
        return law.family is model.family and variable not in case.network.informed

    return all(map(same, first.terms, case.terms)) and all(map(known, variables_of(first.terms)))
