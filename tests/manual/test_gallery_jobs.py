"""The jobs of examples/, each solved again by enumeration, with scipy.stats or on a grid."""

import csv
from fractions import Fraction as F
from itertools import product
from math import ceil, comb, prod, sqrt

import numpy as np
from gallery import EXAMPLES, by_query, decision
from pytest import approx
from scipy import integrate, optimize, special, stats


def columns(name):
    with open(EXAMPLES / "data" / name, newline="") as file:
        return [np.array(column) for column in zip(*list(csv.reader(file))[1:], strict=True)]


def nodes(low, high, count=80):
    """Gauss-Legendre nodes and weights."""
    x, w = np.polynomial.legendre.leggauss(count)
    return low + (high - low) * (x + 1) / 2, (high - low) * w / 2


def integral(f, across, up):
    """Of f(x, y) over a box. `up` may be a function of x that gives the limits of y."""
    x, wx = nodes(*across)
    y, wy = nodes(*(up(x[:, None]) if callable(up) else up))
    return np.sum(wx[:, None] * wy * f(x[:, None], y))


def test_ab_test():
    page, bought = columns("checkout.csv")
    old, new = (
        stats.beta(1 + sum(bought[page == p] == "1"), 1 + sum(bought[page == p] == "0"))
        for p in ("old", "new")
    )
    x, w = nodes(0.02, 0.3)
    found = by_query("ab_test")
    assert found["prob rate[new] > rate[old]"].value == approx(w @ (old.pdf(x) * new.sf(x)))
    lift = found["credible for rate[new] / rate[old] - 1"]
    assert w @ (old.pdf(x) * new.cdf(x * (1 + lift.lower))) == approx(0.025)
    loss = w @ (new.cdf(x) * old.sf(x))
    assert found["mean loss"].value == approx(loss)
    assert loss < 0.0005
    assert decision("ab_test") == "ship the new page"


def test_sample_ratio():
    factor = stats.binom.pmf(5110, 10_000, 0.5) / stats.betabinom.pmf(5110, 10_000, 50, 50)
    found = by_query("sample_ratio")
    assert found["test split = 1/2"].odds.value == approx(9 * factor)
    assert found["mean split given split != 1/2"].value == approx(5160 / 10_100)
    assert decision("sample_ratio") == "trust the experiment"


def test_churn():
    *x, left = np.array(columns("customers.csv"), float)
    x = np.array([np.ones_like(left), *x])

    def log_density(w):
        return special.log_expit(w @ x * (2 * left - 1)).sum(-1) - (w**2).sum(-1) / 8

    # Gauss-Hermite nodes about the mode, scaled by the curvature there.
    mode = optimize.minimize(lambda w: -log_density(w), np.zeros(4)).x
    risk = special.expit(mode @ x)
    root = np.linalg.cholesky(np.linalg.inv(x * risk * (1 - risk) @ x.T + np.eye(4) / 4))
    z, weights = (np.array(list(product(each, repeat=4))) for each in special.roots_hermitenorm(7))
    w = mode + z @ root.T
    weights = special.softmax(log_density(w) + (z**2 / 2 + np.log(weights)).sum(1))
    saving = 400 * (special.expit(w @ [1, 0, 0, 1]) - special.expit(w @ [1, 1, 0, 1])) - 15

    found = by_query("churn")
    assert list(found["mean w"].value.values()) == approx(weights @ w, abs=found["mean w"].abs_error)
    assert found["mean saving"].value == approx(weights @ saving, abs=found["mean saving"].abs_error)
    assert decision("churn") == "call new customers"


def test_sample_size():
    def assurance(n):
        k = np.arange(n + 1)
        return stats.betabinom.pmf(k, n, 18, 18) @ (stats.beta.cdf(0.3, 1 + k, 1 + n - k) < 0.05)

    sizes = range(10, 61, 10)
    assert by_query("sample_size")["assurance"].value == approx({n: assurance(n) for n in sizes})
    assert decision("sample_size") == f"enrol {min(n for n in sizes if assurance(n) >= 0.7)}"


def test_interim_analysis():
    k = np.arange(26)
    success = stats.beta.sf(0.3, 8 + k, 19 + 25 - k) > 0.95
    found = by_query("interim_analysis")
    assert found["prob success"].value == approx(stats.betabinom.pmf(k, 25, 8, 19) @ success)
    assert found["prob success given response = 45%"].value == approx(stats.binom.pmf(k, 25, 0.45) @ success)
    assert decision("interim_analysis") == "stop for futility"


