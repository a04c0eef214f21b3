"""The shapes in NumPyro. Group effects are non-centred, and hidden states are summed by the forward pass."""

import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import deterministic, sample
from numpyro import distributions as dist
from numpyro.infer import NUTS, init_to_median

numpyro.enable_x64()
_WARM_UP, _DRAWS, _CHAINS = 500, 1000, 4


def _effects(name, mean, sd, size):
    return deterministic(name, mean + sd * sample(f"{name}_z", dist.Normal().expand([size])))


def _matrix(d):
    return np.column_stack([column for name, column in d.items() if name.startswith("x")])


def slopes(d):
    group = d["group"]
    a, b = (
        _effects(
            x, sample(f"mu_{x}", dist.Normal(0, 2)), sample(f"sd_{x}", dist.HalfNormal(1)), group.max() + 1
        )
        for x in "ab"
    )
    sample("y", dist.Normal(a[group] + b[group] * d["x"], sample("sigma", dist.HalfNormal(1))), obs=d["y"])


def logistic(d):
    a = _effects("a", sample("mu", dist.Normal()), sample("tau", dist.HalfNormal(1)), d["group"].max() + 1)
    w = sample("w", dist.Normal().expand([4]))
    sample("y", dist.Bernoulli(logits=a[d["group"]] + _matrix(d) @ w), obs=d["y"])


def crossed(d):
    u, v = (
        _effects(x, 0, sample(f"sd_{x}", dist.HalfNormal(1)), index.max() + 1)[index]
        for x, index in (("u", d["person"]), ("v", d["word"]))
    )
    fixed = sample("mu", dist.Normal()) + sample("b", dist.Normal()) * d["x"]
    sample("y", dist.Bernoulli(logits=fixed + u + v), obs=d["y"])


def items(d):
    person, item = d["person"], d["item"]
    skill = sample("skill", dist.Normal().expand([person.max() + 1]))
    hard = sample("hard", dist.Normal().expand([item.max() + 1]))
    sharp = sample("sharp", dist.LogNormal(0, 0.3).expand([item.max() + 1]))
    sample("y", dist.Bernoulli(logits=sharp[item] * (skill[person] - hard[item])), obs=d["y"])


def garch(d):
    mu, base = sample("mu", dist.Normal()), sample("base", dist.Gamma(4, 8))
    shock, share = sample("shock", dist.Beta(2, 6)), sample("share", dist.Beta(6, 3))

    def step(v, y):
        return base + shock * (y - mu) ** 2 + (1 - shock) * share * v, v

    sample("y", dist.Normal(mu, jnp.sqrt(jax.lax.scan(step, 1.0, d["y"])[1])), obs=d["y"])


def markov(d):
    stay1, stay2 = sample("stay1", dist.Beta(8, 2)), sample("stay2", dist.Beta(8, 2))
    means = jnp.array([sample("m1", dist.Normal(0, 0.5)), sample("m2", dist.Normal(4, 0.5))])
    emitted = jnp.exp(dist.Normal(means, sample("sigma", dist.LogNormal(0, 0.3))).log_prob(d["y"][:, None]))
    moves = jnp.array([[stay1, 1 - stay1], [1 - stay2, stay2]])

    def step(ahead, likelihood):
        joint = ahead * likelihood
        return joint / joint.sum() @ moves, joint.sum()

    numpyro.factor("y", jnp.log(jax.lax.scan(step, jnp.full(2, 0.5), emitted)[1]).sum())


def process(d):
    size, reach = sample("size", dist.LogNormal(0, 0.4)), sample("reach", dist.LogNormal(0, 0.4))
    noise = sample("sigma", dist.LogNormal(-1, 0.4)) ** 2 * np.eye(len(d["x"]))
    covariance = size**2 * jnp.exp(-(np.subtract.outer(d["x"], d["x"]) ** 2) / (2 * reach**2)) + noise
    sample("y", dist.MultivariateNormal(sample("mu", dist.Normal()), covariance), obs=d["y"])


def horseshoe(d):
    x = _matrix(d)
    sd = sample("tau", dist.HalfNormal(0.1)) * sample("local", dist.HalfCauchy(1).expand([x.shape[1]]))
    w = _effects("w", 0, sd, x.shape[1])
    sample("y", dist.Normal(x @ w, sample("sigma", dist.LogNormal(0, 0.3))), obs=d["y"])


def run(shape, d):
    """The draws, the seconds of sampling with its warm-up, and the draws' share of the leapfrog steps."""
    kernel = NUTS(globals()[shape], init_strategy=init_to_median)

    def chain(key):
        def step(state, _):
            state = kernel.sample(state, (d,), {})
            return state, (state.z, state.num_steps)

        z, steps = jax.lax.scan(step, kernel.init(key, _WARM_UP, None, (d,), {}), None, _WARM_UP + _DRAWS)[1]
        return jax.vmap(kernel.postprocess_fn((d,), {}))(jax.tree.map(lambda x: x[_WARM_UP:], z)), steps

    keys = jax.random.split(jax.random.key(0), _CHAINS)
    compiled, start = jax.jit(chain).lower(keys[0]).compile(), time.process_time()
    draws, steps = jax.device_get(jax.tree.map(lambda *each: np.stack(each), *map(compiled, keys)))
    return draws, time.process_time() - start, steps[:, _WARM_UP:].sum() / steps.sum()
