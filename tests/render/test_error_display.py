"""An error shows its place, whatever the line holds."""

from bayeslang import render
from bayeslang.errors import BayesError, Source, Span


def place(text, part, name="trial.bayes"):
    start = text.index(part)
    return Span(Source(text, name), start, start + len(part))


def shown(text, part, **style):
    return render.error(BayesError("wrong", span=place(text, part)), render.Style(**style)).splitlines()


def test_the_look():
    span = place("prior p ~ beta(1, 1)\nobserve 19 of 18\n", "19 of 18")
    error = BayesError(
        "19 successes cannot come from 18 trials", "the form is `observe SUCCESSES of TRIALS`", span
    )
    assert render.error(error).splitlines() == [
        "error: 19 successes cannot come from 18 trials",
        " --> trial.bayes:2:9",
        "  |",
        "2 | observe 19 of 18",
        "  |         ^^^^^^^^",
        "hint: the form is `observe SUCCESSES of TRIALS`",
    ]


def test_a_second_place_has_its_caption_and_its_own_file():
    other = place("\n" * 11 + "prior q ~ flat", "q", "model.bayes")
    error = BayesError("wrong", span=place("mean q", "q"), related=("declared here", other))
    assert render.error(error).splitlines()[-4:] == [
        "  --> model.bayes:12:7",
        "   |",
        "12 | prior q ~ flat",
        "   |       - declared here",
    ]


def test_marks_stay_under_their_text_after_tabs_and_wide_and_combining_characters():
    assert shown("\t成功 + x̄ + 率", "率")[-1] == "  | " + " " * (4 + 4 + 3 + 1 + 3) + "^^"


def test_a_very_long_line_is_cut_around_the_place():
    *_, line, marks = shown("1 + " * 50_000 + "oops" + " + 1" * 50_000, "oops")
    assert len(line) < 130
    assert line.index("oops") == marks.index("^^^^")


def test_a_place_of_several_lines_is_marked_on_its_first():
    assert shown("let x = [1,\n 2]", "[1,\n 2]")[-2:] == ["1 | let x = [1,", "  |         ^^^"]


def test_control_characters_are_shown_and_not_obeyed():
    *_, line, marks = shown('print "\x1b[2J\u202e", oops', "oops")
    assert line == '1 | print "\\x1b[2J\\u202e", oops'
    assert line.index("oops") == marks.index("^")


def test_marks_stay_in_place_on_an_ascii_terminal():
    *_, line, marks = shown("θ ≤ oops", "oops", encoding="ascii")
    assert line.isascii()
    assert line.index("oops") == marks.index("^")
