"""The numbers in each kind of layer, against SciPy and formulas."""

import numpy as np
import pytest
from matplotlib.path import Path
from scipy import stats

import bayeslang

COUNT = "prior p ~ beta(6, 3); observe 4 of 18; "
X, Y = np.array([0, 1, 2, 3, 4]), np.array([1, 3, 2, 5, 6])
LINE = f"let xs = {X.tolist()}; let ys = {Y.tolist()}; prior a ~ flat; prior b ~ flat; "
DESIGN = np.column_stack([np.ones(5), X])
FIT, (SQUARES,), *_ = np.linalg.lstsq(DESIGN, Y)
UNSCALED = np.linalg.inv(DESIGN.T @ DESIGN)


def plot(script, **values):
    return bayeslang.run(script, **values)[-1]


def leverage(x):
    rows = np.column_stack([np.ones(len(x)), x])
    return np.einsum("ij,jk,ik->i", rows, UNSCALED, rows)


def test_prior_likelihood_and_posterior():
    layers = plot(COUNT + "plot beta(6, 3), likelihood(p), p").layers
    for layer, shapes in zip(layers, [(6, 3), (5, 15), (10, 17)], strict=True):
        assert layer.curve.y == pytest.approx(stats.beta(*shapes).pdf(layer.curve.x), rel=1e-4)


def test_given_applies_to_every_layer():
    first, second = plot("prior u ~ uniform(0, 1); plot u, 2 * u given u > 0.5").layers
    assert (first.curve.y.max(), second.curve.y.max()) == pytest.approx((2, 1))


def test_a_likelihood_far_from_the_posterior_is_in_view():
    curve = plot("prior m ~ normal(0, 0.1); observe 10 ~ normal(m, 1); plot likelihood(m), m").layers[0].curve
    assert curve.y == pytest.approx(stats.norm(10, 1).pdf(curve.x), rel=0.003)


def test_a_likelihood_integrates_out_the_other_unknowns_under_improper_priors():
    script = "prior m ~ flat; prior s ~ density(1 / s) where s > 0; observe [1, 2, 4, 3] ~ normal(m, s)"
    x, y, _ = plot(script + "; plot likelihood(s)").layers[0].curve
    true = x**-3 * np.exp(-5 / (2 * x**2))
    assert y / y.max() == pytest.approx(true / true.max(), rel=1e-4)


def test_the_likelihood_of_labels():
    script = "prior c ~ {fair: 1, bent: 9}; observe 1 ~ bernoulli(if c = fair then 0.5 else 0.75)"
    bars = plot(script + "; plot likelihood(c)").layers[0].bars
    assert dict(zip(bars.x, bars.y, strict=True)) == pytest.approx({"fair": 0.4, "bent": 0.6})


def test_a_histogram_counts_alone_and_is_a_density_beside_others():
    (alone,) = plot("plot [1, 2, 2, 4]").layers
    assert (alone.edges.tolist(), alone.heights.tolist()) == ([0.5, 1.5, 2.5, 3.5, 4.5], [1, 2, 0, 1])
    values = np.random.default_rng(0).standard_cauchy(3000)
    assert plot("plot v", v=values).layers[0].heights.sum() == 3000
    beside = plot("plot v, cauchy(0, 1)", v=values).layers[0]
    assert beside.heights @ np.diff(beside.edges) == pytest.approx(1)
    assert len(beside.heights) < 100


def test_points_stay_paired_past_missing_cells(tmp_path):
    (tmp_path / "d.csv").write_text("x,y\n1,10\n,20\n3,\n4,40\n")
    (points,) = bayeslang.Session(files=tmp_path).ask('data d = "d.csv"; plot d.y against d.x').layers
    assert (points.x.tolist(), points.y.tolist()) == ([1, 4], [10, 40])


