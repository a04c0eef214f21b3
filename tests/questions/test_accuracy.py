"""An answer meets its method's aim, falls short with a note, or is refused."""

import math

import mpmath
import pytest
from scipy import stats

import bayeslang
from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.posterior import Posterior
from bayeslang.inference.sampling import sample
from bayeslang.model.expression import Variable
from bayeslang.model.laws import Parametric
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import Limits, running
from bayeslang.numerics.weight import Weight
from bayeslang.questions.accuracy import Accuracy
from bayeslang.questions.question import Question, Subject


def verdict(word, number):
    """About a standard normal quantity."""
    subject = Subject(Variable("x", None, Parametric(Normal, 0, 1)), "x")
    try:
        with running(Limits(), 0, None):
            shortfall = Accuracy(Posterior(), Question(word, (subject,))).shortfall(number)
    except bayeslang.AccuracyError:
        return "refused"
    return "short" if shortfall else "met"


@pytest.mark.parametrize(
    ("word", "number", "expected"),
    [
        ("mean", Estimate(1e-17, 1e-12, Method.QUADRATURE), "met"),
        ("mean", Estimate(0.5, 1e-4, Method.QUADRATURE), "short"),
        ("mean", Estimate(0.5, 1e-8, Method.CLOSED_FORM), "short"),
        ("mean", Estimate(0.0, 0.09, Method.CLOSED_FORM), "short"),
        ("mean", Estimate(100.0, 0.11, Method.CLOSED_FORM), "refused"),
        ("mean", Estimate(math.nan, 0.0, Method.CLOSED_FORM), "refused"),
        ("mean", Estimate(math.inf, 0.0, Method.CLOSED_FORM), "met"),
        ("variance", Estimate(1e-17, 1e-12, Method.QUADRATURE), "refused"),
        ("variance", Estimate(1e-10, 1e-12, Method.QUADRATURE), "short"),
        ("quantile", Estimate(0.0, 2e-308, Method.CLOSED_FORM), "met"),
        ("prob", Weight(-1e6, 1e-7), "met"),
        ("prob", Weight(-10.0, 1e-7), "short"),
        ("prob", Weight(-10.0, 0.2), "refused"),
        ("prob", Weight(-math.inf), "met"),
        ("mean", Estimate(0.0, 0.03, Method.SAMPLING), "met"),
        ("mean", Estimate(0.0, 0.08, Method.SAMPLING), "short"),
        ("mean", Estimate(5.0, 0.2, Method.SAMPLING), "refused"),
        ("mean", Estimate(0.0, math.inf, Method.SAMPLING), "refused"),
        ("prob", Weight(math.log(1e-3), 0.3, Method.SAMPLING), "met"),
        ("prob", Weight(math.log(0.5), 0.08, Method.SAMPLING), "short"),
        ("prob", Weight(math.log(0.5), 0.3, Method.SAMPLING), "refused"),
        ("evidence", Weight(-50.0, 0.08, Method.SAMPLING), "short"),
        ("evidence", Weight(-50.0, 0.2, Method.SAMPLING), "refused"),
        ("bayesfactor", Weight(5.0, 0.3, Method.SAMPLING), "short"),
        ("bayesfactor", Weight(5.0, 1.5, Method.SAMPLING), "refused"),
    ],
)
def test_a_number_is_judged_against_its_scale(word, number, expected):
    assert verdict(word, number) == expected


def test_a_bayes_factor_of_large_counts_is_given_with_the_digits_that_it_has():
    first, second = [3000 + 7 * i for i in range(60)], [3000 + 7 * i + (-1) ** i * 90 for i in range(60)]
    answer = bayeslang.run(f"""
        prior same ~ bernoulli(1/2)
        prior p ~ dirichlet(repeat(1, 60)); prior q ~ dirichlet(repeat(1, 60))
        observe {first} ~ multinomial(p)
        observe {second} ~ multinomial(if same then p else q)
        bayesfactor same""")[-1]

    def log_beta(counts):
        return sum(mpmath.loggamma(n + 1) for n in counts) - mpmath.loggamma(sum(counts) + 60)

    with mpmath.workdps(40):
        pooled = [a + b for a, b in zip(first, second, strict=True)]
        true = mpmath.exp(log_beta(pooled) + log_beta([0] * 60) - log_beta(first) - log_beta(second))
    assert abs(answer.value - true) <= answer.abs_error < 1e-4 * true
    assert "of its usual 10 digits" in answer.notes[0]


def test_a_sampler_that_runs_out_of_draws_gives_what_it_has(monkeypatch):
    monkeypatch.setattr(sample, "_MOST_DRAWS", 8000)
    script = "prior x[1..6] ~ weibull(2, 1); quantile(sum(x^2), 0.7)"
    answers = [bayeslang.Session(seed=seed).ask(script) for seed in range(20)]
    true = stats.gamma(6).ppf(0.7)
    assert sum(abs(answer.value - true) > answer.abs_error for answer in answers) <= 1
    assert all("less precise than usual" in answer.notes[0] for answer in answers)
