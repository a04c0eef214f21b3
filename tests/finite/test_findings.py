"""A network that is asked many questions gives what its whole joint table gives."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from bayeslang import BayesError, Session
from bayeslang.inference.elimination import lazy_propagation, witnesses
from bayeslang.inference.elimination.summation import ArrangedSum

SIZES = (2, 3, 2, 4, 2, 3, 2, 2, 3)


def random_network(rng, total):
    """Its script, and its joint table in whole numbers. Rows are in parts of `total`; some are zero."""
    lines, joint = [], np.ones(SIZES, object)
    for child, size in enumerate(SIZES):
        parents, cases = rng.sample(range(child), min(child, rng.randint(0, 3))), []
        for key in itertools.product(*(range(SIZES[parent]) for parent in parents)):
            cuts = sorted(rng.choice([0, rng.randint(1, total - 1), total // 2]) for _ in range(size - 1))
            row = [high - low for low, high in itertools.pairwise([0, *cuts, total])]
            cases.append((key, "{" + ", ".join(f"{x}: {part}/{total}" for x, part in enumerate(row)) + "}"))
            for x, part in enumerate(row):
                at = dict(zip([*parents, child], [*key, x], strict=True))
                joint[tuple(at.get(axis, slice(None)) for axis in range(len(SIZES)))] *= part
        rows = ", ".join(f"({', '.join(map(str, key))}): {row}" for key, row in cases)
        subject = ", ".join(f"v{parent}" for parent in parents)
        lines.append(f"prior v{child} ~ " + (f"match ({subject}) {{{rows}}}" if parents else cases[0][1]))
    return "\n".join(lines), joint


@pytest.mark.parametrize("seed", range(12))
def test_each_question_agrees_with_the_joint_table(seed, monkeypatch):
    if seed % 2:  # As in a large network: tables are passed on apart, and draws miss the findings.
        monkeypatch.setattr(lazy_propagation, "_SMALL_PRODUCT", 0)
        monkeypatch.setattr(lazy_propagation, "_MOST_KEPT", 5000)
        monkeypatch.setattr(witnesses, "_DRAWS", 8)
    rng, session, grid = random.Random(seed), Session(), np.indices(SIZES)
    script, joint = random_network(rng, 10 if seed % 3 else 10**30)
    session.run(script)
    for _ in range(40):
        events, holds = [], np.ones(SIZES, bool)
        for variable in rng.choices(range(len(SIZES)), k=rng.randint(1, 4)):
            symbol, compare = rng.choice([("=", np.equal), ("=", np.equal), ("!=", np.not_equal)])
            events.append(f"v{variable} {symbol} {(value := rng.randrange(SIZES[variable]))}")
            holds &= compare(grid[variable], value)
        question = f"prob v{(asked := rng.randrange(len(SIZES)))} = 1 given {' and '.join(events)}"
        if not (total := joint[holds].sum()):
            with pytest.raises(BayesError, match="probability zero"):
                session.ask(question)
            continue
        right, answer = Fraction(joint[holds & (grid[asked] == 1)].sum(), total), session.ask(question)
        if seed % 3:
            assert answer.exact == right
        else:
            assert abs(Fraction(answer.value) - right) <= answer.abs_error + 1e-16 * right <= 1e-12 * right


def test_questions_follow_the_model_as_it_changes():
    session = Session()
    session.run("prior a ~ bernoulli(0.1); prior b ~ bernoulli(if a then 0.9 else 0.2)")
    for given, right in [("b", Fraction(1, 3)), ("not b", Fraction(1, 73)), ("b and a", 1)]:
        assert session.ask(f"prob a given {given}").exact == right
    session.run("prior c ~ bernoulli(if a then 0.5 else 0.25)")
    assert session.ask("prob a given b and c").exact == Fraction(1, 2)
    session.run("observe c")
    assert session.ask("prob a given b").exact == Fraction(1, 2)


@pytest.mark.parametrize("kind", [float, object])
@pytest.mark.parametrize("seed", range(10))
def test_a_sum_taken_in_pairs_is_the_whole_sum(seed, kind):
    rng = random.Random(seed)
    sizes = tuple(rng.randint(2, 9 if kind is float else 4) for _ in range(8))
    axes = [tuple(rng.sample(range(8), rng.randint(0, 6))) for _ in range(3)]
    axes.append(tuple(set(range(8)).difference(*axes)))
    keep = tuple(rng.sample(range(8), rng.randint(0, 4)))
    arrays = [np.random.default_rng(seed).integers(0, 9, [sizes[axis] for axis in each]) for each in axes]
    right = np.einsum(*(x for pair in zip(arrays, axes, strict=True) for x in pair), keep)
    found = ArrangedSum(tuple(axes), sizes, keep)([array.astype(kind) for array in arrays], kind)
    assert np.array_equal(found, right)
