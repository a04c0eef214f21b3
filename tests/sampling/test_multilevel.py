"""Scripts with many unknowns, against sums on grids that share no code with the product."""

import numpy as np
import pytest
from scipy import interpolate, special, stats

import bayeslang
from bayeslang.inference.sampling import importance, markov, sample, weighted
from bayeslang.numerics import threads
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import Weight
from benchmarks.samplers.shapes import SHAPES

SCORES = np.linspace(-7, 7, 141)
NORMAL = stats.norm.pdf(SCORES) * (SCORES[1] - SCORES[0])


def session(model, **values):
    made = bayeslang.Session()
    made.run(model, **values)
    return made


def assert_agrees(answer, truth):
    assert answer.method == "sampling"
    assert abs(float(answer) - truth) <= 4 / 3 * answer.abs_error


def assert_rows_agree(rows, truths):
    scores = np.array([3 * (float(x) - t) / x.abs_error for x, t in zip(rows.values(), truths, strict=True)])
    assert np.abs(scores).max() < 4.5
    assert 0.3 < np.sqrt(np.mean(scores**2)) < 1.5


def way(made, question):
    return str(made.ask(f"explain {question}")).rpartition("Method:")[2]


class Clinics:
    """Logistic intercepts for 30 groups, and one slope."""

    model = """prior mu, b ~ normal(0, 1); prior tau ~ halfnormal(1); prior a[1..30] ~ normal(mu, tau)
    observe k of 6 for logistic(a + b * x)"""

    def __init__(self):
        rng = np.random.default_rng(5)
        self.x = rng.normal(size=30)
        self.k = rng.binomial(6, special.expit(rng.normal(0.3, 0.8, 30) + 0.5 * self.x))
        axes = np.linspace(-1, 1.8, 22), np.linspace(-1, 2, 22), (np.arange(30) + 0.5) / 12
        self.mu, self.b, self.tau = (each.ravel() for each in np.meshgrid(*axes))
        a = self.mu[:, None] + self.tau[:, None] * SCORES[::2]
        logs = stats.norm.logpdf([self.mu, self.b]).sum(axis=0) + stats.halfnorm.logpdf(self.tau)
        means = []
        for k, x in zip(self.k, self.x, strict=True):
            eta = a + self.b[:, None] * x
            masses = special.comb(6, k) * np.exp(k * eta) / (1 + np.exp(eta)) ** 6 * 2 * NORMAL[::2]
            logs = logs + np.log(masses.sum(axis=1))
            means.append((masses * a).sum(axis=1) / masses.sum(axis=1))
        self.weights = special.softmax(logs)
        self.a = np.array(means) @ self.weights
        slices = self.weights.reshape(len(axes[1]), -1).sum(axis=1)  # `meshgrid` puts its second axis first.
        density = interpolate.CubicSpline(axes[1], np.log(slices))(fine := np.linspace(-1, 2, 30_001))
        self.low_b = np.interp([0.01, 0.02], special.softmax(density).cumsum(), fine)
        self.log_evidence = special.logsumexp(logs) + np.log([each[1] - each[0] for each in axes]).sum()


@pytest.fixture(scope="module")
def clinics():
    return Clinics()


def check_clinics(clinics):
    made = session(clinics.model, k=clinics.k, x=clinics.x)
    mean = clinics.weights @ clinics.tau
    assert_agrees(made.ask("mean tau"), mean)
    assert_agrees(made.ask("sd tau"), np.sqrt(clinics.weights @ (clinics.tau - mean) ** 2))
    assert_rows_agree(made.ask("mean a"), clinics.a)
    evidence = made.ask("evidence")
    assert abs(evidence.log - clinics.log_evidence) <= 4 / 3 * evidence.abs_error / evidence.value
    return way(made, "mean tau")


def test_groups_are_integrated_out(clinics):
    assert "group by group: a." in check_clinics(clinics)


