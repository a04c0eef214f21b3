"""Elimination gives what listing every joint value gives."""

import itertools
import math
import random

import numpy as np
import pytest
from finite_models import F, among, coin, die, given, holds, table, unknown
from hypothesis import given as for_all
from hypothesis import settings
from hypothesis import strategies as st

from bayeslang.distributions.discrete_uniform import DiscreteUniform
from bayeslang.distributions.families.bernoulli import Bernoulli
from bayeslang.distributions.families.binomial import Binomial
from bayeslang.distributions.families.normal import Normal
from bayeslang.errors import BayesError, ImpossibleError
from bayeslang.inference.elimination import (
    decomposition,
    junction_tree,
    unbounded,
)
from bayeslang.inference.elimination.nested import evidence_at
from bayeslang.inference.elimination.solver import EliminationSolver
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Point, Variable
from bayeslang.model.factors import Condition, Observation
from bayeslang.model.laws import Mixture, Parametric, PointMass, Switch, Truncated
from bayeslang.numerics.estimate import Method

OPERATIONS = [(ops.add, sum), (ops.maximum, max), (ops.multiply, math.prod)]


def random_network(rng):
    """Variables, and for each a plain function from earlier values to its table."""
    variables, rules = [], []
    for i in range(rng.randint(2, 7)):
        parents = rng.sample(range(i), min(i, rng.randint(0, 3)))
        if len(parents) > 1 and rng.random() < 0.4:
            operator, function = rng.choice(OPERATIONS)
            law = PointMass(ops.minimum(2, operator(*(variables[p] for p in parents))))
            rules.append(lambda x, ps=parents, f=function: {min(2, f(x[p] for p in ps)): 1})
        else:
            rows = {}
            for key in itertools.product(range(3), repeat=len(parents)):
                counts = [rng.choice([0, 1, 2, 5]), rng.randint(1, 9), rng.choice([0, 3])]
                rows[key] = {value: F(count, sum(counts)) for value, count in enumerate(counts)}
            keys = [key[0] if len(key) == 1 else key for key in rows]
            laws = tuple(map(table, rows.values()))
            law = (
                Switch(vectors.Position(keys)(*(variables[p] for p in parents)), laws) if parents else laws[0]
            )
            rules.append(lambda x, ps=parents, rows=rows: rows[tuple(x[p] for p in ps)])
        variables.append(unknown(law))
    return variables, rules


def enumerated(rules):
    worlds = {(): F(1)}
    for rule in rules:
        worlds = {(*x, value): p * q for x, p in worlds.items() for value, q in rule(x).items() if q}
    return worlds


@settings(max_examples=150)
@for_all(st.integers(0, 10**9), st.booleans(), st.booleans())
def test_random_networks_agree_with_enumeration(seed, exact, decomposed):
    rng = random.Random(seed)
    variables, rules = random_network(rng)
    worlds, factors = enumerated(rules), []
    for _ in range(rng.randint(0, 3)):
        picked, limit = rng.sample(range(len(variables)), rng.randint(1, len(variables))), rng.randint(0, 2)
        if rng.random() < 0.5:
            factors.append(Condition(ops.equal(variables[picked[0]], limit)))
            worlds = {x: p for x, p in worlds.items() if x[picked[0]] == limit}
        else:
            factors.append(Condition(ops.less(limit, ops.add(*(variables[i] for i in picked)))))
            worlds = {x: p for x, p in worlds.items() if limit < sum(x[i] for i in picked)}
    total = sum(worlds.values())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decomposition, "SMALL", 1 if decomposed else 10**6)
        patch.setattr(
            unbounded, "JunctionTree", lambda graph: junction_tree.JunctionTree(graph, 10**9 if exact else 0)
        )
        model = given(*factors, terms=variables)
        if not total:
            assert model.evidence.is_zero
            with pytest.raises(ImpossibleError):
                model.mean(variables[0])
            return
        assert holds(model.evidence, total)
        for i, variable in enumerate(variables):
            truth = sum(p for x, p in worlds.items() if x[i] == 1) / total
            probability = model.probability(ops.equal(variable, 1))
            assert probability.exact == truth if exact else holds(probability, truth)
        truth = sum(p * max(x) * sum(x) for x, p in worlds.items()) / total
        assert holds(model.mean(ops.multiply(ops.maximum(*variables), ops.add(*variables))), truth)
        columns, weights = model.outcomes(variables)
        found = dict(zip(zip(*columns, strict=True), np.exp(weights.log), strict=True))
        assert found == pytest.approx({x: float(p / total) for x, p in worlds.items()})
        assert set(zip(*model.sample(variables, 20, np.random.default_rng(0)), strict=True)) <= set(worlds)


