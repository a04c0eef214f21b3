"""Sampling, forced onto models whose answers are known, is within its stated error."""

import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from bayeslang import Session
from bayeslang.distributions.families import find
from bayeslang.errors import AccuracyError, BayesError, ImproperError, UndefinedError
from bayeslang.inference.network import Network
from bayeslang.inference.sampling import SamplingSolver, importance
from bayeslang.inference.sampling.smoothing import Smoothed
from bayeslang.inference.sampling.weighted import Weighted, Weighting
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Variable
from bayeslang.model.factors import Condition, Observation
from bayeslang.model.laws import Categorical, Dirichlet, Mixture, Parametric, PointMass, Switch, Truncated
from bayeslang.numerics import arithmetic, limits
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import Limits, running
from bayeslang.questions.credible.level_set import highest_density


def law(name, *parameters):
    return Parametric(find(name), *parameters)


def unknown(name, *parameters, size=None):
    return Variable(name, size, law(name, *parameters))


def sampled(*factors):
    return SamplingSolver(Network.of(factors))


def agrees(result, truth, sd=None):
    """Within four thirds of the stated error, which itself keeps the promise if the sd is given."""
    value, error, method = result.estimate() if hasattr(result, "estimate") else result
    assert method == Method.SAMPLING
    assert abs(value - truth) <= 4 / 3 * error + 1e-12
    assert sd is None or error <= 3 * 0.0105 * sd
    return True


def evidence_agrees(model, log):
    assert model.evidence.error <= 0.03
    return abs(model.evidence.log - log) <= 4 / 3 * model.evidence.error


def regression(count):
    rng = np.random.default_rng(count)
    design = rng.normal(size=(60, count)) + rng.normal(size=(60, 1))
    y = design @ rng.normal(size=count) + rng.normal(size=60)
    w = unknown("normal", 0, 2, size=count)
    predictor = ops.add(*(ops.multiply(column, vectors.take(w, i)) for i, column in enumerate(design.T)))
    covariance = np.linalg.inv(design.T @ design + np.eye(count) / 4)
    log = stats.multivariate_normal(cov=4 * design @ design.T + np.eye(60)).logpdf(y)
    return Observation(law("normal", predictor, 1), y), w, covariance @ design.T @ y, covariance, log


def test_a_regression_with_twenty_coefficients():
    data, w, means, covariance, log = regression(20)
    model, w3, truth = sampled(data), vectors.take(w, 3), stats.norm(means[3], covariance[3, 3] ** 0.5)
    assert agrees(model.mean(w3), truth.mean(), truth.std())
    assert agrees(model.variance(w3), truth.var())
    assert agrees(model.probability(ops.less(w3, truth.ppf(0.3))), 0.3, math.sqrt(0.21))
    assert agrees(model.marginal(w3).quantile(0.025, upper=True), truth.isf(0.025), truth.std())
    assert evidence_agrees(model, log)


def test_a_probability_far_beyond_the_draws():
    data, w, means, covariance, _ = regression(5)
    event = ops.less(means[0] + 9 * covariance[0, 0] ** 0.5, vectors.take(w, 0))
    assert agrees(sampled(data).probability(event), stats.norm.sf(9))
    assert sampled(data).probability(ops.negation(event)).log == pytest.approx(
        -stats.norm.sf(9), rel=0.05, abs=0
    )


def test_a_probability_too_small_to_see_is_refused():
    x = unknown("normal", 0, 1, size=4)
    event = ops.less(80, vectors.total(ops.power(x, 2)))
    with pytest.raises(AccuracyError, match="so small"):
        sampled().probability(event)
    assert agrees(sampled().probability(ops.negation(event)), 1)
    assert sampled().probability(ops.less(vectors.total(ops.power(x, 2)), -1)).is_zero


@pytest.mark.parametrize(("groups", "spread", "unit"), [(8, 0.3, 1), (50, 0.2, 1), (50, 5, 1), (12, 1, 1000)])
def test_group_effects_with_their_funnel(groups, spread, unit):
    rng = np.random.default_rng(groups)
    errors = unit * rng.uniform(0.5, 2, groups)
    y = rng.normal(unit, np.hypot(errors, unit * spread))
    mu, tau = unknown("normal", 0, 5 * unit), unknown("halfcauchy", 2 * unit)
    model = sampled(Observation(law("normal", unknown("normal", mu, tau, size=groups), errors), y))
    taus = unit * np.geomspace(1e-5, 200, 1000)
    logs = [stats.multivariate_normal(cov=np.diag(errors**2 + t**2) + 25 * unit**2).logpdf(y) for t in taus]
    logs += stats.halfcauchy(scale=2 * unit).logpdf(taus) + np.log(taus * np.log(taus[1] / taus[0]))
    weights = special.softmax(logs)
    mean = weights @ taus
    assert agrees(model.mean(tau), mean, math.sqrt(weights @ (taus - mean) ** 2))
    assert evidence_agrees(model, special.logsumexp(logs))


