"""Designs as a statistician would vectorise them by hand, with NumPy and scipy.stats."""

import numpy as np
from scipy import stats


def chances(nc, nt):
    """P(pt > pc) for each pair of counts, by one Gauss-Legendre rule."""
    x, w = np.polynomial.legendre.leggauss(max(nc, nt) + 1)
    x, kc, kt = (x + 1) / 2, np.arange(nc + 1)[:, None], np.arange(nt + 1)[:, None]
    return (stats.beta.pdf(x, kc + 1, nc - kc + 1) * w / 2) @ stats.beta.sf(x, kt + 1, nt - kt + 1).T


def chance_of_winning(chances, control, treated):
    nc, nt = (size - 1 for size in chances.shape)
    of_control = stats.binom.pmf(np.arange(nc + 1), nc, control)
    return of_control @ (chances > 0.975) @ stats.binom.pmf(np.arange(nt + 1), nt, treated)


def power():
    return lambda nc, nt, control, treated: [chance_of_winning(chances(nc, nt), control, treated)]


def looks():
    def answer(n, truth):
        stage, going, stopped = stats.binom.pmf(np.arange(n + 1), n, truth), np.ones(1), []
        for level in (0.99, 0.99, 0.96):
            going = np.convolve(going, stage)
            k = np.arange(len(going))
            stops = stats.beta.sf(0.3, k + 1, len(k) - k) > level
            stopped.append(going[stops].sum())
            going[stops] = 0
        return [sum(stopped), n * (3 - 2 * stopped[0] - stopped[1])]

    return answer


def sizes():
    def answer(least, truth):
        n, k = np.arange(least, least + 200)[:, None], np.arange(least + 200)
        wins = stats.beta.sf(0.25, k + 1, n - k + 1) > 0.95
        return [n[(stats.binom.pmf(k, n, truth) * wins).sum(axis=1) >= 0.8].min()]

    return answer