def chain(length):
    states, stay = [coin()], F(9, 10)
    for _ in range(length - 1):
        states.append(coin(ops.where(states[-1], stay, 1 - stay)))
    return states


def seen(states, signals):
    return Observation(Parametric(Bernoulli, ops.where(vectors.stack(*states), F(4, 5), F(1, 5))), signals)


def test_a_chain_of_thousands_with_one_row_for_each_state():
    states, signals = chain(2000), np.random.default_rng(1).integers(0, 2, 2000)
    forward, log = np.array([0.5, 0.5]), 0.0
    for t, signal in enumerate(signals):
        forward = (forward @ [[0.9, 0.1], [0.1, 0.9]] if t else forward) * (
            [0.2, 0.8] if signal else [0.8, 0.2]
        )
        log += math.log(forward.sum())
        forward /= forward.sum()
    model = given(seen(states, signals))
    assert model.evidence.log == pytest.approx(log, rel=1e-12)
    assert holds(model.probability(states[-1]), forward[1])


def test_every_marginal_of_a_chain_without_observations():
    states = chain(400)
    model = given(Condition(states[0]), terms=states)
    for t, state in enumerate(states):
        assert holds(model.probability(state), (1 + F(4, 5) ** t) / 2)


def test_the_likeliest_path_is_not_the_likeliest_of_each_state():
    signals = np.array([1] * 15 + [0] + [1] * 14 + [0] * 20)
    states = chain(50)
    path = [each.value for each in given(seen(states, signals)).mode(states)]
    assert path == [1] * 30 + [0] * 20


def test_samples_of_many_variables_keep_their_dependence():
    states = chain(40)
    draws = np.array(given(Condition(states[-1])).sample(states, 4000, np.random.default_rng(0)))
    assert draws[-1].all()
    assert (draws[1:] == draws[:-1]).mean() == pytest.approx(0.9, abs=0.005)
    assert draws[-4].mean() == pytest.approx((1 + 0.8**3) / 2, abs=0.03)


def test_one_cause_of_many_effects():
    cause = coin()
    effects = [coin(ops.where(cause, F(3, 4), F(1, 4))) for _ in range(501)]
    signals = np.arange(501) % 2 == 0
    model = given(seen(effects, signals.astype(int)))
    assert holds(model.probability(cause), F(13, 20))


def test_a_hypothesis_comes_back_from_below_the_smallest_float():
    biased = coin()
    toss = Parametric(Bernoulli, ops.where(biased, F(2, 3), F(1, 3)))
    heads, back = Observation(toss, 1, 20_000), Observation(toss, 0, 19_999)
    assert given(heads).probability(ops.negation(biased)).log == pytest.approx(-20_000 * math.log(2))
    assert holds(given(heads, back).probability(biased), F(2, 3), digits=9)


def test_a_probability_next_to_one_keeps_its_logarithm():
    biased = coin()
    model = given(Observation(Parametric(Bernoulli, ops.where(biased, 0.5, 0.25)), 1, 100))
    assert model.probability(biased).log == pytest.approx(-(2.0**-100), rel=1e-10, abs=0)


def test_a_million_hypotheses_with_several_observations():
    n = die(10**6)
    model = given(*(Observation(Parametric(DiscreteUniform, 1, n), x) for x in (60, 30, 90)))
    sizes = np.arange(90, 10**6 + 1, dtype=float)
    assert holds(model.mean(n), math.fsum(sizes**-2) / math.fsum(sizes**-3))
    assert model.mode([n])[0].value == 90


