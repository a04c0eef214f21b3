"""`explain` shows the working, and says nothing that was not done. The numbers are worked out by hand."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import bayeslang
from bayeslang import render

COIN = "prior p ~ beta(1, 1); observe 4 of 18; "
COINS = """prior coin ~ {fair: 1, biased: 3}
likelihood toss ~ match coin { fair: {H: 1/2, T: 1/2}, biased: {H: 2/3, T: 1/3} }
observe toss = [H, T, T, H]
"""
DISEASE = "prior D ~ bernoulli(1/100); prior T ~ bernoulli(if D then 0.95 else 0.05); "


def working(script):
    return " ".join(bayeslang.run(script)[-1].value.split())


@pytest.mark.parametrize(
    ("script", "texts"),
    [
        (
            COIN + "explain mean",
            ["58140 p^4 (1 - p)^14", "9/10 × 2/9 (the sample mean) + 1/10 × 1/2 (the prior mean) = 1/4"],
        ),
        (
            COIN + "explain credible 0.9 shortest",
            ["1.18059 at both ends", "0.0293168 of the mass lies below"],
        ),
        (
            COINS + "explain odds coin = fair",
            ["4/81", "27/64 = 1/3 × 81/64", "fair has the highest likelihood"],
        ),
        (COINS + "explain prob toss = H", ["27/91 × 1/2 + 64/91 × 2/3 = 337/546"]),
        (
            "prior r ~ gamma(2, 1); observe [3, 5, 2] ~ poisson(r); explain mean",
            ["3/4 × 10/3 (the sample mean)"],
        ),
        (
            "prior m ~ normal(0, 1); observe [2, 4] ~ normal(m, 1); explain mean",
            ["2/3 × 3 (the sample mean)"],
        ),
        (
            "prior x ~ normal(0, 1); observe 1 of 3 for logistic(x); explain evidence",
            ["numerically: x", "error is at most"],
        ),
    ],
)
def test_explain_shows_the_working(script, texts):
    shown = working(script)
    assert [text for text in texts if text not in shown] == []


@pytest.mark.parametrize(
    ("script", "true", "false"),
    [
        (DISEASE + "explain prob D given T", "1/100 × 19/20 / (59/1000) = 19/118", "Nothing is observed"),
        (DISEASE + "observe T; explain prob D", "1/100 × 19/20 / (59/1000)", "table for T"),
        (DISEASE + "explain odds D given T", "19/99 = 1/99 × 19", "× 1 "),
        (DISEASE + "explain bayesfactor D given T", "Both odds are given T", "1/99 × 19"),
        (COIN + "prior q ~ beta(1, 2); explain mean q", "No observation bears", "likelihood"),
        (COIN + "explain mean p given p > 0.5", "updated: beta(alpha = 5", "posterior: beta"),
        (COIN + "observe 1 of 3 for p^2; explain mean", "updated: beta(alpha = 5", "weighted average"),
        (COIN + "median p^2 + p; explain mean p^2 + p", "Method: exact", "numerically"),
        (
            "prior p ~ {beta(10, 10): 1/2, beta(1, 1): 1/2}; observe 4 of 18; explain mean",
            "updated: beta(alpha = 5, beta = 15)",
            "posterior: beta",
        ),
        ("prior p ~ beta(2, 2) where p > 0.3; observe 4 of 18; explain mean", "above 0.3", "and inf"),
        ("prior r ~ gamma(2, 1); observe [3, 5] ~ poisson(r * [2, 3]); explain mean", "8/5", "sample mean"),
        ("prior m ~ normal(0, 1); observe [2, 4] ~ normal(m, [1, 2]); explain mean", "12/5", "sample mean"),
        ("prior p ~ beta(1, 1); observe 4 of 18 for 1 - p; explain mean", "7/9", "sample mean"),
        (
            "prior r[{A, B}] ~ beta(1, 1); observe [1, 2] of 9 for r; explain prob r[A] > r[B] + 0.1",
            "elements of r",
            "r[1]",
        ),
    ],
)
def test_explain_says_only_what_was_done(script, true, false):
    shown = working(script)
    assert true in shown
    assert false not in shown


@pytest.mark.parametrize("change", ["observe 1 of 2", "prior p ~ beta(2, 2)"])
def test_explain_says_when_the_model_has_changed_since_the_question(change):
    assert "as the model was then" in bayeslang.run(f"{COIN} mean p; {change}; explain")[-1].notes[-1]
    assert not bayeslang.run(f"{COIN} mean p; explain")[-1].notes


def step(script, title):
    (found,) = [each for each in bayeslang.run(script)[-1].steps if title in each.title]
    return found


def floats(column):
    return np.exp(column.log) if hasattr(column, "log") else np.array(column.value, dtype=float)


@pytest.mark.parametrize(
    ("script", "texts"),
    [
        (
            "prior a ~ normal(1, 10); prior b ~ student(3, 0, 2);"
            "observe [0, 3] of [5, 6] for logistic(a + b * [-0.5, 2]); explain prob b > 0",
            [
                "π(a) ∝ exp(-(a - 1)^2 / 200)",
                "π(b) ∝ (1 + b^2 / 12)^(-2)",
                "∏_i logistic(a + x_i b)^y_i (1 - logistic(a + x_i b))^(n_i - y_i)",
                "i y n x 1 0 5 -0.5 2 3 6 2",
                "Z = ∫ π(a, b) L(a, b) da db",
            ],
        ),
        (
            "prior r ~ lognormal(0, 1); observe 3 ~ poisson(2 * r) weight 0.5; explain mean",
            ["(1 / r) exp(-log(r)^2 / 2)", "[(2 r)^3 exp(-2 r)]^0.5", "∫ r π(r | data) dr"],
        ),
        (
            "prior p ~ beta(2, 2); likelihood y ~ binomial(10, p); observe y = 3; explain predict y",
            ["∫ f(y | p) π(p | data) dp", "choose(10, y) B(5 + y, 19 - y) / B(5, 9)"],
        ),
        (
            "prior r ~ gamma(2, 1); likelihood y ~ poisson(r); observe y = [3, 5]; explain predict y",
            [
                "(3^10 / (Γ(1 + y) Γ(10))) ∫ r^(9 + y) exp(-4 r) dr",
                "Γ(10 + y) (0.75)^10 (0.25)^y / (Γ(10) Γ(1 + y))",
            ],
        ),
        (
            "prior m ~ normal(0, 1); likelihood y ~ normal(m, 1); observe y = [2, 4]; explain predict y",
            ["(1 × 0 + 2 × 3) / 3 = 2", "1 (the draw's own) + 1/3 (its mean's) = 4/3"],
        ),
        (
            "prior p ~ {0.5: 1/2, beta(1, 1): 1/2}; observe 1 of 4; explain bayesfactor p = 0.5",
            ["L(0.5) = 1/4", "L(p) dp = 1/5", "5/4 = 1 × 5/4"],
        ),
        (
            "prior m ~ flat; prior t ~ halfnormal(5); prior e[1..3] ~ normal(m, t);"
            "observe [1, 2, 6] ~ normal(e, 2); explain mean e[1]",
            ["(m / t^2 + y_i / 4) / (1 / t^2 + 1 / 4)"],
        ),
        (
            "prior p ~ beta(1, 2); observe [1, 3] ~ geometric(p^2); explain mean",
            ["L(p) ∝ ∏_i p^2 (1 - p^2)^y_i"],
        ),
        (
            "prior r ~ lognormal(0, 1); observe [1, 3] ~ negbinomial(r, 0.5); explain mean",
            ["L(r) ∝ ∏_i Γ(y_i + r) (1 / Γ(r)) (0.5)^r"],
        ),
        (
            "prior k ~ gamma(2, 1); observe [1, 2, 4, 5] ~ weibull(k, 3) censored [false, false, true, true];"
            "explain mean",
            ["exp(-(y_i / 3)^k), with y = [1, 2]", "exp(-(c_i / 3)^k), the probability", "c = [4, 5]"],
        ),
        (
            "prior m ~ normal(0, 1); observe [1, 4] ~ normal(m, 2) censored [false, true]; explain mean",
            ["(1 - F(c_i | m, 2))", "F is the normal distribution function"],
        ),
        (
            "prior m ~ cauchy(0, 5); prior s ~ halfnormal(3);"
            "observe summary(n = 5, mean = 2, sd = 3) ~ normal(m, s); explain mean m",
            ["L(m, s) ∝ (1 / s)^5 exp(-5 (2 - m)^2 / (2 s^2)) exp(-36 / (2 s^2))"],
        ),
        (
            "prior a ~ normal(0, 1); prior b[1..20] ~ normal(0, 1); let g = [1 + mod(i, 20) for i in 1..60];"
            "observe (1..60) / 10 ~ normal(a + b[g], 2); explain mean a",
            ["P = P_0 + X^T X / 4"],
        ),
        ("prior a ~ {1..6}; prior b ~ {1..6}; explain prob a + b = 11", ["2 of 36", "5 6 1/36 6 5 1/36"]),
        (
            "prior t ~ weibull(2, 3); observe 2 ~ exponential(t); explain mean t given t > 1",
            ["L(t) ∝ t exp(-2 t) where the conditions hold"],
        ),
        (
            "prior r ~ uniform(-1, 1);"
            "observe [[1, 0.3], [0.5, 1]] ~ mvnormal(mean = [0, 0], sd = [1, 1], correlation = r);"
            "explain mean",
            ["L(r) ∝ ∏_i det(Σ)^(-1/2) exp(-(y_i - M)^T Σ^(-1) (y_i - M) / 2)"],
        ),
        (
            "prior m ~ mvnormal([0, 0], [[1, 0.5], [0.5, 2]]); observe [1, 2] ~ normal(m, 1);"
            "explain mean m[1]",
            ["prior m ~ mvnormal([0, 0], [[1, 0.5], [0.5, 2]]) π(m) ∝ det(Σ)"],
        ),
        (
            "prior w ~ halfnormal(1); let v[t in 1..9] = if t = 1 then 1 else w + v[t - 1]^0.5;"
            "observe 1..9 ~ normal(0, v); explain mean",
            [
                "let v[t in 1..9] = if",
                "∏_i (1 / sd_i) exp(-y_i^2 / (2 sd_i^2)), where sd_i is as the statement",
            ],
        ),
        (
            "prior x[t in 1..9] ~ normal(if t = 1 then 0 else x[t - 1], 2); observe 1..9 ~ normal(x, 1);"
            "explain mean x[9]",
            ["x[t - 1], 2) For example, x[2] ~ normal(mean = x[1], sd = 2) 2. The data", "9 coefficients"],
        ),
        (
            "prior m ~ normal(0, 5); observe [-2, 2] ~ {normal(m, 1): 1/4, cauchy(0, 2): 3/4}; explain mean",
            ["∏_i (0.25 normal(y_i | m, 1) + 0.75 cauchy(y_i | 0, 2))"],
        ),
        (
            "prior b ~ normal(0, 2); observe [1, 3] ~ ordinal(b * [1, 2], [-1, 1]); explain mean",
            ["∏_i ordinal(y_i | x_i b, -1, 1), where ordinal(k) is logistic(cut[k] - eta)"],
        ),
        (
            "prior s[t in 1..4] ~ bernoulli(if t = 1 then 0.5 else if s[t - 1] then 0.9 else 0.2);"
            "observe [1, 1, 0, 1] ~ bernoulli(0.3 + 0.5 * s); explain prob s[4]",
            ["3. Bayes' table for s[4]"],
        ),
        (COIN + "explain variance", ["whose variance is alpha beta / ((alpha + beta)^2 (alpha + beta + 1))"]),
        (COIN + "explain loo", ["∑_i log f(y_i | the other data) = -2.94444"]),  # log(1/19)
        ("prior k ~ {0: 3/4, 4: 1/4}; explain mean k", ["0 × 3/4 + 4 × 1/4 = 1"]),
        ("prior (x, y) ~ {(1, 2): 1/4, (3, 4): 3/4}; explain prob x = 1", ["prior (x, y) ~ {(1, 2): 1/4"]),
    ],
)
def test_each_kind_of_model_has_its_key_step(script, texts):
    shown = working(script)
    assert [text for text in texts if text not in shown] == []


def test_bayes_theorem_is_worked_at_a_few_points():
    script = "prior x ~ normal(0, 1); observe 1 of 3 for logistic(x); explain mean x"
    x, prior, likelihood, _, posterior = step(script, "theorem").table.values()

    def product(x):
        return stats.norm.pdf(x) * stats.binom.pmf(1, 3, special.expit(x))

    evidence = integrate.quad(product, -10, 10)[0]
    assert floats(prior) == pytest.approx(stats.norm.pdf(x))
    assert floats(likelihood) == pytest.approx(stats.binom.pmf(1, 3, special.expit(x)))
    assert floats(posterior) == pytest.approx(product(x) / evidence)
    assert f"dx = {evidence:.6f}" in working(script)


def test_a_regression_shows_its_normal_equations():
    script = "prior a ~ normal(0, 10); prior b ~ normal(0, 10);"
    script += "observe [1, 3, 2, 5] ~ normal(a + b * [1, 2, 3, 4], 2); explain mean b"
    design, y = np.array([[1, 1], [1, 2], [1, 3], [1, 4]]), np.array([1, 3, 2, 5])
    _, *columns = step(script, "together").table.values()
    assert np.transpose([floats(each) for each in columns]).tolist() == (design.T @ np.c_[design, y]).tolist()
    covariance = np.linalg.inv(np.eye(2) / 100 + design.T @ design / 4)
    moments = step(script, "Each coefficient").table
    assert floats(moments["mean"]) == pytest.approx(covariance @ design.T @ y / 4)
    assert floats(moments["sd"]) == pytest.approx(np.sqrt(covariance.diagonal()))


def test_a_point_null_is_weighed_against_a_part_that_is_not_conjugate():
    script = "prior m ~ {0: 1/4, cauchy(0, 1): 3/4}; observe 2 ~ normal(m, 1); explain prob m = 0"
    expected = [stats.norm.pdf(2), special.voigt_profile(2, 1, 1)]
    assert floats(step(script, "weighed").table["evidence"]) == pytest.approx(expected)


def test_a_long_bayes_table_shows_its_peak():
    table = step("prior n ~ {1..500}; observe 100 ~ binomial(n, 0.5); explain mean n", "Bayes' table").table
    assert {199, 200} <= set(table["n"].tolist())
    assert floats(table["likelihood"]) == pytest.approx(
        [math.comb(n, 100) / 2**n for n in table["n"].tolist()]
    )


def test_a_derivation_is_typeset():
    answer = bayeslang.run("prior theta ~ beta(1, 1); observe 4 of 18; explain mean")[-1]
    markup = re.sub(r"</?mrow>| \w+=\"[^\"]*\"", "", render.html(answer))
    assert "<msup><mi>θ</mi><mn>4</mn></msup>" in markup
    assert "<mfrac><mn>9</mn><mn>10</mn></mfrac>" in markup
    assert r"58140\,{{\theta}}^{4}\,{(1-{\theta})}^{14}" in render.latex(answer)


def test_a_regression_on_a_large_table_shows_the_sums_over_all_its_rows():
    x, noise = np.random.default_rng(0).normal(size=(2, 20_000))
    y, design = 1 + 2 * x + noise, np.column_stack([np.ones_like(x), x])
    script = "prior a ~ flat; prior b ~ flat; observe d.y ~ normal(a + b * d.x, 1); explain mean b"
    steps = bayeslang.run(script, d=pd.DataFrame({"x": x, "y": y}))[-1].steps
    (table,) = [each.table for each in steps if "together" in each.title]
    assert np.allclose([floats(table["XᵀX, a"]), floats(table["XᵀX, b"])], design.T @ design)
    assert np.allclose(floats(table["Xᵀy"]), design.T @ y)


def test_a_large_regression_shows_what_is_asked_about_and_the_integral_that_is_left():
    rng = np.random.default_rng(0)
    design, y = rng.normal(size=(60, 30)), rng.normal(size=60)
    script = (
        "prior w[columns(d)] ~ normal(0, 1); prior s ~ halfnormal(2);"
        "observe y ~ normal(sum(w[c] * d[c] for c in columns(d)), s); explain mean w[z]"
    )
    frame = pd.DataFrame(design, columns=[*(f"x{i}" for i in range(29)), "z"])
    steps = {each.title: each.table for each in bayeslang.run(script, d=frame, y=y)[-1].steps}
    assert steps["Each coefficient's posterior"]["coefficient"].tolist()[-1] == "w[z]"
    table = steps["Bayes' theorem"]
    marginals = [stats.multivariate_normal(cov=s**2 * np.eye(60) + design @ design.T) for s in table["s"]]
    assert table["likelihood"].log == pytest.approx([each.logpdf(y) for each in marginals])


def test_a_power_is_the_sum_over_the_outcomes_that_win():
    script = "prior p ~ beta(1, 1); likelihood k ~ binomial(8, p); let win = prob(p > 0.3 given k) > 0.95; "
    winners = [k for k in range(9) if stats.beta.sf(0.3, 1 + k, 9 - k) > 0.95]
    text = working(script + "explain prob win given p = 0.5")
    assert f"win holds in {len(winners)} of 9 cases" in text
    assert f"Together they have {sum(math.comb(8, k) for k in winners)}/256" in text


def test_a_conjugate_evidence_is_shown_as_its_integral():
    assert "Z = ∫ π(p) L(p) dp = 1/19" in working(COIN + "explain evidence")


@pytest.mark.parametrize("asked", ["explain", "explain mean a, b, s", "mean a; sd a, b, s; explain"])
def test_a_summary_table_has_one_derivation(asked):
    priors = "prior a ~ normal(0, 5); prior b ~ normal(0, 5); prior s ~ halfnormal(1); "
    text = working(priors + "observe [2, 4, 7] ~ normal(a + b * [1, 2, 3], s); " + asked)
    assert " of a, b, s, step by step" in text
    assert "a 3 6 13 b 6 14 31" in text, "the normal equations"
    assert "Updated in closed form: a, b. Integrated numerically: s." in text


def test_a_summary_table_is_explained_under_its_changes():
    text = working(COIN + "prior q ~ beta(2, 2); explain mean p, q with p ~ beta(3, 3)")
    assert "beta(alpha = 7, beta = 17)" in text
    assert "p 0.291667 = 7/24" in text


def test_a_derivation_is_written_to_a_file(tmp_path):
    bayeslang.Session(files=tmp_path).run(COIN + 'explain mean p to "mean.tex"')
    assert r"\frac{9}{10}\times \frac{2}{9}" in (tmp_path / "mean.tex").read_text()


def test_brackets_grow_only_round_a_quotient():
    (answer,) = bayeslang.run("prior x ~ normal(0, 1); observe 4 of 18 for logistic(x); explain mean")
    latex = render.latex(answer)
    assert latex.count(r"\left(") == latex.count(r"\right)") == 1
    assert r"\textrm{exp}\left(-\frac{{{x}}^{2}}{2}\right)" in latex