def test_bounded_and_skewed_unknowns():
    rates, share = unknown("gamma", 0.5, 1, size=4), unknown("beta", 1, 1)
    model = sampled(
        Observation(law("poisson", rates), np.array([0, 1, 0, 7])),
        Observation(law("binomial", 20, share), 20),
    )
    assert agrees(model.mean(vectors.total(rates)), 5, math.sqrt(2.5))
    assert agrees(model.marginal(share).quantile(0.05), 0.05 ** (1 / 21), stats.beta(21, 1).std())
    assert agrees(model.marginal(vectors.total(rates)).density(4), stats.gamma(10, scale=0.5).pdf(4))


def test_several_peaks_get_their_shares():
    x = unknown("normal", 0.1, 1, size=4)
    model = sampled(Observation(law("normal", ops.power(x, 2), 0.2), 4.0))
    grid = np.linspace(-3, 3, 60_001)
    density = stats.norm(0.1, 1).pdf(grid) * stats.norm(grid**2, 0.2).pdf(4)
    assert agrees(model.probability(ops.less(0, vectors.take(x, 2))), density[grid > 0].sum() / density.sum())
    assert evidence_agrees(model, 4 * math.log(density.sum() * 1e-4))


def banana():
    x, rest = unknown("normal", 0, 1), unknown("normal", 0, 3, size=3)
    model = sampled(Observation(law("normal", ops.subtract(rest, ops.power(x, 2)), 0.5), 0.0))
    grid = np.linspace(-6, 6, 12_001)
    density = stats.norm.pdf(grid) * stats.norm(0, math.hypot(3, 0.5)).pdf(grid**2) ** 3
    return model, ops.power(x, 2), density @ grid**2 / density.sum(), math.log(density.sum() * 1e-3)


def test_a_curved_ridge():
    model, square, mean, log = banana()
    assert agrees(model.mean(square), mean)
    assert evidence_agrees(model, log)


@pytest.fixture
def by_chains(monkeypatch):
    monkeypatch.setattr(importance, "pareto_k_ok", lambda weights: False)


def test_chains_where_weights_are_uneven(by_chains):
    model, square, mean, log = banana()
    assert agrees(model.mean(square), mean)
    assert evidence_agrees(model, log)


def test_chains_jump_between_peaks(by_chains):
    test_several_peaks_get_their_shares()


@pytest.mark.long
def test_chains_inside_a_region(by_chains):
    test_a_small_corner_of_a_box()


def test_discrete_unknowns_are_summed_and_then_drawn():
    shift, y = unknown("normal", 0, 1), np.array([2.5, -0.3, 1.0, 3.1])
    members = [unknown("bernoulli", 0.3) for _ in y]
    model = sampled(
        Observation(law("normal", ops.add(shift, ops.multiply(3, vectors.stack(*members))), 1), y)
    )
    grid = np.linspace(-8, 8, 4001)
    inside, outside = 0.3 * stats.norm.pdf(y[:, None], grid + 3), 0.7 * stats.norm.pdf(y[:, None], grid)
    density = stats.norm.pdf(grid) * (inside + outside).prod(axis=0)
    assert agrees(model.probability(members[2]), density @ (inside / (inside + outside))[2] / density.sum())
    assert agrees(model.mean(shift), density @ grid / density.sum())


def test_direct_draws_from_every_kind_of_law():
    shares = Variable("shares", 3, Dirichlet(np.array([1, 2, 5])))
    label = Variable("label", law=Categorical(arithmetic.array(["a", "b", "c"]), shares))
    spike = Mixture((PointMass(0), law("exponential", 2)), (0.25, 0.75))
    x = Variable("x", law=Switch(ops.equal(label, "c"), (spike, law("uniform", 1, 3))))
    model = sampled()
    assert agrees(model.mean(x), 3 / 8 * 0.375 + 5 / 8 * 2)
    assert agrees(model.marginal(label).density("b"), 1 / 4)
    values, weights = model.marginal(x).atoms()
    assert list(values) == [0]
    assert agrees(weights[0], 3 / 32)


