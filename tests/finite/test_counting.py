"""Dice and cards against plain enumeration, and models too large to sum against their exact answers."""

import itertools
import math
import random
from fractions import Fraction

import pytest

from bayeslang import Limits, Session
from bayeslang.errors import AccuracyError
from bayeslang.inference.enumeration import pools

# Each quantity in the language and in Python, for four draws `x`. K and J stand for small numbers.
QUANTITIES = [
    ("sum(x)", "sum(x)"),
    ("sum(x = K)", "x.count(K)"),
    ("sum(mod(x, 3) / 2)", "sum(Fraction(v % 3, 2) for v in x)"),
    ("any(x > K)", "any(v > K for v in x)"),
    ("all(x != K)", "K not in x"),
    ("distinct(x)", "len(set(x)) == 4"),
    ("distinct(x[[1, 2, 4]])", "len({x[0], x[1], x[3]}) == 3"),
    ("distinct(mod(x, 4))", "len({v % 4 for v in x}) == 4"),
    ("count(unique(x))", "len(set(x))"),
    ("count(unique(x[1..3]))", "len(set(x[:3]))"),
    ("sort(x)[J]", "sorted(x)[J - 1]"),
    ("sum(sort(x)[2..4])", "sum(sorted(x)[1:])"),
    ("max(x) - min(x)", "max(x) - min(x)"),
    ("max(x) >= K", "max(x) >= K"),
    ("max(x) = K", "max(x) == K"),
    ("min(x) = J", "min(x) == J"),
    ("min(x) < K", "min(x) < K"),
    ("x[J]", "x[J - 1]"),
    ("x[J] = x[1]", "x[J - 1] == x[0]"),
    ("x[2] != x[3] or x[J] = K", "x[1] != x[2] or x[J - 1] == K"),
    ("sum(x = 1..4)", "sum(v == i + 1 for i, v in enumerate(x))"),
    ("increasing(x[1..3])", "x[0] < x[1] < x[2]"),
    ("argmax(x)", "x.index(max(x)) + 1"),
    ("cumsum(x)[J]", "sum(x[:J])"),
    ("prod(x)", "math.prod(x)"),
    ("x[1 + mod(x[1], 4)]", "x[x[0] % 4]"),
    ("max(sum(x = k) for k in 1..6)", "max(x.count(k) for k in range(1, 7))"),
    ("sum(x[1..3] > 2) - sum(x > 4)", "sum(v > 2 for v in x[:3]) - sum(v > 4 for v in x)"),
]
MEMBERS = ([1, 2, 3, 4, 5, 6], [1, 1, 2, 3, 3, 3, 5], [6, 2, 4, 1, 3])


def outcomes(kind, members):
    """A declaration, and its equally likely outcomes."""
    if kind == "replaced":
        return f"prior x[1..4] ~ {members}", itertools.product(members, repeat=4)
    if kind == "dealt" or len(set(members)) < len(members):
        return f"prior x[1..4] ~ deal({members})", itertools.permutations(members, 4)
    limited = f"prior x[i in 1..4] ~ {members} where x[i] > 0 and all(x[i] != x[j] for j in 1..i - 1)"
    return limited, itertools.permutations(members, 4)


def quantity(rng):
    numbers = str.maketrans({"K": str(rng.randint(1, 5)), "J": str(rng.randint(1, 4))})
    script, python = (text.translate(numbers) for text in rng.choice(QUANTITIES))
    return f"({script})", eval(f"lambda x: {python}", {"Fraction": Fraction, "math": math})


@pytest.mark.parametrize("kind", ["replaced", "dealt", "limited"])
def test_counting_agrees_with_enumeration(kind, monkeypatch):
    monkeypatch.setattr(pools, "_SMALL", 0)
    rng = random.Random(kind)
    for _ in range(25):
        declaration, cases = outcomes(kind, rng.choice(MEMBERS))
        cases = list(cases)
        (a, f), (b, g), (c, h) = (quantity(rng) for _ in range(3))
        example, other = rng.choice(cases), rng.choice(cases)
        question, limits = f"prob {a} <= {f(other) * 1}", (f(other), g(other))
        if both := rng.random() < 0.5:
            question += f" and {b} >= {g(other) * 1}"
        if rng.random() < 0.5:
            question += f" given {c} = {h(example) * 1}"
            cases = [x for x in cases if h(x) == h(example)]
        hits = sum(f(x) <= limits[0] and (not both or g(x) >= limits[1]) for x in cases)
        answer = Session().ask(f"{declaration}; {question}")
        assert answer.value == pytest.approx(hits / len(cases), abs=1e-12), f"{declaration}; {question}"


@pytest.mark.parametrize("kind", ["replaced", "dealt"])
@pytest.mark.parametrize("members", MEMBERS)
def test_gaps_between_sorted_draws_agree_with_enumeration(kind, members, monkeypatch):
    monkeypatch.setattr(pools, "_SMALL", 0)
    declaration, cases = outcomes(kind, members)
    cases = [x for x in map(sorted, cases) if x[3] > 3]
    gaps = [[x[i + 1] - x[i] for i in range(3)] for x in cases]
    script = f"""{declaration}; let s = sort(x); let gap = s[2..4] - s[1..3]; observe s[4] > 3
        prob any(gap = 0); prob all(gap <= 1); mean gap[1] * gap[3]"""
    totals = [sum(0 in g for g in gaps), sum(max(g) <= 1 for g in gaps), sum(g[0] * g[2] for g in gaps)]
    assert [answer.exact for answer in Session().run(script)] == [Fraction(x, len(cases)) for x in totals]


GRID = """
prior s[i in 1..13, j in 1..13] ~ bernoulli(
    if i = 1 or j = 1 then 0.1 else 0.01 + 0.4 * s[i - 1, j] + 0.4 * s[i, j - 1])
observe all(s[13, 1..13]) and all(s[1..12, 13])
evidence; prob s[9, 9]
"""


def test_a_model_too_large_to_sum_is_sampled_though_its_evidence_is_rare():
    summed, sampled = Session().run(GRID), Session(limits=Limits(table_cells=20_000)).run(GRID)
    assert summed[0].value < 1e-6
    for exact, rough in zip(summed, sampled, strict=True):
        assert abs(rough.value - exact.value) <= rough.abs_error + exact.abs_error
    assert [answer.method for answer in (summed[0], sampled[0])] == ["closed form", "sampling"]


def test_a_whole_pack_is_sampled_given_some_of_its_cards():
    script = (
        "prior c[1..40] ~ deal(1..40); prob sum(c = 1..40) = 3 given c[1] = 1 and c[20] = 20 and c[40] = 40"
    )
    answer = Session(limits=Limits(table_cells=300_000)).ask(script)
    assert answer.method == "sampling"
    assert abs(answer.value - 1 / math.e) <= answer.abs_error


def test_what_no_draw_reaches_is_not_called_impossible():
    script = "prior x[1..12] ~ {1..100}; observe sample_sd(x) > 51.6; mean x[1]"
    with pytest.raises(AccuracyError):
        Session(limits=Limits(table_cells=300_000)).run(script)