@pytest.mark.long
def test_a_few_groups_of_many_rows_are_drawn_with_the_rest():
    rng = np.random.default_rng(3)
    g, x = np.arange(360) % 12, rng.normal(size=360)
    k = rng.poisson(np.exp(rng.normal(0.3, 0.4, 12)[g] + 0.3 * x))
    made = session(
        """data d = table; prior mu, b ~ normal(0, 1); prior tau ~ halfnormal(1)
        prior a[d.g] ~ normal(mu, tau); observe d.k ~ poisson(exp(a[d.g] + b * d.x))""",
        table={"g": g, "x": x, "k": k},
    )
    mu, b, tau = np.linspace(-1.5, 2, 71), np.linspace(0, 0.6, 25), np.linspace(0.08, 1.8, 87)
    a = np.linspace(-2, 2.5, 181)[:, None, None]
    exposures = np.array([np.bincount(g, np.exp(each * x)) for each in b])
    by_group = np.exp(np.bincount(g, k) * a - np.exp(a) * exposures)
    logs = np.log(np.tensordot(stats.norm.pdf(a.ravel(), mu[:, None, None], tau[:, None]), by_group, 1))
    logs = logs.sum(axis=3) + b * (k @ x) - (mu[:, None, None] ** 2 + tau[:, None] ** 2 + b**2) / 2
    density = special.softmax(logs).sum(axis=(0, 2))
    fine = np.linspace(0.1, 1, 9001)
    assert_agrees(made.ask("mean tau"), density @ tau)
    assert_agrees(made.ask("mode tau"), fine[interpolate.CubicSpline(tau, np.log(density))(fine).argmax()])
    assert "group by group" not in way(made, "mean tau")


@pytest.mark.long
def test_a_far_quantile_is_given_though_the_aim_is_out_of_reach(clinics, monkeypatch):
    monkeypatch.setattr(sample, "MOST_WORK", 5e7)
    made = session(clinics.model, k=clinics.k, x=clinics.x)
    assert_agrees(made.ask("quantile(b, 0.01)"), clinics.low_b[0])


def test_shared_unknowns_get_more_draws_than_the_groups_have_room_for(clinics, monkeypatch):
    monkeypatch.setattr(sample, "_KEPT_CELLS", 90_000)  # About 12,000 draws of everything.
    made = session(clinics.model, k=clinics.k, x=clinics.x)
    assert_agrees(made.ask("quantile(b, 0.02)"), clinics.low_b[1])
    assert_agrees(made.ask("mean a[3]"), clinics.a[2])


def test_explain_names_the_sampler_that_gave_the_evidence(clinics, monkeypatch):
    monkeypatch.setattr(weighted.Weighting, "is_level", False)
    monkeypatch.setattr(weighted.Weighting, "is_even", False)
    monkeypatch.setattr(importance.Importance, "patience", 0)
    monkeypatch.setattr(importance, "_FEW_AXES", 0)
    monkeypatch.setattr(markov, "annealed_evidence", lambda *_: Weight(-50.0, 0.01, Method.SAMPLING))
    assert "Hamiltonian" in way(session(clinics.model, k=clinics.k, x=clinics.x), "evidence")


