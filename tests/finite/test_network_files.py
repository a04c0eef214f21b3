"""`include "FILE.bif"`. The expected values are worked out from the tables."""

from fractions import Fraction

import pytest

from bayeslang import BayesError, Session

GARDEN = """
// Children may come before their parents, and rows in any order.
network "a garden" { property "drawn up; by hand"; }
variable wet-grass { type discrete [ 2 ] { True, False }; property position = (1, 2); }
variable Sky { type discrete[3] { clear, "light rain", storm }; }
variable Taps { type discrete [ 2 ] { 0, 1 }; }
variable in { type discrete [ 2 ] { yes, no }; }
probability ( wet-grass | Sky, Taps ) {
  default 0.9, 0.1;
  (clear, 1) 0.8, 0.2; /* sprinklers */
  (clear,0) 0 1;
}
probability ( Sky ) { table 0.333, 0.333, 0.333; }
probability ( Taps ) { table 0.75, 2.5e-1; }
probability ( "in" "Sky" ) { table 0.1 0.5 0.9 0.9 0.5 0.1; }
"""
QUESTIONS = {
    "prob wet_grass": Fraction(2, 3),
    "prob Sky = clear given wet_grass": Fraction(1, 10),
    'prob in_ = yes given Sky != "light rain"': Fraction(1, 2),
    "prob Sky = storm given in_ = yes": Fraction(3, 5),
    "mean Taps given not wet_grass": Fraction(1, 10),
}


def included(folder, text):
    (folder / "net.bif").write_text(text, encoding="utf-8")
    session = Session(files=folder)
    session.run('include "net.bif"')
    return session


def test_a_network_is_read_and_can_be_saved(tmp_path):
    session = included(tmp_path, GARDEN)
    assert "`wet-grass` is `wet_grass`, `in` is `in_`" in session.notes[0]
    session.run('save "again.bayes"')
    again = Session(files=tmp_path)
    again.run('include "again.bayes"')
    for question, expected in QUESTIONS.items():
        assert session.ask(question).exact == again.ask(question).exact == expected


def test_a_network_joins_a_model_with_continuous_unknowns(tmp_path):
    session = included(tmp_path, GARDEN)
    session.run("prior p ~ beta(1, 1); observe 1 of 1 for if wet_grass then p else p / 2")
    assert session.ask("prob wet_grass").value == pytest.approx(4 / 5)
    assert session.ask("sample 50 of in_").value.count("yes") > 10
    assert "wet_grass" in str(session.ask("explain prob Sky = clear"))


@pytest.mark.parametrize(
    ("right", "wrong", "words", "line"),
    [
        ("0.75, 2.5e-1", "0.75, 0.5", "sum to 1.25", 14),
        ("0.75, 2.5e-1", "1.25, -0.25", "not negative", 14),
        ("0.75, 2.5e-1", "0.75, a", "2 numbers", 14),
        ("default 0.9, 0.1;", "", "given (light rain, 0) are missing", 8),
        ("(clear, 1)", "(clear, 2)", "no states (clear, 2)", 10),
        ("[3]", "[4]", "4 different states", 5),
        ("( Taps )", "( Tap )", "no variable `Tap`", 14),
        ("( Taps )", "( Taps | wet-grass )", "cycle", 8),
        ("probability ( Taps ) { table 0.75, 2.5e-1; }", "", "no `probability` block", 6),
        ("variable Taps {", "variable Taps", "not in the BIF format", 6),
    ],
)
def test_a_fault_in_the_file_is_named_with_its_line(tmp_path, right, wrong, words, line):
    with pytest.raises(BayesError) as failure:
        included(tmp_path, GARDEN.replace(right, wrong))
    assert words in failure.value.message
    assert failure.value.line == line
