"""A simulated table for each script in scripts/, and the unknowns that are compared."""

import numpy as np
from scipy.integrate import odeint
from scipy.special import expit


def shrinkage(rng):
    se = rng.uniform(0.1, 0.5, 30)
    return {"study": np.arange(30), "y": rng.normal(0.4 + 0.2 * rng.standard_t(2, 30), se), "se": se}


def cauchy(rng):
    x = rng.normal(size=(8, 80))
    columns = {f"x{j}": column for j, column in enumerate(x, 1)}
    return columns | {"y": rng.binomial(1, expit(2 * x[0] - x[1] - 0.5))}


def survival(rng):
    clinic, treated, age = np.arange(300) % 20, rng.integers(2, size=300), rng.normal(size=300)
    relapse = np.exp(3 + 0.5 * treated - 0.3 * age + rng.normal(0, 0.4, 20)[clinic]) * rng.weibull(1.5, 300)
    followed = rng.uniform(10, 60, 300)
    table = {"clinic": clinic, "treated": treated, "age": age}
    return table | {"months": np.minimum(relapse, followed), "lost": followed < relapse}


def zero_inflated(rng):
    children, persons = rng.integers(4, size=(2, 250))
    fished = rng.random(250) > expit(children - 1.5)
    return {"children": children, "persons": persons, "fish": fished * rng.poisson(np.exp(0.5 * persons))}


def mixture(rng):
    part = rng.choice(3, 300, p=[0.3, 0.45, 0.25])
    return {"y": rng.normal(np.array([-3, 0, 4])[part], np.array([0.8, 1, 1.4])[part])}


def measurement(rng):
    x, (x_se, y_se) = rng.normal(1, 1, 50), rng.uniform(0.2, 0.8, (2, 50))
    y = rng.normal(0.5 - 0.7 * x, 0.4)
    seen = {"x": rng.normal(x, x_se), "x_se": x_se, "y": rng.normal(y, y_se), "y_se": y_se}
    return {"region": np.arange(50), **seen}


def correlated(rng):
    cafe, afternoon = np.arange(200) // 10, np.arange(200) % 2
    u, v = rng.multivariate_normal([3.5, -1], [[1, -0.35], [-0.35, 0.25]], 20, method="cholesky").T
    return {"cafe": cafe, "afternoon": afternoon, "wait": rng.normal(u[cafe] + v[cafe] * afternoon, 0.5)}


def ratings(rng):
    judge, x = np.arange(300) % 25, rng.normal(size=300)
    liking = rng.logistic(1.2 * x + rng.normal(0, 0.8, 25)[judge])
    return {"judge": judge, "x": x, "rating": 1 + np.searchsorted([-2, -0.5, 0.7, 2.5], liking)}


def overdispersed(rng):
    building, treated, days = np.arange(180) % 15, rng.integers(2, size=180), rng.integers(1, 8, 180)
    mean = days * np.exp(0.5 - 0.8 * treated + rng.normal(0, 0.6, 15)[building])
    return {
        "building": building,
        "treated": treated,
        "days": days,
        "pests": rng.negative_binomial(2, 2 / (2 + mean)),
    }


def epidemic(rng):
    def change(state, _):
        caught = 1.7 * state[0] * state[1] / 800
        return [-caught, caught - 0.5 * state[1]]

    ill = odeint(change, [798, 2], np.arange(15))[1:, 1]
    return {"day": np.arange(1, 15), "ill": rng.negative_binomial(15, 15 / (15 + ill))}


def trend(rng):
    level = [rng.normal(0, 0.5)]
    for _ in range(59):
        level.append(rng.normal(0.85 * level[-1], 0.25))
    return {"cases": rng.poisson(np.exp(2 + np.array(level)))}


def spatial(rng):
    (east, north), x = rng.uniform(0, 2, (2, 15)), rng.normal(size=15)
    distances = np.hypot(east - east[:, None], north - north[:, None])
    f = np.linalg.cholesky(0.3 * np.exp(-distances / 0.7)) @ rng.normal(size=15)
    return {"east": east, "north": north, "x": x, "tools": rng.poisson(np.exp(3 + 0.3 * x + f))}


def occupancy(rng):
    cover = rng.normal(size=120)
    present = rng.random(120) < expit(0.3 + 1.2 * cover)
    return {"site": np.arange(120), "cover": cover, "seen": rng.binomial(4, 0.35 * present)}


def growth(rng):
    tree, age = np.arange(84) // 7, 1 + 2.5 * (np.arange(84) % 7)
    girth = rng.lognormal(5.2, 0.2, 12)[tree] * expit((age - 7) / 3.5) + 6 * rng.standard_t(4, 84)
    return {"tree": tree, "age": age, "girth": girth}


ASKED = {
    shrinkage: "mu tau effect",
    cauchy: "a scale w",
    survival: "a drug age shape tau frailty",
    zero_inflated: "z0 z1 a b",
    mixture: "share m s",
    measurement: "a b centre spread sigma x y",
    correlated: "a b sd_u sd_v sigma rho u v",
    ratings: "b tau cut lean",
    overdispersed: "a b r tau u",
    epidemic: "contact recovery first r",
    trend: "mu phi s level",
    spatial: "a b size reach f",
    occupancy: "a b found occupied",
    growth: "mu tau middle pace sigma top",
}
MODELS = {simulate.__name__: (simulate, names.split()) for simulate, names in ASKED.items()}
