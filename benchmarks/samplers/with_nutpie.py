"""The shapes in PyMC, sampled by nutpie, and written as they are for NumPyro."""

import time

import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt


def _effects(name, mean, sd, size):
    return pm.Deterministic(name, mean + sd * pm.Normal(f"{name}_z", shape=size))


def _matrix(d):
    return np.column_stack([column for name, column in d.items() if name.startswith("x")])


def slopes(d):
    group = d["group"]
    a, b = (
        _effects(x, pm.Normal(f"mu_{x}", 0, 2), pm.HalfNormal(f"sd_{x}", 1), int(group.max() + 1))
        for x in "ab"
    )
    pm.Normal("y", a[group] + b[group] * d["x"], pm.HalfNormal("sigma", 1), observed=d["y"])


def logistic(d):
    a = _effects("a", pm.Normal("mu"), pm.HalfNormal("tau", 1), int(d["group"].max() + 1))
    pm.Bernoulli("y", logit_p=a[d["group"]] + _matrix(d) @ pm.Normal("w", shape=4), observed=d["y"])


def crossed(d):
    u, v = (
        _effects(x, 0, pm.HalfNormal(f"sd_{x}", 1), int(index.max() + 1))[index]
        for x, index in (("u", d["person"]), ("v", d["word"]))
    )
    pm.Bernoulli("y", logit_p=pm.Normal("mu") + pm.Normal("b") * d["x"] + u + v, observed=d["y"])


def items(d):
    person, item = d["person"], d["item"]
    skill, hard = (
        pm.Normal("skill", shape=int(person.max() + 1)),
        pm.Normal("hard", shape=int(item.max() + 1)),
    )
    sharp = pm.LogNormal("sharp", 0, 0.3, shape=int(item.max() + 1))
    pm.Bernoulli("y", logit_p=sharp[item] * (skill[person] - hard[item]), observed=d["y"])


def garch(d):
    mu, base, shock = pm.Normal("mu"), pm.Gamma("base", 4, 8), pm.Beta("shock", 2, 6)
    pushes, carried = base + shock * (d["y"][:-1] - mu) ** 2, (1 - shock) * pm.Beta("share", 6, 3)
    later, _ = pytensor.scan(lambda push, v, share: push + share * v, pushes, np.float64(1), carried)
    pm.Normal("y", mu, pt.sqrt(pt.concatenate([[1.0], later])), observed=d["y"])


def markov(d):
    stay1, stay2 = pm.Beta("stay1", 8, 2), pm.Beta("stay2", 8, 2)
    means, sigma = (pm.Normal("m1", 0, 0.5), pm.Normal("m2", 4, 0.5)), pm.LogNormal("sigma", 0, 0.3)
    first, second = (pt.exp(pm.logp(pm.Normal.dist(mean, sigma), d["y"])) for mean in means)

    def step(one, two, ahead, stay1, stay2):
        now = ahead * two / (ahead * two + (1 - ahead) * one)
        return now * stay2 + (1 - now) * (1 - stay1)

    later, _ = pytensor.scan(step, [first[:-1], second[:-1]], np.float64(0.5), [stay1, stay2])
    ahead = pt.concatenate([[0.5], later])
    pm.Potential("y", pt.log(ahead * second + (1 - ahead) * first).sum())


def process(d):
    size, reach = pm.LogNormal("size", 0, 0.4), pm.LogNormal("reach", 0, 0.4)
    noise = pm.LogNormal("sigma", -1, 0.4) ** 2 * np.eye(len(d["x"]))
    covariance = size**2 * pt.exp(-(np.subtract.outer(d["x"], d["x"]) ** 2) / (2 * reach**2)) + noise
    pm.MvNormal("y", pm.Normal("mu") * np.ones(len(d["x"])), covariance, observed=d["y"])


def horseshoe(d):
    x = _matrix(d)
    w = _effects("w", 0, pm.HalfNormal("tau", 0.1) * pm.HalfCauchy("local", 1, shape=x.shape[1]), x.shape[1])
    pm.Normal("y", x @ w, pm.LogNormal("sigma", 0, 0.3), observed=d["y"])


def run(shape, d):
    """The draws, the seconds of sampling with its warm-up, and the draws' share of the leapfrog steps."""
    with pm.Model() as model:
        globals()[shape](d)
    compiled, start = nutpie.compile_pymc_model(model), time.process_time()
    trace = nutpie.sample(compiled, draws=1000, chains=4, cores=1, seed=0, progress_bar=False)
    seconds = time.process_time() - start
    drawing, warming = (
        float(trace[group]["n_steps"].sum()) for group in ("sample_stats", "warmup_sample_stats")
    )
    return (
        {name: np.asarray(x) for name, x in trace["posterior"].items()},
        seconds,
        drawing / (drawing + warming),
    )