def test_normal_intercepts_and_slopes_are_integrated_exactly():
    """Some groups have one row, and so say nothing of their slope alone. The last has none."""
    rng = np.random.default_rng(4)
    g = np.append(np.arange(19), rng.integers(12, size=60))
    x = rng.normal(size=len(g))
    y = rng.normal(rng.normal(1, 0.7, 20)[g] + rng.normal(0, 0.5, 20)[g] * x, 0.6)
    made = session(
        """data d = table; prior mu ~ normal(0, 2); prior s, t, sigma ~ lognormal(-0.5, 0.3)
        prior a[0..19] ~ normal(mu, s); prior b[0..19] ~ normal(0, t)
        observe d.y ~ normal(a[d.g] + b[d.g] * d.x, sigma)""",
        table={"g": g, "x": x, "y": y},
    )
    axis = np.linspace(-1.6, 0.6, 17)
    logs_of = np.reshape(np.meshgrid(axis, axis, np.linspace(-1.1, 0, 15)), (3, -1))
    s, t, sigma = np.exp(logs_of)[..., None, None]
    within = g == np.arange(20)[:, None]
    with_b = t**2 * within * x  # The covariances of b with y.
    covariance = 4 + (g == g[:, None]) * (s**2 + t**2 * np.outer(x, x)) + sigma**2 * np.eye(len(g))
    solved = np.linalg.solve(covariance, np.broadcast_to(np.c_[y, within[3] * x], (len(s), len(y), 2)))
    logs = -(solved[..., 0] @ y + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2
    logs += stats.norm.logpdf(logs_of, -0.5, 0.3).sum(axis=0)
    weights, b = special.softmax(logs), (with_b @ solved[..., :1])[..., 0]
    assert_agrees(made.ask("mean t"), weights @ t.ravel())
    assert_rows_agree(made.ask("mean b"), weights @ b)
    variances = t.ravel() ** 2 - t.ravel() ** 4 * (solved[..., 1] @ (within[3] * x))
    assert_agrees(made.ask("mean b[3]^2"), weights @ (variances + b[:, 3] ** 2))
    evidence, cell = made.ask("evidence"), (2.2 / 16) ** 2 * 1.1 / 14
    assert (
        abs(evidence.log - special.logsumexp(logs) - np.log(cell))
        <= 4 / 3 * evidence.abs_error / evidence.value
    )
    assert "group by group: a, b." in way(made, "mean t")


def test_chains_give_the_same(clinics, monkeypatch):
    monkeypatch.setattr(importance, "pareto_k_ok", lambda weights: False)
    assert "Hamiltonian" in check_clinics(clinics)


def test_the_answer_is_the_same_on_any_number_of_cores(monkeypatch):
    rng = np.random.default_rng(0)
    table = {"g": np.arange(600) % 40, "x": rng.normal(size=600), "y": rng.integers(2, size=600)}
    script = """data d = table; prior mu, b ~ normal(0, 1); prior tau ~ halfnormal(1)
    prior a[d.g] ~ normal(mu, tau); observe d.y ~ bernoulli(logistic(a[d.g] + b * d.x)); mean b; mean a[3]"""
    found = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "cores", lambda count=count: count)
        found.append([answer.value for answer in bayeslang.run(script, table=table)])
    assert found[0] == found[1]


@pytest.mark.parametrize(("family", "df"), [("cauchy(0, tau)", 1), ("student(4, 0, tau)", 4)])
def test_heavy_tailed_shrinkage(family, df):
    y = np.array([0.3, -0.5, 0.1, 7.0, -0.2, 0.9, -1.1, 0.4, -4.0, 0.0])
    made = session(f"prior tau ~ gamma(2, 2); prior t[1..10] ~ {family}; observe y ~ normal(t, 1)", y=y)
    taus, t = np.geomspace(0.003, 12, 150), np.sinh(np.linspace(-8.5, 8.5, 1701)) / 100
    joint = stats.t(df, 0, taus[:, None]).pdf(t) * np.gradient(t) * stats.norm.pdf(y[:, None, None], t)
    weights = joint.sum(axis=2).prod(axis=0) * stats.gamma(2, scale=0.5).pdf(taus) * taus
    assert_agrees(made.ask("mean tau"), np.average(taus, weights=weights))
    assert_rows_agree(made.ask("mean t"), np.average(joint @ t / joint.sum(axis=2), axis=1, weights=weights))


def test_a_hidden_chain_is_summed_inside_the_density():
    rng = np.random.default_rng(2)
    y = rng.normal(2.5 * (np.cumsum(rng.random(60) < 0.2) % 2))
    made = session(
        """prior stay, back ~ beta(6, 2); prior low ~ normal(0, 0.5); prior high ~ normal(2.5, 0.5)
        prior up[t in 1..60] ~ bernoulli(if t = 1 then 0.5 else if up[t - 1] then stay else 1 - back)
        observe y ~ normal(if up then high else low, 1)""",
        y=y,
    )
    shares = special.roots_sh_legendre(16)
    levels = np.linspace(-1.4, 1.4, 21)
    stay, back, low, high = np.meshgrid(shares[0], shares[0], levels, 2.5 + levels, sparse=True)
    down = up = 0.5
    for i, value in enumerate(y):
        down, up = (down * back + up * (1 - stay), down * (1 - back) + up * stay) if i else (down, up)
        down, up = down * stats.norm.pdf(value, low), up * stats.norm.pdf(value, high)
    prior = shares[1] * stats.beta(6, 2).pdf(shares[0])
    prior = np.multiply.outer(prior, prior)[..., None, None] * np.exp(-2 * (low**2 + (high - 2.5) ** 2))
    total = ((down + up) * prior).sum()
    assert_agrees(made.ask("prob up[60]"), (up * prior).sum() / total)
    assert_agrees(made.ask("mean stay"), ((down + up) * prior * stay).sum() / total)
    assert "Summed over the values of" in way(made, "mean stay")


