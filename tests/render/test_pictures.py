"""Plots in characters and as files."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import matplotlib
import numpy as np
import plotext
import pytest

import bayeslang
from bayeslang import render
from bayeslang.errors import AccuracyError, LimitError
from bayeslang.numerics.limits import Limits, running
from bayeslang.questions.answers.plots.spans import hull, padded
from bayeslang.render.plots.figure import figure
from bayeslang.render.style import width

COUNT = "prior p ~ beta(1, 1); observe 4 of 18; "
SCRIPTS = {
    "density": COUNT + "plot p",
    "narrow": "prior x ~ normal(1e9, 0.001); plot x",
    "infinite density": "prior p ~ beta(0.5, 0.5); plot p",
    "heavy tail": "prior x ~ cauchy(0, 1); plot x",
    "point null": "prior p ~ {0.5: 1/2, beta(1, 1): 1/2}; observe 4 of 18; plot p",
    "count": COUNT + "likelihood k ~ binomial(10, p); plot k",
    "one value": "prior d ~ {1..6}; observe d = 2; plot d",
    "labels": r'prior x ~ {"$\\frac$": 1, "成功": 2}; plot x',
    "indexed": 'prior r[{"$a^$", "率"}] ~ beta(1, 1); observe [1, 5] of 9 for r; plot r',
    "layers": COUNT + r'plot beta(6, 3), likelihood(p), p, 0.5 title "$\\frac$ 率"',
    "two counts": "plot binomial(10, 0.3), binomial(10, 0.6)",
    "two sets of labels": COUNT + "plot p > 0.2, p > 0.3",
    "histogram": "plot [1.5, 2, 2.5, 4], normal(2, 1)",
    "fit": COUNT + "plot [1, 2, 2] against [2, 5, 9], 1 + p * x for x in 0..10",
    "points with intervals": COUNT + 'plot p * [1, 2] against ["$a^$", "率"]',
    "dates": 'plot [1, 2, 3] against ["2026-03-09", "2026-03-01", "2026-03-02"]',
    "gap": COUNT + "plot p / x for x in -1..1",
    "regions": COUNT + "prior q ~ normal(p, 0.1); plot q against p",
    "dice": "prior a ~ {1..6}; prior b ~ binomial(a, 0.5); plot b against a",
    "forest": COUNT + "prior r[{A, B}] ~ beta(1, 1); plot r, p, 0.5",
}


def plot(script):
    return bayeslang.run(script)[-1]


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_each_kind_fits_the_terminal_and_makes_a_picture(script):
    answer = plot(script)
    _, *lines, _, _ = render.text(answer, render.Style(width=60)).splitlines()
    assert lines
    assert max(map(width, lines)) < 60
    assert render.picture(answer, "png").startswith(b"\x89PNG")


def test_the_terminal_shades_the_credible_set():
    lines = str(plot(COUNT + "plot p")).splitlines()
    left, right = lines[1].index("┌") + 1, lines[1].index("┐") - 1
    shaded = [i for line in lines[2:-3] for i, glyph in enumerate(line) if glyph == "░"]
    low, high = plot(COUNT + "plot p").span
    ends = [low + (high - low) * (i - left) / (right - left) for i in (min(shaded), max(shaded))]
    assert ends == pytest.approx([0.0914658, 0.455653], abs=0.025)


def test_a_quantity_that_spans_decades_has_a_log_axis():
    panel = figure(plot("prior x ~ lognormal(0, 3); plot x").scene()).axes[0]
    ticks = {label.get_text(): label.get_position()[0] for label in panel.get_xticklabels()}
    assert (ticks["0.01"], ticks["1"], ticks["100"]) == (-2, 0, 2)


def test_the_picture_has_both_curves_and_names_the_set():
    sheet = figure(plot(COUNT + "plot p").scene())
    prior, posterior = sheet.axes[0].lines
    x = posterior.get_xdata()
    assert posterior.get_ydata() == pytest.approx(58140 * x**4 * (1 - x) ** 14)
    assert prior.get_ydata() == pytest.approx(1)
    assert [text.get_text() for text in sheet.legends[0].texts] == [
        "prior",
        "posterior",
        "95% set [0.09147, 0.4557]",
    ]


def test_the_legend_is_in_the_words_of_the_script():
    answer = plot(COUNT + 'plot beta(6,3), likelihood(p), p title "Updating"')
    sheet, lines = figure(answer.scene()), render.text(answer, render.Style(encoding="ascii")).splitlines()
    assert [text.get_text() for text in sheet.legends[0].texts] == ["beta(6,3)", "likelihood(p)", "p"]
    assert sheet.axes[0].get_title("left") == lines[0] == "Updating"
    assert lines[-1].split() == ["**", "beta(6,3)", "..", "likelihood(p)", "++", "p"]


def test_dates_are_spaced_by_their_times():
    first, second, third = figure(plot(SCRIPTS["dates"]).scene()).axes[0].collections[0].get_offsets()[:, 0]
    assert (first - second) / (third - second) == 8


@pytest.mark.parametrize("format", render.FORMATS)
def test_the_same_script_gives_the_same_bytes_whatever_the_settings(format):
    first = render.picture(plot(SCRIPTS["regions"]), format)
    settings = {"text.usetex": True, "font.size": 30, "axes.grid": True, "savefig.bbox": "tight"}
    with matplotlib.rc_context(settings):
        assert render.picture(plot(SCRIPTS["regions"]), format) == first
        assert matplotlib.rcParams["font.size"] == 30


def test_a_failure_to_draw_is_a_bayes_error(monkeypatch):
    answer = plot(COUNT + "plot p")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: 1 / 0)
    with pytest.raises(bayeslang.BayesError, match="plot of p cannot be drawn"):
        render.png(answer)


@pytest.mark.parametrize(("name", "start"), [("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_files(tmp_path, name, start):
    answer = bayeslang.Session(files=tmp_path).ask(COUNT + f'plot p to "{name}"')
    assert (tmp_path / name).read_bytes().startswith(start)
    assert str(answer) == f"plot of p: saved to {name}"


def test_threads_draw_what_one_draws_and_nothing_global_changes():
    def state():
        return repr(dict.items(matplotlib.rcParams)), plotext.figure.build().string()

    def draw(answer):
        return str(answer), render.png(answer)

    answers, before = [plot(SCRIPTS[name]) for name in ("density", "count")], state()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, answers * 2)) == list(map(draw, answers)) * 2
    assert state() == before


def test_explain_before_any_question_is_of_the_posterior():
    assert "58140 p^4 (1 - p)^14" in str(bayeslang.run("prior p ~ beta(1, 1); observe 4 of 18; explain")[0])


@pytest.mark.parametrize("format", ["png", "pdf"])
@pytest.mark.long
def test_a_heavy_picture_ends_within_half_a_second_of_any_deadline(format, monkeypatch):
    """Its 480 rows take seconds. The clock is the processor's, so other work does not count."""
    heavy = plot("prior r[1..40] ~ beta(1, 1); plot " + ", ".join(f"r + {i}" for i in range(12)))
    render.picture(plot(SCRIPTS["forest"]), format)  # Loads the libraries.
    looks = []

    def clock():
        looks.append(time.process_time())
        return looks[-1]

    monkeypatch.setattr("bayeslang.numerics.limits.time", SimpleNamespace(monotonic=clock))
    gc.disable()  # A collection takes as long as the other tests' objects are many.
    try:
        with running(Limits()):
            render.picture(heavy, format)
    finally:
        gc.enable()
    assert np.diff([*looks, time.process_time()]).max() < 0.5
    with pytest.raises(LimitError, match="seconds"), running(Limits(seconds=0.1)):
        render.picture(heavy, format)


@pytest.mark.filterwarnings("error")
def test_a_range_of_no_numbers_is_refused_without_a_warning():
    with pytest.raises(AccuracyError):
        padded(*hull([np.nan, np.nan]))
