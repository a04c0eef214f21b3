"""Trial points show that a term leaves a range, and overflow at them does not."""

import pytest

from bayeslang import BayesError, Session

SIX = "prior b[1..6] ~ normal(0, 2); let z = sum(b * [1, 2, 3, 4, 5, 30])"


def test_a_link_that_overflows_at_trial_points_is_a_probability():
    session = Session()
    session.run(f"{SIX}; observe 1 of 1 for exp(z) / (1 + exp(z))")
    evidence = session.ask("evidence")  # The prior of z is symmetric, so a success has probability 1/2.
    assert abs(evidence.value - 0.5) <= evidence.abs_error + 1e-12 < 0.05


@pytest.mark.parametrize("link", ["2 * exp(z) / (1 + exp(z))", "sqrt(z) / (1 + sqrt(z))"])
def test_a_link_that_does_leave_is_refused(link):
    with pytest.raises(BayesError, match=r"not always|negative"):
        Session().run(f"{SIX}; observe 1 of 1 for {link}")