def test_conditions_on_free_unknowns():
    x = unknown("exponential", 1, size=5)
    model = sampled(Condition(ops.less(vectors.total(x), 4)))
    assert agrees(model.evidence, stats.gamma(5).cdf(4))
    assert agrees(model.mean(vectors.take(x, 0)), stats.gamma(6).cdf(4) / stats.gamma(5).cdf(4))
    assert (model.sample([vectors.total(x)], 500, np.random.default_rng(0))[0] < 4).all()


@pytest.mark.long
def test_errors_hold_their_share():
    scores = []
    for seed in range(40):
        with running(Limits(), seed):
            rates = unknown("gamma", 2, 1, size=4)
            model = sampled(Observation(law("poisson", rates), np.array([0, 1, 2, 5])))
            total, truth = vectors.total(rates), stats.gamma(16, scale=0.5)
            pairs = (
                (model.mean(total), 8),
                (model.probability(ops.less(total, 6)).estimate(), truth.cdf(6)),
                (model.marginal(total).quantile(0.9), truth.ppf(0.9)),
            )
            scores.append([3 * (found.value - right) / found.error for found, right in pairs])
    assert np.all(np.abs(np.mean(scores, axis=0)) < 0.5)
    assert np.all((np.std(scores, axis=0) > 0.6) & (np.std(scores, axis=0) < 1.35))


def test_a_seed_fixes_the_answer():
    data, w, *_ = regression(4)
    answers = []
    for seed in (1, 2, 1):
        with running(Limits(), seed):
            answers.append(sampled(data).mean(vectors.take(w, 0)).value)
    assert answers[0] == answers[2] != answers[1]


def test_moments_that_do_not_exist():
    data, w, *_ = regression(4)
    model, w0 = sampled(data), vectors.take(w, 0)
    assert model.mean(ops.add(w0, unknown("halfcauchy", 1e-3))).value == math.inf
    assert model.mean(fn.exp(unknown("student", 30, w0, 0.01))).value == math.inf
    assert model.variance(unknown("student", 2, w0, 1)).value == math.inf
    for term in (unknown("cauchy", w0, 1), ops.divide(1, ops.add(w0, 50))):
        with pytest.raises(UndefinedError):
            model.mean(term)
    with pytest.raises(BayesError, match="undefined"):
        model.probability(ops.less(0, fn.log(unknown("normal", w0, 100))))


def test_an_improper_posterior_is_refused():
    x = unknown("flat", size=4)
    with pytest.raises((ImproperError, AccuracyError)):
        sampled(Observation(law("normal", vectors.total(x), 1), 0.0)).mean(vectors.take(x, 0))


def test_long_work_reports_its_progress(monkeypatch):
    monkeypatch.setattr(limits, "_QUIET_SECONDS", 0.0)
    reports = []
    with running(Limits(), progress=lambda *report: reports.append(report)):
        sampled().mean(unknown("normal", 0, 1))
    assert reports[-1] == ("sampling", 1.0)


def test_the_density_and_mode_of_two_hills():
    hills = Mixture((law("normal", -3, 0.5), law("gamma", 20, 5)), (0.5, 0.5))
    marginal = sampled().marginal(Variable("x", law=hills))
    for x in (-3.8, -3, 3, 5.5):
        truth = (stats.norm(-3, 0.5).pdf(x) + stats.gamma(20, scale=0.2).pdf(x)) / 2
        assert agrees(marginal.density(x), truth)
        assert marginal.density(x).error < 0.1
    assert agrees(marginal.mode(), -3, 3.5)


@pytest.mark.parametrize("rank", [-1, -9, -12, -15, -40, 10])
@pytest.mark.parametrize("weight", [4.0, 8.0, 40.0])
def test_copies_of_one_heavy_draw_in_a_tail_do_not_pass_for_the_mode(rank, weight):
    values = np.random.default_rng(1).normal(size=20_000)
    weights = np.where(values == np.sort(values)[rank], weight, 1.0)
    origins = np.arange(len(values)).repeat(4)
    draws = Weighted(values[origins], Weighting(weights[origins], origins % 32, origins))
    smoothed = Smoothed(draws, np.ones(len(origins), bool), (-math.inf, math.inf))
    place, error = smoothed.mode()
    assert abs(place) <= error
    assert abs(place) < 0.2 or weight > 10
    log, error = smoothed.at(2.0)
    assert abs(log - stats.norm.logpdf(2)) <= error


def test_a_gap_before_a_light_part_is_not_smoothed_over():
    middle = "prior x[1..5] ~ uniform(0, 1); let m = sort(x)[3]; let y = m + 2 * (m > 0.9)"
    assert agrees(Session().ask(f"{middle}; pdf(y, 0.5)").estimate, stats.beta(3, 3).pdf(0.5))
    with pytest.raises(AccuracyError):
        Session().ask(f"{middle}; pdf(y, 1.5)")


