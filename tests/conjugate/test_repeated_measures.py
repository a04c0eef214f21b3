"""An `mvnormal` with an unknown correlation, against its density written out on a grid of that."""

import numpy as np
import pytest
from scipy import stats

import bayeslang
from bayeslang.inference.conjugate import update
from bayeslang.inference.network import Network

NODES, WEIGHTS = np.polynomial.legendre.leggauss(120)
GRID = (NODES + 1) / 2
MATRICES = {
    "r^abs(i - j)": lambda r, lag: r**lag,
    "if i = j then 1 else r": lambda r, lag: np.where(lag == 0, 1, r),
}


class Measures:
    def __init__(self, entry, parts, subjects):
        lag = np.abs(np.subtract.outer(range(parts), range(parts)))
        self.matrices = np.array([MATRICES[entry](r, lag) for r in GRID])
        self.y = np.random.default_rng(parts).multivariate_normal(
            np.zeros(parts), self.matrices[60], subjects
        )
        self.y = self.y.round(2)
        self.matrix = f"[[{entry} for i in 1..{parts}] for j in 1..{parts}]"
        self.names = ", ".join(f"p{i}" for i in range(parts))
        self.session = bayeslang.Session()
        self.session.run("prior r ~ uniform(0, 1)")
        self.session.run("; ".join(f"let y{i} = {self.y[:, i].tolist()}" for i in range(parts)))

    def check(self, question, expected):
        answer = self.session.ask(question)
        assert answer.method == "quadrature"
        assert answer.value == pytest.approx(expected, abs=answer.abs_error + 1e-12)


def normalised(logs):
    weights = WEIGHTS * np.exp(logs - np.max(logs))
    return weights / weights.sum()


@pytest.mark.parametrize("entry", MATRICES)
@pytest.mark.parametrize(("parts", "subjects"), [(3, 1), (6, 1), (20, 1), (3, 30), (8, 30)])
def test_parts_that_are_seen_with_noise(entry, parts, subjects):
    model = Measures(entry, parts, subjects)
    keys, first = (f"[1..{subjects}]", "[1]") if subjects > 1 else ("", "")
    model.session.run(f"prior ({model.names}){keys} ~ mvnormal(repeat(0, {parts}), {model.matrix})")
    model.session.run("; ".join(f"observe y{i} ~ normal(p{i}, 0.5)" for i in range(parts)))
    noisy = model.matrices + np.eye(parts) / 4
    logs = np.array([np.sum(stats.multivariate_normal.logpdf(model.y, cov=each)) for each in noisy])
    fitted = model.matrices @ np.linalg.inv(noisy) @ model.y[0]
    model.check("mean r", normalised(logs) @ GRID)
    model.check(f"mean p0{first} - p2{first}", normalised(logs) @ (fitted[:, 0] - fitted[:, 2]))
    evidence = logs.max() + np.log(WEIGHTS @ np.exp(logs - logs.max()) / 2)
    assert model.session.ask("evidence").log == pytest.approx(evidence, abs=1e-8)


def test_lists_whose_noise_differs_by_subject():
    model, noise = Measures("r^abs(i - j)", 4, 10), np.arange(1, 11) / 8
    model.session.run(f"prior ({model.names})[1..10] ~ mvnormal(repeat(0, 4), {model.matrix})")
    model.session.run("; ".join(f"observe y{i} ~ normal(p{i}, noise)" for i in range(4)), noise=noise)
    logs = [
        sum(
            stats.multivariate_normal.logpdf(y, cov=each + s**2 * np.eye(4))
            for y, s in zip(model.y, noise, strict=True)
        )
        for each in model.matrices
    ]
    model.check("mean r", normalised(np.array(logs)) @ GRID)


@pytest.mark.parametrize("parts", [3, 8])
def test_a_draw_for_each_row_with_a_trend(parts):
    model = Measures("r^abs(i - j)", parts, 12)
    draws, trend = model.names.replace("p", "y"), f"[a + b * i for i in 1..{parts}]"
    model.session.run(f"prior a, b ~ normal(0, 2); observe ({draws}) ~ mvnormal({trend}, {model.matrix})")
    x = np.tile(np.arange(1, parts + 1), 12)
    wholes = (np.kron(np.eye(12), each) + 4 + 4 * np.outer(x, x) for each in model.matrices)
    logs = [stats.multivariate_normal.logpdf(model.y.ravel(), cov=whole) for whole in wholes]
    model.check("mean r", normalised(np.array(logs)) @ GRID)


def test_a_given_correlation_leaves_exact_answers():
    model = Measures("r^abs(i - j)", 5, 1)
    model.session.run(f"prior ({model.names}) ~ mvnormal(repeat(0, 5), {model.matrix})")
    assert model.session.ask("mean p4 given r = 1/2 and p0 = 16").exact == 1


def test_one_coefficient_is_not_integrated_out_of_a_sampled_model_through_a_long_term():
    columns = np.random.default_rng(0).normal(size=(10, 80)).round(2)
    session, linear = bayeslang.Session(), " + ".join(f"w[{i + 1}] * x{i}" for i in range(8))
    session.run(
        "prior lam[1..8] ~ halfnormal(1); prior w[1..8] ~ normal(0, lam)\n"
        f"prior b, c ~ normal(0, 2); observe x9 ~ normal({linear} + c * exp(-(x8 - b)^2), 1)",
        **{f"x{i}": column for i, column in enumerate(columns)},
    )
    assert update(Network.of(session._state.model.posterior.factors))[2] == ()