def test_scaled_scores_give_the_answer_of_their_centred_form():
    """Both are normal blocks, which are integrated exactly."""
    y, s = np.array([28, 8, -3, 7, -1, 1, 18, 12.0]), np.array([15, 10, 16, 11, 9, 11, 10, 18.0])
    made = session(
        """prior mu ~ normal(0, 5); prior tau ~ halfnormal(5); prior z[1..8] ~ normal(0, 1)
        observe y ~ normal(mu + tau * z, s)""",
        y=y,
        s=s,
    )
    taus, weights = special.roots_sh_legendre(80)
    covariances = [np.diag(s**2 + tau**2) + 25 for tau in 45 * taus]
    weights = (
        weights * stats.norm.pdf(9 * taus) * [stats.multivariate_normal(cov=c).pdf(y) for c in covariances]
    )
    scores = [45 * tau * np.linalg.solve(c, y)[0] for tau, c in zip(taus, covariances, strict=True)]
    answer = made.ask("mean z[1]")
    assert answer.method == "quadrature"
    assert float(answer) == pytest.approx(np.average(scores, weights=weights), rel=1e-7)


def test_a_proposal_is_widened_along_a_curved_ridge(watch):
    """The last observation is too vague to matter. It only links enough unknowns to call for sampling."""
    widened = watch(importance.Importance, "widened")
    dose, rate = np.array([4, 6, 8, 10.0]), np.array([0.8, 0.85, 1.0, 0.9])
    made = session(
        """prior top, half ~ halfcauchy(1); prior u, v ~ normal(0, 1); prior c ~ gamma(2, 1)
        observe rate ~ lognormal(log(top * dose / (half + dose)), 0.2)
        observe 1 ~ cauchy(u * v + top / (top + 1), 1e6 + c)""",
        dose=dose,
        rate=rate,
    )
    top, half = np.meshgrid(*[np.exp(np.linspace(-12, 12, 1201))] * 2, sparse=True)
    logs = sum(-(np.log(r * (half + d) / top / d) ** 2) / 0.08 for d, r in zip(dose, rate, strict=True))
    weights = np.exp(logs) * top / (1 + top**2) * half / (1 + half**2)
    assert_agrees(made.ask("mean log(top)"), (weights * np.log(top)).sum() / weights.sum())
    assert widened


def test_a_mixture_has_its_far_shoulder():
    """One component can widen to take a share of the other's data, which few plain draws would show."""
    y = np.array([-1.9, -1.6, -2.2, -2.0, 0.1, 1.2, 2.1, 1.6, 0.7, 2.6, 1.0, 1.8])
    made = session(
        """prior a ~ normal(-2, 0.5); prior b ~ normal(1.5, 0.5); prior s, t ~ lognormal(-0.5, 0.5)
        observe y ~ {normal(a, s): 0.4, normal(b, t): 0.6}""",
        y=y,
    )
    scores = np.linspace(-5, 5, 41)
    a, b, s, t = np.meshgrid(-2 + scores / 2, 1.5 + scores / 2, *[np.exp(scores / 2 - 0.5)] * 2, sparse=True)
    weights = np.exp(-sum(np.meshgrid(*[scores**2 / 2] * 4, sparse=True)))
    for x in y:
        weights = weights * (0.4 * stats.norm.pdf(x, a, s) + 0.6 * stats.norm.pdf(x, b, t))
    mean = (weights * s).sum() / weights.sum()
    assert_agrees(made.ask("sd s"), np.sqrt((weights * (s - mean) ** 2).sum() / weights.sum()))


