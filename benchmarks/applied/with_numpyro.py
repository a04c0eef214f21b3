"""The same models in NumPyro. It runs in the peers' environment, and prints one model's summaries as JSON.

python -m benchmarks.applied.with_numpyro MODEL FILE
"""

import json
import sys

import arviz
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import deterministic, factor, sample
from numpyro import distributions as dist
from numpyro.infer import MCMC, NUTS, init_to_median

from benchmarks.applied.datasets import MODELS

_WARM_UP, _DRAWS, _CHAINS = 1000, 5000, 4


def _normals(names, mean, sd):
    return [sample(name, dist.Normal(mean, sd)) for name in names.split()]


def _effects(name, mean, sd, index, standard=None):
    """Non-centred, with one for each value of the index."""
    z = sample(f"{name}_z", (standard or dist.Normal()).expand([index.max() + 1]))
    return deterministic(name, mean + sd * z)[index]


def _ordered(name, sd, size):
    values = sample(name, dist.ImproperUniform(dist.constraints.ordered_vector, (), (size,)))
    factor(f"{name}_prior", dist.Normal(0, sd).log_prob(values).sum())
    return values


def shrinkage(d):
    mu, tau = sample("mu", dist.Normal(0, 2)), sample("tau", dist.HalfCauchy(0.5))
    sample(
        "seen", dist.Normal(_effects("effect", mu, tau, d["study"], dist.StudentT(3)), d["se"]), obs=d["y"]
    )


def cauchy(d):
    """A Cauchy is a normal over the root of a gamma, which chains cross more easily."""
    x = np.column_stack([d[f"x{j}"] for j in range(1, 9)])
    sd = sample("scale", dist.HalfNormal(1)) / jnp.sqrt(sample("precision", dist.Gamma(0.5, 0.5).expand([8])))
    w = _effects("w", 0, sd, np.arange(8))
    sample("seen", dist.Bernoulli(logits=sample("a", dist.Cauchy(0, 10)) + x @ w), obs=d["y"])


def survival(d):
    (drug, age), shape = _normals("drug age", 0, 1), sample("shape", dist.Gamma(2, 1))
    frailty = _effects("frailty", 0, sample("tau", dist.HalfNormal(1)), d["clinic"])
    log_scale = sample("a", dist.Normal(3, 2)) + drug * d["treated"] + age * d["age"] + frailty
    log_hazard = shape * (np.log(d["months"]) - log_scale)
    factor("seen", jnp.sum((1 - d["lost"]) * (jnp.log(shape) + log_hazard) - jnp.exp(log_hazard)))


def zero_inflated(d):
    z0, z1, a, b = _normals("z0 z1 a b", 0, 1.5)
    idle, rate = jax.nn.sigmoid(z0 + z1 * d["children"]), jnp.exp(a + b * d["persons"])
    sample("seen", dist.ZeroInflatedPoisson(idle, rate), obs=d["fish"])


def mixture(d):
    share, s = (
        sample("share", dist.Dirichlet(np.full(3, 2.0))),
        sample("s", dist.LogNormal(0, 0.5).expand([3])),
    )
    sample(
        "seen",
        dist.MixtureSameFamily(dist.Categorical(share), dist.Normal(_ordered("m", 5, 3), s)),
        obs=d["y"],
    )


def measurement(d):
    a, b, centre = _normals("a b centre", 0, 2)
    x = sample("x", dist.Normal(centre, sample("spread", dist.Exponential(1))).expand([50]))
    y = _effects("y", a + b * x, sample("sigma", dist.Exponential(1)), d["region"])
    sample("x_seen", dist.Normal(x, d["x_se"]), obs=d["x"])
    sample("y_seen", dist.Normal(y, d["y_se"]), obs=d["y"])


def correlated(d):
    a, b = sample("a", dist.Normal(5, 2)), sample("b", dist.Normal(-1, 0.5))
    sd_u, sd_v, sigma = (sample(name, dist.Exponential(1)) for name in ("sd_u", "sd_v", "sigma"))
    lower, z = sample("lower", dist.LKJCholesky(2, 2)), sample("z", dist.Normal().expand([2, 20]))
    deterministic("rho", lower[1, 0])
    u, v = deterministic("u", a + sd_u * z[0]), deterministic("v", b + sd_v * lower[1] @ z)
    sample("seen", dist.Normal(u[d["cafe"]] + v[d["cafe"]] * d["afternoon"], sigma), obs=d["wait"])


def ratings(d):
    eta = sample("b", dist.Normal(0, 2)) * d["x"] + _effects(
        "lean", 0, sample("tau", dist.HalfNormal(1)), d["judge"]
    )
    sample("seen", dist.OrderedLogistic(eta, _ordered("cut", 3, 4)), obs=d["rating"] - 1)


def overdispersed(d):
    (a, b), u = _normals("a b", 0, 2), _effects("u", 0, sample("tau", dist.HalfNormal(1)), d["building"])
    mean = d["days"] * jnp.exp(a + b * d["treated"] + u)
    sample("seen", dist.NegativeBinomial2(mean, sample("r", dist.Gamma(2, 0.5))), obs=d["pests"])