@pytest.fixture(scope="module")
def count():
    """The second least of five uniforms is a beta(2, 4), but only sampling can find that."""
    made = Session()
    made.run("prior x[1..5] ~ uniform(0, 1); let p = sort(x)[2]; prior k ~ binomial(100, p)")
    return made, stats.betabinom(100, 2, 4)


def is_within(answer, truth):
    return answer.method == "sampling" and np.all(np.abs(np.ravel(answer.value) - truth) <= answer.abs_error)


def test_the_mode_and_shortest_set_of_a_sampled_count_have_errors(count):
    made, truth = count
    masses = truth.pmf(np.arange(101))
    order = np.argsort(-masses)
    chosen = order[: np.searchsorted(masses[order].cumsum(), 0.9) + 1]
    assert is_within(mode := made.ask("mode k"), order[0])
    found = made.ask("credible 0.9 shortest for k")
    assert abs(found.lower - chosen.min()) <= found.abs_error >= abs(found.upper - chosen.max())
    assert max(mode.abs_error, found.abs_error) < truth.std()


@pytest.mark.parametrize("level", [1e-6, 0.025, 0.5, 0.975, 0.999])
def test_a_sampled_count_has_its_quantiles_to_a_step(count, level):
    made, truth = count
    assert is_within(answer := made.ask(f"quantile(k, {level})"), truth.ppf(level))
    assert answer.abs_error <= 1


def test_a_far_quantile_is_the_point_mass_at_an_end_but_not_the_least_that_was_drawn(count):
    made, _ = count
    assert is_within(made.ask("quantile(max(p, 0.2), 1e-6)"), 0.2)
    with pytest.raises(AccuracyError):  # The truth is below 0.0001, where no draw falls.
        made.ask("quantile(if p < 0.0001 then p else max(p, 0.2), 1e-8)")


def test_what_no_draw_reached_is_not_called_impossible(count):
    made, truth = count
    assert is_within(made.ask("cdf(k, 99)"), truth.cdf(99))
    assert is_within(made.ask("cdf(p, 0.0001)"), stats.beta(2, 4).cdf(0.0001))
    assert made.ask("pdf(k, 2.5)").value == made.ask("pdf(k, 101)").value == 0
    for question in ("pdf(k, 100)", "quantile(k, 0.9999999)", "credible 0.999999 shortest for k"):
        with pytest.raises(AccuracyError):
            made.ask(question)


def test_labels_that_sampling_cannot_rank_are_too_close_to_call(count):
    made, _ = count
    side = 'if sort(x)[3] < {} then "low" else "high"'
    assert made.ask("mode " + side.format(0.55)).value == "low"
    for question in ("mode", "credible 0.4 for"):
        with pytest.raises(AccuracyError, match="too close to call"):
            made.ask(f"{question} {side.format(0.5)}")


def test_a_sampled_label_under_a_mixture_prior():
    made = Session()
    made.run("""prior x[1..5] ~ uniform(0, 1); prior cut ~ {0.3: 0.4, uniform(0, 1): 0.6}
        let side = if sort(x)[3] < cut then "low" else if sort(x)[3] < 0.9999 then "high" else "top" """)
    low = 0.4 * stats.beta(3, 3).cdf(0.3) + 0.6 / 2
    assert is_within(made.ask('pdf(side, "low")'), low)
    assert made.ask("posterior side").table["low"] == pytest.approx(low, abs=0.02)
    assert made.ask("credible 0.5 for side").value == ["high"]
    with pytest.raises(AccuracyError, match="never drew"):
        made.ask('pdf(side, "top")')


def test_a_small_corner_of_a_box():
    x = unknown("uniform", 0, 1, size=6)
    model = sampled(Condition(ops.less(vectors.total(x), 1)))
    assert agrees(model.mean(vectors.take(x, 0)), 1 / 7, stats.beta(1, 6).std())
    assert evidence_agrees(model, -math.log(720))


def shortest_ends(term, level):
    marginal = SamplingSolver(Network.of((), [term])).marginal(term)
    pieces = marginal.settled_set(lambda drawn: highest_density(drawn, drawn.atoms(), level))
    return [end for piece in pieces for end in piece]


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_the_ends_of_a_shortest_set_keep_the_promise(level):
    truth = stats.gamma(6)
    below = optimize.brentq(lambda p: np.diff(truth.pdf(truth.ppf([p, p + level])))[0], 1e-9, 0.999 - level)
    ends = shortest_ends(vectors.total(unknown("exponential", 1, size=6)), level)
    for end, expected in zip(ends, truth.ppf([below, below + level]), strict=True):
        assert agrees(end, expected, truth.std())