def test_dose_finding():
    def density(log_b, a):
        cohorts = [(0, 3, 10), (0, 3, 20), (1, 6, 40), (2, 4, 60)]
        slope = np.exp(log_b)
        seen = prod(stats.binom.pmf(k, n, special.expit(a + slope * np.log(mg / 40))) for k, n, mg in cohorts)
        return stats.norm.pdf(a, -1, 2) * stats.norm.pdf(log_b) * seen

    def overdose(mg):
        def above(log_b):
            return np.clip(special.logit(1 / 3) - np.exp(log_b) * np.log(mg / 40), -12, 6), 6

        return integral(density, (-6, 4), above) / integral(density, (-6, 4), (-12, 6))

    risks = {mg: overdose(mg) for mg in (10, 20, 30, 40, 60)}
    assert by_query("dose_finding")["overdose"].value == approx(risks, rel=1e-5)
    assert decision("dose_finding") == f"give {max(mg for mg in risks if risks[mg] < 0.25)} mg"


def test_diagnostic_test():
    ill, well = 4 * F(47, 52), 96 * F(13, 202)
    assert by_query("diagnostic_test")["prob ill"].exact == ill / (ill + well)
    assert decision("diagnostic_test") == ("treat" if well < 5 * ill else "wait")


def test_prevalence():
    def density(p, false):
        return stats.binom.pmf(3, 400, false) * stats.binom.pmf(21, 500, 0.85 * p + false * (1 - p))

    total, found = integral(density, (0, 0.2), (0, 0.1)), by_query("prevalence")
    mean = integral(lambda p, false: p * density(p, false), (0, 0.2), (0, 0.1)) / total
    assert found["mean prevalence"].value == approx(mean)
    assert found["prob prevalence > 2%"].value == approx(integral(density, (0.02, 0.2), (0, 0.1)) / total)
    assert decision("prevalence") == "vaccinate the herd"


def test_reliability():
    assert by_query("reliability")["credible 0.9 lower"].lower == approx(stats.beta.ppf(0.1, 55, 2))
    more = next(n for n in range(99) if stats.beta.sf(0.95, 55 + n, 2) >= 0.9)
    assert decision("reliability").startswith(f"test {more} more valves")


def test_warranty():
    months, state = columns("batteries.csv")

    def density(log_shape, log_scale):
        shape, scale = np.exp(log_shape), np.exp(log_scale)
        logs = stats.norm.logpdf(log_shape, 0.5, 0.5) + stats.norm.logpdf(log_scale, 4, 1)
        for age, failed in zip(months.astype(float), state == "failed", strict=True):
            logs = logs - (age / scale) ** shape + failed * np.log(shape / age * (age / scale) ** shape)
        return np.exp(logs)

    def claims(log_shape, log_scale):
        return density(log_shape, log_scale) * -np.expm1(-((12 / np.exp(log_scale)) ** np.exp(log_shape)))

    box = (-1.5, 2.5), (3, 6.5)
    share = integral(claims, *box) / integral(density, *box)
    assert by_query("warranty")["prob life < 12"].value == approx(share, rel=1e-5)
    assert share < 0.05
    assert decision("warranty") == "offer 12 months"


def test_spare_parts():
    failures = stats.nbinom(1 + 8, (2 + 22) / (2 + 22 + 9))
    assert by_query("spare_parts")["prob failures > 6"].value == approx(failures.sf(6))
    assert decision("spare_parts").startswith(f"carry {failures.ppf(0.95):.0f} spares")


def test_filling_line():
    bottle = stats.t(24, 503.1, 1.9 * sqrt(1 + 1 / 25))
    assert by_query("filling_line")["prob bottle < 500"].value == approx(bottle.cdf(500))
    assert decision("filling_line").startswith(f"raise the fill by {ceil(500 - bottle.ppf(0.01))} ml")


def test_machine_wear():
    sharp = np.arange(9)  # The number of shifts before the tool wears.
    rates = np.where(np.arange(8) < sharp[:, None], 0.03, 0.12)
    prior = 0.9**sharp * np.where(sharp < 8, 0.1, 1)
    joint = prior * stats.binom.pmf([0, 1, 0, 0, 2, 1, 3, 2], 20, rates).prod(1)
    worn = by_query("machine_wear")["prob worn"].value
    assert list(worn.values()) == approx(np.cumsum(joint)[:8] / joint.sum())
    assert decision("machine_wear") == "replace the tool"


