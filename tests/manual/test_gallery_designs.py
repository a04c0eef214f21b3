"""The what-if jobs of examples/, each solved again with scipy.stats or on a grid."""

import re

import numpy as np
from gallery import EXAMPLES, by_query, decision
from pytest import approx
from scipy import special, stats

NODES, WEIGHTS = np.polynomial.legendre.leggauss(300)
NODES, WEIGHTS = (NODES + 1) / 2, WEIGHTS / 2


def agrees(answer, expected):
    return abs(answer.value - expected) <= answer.abs_error


def test_historical_controls():
    typical, spread = np.linspace(-4, 2, 121)[:, None, None], 2.5 * NODES[2::6, None]
    z, of_z = special.roots_hermitenorm(60)
    rates = special.expit(typical + spread * z)
    joint = stats.norm.pdf(typical, 0, 2) * stats.halfnorm.pdf(spread, scale=0.5) * WEIGHTS[2::6, None]
    for k, n in zip([12, 9, 20, 14], [50, 40, 65, 60], strict=True):
        joint = joint * (stats.binom.pmf(k, n, rates) @ of_z)[..., None]
    masses = np.histogram(rates, 2000, (0, 1), weights=joint * of_z)[0]
    masses, rate = masses / masses.sum(), (np.arange(2000) + 0.5) / 2000
    mean, kc, kt = masses @ rate, np.arange(26), np.arange(51)
    control = (0.8 * masses + 0.2 / 2000) * stats.binom.pmf(kc[:, None], 25, rate)
    wins = control @ stats.beta.sf(rate[:, None], kt + 1, 51 - kt) > 0.975 * control.sum(1, keepdims=True)
    found = by_query("historical_controls")
    assert agrees(found["worth"], mean * (1 - mean) / (masses @ (rate - mean) ** 2) - 1)
    for name, pc, pt in (("power", 0.25, 0.55), ("drifted", 0.35, 0.35)):
        assert agrees(found[name], stats.binom.pmf(kc, 25, pc) @ wins @ stats.binom.pmf(kt, 50, pt))
    assert decision("historical_controls") == "25 controls are enough"


def test_ab_duration():
    def power(n):
        k, rate = np.arange(n // 50, n // 12), 0.1 * NODES[:, None]
        shapes = k + 1, n - k + 1
        ships = (stats.beta.pdf(rate, *shapes).T * 0.1 * WEIGHTS) @ stats.beta.sf(rate, *shapes) > 0.95
        return stats.binom.pmf(k, n, 0.04) @ ships @ stats.binom.pmf(k, n, 0.05)

    assert by_query("ab_duration")["power"].value == approx(
        {weeks: power(1500 * weeks) for weeks in (2, 3, 4)}
    )
    assert decision("ab_duration") == "run it for 4 weeks"


def test_sensitivity():
    def chance(doubt, estimate=-0.41):
        return stats.norm.cdf(-estimate / 0.16 * doubt / np.hypot(doubt, 0.16))

    found = by_query("sensitivity")
    rows = found["prob effect < 0 with doubt = [1, 0.5, 0.25, 0.1]"]
    assert list(rows.value.values()) == approx(chance(np.array([1, 0.5, 0.25, 0.1])))
    null, other = stats.norm.pdf(-0.41, 0, [0.16, np.hypot(0.16, 0.5)])
    mixed = found["prob effect < 0 with effect ~ {0: 50%, normal(0, 0.5): 50%}"]
    assert mixed.value == approx(other / (null + other) * chance(0.5))
    assert found["worst"].value == approx(chance(np.log(0.65) / stats.norm.ppf(0.05), -0.33))
    assert decision("sensitivity") == "the conclusion stands"


def test_pilot_study():
    def worth(shops):
        sd = 200 * 25 / np.sqrt(25 + 144 / shops)
        return sd * stats.norm.pdf(200 / sd) - 200 * stats.norm.sf(200 / sd) - 3 * shops

    sizes = [5, 10, 15, 20, 30, 40]
    assert by_query("pilot_study")["worth"].value == approx({shops: worth(shops) for shops in sizes})
    assert decision("pilot_study") == f"try it in {max(sizes, key=worth)} shops"


def test_two_regressions():
    text = (EXAMPLES / "two_regressions.bayes").read_text(encoding="utf-8")
    x, y = (np.array(each.split(","), float) for each in re.findall(r"let \w+ = \[([^]]+)\]", text))
    noise, signs = 15 * NODES, np.where((x >= 9) & (x <= 18), -1, 1)

    def fitted(design, y):
        """For each value of the noise: its mass, and the data along the axes of their prior covariance."""
        variances, axes = np.linalg.eigh(100 * design @ design.T)
        sds = np.sqrt(np.maximum(variances, 0) + noise[:, None] ** 2)
        masses = stats.norm.pdf(y @ axes, 0, sds).prod(1) * stats.halfnorm.pdf(noise, scale=5) * WEIGHTS
        return masses, variances / sds**2, axes

    found = by_query("two_regressions")
    for curved, query in enumerate(["loo with curved = 0", "loo"]):
        design = np.column_stack([np.ones(20), x, curved * x**2 / 10])
        masses, shrinkage, axes = fitted(design, y)
        without = [fitted(np.delete(design, i, 0), np.delete(y, i))[0].sum() for i in range(20)]
        assert found[query].value == approx(np.log(masses.sum() / without).sum())
        centre = shrinkage @ (signs @ axes * (y @ axes))
        sd = noise * np.sqrt(20 + shrinkage @ (signs @ axes) ** 2)
        assert agrees(found["check"][curved], masses @ stats.norm.sf(signs @ y, centre, sd) / masses.sum())
    assert decision("two_regressions") == "keep the square"
