"""A choice among labels is compared with a label, whatever makes the choice."""

import math

import pytest

from bayeslang import Session


@pytest.mark.parametrize(
    ("choice", "probability"),
    [("h", 0.3), ("k > 1", 1 - 3 * math.exp(-2)), ("x > 0.25", 0.75)],
)
def test_a_chosen_label_equals_a_label(choice, probability):
    session = Session()
    session.run("prior h ~ bernoulli(0.3); prior k ~ poisson(2); prior x ~ uniform(0, 1)")
    session.run(f'let side = if {choice} then "up" else "down"')
    assert float(session.ask('prob side = "up"').value) == pytest.approx(probability)
    assert float(session.ask('prob side != "up"').value) == pytest.approx(1 - probability)