def epidemic(d):
    """Classical Runge-Kutta steps of a tenth of a day."""
    contact, recovery = (
        sample("contact", dist.LogNormal(0.5, 0.5)),
        sample("recovery", dist.LogNormal(-1, 0.5)),
    )
    first = deterministic("first", jnp.exp(sample("log_first", dist.TruncatedNormal(high=np.log(100)))))

    def change(state):
        caught = contact * state[0] * state[1] / 800
        return jnp.array([-caught, caught - recovery * state[1]]) / 10

    def step(state, _):
        k1 = change(state)
        k2 = change(state + k1 / 2)
        k3 = change(state + k2 / 2)
        return state + (k1 + 2 * k2 + 2 * k3 + change(state + k3)) / 6, state[1]

    ill = jax.lax.scan(step, jnp.array([800 - first, first]), None, 141)[1][10 * d["day"]]
    sample("seen", dist.NegativeBinomial2(ill, sample("r", dist.Gamma(2, 0.1))), obs=d["ill"])


def trend(d):
    """Centred, as the counts say much about each level."""
    mu, phi, s = (
        sample("mu", dist.Normal(2, 1)),
        sample("phi", dist.Beta(8, 2)),
        sample("s", dist.HalfNormal(0.5)),
    )
    log_rate = sample("log_rate", dist.ImproperUniform(dist.constraints.real, (), (60,)))
    level = deterministic("level", log_rate - mu)
    factor("start", dist.Normal(0, s / jnp.sqrt(1 - phi**2)).log_prob(level[0]))
    factor("steps", dist.Normal(phi * level[:-1], s).log_prob(level[1:]).sum())
    sample("seen", dist.Poisson(jnp.exp(log_rate)), obs=d["cases"])


def spatial(d):
    (a, b), (size, reach) = (
        _normals("a b", 0, 2),
        (sample(x, dist.LogNormal(-0.5, 0.5)) for x in ("size", "reach")),
    )
    distances = np.hypot(*(np.subtract.outer(d[x], d[x]) for x in ("east", "north")))
    line = a + b * d["x"]
    log_rate = sample("log_rate", dist.MultivariateNormal(line, size**2 * jnp.exp(-distances / reach)))
    deterministic("f", log_rate - line)
    sample("seen", dist.Poisson(jnp.exp(log_rate)), obs=d["tools"])


def occupancy(d):
    """Presence is summed out. `main` draws it from its chance at each site."""
    (a, b), found = _normals("a b", 0, 1.5), sample("found", dist.Beta(2, 2))
    chance = jax.nn.sigmoid(a + b * d["cover"])
    there = chance * jnp.exp(dist.Binomial(4, found).log_prob(d["seen"]))
    either = there + (1 - chance) * (d["seen"] == 0)
    factor("seen", jnp.log(either).sum())
    deterministic("occupied", there / either)


def growth(d):
    mu, tau = sample("mu", dist.Normal(5, 1)), sample("tau", dist.HalfNormal(0.5))
    middle, pace = sample("middle", dist.Normal(7, 3)), sample("pace", dist.LogNormal(1, 0.5))
    girth = sample("top", dist.LogNormal(mu, tau).expand([12]))[d["tree"]] * jax.nn.sigmoid(
        (d["age"] - middle) / pace
    )
    sample("seen", dist.StudentT(4, girth, sample("sigma", dist.HalfCauchy(10))), obs=d["girth"])


def main(model: str, file: str) -> None:
    numpyro.enable_x64()
    table = np.genfromtxt(file, delimiter=",", names=True, dtype=None)
    columns = {name: np.ascontiguousarray(table[name]) for name in table.dtype.names}
    kernel = NUTS(lambda: globals()[model](columns), target_accept_prob=0.95, init_strategy=init_to_median)
    chains = MCMC(
        kernel,
        num_warmup=_WARM_UP,
        num_samples=_DRAWS,
        num_chains=_CHAINS,
        chain_method=_in_turn,
        progress_bar=False,
    )
    chains.run(jax.random.key(0))
    draws = {name: np.asarray(x) for name, x in chains.get_samples(group_by_chain=True).items()}
    if "occupied" in draws:
        draws["occupied"] = np.random.default_rng(0).binomial(1, draws["occupied"].clip(0, 1)).sum(axis=2)
    each = [x for name in MODELS[model][1] for x in np.moveaxis(np.atleast_3d(draws[name]), 2, 0)]
    found = {
        "mean": [[x.mean(), _error(x)] for x in each],
        "sd": [[x.std(), _error((x - x.mean()) ** 2) / (2 * x.std())] for x in each],
    }
    divergent = int(chains.get_extra_fields()["diverging"].sum())
    print(json.dumps(found | {"rhat": max(float(arviz.rhat(x)) for x in each), "divergent": divergent}))


def _error(draws):
    import arviz

    return np.ravel(arviz.mcse(draws))[0].item()


def _in_turn(chain):
    """One compiled program for all the chains."""
    return lambda starts: jax.lax.map(chain, starts)


if __name__ == "__main__":
    main(*sys.argv[1:])