def test_a_count_of_many_hidden_states():
    seen, cover = np.arange(40) % 5 // 2, np.linspace(-1, 1, 40)
    made = session(
        """prior a ~ normal(0, 1); prior found ~ beta(2, 2)
        prior here[1..40] ~ bernoulli(logistic(a + cover))
        observe seen ~ binomial(3, found * here)""",
        seen=seen,
        cover=cover,
    )
    found = (np.arange(200) + 0.5) / 200
    chance = special.expit(SCORES[:, None, None] + cover)
    both = chance * stats.binom.pmf(seen, 3, found[:, None])
    either = both + (1 - chance) * (seen == 0)
    weights = either.prod(axis=2) * NORMAL[:, None] * found * (1 - found)
    assert_agrees(made.ask("mean sum(here)"), np.average((both / either).sum(axis=2), weights=weights))


def test_chains_leave_a_mode_that_takes_a_large_effect_for_noise():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(40, 6))
    y = 700 * x[:, 0] + rng.normal(size=40)
    made = session(
        """prior tau ~ halfnormal(0.1); prior sigma ~ lognormal(0, 0.3); prior own[1..6] ~ halfcauchy(1)
        prior w[j in 1..6] ~ normal(0, tau * own[j])
        observe y ~ normal(sum(w[j] * x[j] for j in 1..6), sigma)""",
        x=x.T.tolist(),
        y=y,
    )
    assert float(made.ask("median w[1]")) == pytest.approx(np.linalg.lstsq(x, y)[0][0], abs=0.2)


def shrunk(prior, curve, signal):
    """Local scales call for chains, which start with no search for modes."""
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=(8, 60)), rng.uniform(0, 30, 60)
    return session(
        f"""prior tau ~ halfcauchy(0.3); prior own[1..8] ~ halfcauchy(1); prior w[1..8] ~ normal(0, tau * own)
        prior b ~ {prior}; prior s ~ halfnormal(1)
        observe y ~ normal(sum(w[j] * x[j] for j in 1..8) + {curve}, s)""",
        x=x.tolist(),
        t=t,
        y=x[0] + signal(t) + rng.normal(0, 0.4, 60),
    )


@pytest.mark.long
def test_chains_find_a_peak_that_none_starts_near():
    made = shrunk("normal(0, 2)", "(b - 3)^2 * t / 10", lambda t: t / 10)
    assert "Hamiltonian" in way(made, "prob b > 3")
    # The likelihood is the same at 3 ± d, where d is near 1, and the prior odds of the two are exp(-1.5 d).
    assert float(made.ask("prob b > 3")) == pytest.approx(special.expit(-1.5), abs=0.02)


def test_chains_find_a_frequency():
    made = shrunk("uniform(0, 3)", "sin(b * t)", lambda t: np.sin(2.7 * t))
    assert float(made.ask("mean b")) == pytest.approx(2.7, abs=0.02)


@pytest.mark.parametrize(("shape", "seed"), [("slopes", 22), ("slopes", 51), ("garch", 27), ("process", 26)])
def test_proper_models_are_answered(shape, seed):
    """These data have a far ray that rises for a while, or groups that are far narrower than their prior."""
    columns, truth = SHAPES[shape].simulate(np.random.default_rng([seed, len(shape)]))
    made, name = session("data d = table\n" + SHAPES[shape].model, table=columns), SHAPES[shape].asked[0]
    assert abs(float(made.ask(f"mean {name}")) - truth[name]) < 4 * float(made.ask(f"sd {name}"))


@pytest.mark.parametrize("trials", [20, 10**10])
def test_single_precision_is_used_only_where_it_is_harmless(trials):
    """With so many trials the posterior is normal, about the solution of the likelihood equations."""
    rng = np.random.default_rng(3)
    x = rng.normal(size=(600, 4))
    k = rng.binomial(trials, special.expit(x @ [0.5, -1, 0.2, 0]))
    w = np.zeros(4)
    for _ in range(20):
        p = special.expit(x @ w)
        covariance = np.linalg.inv(x.T @ (x * (trials * p * (1 - p))[:, None]))
        w = w + covariance @ x.T @ (k - trials * p)
    made = session(
        "prior w[1..4] ~ flat; observe k of n for logistic(sum(w[j] * x[j] for j in 1..4))",
        k=k,
        n=trials,
        x=x.T.tolist(),
    )
    assert_agrees(made.ask("sd w[4]"), covariance[3, 3] ** 0.5)
