"""NumPyro's NUTS, with the chains in parallel and the whole run compiled once, whatever the data."""

import jax
import numpy as np
import numpyro
from numpyro import distributions as dist
from numpyro import sample
from numpyro.infer import MCMC, NUTS

from benchmarks.peers import summaries

numpyro.set_host_device_count(4)


def prepare(case):
    if "d" not in case:
        return case
    table = np.loadtxt(case["d"], delimiter=",", skiprows=1)
    return {"x": table[:, :-1], "y": table[:, -1]}


def _flat(name, support=dist.constraints.real):
    return sample(name, dist.ImproperUniform(support, (), ()))


def _bioassay(dose, animals, deaths):
    sample("y", dist.Binomial(animals, logits=_flat("a") + _flat("b") * dose), obs=deaths)


def _schools(effect, se):
    z = sample("z", dist.Normal().expand([8]))  # Non-centred.
    sample("y", dist.Normal(_flat("mu") + _flat("tau", dist.constraints.positive) * z, se), obs=effect)


def _logistic(x, y):
    w = sample("w", dist.Normal(0, 2.5).expand([8]))
    sample("y", dist.Bernoulli(logits=w[0] + x @ w[1:]), obs=y)


def _chains(model):
    def chain(key, case):
        mcmc = MCMC(NUTS(model), num_warmup=500, num_samples=1000, progress_bar=False)
        mcmc.run(key, **case)
        return mcmc.get_samples()

    chains, keys = jax.pmap(chain, in_axes=(0, None)), jax.random.split(jax.random.key(0), 4)
    return lambda **case: jax.device_get(chains(keys, case))


def nuts(job):
    chains = _chains({"bioassay": _bioassay, "schools": _schools, "logistic": _logistic}[job])
    return lambda **case: getattr(summaries, job)(chains(**case))


def loo():
    """ArviZ's Pareto-smoothed importance sampling, on the draws of `logistic`."""
    import arviz

    chains = _chains(_logistic)

    def answer(x, y):
        w = chains(x=x, y=y)["w"]
        logs = -np.logaddexp(0, (1 - 2 * y) * (w[..., :1] + w[..., 1:] @ x.T))
        return [arviz.loo(arviz.from_dict({"w": w}, log_likelihood={"y": logs})).elpd_loo]

    return answer
