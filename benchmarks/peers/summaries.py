"""The jobs' questions, asked of a sampler's draws. Every sampler runs 4 chains of 1,000 draws."""

import numpy as np


def bioassay(draws):
    a, b = np.ravel(draws["a"]), np.ravel(draws["b"])
    return [a.mean(), b.mean(), (b > 10).mean(), np.quantile((-a / b)[b > 0], [0.5, 0.025, 0.975])]


def schools(draws):
    mu, tau = np.ravel(draws["mu"]), np.ravel(draws["tau"])
    first = mu + tau * np.ravel(draws["z"][..., 0])
    return [mu.mean(), (tau < 10).mean(), np.median(first), (first > 28).mean()]


def logistic(draws):
    return [np.mean(draws["w"], axis=(0, 1))]
