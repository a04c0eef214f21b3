"""The catalogue covers the language, and all that it shows runs."""

import pytest

import bayeslang
from bayeslang import catalogue, render
from bayeslang.syntax.lexer import vocabulary

ENTRIES = catalogue.statements() + catalogue.CLAUSES + catalogue.functions() + catalogue.families()


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_each_example_uses_its_word_and_runs(entry, tmp_path):
    (tmp_path / "trial.csv").write_text("arm,cured\nA,1\nA,0\nB,1\n")
    (tmp_path / "model.bayes").write_text("prior p ~ beta(1, 1)")
    assert entry.name in entry.example
    assert entry.example.splitlines()[-1] in render.help(entry.name)
    bayeslang.Session(files=tmp_path).run(entry.example)


@pytest.mark.parametrize("word", vocabulary().contextual)
def test_each_word_of_the_grammar_has_help(word):
    assert word in render.help(word)


def test_the_tour_fits_one_screen_and_runs():
    lines = bayeslang.Session().ask("help").value.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) < 80
    script = "\n".join(line[2:].split("   ")[0] for line in lines if line.startswith("  "))
    assert len(bayeslang.run(script)) == 6


def test_a_topic_ignores_case_and_underscores():
    assert render.help("Half_Normal").startswith("halfnormal(scale)")


def test_a_near_miss_is_suggested():
    with pytest.raises(bayeslang.BayesError) as caught:
        bayeslang.run("help credibel")
    assert (caught.value.line, caught.value.hint) == (1, "did you mean `help credible`?")


def test_the_reference_tables_are_markdown():
    rows = render.reference("statements").replace("\\|", "").splitlines()
    assert {row.count("|") for row in rows} == {3}
    assert "`gamma(shape, rate)`" in render.reference("families")
