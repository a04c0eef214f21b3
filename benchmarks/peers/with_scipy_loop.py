"""Two-arm power by an integral for each outcome. Only some are timed; `prepare` supplies the rest."""

import numpy as np
from scipy import integrate, stats

from benchmarks.peers import with_numpy


def prepare(case):
    return case | {"chances": with_numpy.chances(case["nc"], case["nt"])}


def power(every):
    def answer(nc, nt, control, treated, chances):
        for kc, kt in list(np.ndindex(chances.shape))[:: int(every)]:

            def integrand(x, kc=kc, kt=kt):
                return stats.beta.pdf(x, kc + 1, nc - kc + 1) * stats.beta.sf(x, kt + 1, nt - kt + 1)

            chances[kc, kt] = integrate.quad(integrand, 0, 1)[0]
        return [with_numpy.chance_of_winning(chances, control, treated)]

    return answer
