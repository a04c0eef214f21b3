"""Eight shapes of model, each with a simulator that draws its unknowns from their priors, and then data.

A simulator gives the columns of the table `d`, and the true value of each unknown that is asked about.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit


class Shape(NamedTuple):
    model: str
    simulate: Callable[..., tuple[dict, dict]]
    asked: tuple[str, ...]

    def script(self, question: str = "mean") -> str:
        return self.model + "".join(f"{question} {name}\n" for name in self.asked)


def _half(rng, sd, size=None):
    return np.abs(rng.normal(0, sd, size))


def _linear(name, count):
    return " + ".join(f"{name}[{j}] * d.x{j}" for j in range(1, count + 1))


def _predictors(x):
    return {f"x{j + 1}": column for j, column in enumerate(x.T)}


def slopes(rng, groups=85, rows=919):
    group = np.append(np.arange(groups), rng.choice(groups, rows - groups, p=rng.dirichlet([1] * groups)))
    mu_a, mu_b = rng.normal(0, 2, 2)
    sd_a, sd_b, sigma = _half(rng, 1, 3)
    a, b, x = rng.normal(mu_a, sd_a, groups), rng.normal(mu_b, sd_b, groups), rng.normal(size=rows)
    table = {"group": group, "x": x, "y": rng.normal(a[group] + b[group] * x, sigma)}
    return table, {"mu_a": mu_a, "mu_b": mu_b, "sd_a": sd_a, "sd_b": sd_b, "sigma": sigma, "a": a, "b": b}


def logistic(rng, groups=100, each=20):
    group, x = np.repeat(np.arange(groups), each), rng.normal(size=(groups * each, 4))
    mu, tau, w = rng.normal(), _half(rng, 1), rng.normal(size=4)
    a = rng.normal(mu, tau, groups)
    table = {"group": group, **_predictors(x), "y": rng.binomial(1, expit(a[group] + x @ w))}
    return table, {"mu": mu, "tau": tau, "w": w, "a": a}


def crossed(rng, people=60, words=30):
    person, word = (index.ravel() for index in np.indices((people, words)))
    (mu, b), (sd_u, sd_v), x = rng.normal(size=2), _half(rng, 1, 2), rng.normal(size=len(word))
    u, v = rng.normal(0, sd_u, people), rng.normal(0, sd_v, words)
    table = {
        "person": person,
        "word": word,
        "x": x,
        "y": rng.binomial(1, expit(mu + b * x + u[person] + v[word])),
    }
    return table, {"mu": mu, "b": b, "sd_u": sd_u, "sd_v": sd_v, "u": u, "v": v}


def items(rng, people=1000, count=10):
    person, item = (index.ravel() for index in np.indices((people, count)))
    skill, hard, sharp = rng.normal(size=people), rng.normal(size=count), rng.lognormal(0, 0.3, count)
    table = {
        "person": person,
        "item": item,
        "y": rng.binomial(1, expit(sharp[item] * (skill[person] - hard[item]))),
    }
    return table, {"hard": hard, "sharp": sharp, "skill": skill}


def garch(rng, steps=500):
    mu, floor, shock, share = rng.normal(), rng.gamma(4, 1 / 8), rng.beta(2, 6), rng.beta(6, 3)
    y, variance = np.empty(steps), 1.0
    for t in range(steps):
        y[t] = rng.normal(mu, variance**0.5)
        variance = floor + shock * (y[t] - mu) ** 2 + (1 - shock) * share * variance
    return {"y": y}, {"mu": mu, "base": floor, "shock": shock, "share": share}


def markov(rng, steps=200):
    stay1, stay2 = rng.beta(8, 2, 2)
    m1, m2, sigma = rng.normal(0, 0.5), rng.normal(4, 0.5), rng.lognormal(0, 0.3)
    second = [rng.random() < 0.5]
    for _ in range(steps - 1):
        second.append(rng.random() < (stay2 if second[-1] else 1 - stay1))
    table = {"t": np.arange(1, steps + 1), "y": rng.normal(np.where(second, m2, m1), sigma)}
    return table, {"stay1": stay1, "stay2": stay2, "m1": m1, "m2": m2, "sigma": sigma}


def process(rng, points=50):
    x, mu = np.sort(rng.uniform(0, 10, points)), rng.normal()
    size, reach, sigma = rng.lognormal([0, 0, -1], 0.4)
    covariance = size**2 * np.exp(-(np.subtract.outer(x, x) ** 2) / (2 * reach**2)) + sigma**2 * np.eye(
        points
    )
    table = {"x": x, "y": mu + np.linalg.cholesky(covariance) @ rng.normal(size=points)}
    return table, {"mu": mu, "size": size, "reach": reach, "sigma": sigma}


def horseshoe(rng, rows=100, count=30):
    x, tau, sigma = rng.normal(size=(rows, count)), _half(rng, 0.1), rng.lognormal(0, 0.3)
    w = rng.normal(0, tau * np.abs(rng.standard_cauchy(count)))
    return {**_predictors(x), "y": rng.normal(x @ w, sigma)}, {"tau": tau, "sigma": sigma, "w": w}


SHAPES = {
    "slopes": Shape(
        """prior mu_a, mu_b ~ normal(0, 2)