def test_audit():
    ways = [wrong * comb(600 - wrong, 89) for wrong in range(601)]
    assert by_query("audit")["prob wrong > 30"].exact == F(sum(ways[31:]), sum(ways))
    assert decision("audit") == "sign off the accounts"


def test_poll():
    found, lead = by_query("poll"), np.array([1, -1, 0])
    assert found["prob lead > 0"].value == approx(stats.beta.sf(0.5, 443, 410))
    assert found["sd lead"].value == approx(sqrt(lead @ stats.dirichlet.cov([443, 410, 150]) @ lead))
    assert decision("poll") == "too close to call"


def test_change_point():
    crashes = np.array([3, 5, 2, 4, 3, 1, 4, 2, 5, 3, 2, 4, 8, 6, 9, 7, 5, 10, 8, 7])
    days, early = np.arange(1, 20), np.cumsum(crashes)[:-1]
    shapes = np.array([2 + early, 2 + crashes.sum() - early])
    rates = np.array([0.5 + days, 0.5 + 20 - days])
    weights = special.softmax((special.gammaln(shapes) - shapes * np.log(rates)).sum(0))
    ratios = shapes[1] / rates[1] * rates[0] / (shapes[0] - 1)
    found = by_query("change_point")
    assert found["prob start = 13"].value == approx(weights[days + 1 == 13][0])
    assert found["mean after / before"].value == approx(weights @ ratios)
    assert decision("change_point") == f"roll back the release of day {days[weights.argmax()] + 1}"


def test_eight_schools():
    y, se = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])

    def moments(spread):
        """Given the spread, everything is jointly normal."""
        effects = 20**2 + spread**2 * np.eye(8)
        observed = effects + np.diag(se**2)
        solved = np.linalg.solve(observed, y)
        density = stats.multivariate_normal.pdf(y, cov=observed) * stats.norm.pdf(spread, 0, 10)
        return density * np.array([1, spread**2 * solved[0], *effects @ solved])

    total, gain, *effects = sum(w * moments(x) for x, w in zip(*nodes(0, 70), strict=True))
    found = by_query("eight_schools")
    assert list(found["mean effect"].value.values()) == approx(effects / total)
    assert found["mean gain"].value == approx(gain / total)
    assert decision("eight_schools").startswith("the gain is not worth")


def test_polynomial_degree():
    y = [-0.62, -0.41, -0.02, 0.21, 0.66, 0.97, 1.46, 1.82, 2.37, 2.81, 3.43]

    def evidence(degree):
        x = np.vander(np.linspace(-1, 1, 11), degree + 1)

        def density(noise):
            covariance = 4 * x @ x.T + noise**2 * np.eye(11)
            return stats.multivariate_normal.pdf(y, cov=covariance) * stats.norm.pdf(noise, 0, 0.2)

        return integrate.quad(density, 0.005, 1.5, points=[0.05, 0.2])[0]

    weights = np.array([evidence(degree) for degree in (1, 2, 3, 4)])
    table = by_query("polynomial_degree")["posterior degree"].table
    assert list(table.values()) == approx(weights / weights.sum())
    assert decision("polynomial_degree") == f"calibrate with degree {1 + weights.argmax()}"


def test_fault_network():
    def joint(release, disk, spike, database):
        """With errors and a slow site, in percents."""
        slow_database = 90 if disk else 40 if spike else 2
        causes = zip((release, disk, spike, database), (5, 1, 10, slow_database), strict=True)
        symptoms = (80 if release else 30 if database else 1) * (95 if database else 50 if release else 2)
        return symptoms * prod(p if happens else 100 - p for happens, p in causes)

    def chance(cause, worlds):
        return F(sum(joint(*w) for w in worlds if w[cause]), sum(joint(*w) for w in worlds))

    worlds, found = list(product((0, 1), repeat=4)), by_query("fault_network")
    assert found["prob bad_release"].exact == chance(0, worlds)
    calm = [world for world in worlds if not world[2]]
    assert found["suspicion"].value == approx({"developers": chance(0, calm), "operations": chance(1, calm)})
    assert decision("fault_network") == "wake developers"


def test_value_of_information():
    stakes = [F("0.6") * -4, F("0.3") * 5, F("0.1") * 20]
    good = sum(stake * F(p) for stake, p in zip(stakes, ("0.25", "0.65", "0.9"), strict=True))
    value = max(good, 0) + max(sum(stakes) - good, 0) - max(sum(stakes), 0)
    assert by_query("value_of_information")["mean informed - blind"].exact == value
    assert decision("value_of_information") == "buy the survey"
