"""The reports of examples/, solved again from the multivariate normal that is left given their scale."""

import numpy as np
import pytest
from gallery import EXAMPLES, by_query, decision
from pytest import approx
from scipy import integrate, special, stats

import bayeslang
from bayeslang import report


def averaged(function, prior, data, mean, covariance):
    """The integral over a scale of its prior, times the data's density, times the function."""

    def integrand(scale):
        return (
            prior.pdf(scale)
            * stats.multivariate_normal(mean, covariance(scale), allow_singular=True).pdf(data)
            * function(scale)
        )

    return integrate.quad(integrand, 0, 5, epsabs=0, epsrel=1e-8)[0]


def test_the_meta_analysis():
    y = np.array([-0.62, -0.18, -0.91, 0.12, -0.45, -0.33, -0.71])
    variances = np.array([0.28, 0.15, 0.42, 0.31, 0.19, 0.36, 0.24]) ** 2
    model = stats.halfnorm(scale=0.5), y, np.zeros(7), lambda tau: 1 + np.diag(variances + tau**2)

    def below_zero(tau, is_new):
        weights = 1 / (variances + tau**2)
        precision = 1 + weights.sum()
        return stats.norm.cdf(0, weights @ y / precision, np.sqrt(1 / precision + is_new * tau**2))

    found, evidence = by_query("meta_analysis"), averaged(lambda tau: 1, *model)
    for query, is_new in ("prob pooled < 1", False), ("prob here < 0", True):
        assert found[query].value == approx(
            averaged(lambda tau, new=is_new: below_zero(tau, new), *model) / evidence
        )
    assert decision("meta_analysis") == "adopt the dressing"


def test_the_calibration():
    x = np.arange(1.0, 13)
    y = np.array([2.6, 4.3, 6.9, 8.1, 10.7, 12.2, 14.9, 16.3, 18.2, 20.9, 22.4, 24.3])

    def evidence(curve_sd):
        shared = 25 + np.outer(x, x) + curve_sd**2 * np.outer(x**2, x**2)
        return averaged(
            lambda sigma: 1, stats.halfnorm, y, 2 * x, lambda sigma: shared + sigma**2 * np.eye(12)
        )

    assert by_query("calibration")["bayesfactor not bends"].value == approx(evidence(0) / evidence(0.05))
    assert decision("calibration") == "calibrate with a straight line"


def test_the_lecture():
    found = {
        query: shown.answer for query, shown in by_query("lecture").items() if query.startswith("explain")
    }
    assert found["explain prob ill given positive"].value == approx(0.01 * 0.95 / (0.01 * 0.95 + 0.99 * 0.05))
    assert found["explain mean theta"].value == approx(6 / 22)
    assert found["explain predict y"].parameters == {"n": 5, "alpha": 6, "beta": 16}
    assert found["explain bayesfactor p = 0.5"].value == approx(19 * stats.binom.pmf(4, 18, 0.5))
    eta = np.linspace(-8, 8, 2001)
    weights = stats.norm.pdf(eta) * stats.binom.pmf(4, 18, special.expit(eta))
    assert found["explain mean eta"].value == approx(np.average(eta, weights=weights))
    mean = "(n * tau^2 * xbar + mu0 * sigma^2) / (n * tau^2 + sigma^2)"
    assert found["explain mean mu"].value == mean


@pytest.mark.parametrize(("name", "figures"), [("meta_analysis", 1), ("calibration", 2), ("lecture", 1)])
def test_each_is_a_page_with_a_title_and_figures(name, figures):
    script = (EXAMPLES / f"{name}.bayes").read_text(encoding="utf-8")
    session, transcript = bayeslang.Session(), report.Transcript(script)
    for item in session.stream(script):
        transcript.add(item, session.statement)
    assert script.startswith(f"# # {transcript.title}\n")
    assert report.page(transcript, 0, {}).count("<img") == figures