def test_a_shortest_set_in_two_pieces_keeps_the_promise():
    x = Variable("x", law=Mixture((law("normal", -5, 1), law("normal", 5, 1)), (0.5, 0.5)))
    reach = stats.norm.ppf(0.95)
    for end, expected in zip(
        shortest_ends(x, 0.9), [-5 - reach, -5 + reach, 5 - reach, 5 + reach], strict=True
    ):
        assert agrees(end, expected, math.sqrt(26))


def test_a_shortest_set_that_draws_cannot_place_says_so_in_its_errors():
    ends = shortest_ends(unknown("cauchy", 0, 1), 0.99)
    for end, expected in zip(ends, stats.cauchy.interval(0.99), strict=True):
        assert abs(end.value - expected) <= end.error


def test_many_group_effects():
    mean, scale = unknown("normal", 0, 2), unknown("lognormal", 0, 0.5)
    y = np.sin(np.arange(60.0) ** 2) * 2 + 1
    model = sampled(Observation(law("normal", unknown("normal", mean, scale, size=60), 1), y))
    scales = np.exp(np.linspace(-3, 2, 200))
    covariances = ((1 + s * s) * np.eye(60) + 4 for s in scales)
    weights = [stats.multivariate_normal(cov=c).pdf(y) for c in covariances] * stats.norm.pdf(
        np.log(scales), 0, 0.5
    )
    assert agrees(model.mean(scale), np.average(scales, weights=weights))


@pytest.mark.parametrize("gap", [4, 4.5, 5])
def test_a_quantile_allows_for_what_is_rarer_than_one_draw(gap):
    # Every replicate halves x exactly, by symmetry, and no draw sees y fall below the middle.
    x, y, sd = unknown("normal", 0, 1), unknown("normal", gap, 1), math.sqrt(0.5)
    model = sampled(Observation(law("normal", x, 1), 0), Observation(law("normal", y, 1), gap))
    median = optimize.brentq(
        lambda t: stats.norm.sf(t, 0, sd) * stats.norm.sf(t, gap, sd) - 0.5, -1, 1, xtol=1e-16
    )
    assert agrees(model.marginal(ops.minimum(x, y)).quantile(0.5), median, sd)


@pytest.mark.parametrize("seed", range(3))
def test_a_light_wide_mode_counts_in_a_variance(seed):
    """With a chance of 1 in 5,000 the minor component explains all the data, and `a` follows its prior."""
    y = np.array([-6.37, -5.229, -5.79, -5.449, -5.352, -5.316])
    grid = np.linspace(-22, 22, 881)
    a, b = grid[:, None], grid
    weights = stats.norm.pdf(a, 0, 4) * stats.norm.pdf(b, 1, 4)
    for x in y:
        weights = weights * (0.8 * stats.norm.pdf(x, a, 0.561) + 0.2 * stats.norm.pdf(x, b, 0.561))
    with running(Limits(), seed):
        a, b = unknown("normal", 0, 4), unknown("normal", 1, 4)
        model = sampled(
            Observation(Mixture((law("normal", a, 0.561), law("normal", b, 0.561)), (0.8, 0.2)), y)
        )
        assert agrees(model.variance(a), np.cov(grid, aweights=weights.sum(axis=1), ddof=0))


def test_a_noisy_end_does_not_hide_a_low_peak():
    """The density at 0, where few draws fall, is four fifths of that at the peak."""
    x = Variable("x", law=Truncated(law("normal", 0.7, 1), 0, math.inf))
    reach = stats.norm.ppf(0.5 + 0.25 * stats.norm.cdf(0.7))
    for end, expected in zip(shortest_ends(x, 0.5), [0.7 - reach, 0.7 + reach], strict=True):
        assert agrees(end, expected)


@pytest.mark.long
def test_an_infinite_spread_has_no_standard_error():
    """The prior has no variance, and the likelihood tends to a constant as `s` grows."""
    model = "prior s ~ invgamma(1.5, 1); prior x[1..5] ~ laplace(0, 1)\n"
    model += "observe [1, 2, 0, 1, 3] ~ student(4, x * (1 + 1 / (1 + s)), 1)\n"
    answer = Session().ask(model + "sd s")
    assert (answer.value, answer.abs_error, answer.method) == (float("inf"), 0, "sampling")
