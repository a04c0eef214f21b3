"""Each family as `scipy.stats` spells it."""

import math
from collections.abc import Callable
from typing import Any

from scipy import stats

from bayeslang.errors import BayesError

_TWINS: dict[str, Callable[..., Any]] = {
    "uniform": lambda low, high: stats.uniform(low, high - low),
    "beta": stats.beta,
    "normal": stats.norm,
    "lognormal": lambda meanlog, sdlog: stats.lognorm(sdlog, scale=math.exp(meanlog)),
    "gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "invgamma": lambda shape, scale: stats.invgamma(shape, scale=scale),
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "chisquared": stats.chi2,
    "student": stats.t,
    "cauchy": stats.cauchy,
    "laplace": stats.laplace,
    "halfnormal": lambda scale: stats.halfnorm(scale=scale),
    "halfcauchy": lambda scale: stats.halfcauchy(scale=scale),
    "weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
    "pareto": lambda shape, minimum: stats.pareto(shape, scale=minimum),
    "bernoulli": stats.bernoulli,
    "binomial": stats.binom,
    "poisson": stats.poisson,
    "geometric": lambda p: stats.geom(p, loc=-1),
    "negbinomial": stats.nbinom,
    "betabinomial": stats.betabinom,
    "hypergeometric": stats.hypergeom,
    "discreteuniform": lambda low, high: stats.randint(low, high + 1),
}


def twin(family: str, parameters: list[float]) -> Any:
    if family not in _TWINS:
        raise BayesError(
            f"SciPy has no `{family}`", "use the answer's own `pdf`, `cdf`, `quantile` and `sample`"
        )
    return _TWINS[family](*parameters)