def test_labels_keep_their_order():
    cause = among("z", "a")
    effect = unknown(Switch(ops.equal(cause, "a"), (table({"y": F(1, 3), "b": F(2, 3)}), PointMass("m"))))
    values, weights = given().marginal(effect).atoms()
    assert dict(zip(values, weights.exact, strict=True)) == {"y": F(1, 6), "b": F(1, 3), "m": F(1, 2)}
    assert list(values) == ["y", "b", "m"]


def test_mixtures_and_truncations_of_counts():
    count = Truncated(Parametric(Binomial, 4, F(1, 2)), 3, math.inf)
    x = unknown(Mixture((PointMass(0), count), (F(1, 2), F(1, 2))))
    assert given().mean(x) == (F(8, 5), 0, Method.EXACT)


def test_a_vector_of_unknowns_is_its_elements():
    rolls = Variable("rolls", 3, Parametric(DiscreteUniform, 1, np.array([2, 4, 6])))
    model = given(Condition(ops.less(10, vectors.total(rolls))))
    assert model.evidence.exact == F(4, 48)
    assert model.mean(vectors.take(rolls, 2)).value == F(23, 4)


def test_independence_is_exact():
    a, b = die(), die()
    assert given().independent(a, b)
    assert given().independent(ops.equal(ops.add(a, b), 7), a)
    assert not given().independent(ops.equal(ops.add(a, b), 8), a)
    assert not given(Condition(ops.less(a, b))).independent(a, b)
    nearly = coin(ops.where(ops.equal(a, 1), F(1, 2) + F(1, 10**30), F(1, 2)))
    assert not given().independent(a, nearly)


def test_an_entangled_model_is_sampled():
    coins = [coin() for _ in range(30)]
    pairs = [Condition(ops.either(a, b)) for a, b in itertools.combinations(coins, 2)]
    found = given(*pairs).evidence.estimate()
    assert abs(found.value - 31 / 2**30) <= found.error < 0.1 * found.value


def test_an_undefined_value_matters_only_if_it_is_possible():
    x = among(0, 1, 2)
    inverse = ops.divide(1, x)
    for term in (inverse, ops.less(inverse, 1)):
        with pytest.raises(BayesError, match="undefined"):
            given().mean(term)
    assert given(Condition(ops.less(0, x))).mean(inverse).value == F(3, 4)
    assert given().mean(ops.where(ops.equal(x, 0), 0, inverse)).value == F(1, 2)
    assert given().probability(ops.both(ops.unequal(x, 0), ops.less(inverse, 1))).exact == F(1, 3)
    observed = Observation(Parametric(Bernoulli, inverse), 1)
    with pytest.raises(BayesError, match="undefined"):
        _ = given(observed).evidence
    assert given(observed, Condition(ops.less(0, x))).evidence.exact == F(1, 2)
    with pytest.raises(BayesError, match="undefined"):
        given().mean(unknown(PointMass(inverse)))


def test_evidence_for_a_batch_of_continuous_values():
    p, mean = Variable("p"), Variable("mean")
    groups = [coin(p) for _ in range(30)]
    data = np.linspace(-1, 4, 30)
    factor = Observation(Parametric(Normal, ops.multiply(mean, vectors.stack(*groups)), 1), data)
    ps, means = np.array([0.1, 0.5, 0.9]), np.array([3.0, 2.0, 60.0])
    network = Network({group: group.law for group in groups}, (factor,))
    found = evidence_at(network, Point({p: ps, mean: means}, 1))
    bell = np.exp(-((data[:, None] - means) ** 2) / 2) * ps + np.exp(-(data[:, None] ** 2) / 2) * (1 - ps)
    assert found.log == pytest.approx(np.log(bell / math.sqrt(2 * math.pi)).sum(axis=0), rel=1e-12)


def test_a_network_may_replace_the_declared_laws():
    x = coin()
    assert EliminationSolver(Network({x: Parametric(Bernoulli, F(1, 5))})).probability(x).exact == F(1, 5)
