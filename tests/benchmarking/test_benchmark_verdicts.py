"""The benchmark's checks can fail: a wrong answer and a missed target are both reported."""

import gzip
import math
from contextlib import contextmanager

import pytest

import bayeslang
from benchmarks import measure, ours, table
from benchmarks.jobs import Row
from benchmarks.measure import Result, Side
from benchmarks.networks import Network

RAIN = """variable rain {
  type discrete [ 2 ] { yes, no };
}
variable grass {
  type discrete [ 3 ] { wet, damp, dry };
}
probability ( grass | rain ) {
  (no) 0.1, 0.2, 0.7;
  (yes) 0.3333333, 0.3333333, 0.3333333;
}
probability ( rain ) {
  table 0.2, 0.8;
}
"""


@pytest.mark.parametrize(("numbers", "digits"), [([1.001, 2], 3), ([1, 2], 16), ([1], 0), ([1, math.nan], 0)])
def test_digits_are_those_of_the_worst_number(numbers, digits):
    assert measure.digits(numbers, [1, 2]) == pytest.approx(digits)


@pytest.mark.parametrize(("slower", "verdict"), [(10, "2.24× | 2× | yes"), (6, "1.73× | 2× | **no**")])
def test_pooled_rows_are_judged_by_their_geometric_mean(slower, verdict):
    row = Row("loaded", [Side("bayeslang", []), Side("peer", [])], 2, is_pooled=True)
    results = [{"bayeslang": Result(1, 0, 9, True), "peer": Result(x, 0, 9, True)} for x in (0.5, slower)]
    assert verdict in table.pooled([(row, each) for each in results])


def test_one_wrong_round_is_a_disagreement():
    @contextmanager
    def start(side, megabytes):
        megabytes.append(10)
        yield lambda cases: ([1.0], [min(cases[0]["x"], 2) if side.name == "wrong" else cases[0]["x"]])

    sides, rounds = [Side("right", []), Side("wrong", [], scale=5)], [[{"x": x}] for x in (1, 2, 3)]
    results = measure.compare(sides, start, rounds, lambda case: [case["x"]], [])
    assert results == {"right": Result(1, 10, 16, True), "wrong": Result(5, 10, 16, False)}


def test_the_target_is_set_against_the_fastest_rival():
    row = Row("cold", [Side(name, []) for name in ("bayeslang", "slow", "fast")], ratio=4, digits=6)
    results = {name: Result(time, 10, 8, True) for name, time in (("bayeslang", 1), ("slow", 9), ("fast", 3))}
    slow, fast = table.lines("job", row, results, vouched=16, imported=False, reused=False)
    assert slow.endswith("| 9× |  |  |")
    assert fast.endswith("| 3× | 4×, 6 digits | **no**: 4× |")


def test_a_network_keeps_its_meaning_as_a_script(tmp_path):
    (tmp_path / "rain.bif.gz").write_bytes(gzip.compress(RAIN.encode()))
    network, case = Network(tmp_path / "rain.bif.gz"), {"target": "rain", "evidence": {"grass": "damp"}}
    right = 0.2 * 0.3333333 / (0.2 * 0.3333333 + 0.8 * 0.2)
    (answer,) = bayeslang.run(network.script() + ours.marginal(**case))
    assert [answer.table["yes"], network.marginal(**case)[0]] == pytest.approx([right, right], rel=1e-12)
