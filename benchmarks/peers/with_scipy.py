"""scipy.stats, with `brentq` and `quad` at their default tolerances."""

from scipy import integrate, optimize, stats


def _shortest(a, b, level=0.9):
    def imbalance(below):
        low, high = stats.beta.pdf(stats.beta.ppf([below, below + level], a, b), a, b)
        return low - high

    below = optimize.brentq(imbalance, 0, 1 - level)
    return stats.beta.ppf([below, below + level], a, b)


def rate():
    return lambda k, n: [_shortest(k + 1, n - k + 1), stats.beta.cdf(0.5, k + 1, n - k + 1)]


def rates(every):
    """Does only the first of `every` equal parts."""
    return lambda k, n: [_shortest(k[i] + 1, n[i] - k[i] + 1) for i in range(len(k) // int(every))]


def coins():
    def answer():
        fair, biased = stats.binom.pmf(2, 4, [1 / 2, 2 / 3])
        return [fair / biased, (fair / 2 + biased * 2 / 3) / (fair + biased)]

    return answer


def lift():
    def answer(ka, na, kb, nb):
        a, b = stats.beta(ka + 1, na - ka + 1), stats.beta(kb + 1, nb - kb + 1)
        low, high = a.ppf([1e-12, 1 - 1e-12])

        def cdf(lift):
            return integrate.quad(lambda x: a.pdf(x) * b.cdf((1 + lift) * x), low, high)[0]

        ends = [optimize.brentq(lambda lift, q=q: cdf(lift) - q, -0.9, 5) for q in (0.025, 0.975)]
        return [1 - cdf(0), ends]

    return answer


def csv():
    import pandas

    def answer(d):
        table = pandas.read_csv(d, usecols=["variant", "converted"])
        counts = table.groupby("variant")["converted"].agg(["sum", "count"])
        return [stats.beta.interval(0.95, k + 1, n - k + 1) for k, n in counts.to_numpy()]

    return answer
