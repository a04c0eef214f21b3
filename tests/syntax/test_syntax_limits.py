import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from bayeslang.errors import BayesError, LimitError
from bayeslang.numerics.limits import Limits, running
from bayeslang.syntax import parse


@pytest.mark.parametrize("operator", ["+", "*", "and", "or", "<"])
def test_long_chains_are_flat(operator):
    (statement,) = parse("print " + f" {operator} ".join(["a"] * 5000))
    assert len(statement.arguments[0].operands) == 5000


def test_long_scripts_are_numbered():
    assert [statement.line for statement in parse("show\n" * 5000)] == list(range(1, 5001))


@pytest.mark.parametrize(
    "text",
    [
        "(" * 5000 + "1" + ")" * 5000,
        "[" * 100_000,
        "-" * 5000 + "1",
        "not " * 5000 + "a",
        "2^" * 5000 + "2",
        "a" + "[1]" * 5000,
        "if a then 1 else " * 1000 + "2",
        "(" * 60 + "a" + " * 2 + 1)" * 60,
        "for a in b {" * 500 + "}" * 500,
    ],
    ids=lambda text: text[:8],
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(LimitError, match="nested more than 100"):
        parse(text)


def test_ordinary_nesting_is_accepted():
    assert len(parse("if a then 1 else " * 90 + "2")) == 1


@pytest.mark.parametrize(
    "text", ["1e999999999", "1e-999999999", "9" * 5000, "1e" + "9" * 5000], ids=lambda text: text[:8]
)
def test_a_number_is_judged_by_its_size_first(text):
    with pytest.raises(LimitError, match=r"too (large|small)"):
        parse(text)


def test_threads_do_not_share_a_parse():
    texts = [f"for k in 1..{n} {{\n print [k,\n {n}]\n}}\n" * 20 for n in range(32)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(parse, texts)) == list(map(parse, texts))
    finally:
        sys.setswitchinterval(interval)


def test_the_limits_of_a_run_hold_for_its_parse():
    with running(Limits(script_characters=3)), pytest.raises(LimitError, match="4 characters"):
        parse("show")
    with running(Limits(seconds=0.001)), pytest.raises(LimitError, match="seconds"):
        parse("show\n" * 100_000)


@pytest.mark.parametrize("ending", ["", ",", ",\n"])
def test_a_long_list_of_numbers_is_one_node(ending):
    (statement,) = parse("print [" + ",\n ".join(["0, -12, 0.25, -1.5e3, 2E-2"] * 40) + ending + "]")
    (numbers,) = statement.arguments
    assert numbers.values == (0, -12, Fraction(1, 4), -1500, Fraction(1, 50)) * 40
    assert numbers.span.text[0] + numbers.span.text[-1] == "[]"


@pytest.mark.parametrize("last", ["007", "1.", "1 2", ",1"])
def test_a_long_list_hides_no_mistake(last):
    with pytest.raises(BayesError):
        parse("print [" + "1, " * 200 + last + "]")
