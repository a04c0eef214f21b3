"""Random finite programs against plain enumeration: a slice of `benchmarks.sweep.finite`."""

import pytest

from benchmarks.sweep.finite.checking import FORCED, outcomes
from benchmarks.sweep.finite.programs import program


@pytest.mark.parametrize(
    ("route", "count"), [("elimination", 60), ("long arrays", 40), ("quadrature", 15), ("sampling", 8)]
)
@pytest.mark.long
def test_answers_agree_with_enumeration(route, count):
    found = [each for seed in range(count) for each in outcomes(program(seed), route, seed, seconds=60)]
    assert not [each for each in found if each.verdict in ("wrong", "crashed")]
    right = [each for each in found if each.verdict == "right"]
    assert len(right) >= (0.7 if route in FORCED else 0.95) * len(found)
    if route in FORCED:
        assert sum(each.method == route for each in right) >= 0.7 * len(right)