def test_many_points_are_thinned_and_keep_the_outermost():
    x = np.arange(20_000.0)
    answer = plot("plot y against x", x=x, y=np.where(x == 777, 99, x % 7))
    (points,) = answer.layers
    assert (len(points.x), points.x[points.y.argmax()], points.x.max()) == (5000, 777, 19_999)
    assert answer.notes == ("the plot shows 5,000 of 20,000 points",)


def test_a_band_by_formula():
    (line,) = plot(LINE + "observe ys ~ normal(a + b * xs, 1); plot a + b * x for x in -0.5..4.5").layers
    true = stats.norm(FIT[0] + FIT[1] * line.x, np.sqrt(leverage(line.x)))
    assert (line.x[0], line.x[-1], len(line.x)) == (-0.5, 4.5, 101)
    assert line.y == pytest.approx(true.median())
    assert np.array(line.band) == pytest.approx(np.array(true.interval(0.95)))


def test_a_band_of_new_observations():
    script = LINE + "prior s ~ density(1 / s) where s > 0; observe ys ~ normal(a + b * xs, s); "
    (line,) = plot(script + "plot normal(a + b * x, s) for x in [4, 0, 2, 2]").layers
    scale = np.sqrt(SQUARES / 3 * (1 + leverage(line.x)))
    true = np.array(stats.t(3, FIT[0] + FIT[1] * line.x, scale).interval(0.95))
    assert line.x.tolist() == [0, 2, 4]
    assert (np.array(line.band) - true) / scale == pytest.approx(
        np.zeros((2, 3)), abs=0.17
    )  # 4 standard errors


def test_a_curve_for_each_key():
    first, second = plot("prior r[{A, B}] ~ gamma([2, 5], 10); plot exp(-r * t) for t in 0..5").layers
    assert (first.name, second.name) == ("exp(-r * t) [A]", "exp(-r * t) [B]")
    assert second.y == pytest.approx(np.exp(-stats.gamma(5, scale=0.1).median() * second.x), rel=0.01)


def test_a_power_curve():
    script = (
        "prior p ~ beta(1, 1); prior k ~ binomial(20, p); plot prob(k > 12 given p = x) for x in 0.1..0.9"
    )
    (curve,) = plot(script).layers
    assert curve.band is None
    assert curve.y == pytest.approx(stats.binom(20, curve.x).sf(12))


@pytest.mark.parametrize(
    ("expression", "is_whole"),
    [("mean(binomial(n, 0.5))", True), ("pdf(poisson(3), n)", True), ("n^2", False), ("0", False)],
)
def test_a_range_is_of_whole_numbers_only_if_they_are_needed(expression, is_whole):
    (curve,) = plot(f"plot {expression} for n in 1..9").layers
    assert curve.x == pytest.approx(np.linspace(1, 9, 9 if is_whole else 401))


def test_a_curve_has_gaps_where_it_has_no_value():
    (curve,) = plot("plot 1 / x for x in -1..1").layers
    assert curve.x[np.isnan(curve.y)].tolist() == [0]
    (curve,) = plot(COUNT + "plot p * x for x in 0..4 if x < 1 or x > 2").layers
    assert np.isnan(curve.y).tolist() == ((curve.x >= 1) & (curve.x <= 2)).tolist()


def test_a_long_range_is_thinned():
    answer = plot("plot mean(binomial(n, 0.5)) for n in 1..1e12")
    assert answer.layers[0].y == pytest.approx(np.linspace(1, 1e12, 2001) / 2)
    assert "2,001 of its 1,000,000,000,000 points" in answer.notes[0]


def test_joint_regions_are_the_ellipses_of_a_normal():
    (regions,) = plot(LINE + "observe ys ~ normal(a + b * xs, 1); plot b against a").layers
    for level, outline in regions.outlines.items():
        offsets = np.column_stack(outline)[:-1] - FIT
        radii = np.sqrt(np.einsum("ij,jk,ik->i", offsets, DESIGN.T @ DESIGN, offsets))
        assert radii == pytest.approx(stats.chi(2).ppf(level), abs=0.15)