prior sd_a, sd_b, sigma ~ halfnormal(1)
prior a[d.group] ~ normal(mu_a, sd_a)
prior b[d.group] ~ normal(mu_b, sd_b)
observe d.y ~ normal(a[d.group] + b[d.group] * d.x, sigma)
""",
        slopes,
        ("mu_a", "mu_b", "sd_a", "sd_b", "sigma", "a", "b"),
    ),
    "logistic": Shape(
        f"""prior mu ~ normal(0, 1)
prior tau ~ halfnormal(1)
prior w[1..4] ~ normal(0, 1)
prior a[d.group] ~ normal(mu, tau)
observe d.y ~ bernoulli(logistic(a[d.group] + {_linear("w", 4)}))
""",
        logistic,
        ("mu", "tau", "w", "a"),
    ),
    "crossed": Shape(
        """prior mu, b ~ normal(0, 1)
prior sd_u, sd_v ~ halfnormal(1)
prior u[d.person] ~ normal(0, sd_u)
prior v[d.word] ~ normal(0, sd_v)
observe d.y ~ bernoulli(logistic(mu + b * d.x + u[d.person] + v[d.word]))
""",
        crossed,
        ("mu", "b", "sd_u", "sd_v", "u", "v"),
    ),
    "items": Shape(
        """prior skill[d.person] ~ normal(0, 1)
prior hard[d.item] ~ normal(0, 1)
prior sharp[d.item] ~ lognormal(0, 0.3)
observe d.y ~ bernoulli(logistic(sharp[d.item] * (skill[d.person] - hard[d.item])))
""",
        items,
        ("hard", "sharp", "skill"),
    ),
    "garch": Shape(
        """prior mu ~ normal(0, 1)
prior base ~ gamma(4, 8)
prior shock ~ beta(2, 6)
prior share ~ beta(6, 3)
let v[t in 1..count(d.y)] = (if t = 1 then 1
    else base + shock * (d.y[t - 1] - mu)^2 + (1 - shock) * share * v[t - 1])
observe d.y ~ normal(mu, sqrt(v))
""",
        garch,
        ("mu", "base", "shock", "share"),
    ),
    "markov": Shape(
        """prior stay1, stay2 ~ beta(8, 2)
prior m1 ~ normal(0, 0.5)
prior m2 ~ normal(4, 0.5)
prior sigma ~ lognormal(0, 0.3)
prior second[t in 1..count(d.y)] ~ bernoulli(
    if t = 1 then 0.5 else if second[t - 1] then stay2 else 1 - stay1)
observe d.y ~ normal(if second[d.t] then m2 else m1, sigma)
""",
        markov,
        ("stay1", "stay2", "m1", "m2", "sigma"),
    ),
    "process": Shape(
        """prior mu ~ normal(0, 1)
prior size, reach ~ lognormal(0, 0.4)
prior sigma ~ lognormal(-1, 0.4)
let n = count(d.x)
let k(i, j) = size^2 * exp(-(d.x[i] - d.x[j])^2 / (2 * reach^2)) + (if i = j then sigma^2 else 0)
observe d.y ~ mvnormal([mu for i in 1..n], [[k(i, j) for j in 1..n] for i in 1..n])
""",
        process,
        ("mu", "size", "reach", "sigma"),
    ),
    "horseshoe": Shape(
        f"""prior tau ~ halfnormal(0.1)
prior sigma ~ lognormal(0, 0.3)
prior local[1..30] ~ halfcauchy(1)
prior w[j in 1..30] ~ normal(0, tau * local[j])
observe d.y ~ normal({_linear("w", 30)}, sigma)
""",
        horseshoe,
        ("tau", "sigma", "w"),
    ),
}


def write_table(file, table: dict) -> None:
    columns = np.column_stack(list(table.values()))
    np.savetxt(file, columns, "%.10g", ",", header=",".join(table), comments="")
