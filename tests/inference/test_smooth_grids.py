"""Smooth posteriors with one mode, which one trapezoid grid serves, and those that only seem so."""

import gc
import weakref

import numpy as np
import pytest
from inference_checks import Density, area, bell, holds, root
from scipy import special, stats

import bayeslang
from bayeslang.inference.geometry import modes
from bayeslang.inference.quadrature.problem import QuadratureProblem
from bayeslang.inference.quadrature.smooth_grid import SmoothGrid
from bayeslang.numerics import quadrature
from bayeslang.numerics.trapezoid import PartialSums, errors, first_rule

RATES = "prior a ~ beta(41, 961); prior b ~ beta(61, 1041)"
A, B = stats.beta(41, 961), stats.beta(61, 1041)
DOSES, DEATHS = np.array([-0.86, -0.3, -0.05, 0.73]), np.array([0, 1, 3, 5])
BIOASSAY = f"""prior a ~ flat; prior b ~ normal(0, 10)
observe {DEATHS.tolist()} of [5, 5, 5, 5] for logistic(a + b * {DOSES.tolist()})"""


@pytest.fixture
def no_panels(monkeypatch):
    monkeypatch.setattr(quadrature.Grid, "integrate", lambda *_: pytest.fail("adaptive panels were laid"))


@pytest.mark.parametrize("where", np.linspace(-1, 1, 9) + 0.013)
@pytest.mark.parametrize("power", [0, 1, 2])
def test_the_stated_error_covers_a_jump_or_a_kink(power, where):
    rule = first_rule(1)
    x = rule.scores[0, : rule.size]
    terms = (x > where) * (x - where) ** power * bell(x) * np.exp(rule.log_weights[: rule.size])
    truth = area(lambda x: (x - where) ** power * bell(x), where, 12)
    assert abs(terms.sum() - truth) <= errors(terms[None]).sum() < 0.2


def test_partial_sums_of_a_normal():
    rule, ends = first_rule(1), np.array([-np.inf, -2.5, 0.1, 1.7, np.inf])
    terms = (bell(rule.scores[0]) * np.exp(rule.log_weights))[None, : rule.size]
    found = PartialSums(terms).up_to(rule.lines[0].position(ends[:, None]))
    np.testing.assert_allclose(found[:, 0], special.ndtr(ends), atol=1e-13)


@pytest.mark.parametrize(
    "term, b_at",
    [
        ("b / a - 1", lambda t, a: a * (1 + t)),
        ("b - a", lambda t, a: a + t),
        ("log(b / a)", lambda t, a: a * np.exp(t)),
        ("(b / (1 - b)) / (a / (1 - a)) - 1", lambda t, a: special.expit(special.logit(a) + np.log1p(t))),
    ],
)
def test_quantities_that_rise_with_one_rate(no_panels, term, b_at):
    def cdf(t):
        return area(lambda a: A.pdf(a) * special.betainc(61, 1041, max(b_at(t, a), 0)), 0.005, 0.04, 0.12)

    low = root(lambda t: cdf(t) - 0.1, -0.3, 0.3)
    holds(
        RATES,
        {f"quantile({term}, 0.1)": low, f"quantile(-({term}), 0.9)": -low, f"prob {term} < 0.01": cdf(0.01)},
    )


def test_a_logistic_regression_needs_one_start_and_no_panels(no_panels, monkeypatch):
    monkeypatch.setattr(modes, "_first_search", lambda *_: pytest.fail("many starts were tried"))
    nodes, weights = np.polynomial.legendre.leggauss(150)

    def mass(least_b, least_a=lambda b: -12 + 0 * b, of=lambda a, b: 1):
        b = (least_b + (70 - least_b) * (1 + nodes) / 2)[:, None]
        a = least_a(b) + (25 - least_a(b)) * (1 + nodes) / 2
        logits = a[..., None] + b[..., None] * DOSES
        density = np.exp((DEATHS * logits - 5 * np.logaddexp(0, logits)).sum(axis=-1) - b**2 / 200)
        return (70 - least_b) * weights @ ((25 - least_a(b)) * density * of(a, b)) @ weights

    total = mass(-8)
    holds(
        BIOASSAY,
        {
            "mean a": mass(-8, of=lambda a, b: a) / total,
            "prob b > 10": mass(10) / total,
            "median -a / b given b > 0": root(lambda t: mass(0, lambda b: -t * b) / mass(0) - 0.5, -0.3, 0.1),
        },
    )