def test_joint_regions_of_skewed_unknowns_hold_their_shares():
    (regions,) = plot("prior u ~ exponential(1); prior v ~ normal(u^2, 1); plot v against u").layers
    rng = np.random.default_rng(1)
    u = rng.exponential(size=20_000)
    points = np.column_stack([u, rng.normal(u**2, 1)])
    for level, outline in regions.outlines.items():
        lines = np.split(np.column_stack(outline), np.flatnonzero(np.isnan(outline[0])) + 1)[:-1]
        inside = sum(Path(line[:-1]).contains_points(points) for line in lines) % 2
        assert inside.mean() == pytest.approx(level, abs=0.015)


def test_two_discrete_unknowns_have_their_joint_masses():
    (masses,) = plot("prior n ~ {1, 2}; prior k ~ binomial(n, 0.1); plot k against n").layers
    found = dict(zip(zip(masses.x, masses.y, strict=True), masses.probability, strict=True))
    assert found == pytest.approx({(1, 0): 0.45, (1, 1): 0.05, (2, 0): 0.405, (2, 1): 0.09, (2, 2): 0.005})
    assert masses.probability[~masses.inside] == pytest.approx([0.005])


def test_a_forest_with_a_single_quantity():
    rates, single = plot(COUNT + "prior r[{A, B}] ~ beta([2, 7], 3); plot r, p").layers
    assert (rates.keys, single.keys) == (["A", "B"], ["p"])
    assert rates.lower == pytest.approx(stats.beta([2, 7], 3).ppf(0.025))
    assert [*single.median, *single.upper] == pytest.approx(stats.beta(10, 17).ppf([0.5, 0.975]))


def test_a_plot_changes_no_sample():
    script = COUNT + "prior q ~ beta(2, 2); {} sample 3 of p"
    assert plot(script.format("plot q against p;")).value == plot(script.format("")).value


@pytest.mark.parametrize(
    ("layers", "is_level"),
    [("p", False), ("[0.1, 0.2, 0.2]", False), ("r", False), ("p * x for x in 0..1", True)],
)
def test_a_number_beside_other_layers_is_a_reference_line(layers, is_level):
    answer = plot(f"prior p ~ beta(2, 2); prior r[{{A, B}}] ~ beta(2, 2); plot {layers}, 1 + 1")
    assert answer.references == (("1 + 1", 2, is_level),)
    scene = answer.scene()
    assert 2 < (scene.y if is_level else scene.x).high < 2.2
    assert (scene.marks[-1].y if is_level else scene.marks[-1].x).tolist() == [2, 2]


def test_a_forest_writes_its_intervals():
    answer = plot("prior m[{A, B}] ~ normal([0, 10], [1, 0.2]); plot m")
    assert answer.scene().beside == ("0.00 [-1.96, 1.96]", "10.00 [9.61, 10.39]")
    assert "│ 10.00 [9.61, 10.39]" in str(answer)


def test_what_is_given_makes_a_posterior():
    drawn = plot("prior p ~ beta(1, 1); likelihood k ~ binomial(3, p); plot p given k = 2")
    assert drawn.title == "Posterior of p given k = 2"


@pytest.mark.parametrize(
    ("layers", "method"),
    [
        ("[1, 2, 2, 5]", ""),
        ("p", "closed form"),
        ("p, q", "quadrature"),
        ("[p, q]", "quadrature"),
        ("prob(q < x) for x in [0, 1]", "quadrature"),
        ("p * q * x for x in [1, 2]", "sampling"),
        ("p against q", "sampling"),
        ("replicate(y)", "sampling"),
    ],
)
def test_a_picture_states_its_crudest_method(layers, method):
    model = "let y = [1, 2, 0]; prior q ~ lognormal(0, 1); observe y ~ poisson(q); "
    drawn = plot(f"{COUNT}{model}plot {layers}")
    assert drawn.caption == method
    assert (f">{method}</small>" in bayeslang.render.html(drawn)) == bool(method)
