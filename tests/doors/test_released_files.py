"""The files in released/ were written by version 0.1.0, and must always open whole."""

import shutil
from fractions import Fraction
from pathlib import Path

from bayeslang import Session
from bayeslang.repl.history import History

RELEASED = Path(__file__).parent / "released"


def test_a_saved_script_rebuilds_its_model():
    session = Session(files=RELEASED)
    session.run('include "saved.bayes"')
    expected = {
        "mean p": "8/26",
        "twice(m)": "16/26",
        "mean half": "1/3",
        "mean b": "3/4",
        "prob coin = fair": "15/24",
        'prices["tea"]': "3/2",
        'mean rate["drug"]': "10/12",
    }
    assert {each: session.ask(each).exact for each in expected} == {
        each: Fraction(value) for each, value in expected.items()
    }


def test_the_history_is_read_and_added_to(tmp_path):
    history = History(shutil.copy(RELEASED / "history", tmp_path / "history"))
    history.store_string("mean p")
    typed = ["prior p ~ beta(1, 1)", "for k in [1, 2] {\n  observe k of 3\n}", 'print "été"', "mean p"]
    assert list(history.load_history_strings()) == typed[::-1]