def test_grids_are_freed_with_their_run_and_wait_for_no_collection(watch):
    laid = watch(SmoothGrid, "_lay")
    gc.disable()
    try:
        bayeslang.run(f"{BIOASSAY}; mean a; prob b > 10; median -a / b given b > 0")
        grids = list(map(weakref.ref, laid))
        laid.clear()
        assert grids and not any(grid() for grid in grids)
    finally:
        gc.enable()


@pytest.mark.parametrize("low", [-40, 0, 7, 12])
def test_what_is_given_may_hold_the_known_mode_or_not(low):
    x = np.array([-1, 0.5, 2])
    posterior = Density(
        lambda b: stats.binom.pmf([1, 4, 9], [9, 4, 9], special.expit(b * x / 5)).prod(), low, 15, 400
    )
    session = bayeslang.Session()
    session.run(f"prior b ~ flat; observe [1, 4, 9] of [9, 4, 9] for logistic(b * {x.tolist()} / 5); mean b")
    answer = session.ask(f"mean b given b > {low}")
    assert abs(answer.value - posterior.mean()) <= answer.abs_error + 1e-10 < 1e-7


def test_a_proper_part_of_a_posterior_says_nothing_of_the_rest():
    session = bayeslang.Session()
    session.run("prior b ~ flat; observe [3, 3] of [3, 3] for logistic(b * [1, 2]); mean b given b < 5")
    with pytest.raises(bayeslang.ImproperError):
        session.ask("prob b > 1")


@pytest.mark.parametrize("trials", [[7, 7, 7], [7, 50, 3000], [10**9] * 3])
@pytest.mark.parametrize("side", [1, -1])
def test_rare_successes_and_rare_failures_keep_their_digits(trials, side):
    rare, x, n = np.array([0, 1, 3] * 10), np.linspace(1, 1.2, 30), np.array(trials * 10)
    peak = root(lambda b: (rare - n * special.expit(b * x)) @ x, -40, 0)

    def log(b):
        return (rare * b * x - n * np.logaddexp(0, b * x)).sum()

    posterior = Density(lambda b: np.exp(log(b) - log(peak)), peak - 4, peak, peak + 4)
    counts = rare if side > 0 else n - rare
    model = f"prior b ~ flat; observe {counts.tolist()} of {n.tolist()} for logistic(b * {x.tolist()})"
    holds(model, {"mean b": side * posterior.mean()})


@pytest.mark.parametrize(
    "term, power, limit", [("x / y", -1, 0.7), ("x / y", -1, 5000), ("x * y^2", 2, 1e-5)]
)
def test_a_tail_that_changes_between_two_nodes_beside_a_zero(term, power, limit):
    def chance(y):
        return bell(y, 0.3) * special.ndtr(np.sign(y**power) * (limit / y**power - 1) / 40)

    edges = np.geomspace(1e-7, 12, 12)
    truth = area(chance, *-edges[::-1], 0, *edges)
    holds("prior x ~ normal(1, 40); prior y ~ normal(0.3, 1)", {f"prob {term} < {limit}": truth})


def test_a_probability_near_one_whose_rest_lies_between_two_nodes():
    rest = area(lambda y: bell(y, 0, 1e-6) * (2 * special.ndtr(np.sqrt(1e-4 - y)) - 1), -1e-5, 1e-5)
    holds("prior x ~ normal(0, 1); prior y ~ normal(0, 1e-6)", {"prob y + x^2 > 1e-4": 1 - rest})


def test_a_mean_that_diverges_where_the_density_is_tiny():
    model = "prior s ~ halfnormal(3); observe 300 of 400 for logistic(s)"
    assert bayeslang.run(f"{model}; mean 1 / s")[0].value == np.inf


def test_a_start_on_a_slope_that_newtons_steps_overshoot(no_panels):
    model = "prior a ~ normal(3, 7); prior b ~ normal(2, 0.3)"
    data = "observe [1155, 724, 1023] of [2000, 2000, 2000] for logistic(a + b * [10.75, 8.25, 10.25])"
    middle, b = np.meshgrid(np.linspace(-0.5, 0.4, 200), np.linspace(0.05, 0.6, 200))
    chances = special.expit(middle[..., None] + b[..., None] * np.array([1, -1.5, 0.5]))
    density = stats.binom.pmf([1155, 724, 1023], 2000, chances).prod(axis=-1)
    density *= bell(middle - 9.75 * b, 3, 7) * bell(b, 2, 0.3)
    holds(f"{model}; {data}", {"mean b": (b * density).sum() / density.sum()})


def test_a_threshold_that_floats_cannot_hold():
    posterior = Density(lambda x: bell(x, 25, 3) * special.expit(x - 25) ** 3, -10, 25, 60)
    model = "prior x ~ normal(25, 3); observe 3 of 3 for logistic(x - 25)"
    holds(model, {"prob logistic(x) < 1 - 1 / 10^12": posterior.cdf(np.log(10**12 - 1))})


@pytest.mark.parametrize(
    "other", ["", "prior y ~ normal(0, 1); observe 1 of 2 for logistic(y + logistic(x) / 10^20)"]
)
def test_a_low_wide_shoulder_counts(other):
    def likelihood(x):
        chance = 0.25 + 0.75 * special.expit(x)
        return (chance / 0.6) ** 72 * ((1 - chance) / 0.4) ** 48

    posterior = Density(lambda x: likelihood(x) * bell(x, 0, 1e10), -1e11, -1e10, -40, -2, 0, 2, 40)
    model = f"prior x ~ normal(0, 10^10); observe 72 of 120 for 0.25 + 0.75 * logistic(x); {other}"
    holds(model, {"prob x > 0": 1 - posterior.cdf(0)})


def test_separated_data_are_improper_though_the_density_is_log_concave():
    with pytest.raises(bayeslang.ImproperError):
        bayeslang.run(
            "prior a ~ flat; prior b ~ flat; observe [0, 0, 5] of 5 for logistic(a + b * [1, 2, 3]); mean b"
        )


def test_a_table_that_misses_a_far_tail_allows_for_it(monkeypatch):
    monkeypatch.setattr(QuadratureProblem, "smooth_grid", lambda *_: None)
    doses, deaths = np.array([-0.424, 0.164, -0.32]), np.array([3, 5, 4])
    nodes, weights = np.polynomial.legendre.leggauss(200)
    b = 12 * (nodes + 1)

    def mass_with_a_below(high):
        eta = (-10 + (high[:, None] + 10) * (nodes + 1) / 2)[..., None] + b[:, None, None] * doses
        logs = stats.binom.logpmf(deaths, 5, special.expit(eta)).sum(axis=-1) - b[:, None] ** 2 / (2 * 2.6**2)
        return np.exp(logs) @ weights * (high + 10) @ weights

    model = "prior a ~ flat; prior b ~ halfnormal(2.6)\n"
    model += f"observe {deaths.tolist()} of 5 for logistic(a + b * {doses.tolist()})\n"
    answer = bayeslang.Session().ask(model + "quantile(-a / b, 0.975)")
    wide, narrow = (mass_with_a_below(-b * (answer.value + x * answer.abs_error)) for x in (-1, 1))
    assert narrow < 0.025 * mass_with_a_below(35 + 0 * b) < wide
