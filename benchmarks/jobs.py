"""The jobs: what is asked, of whom, and each row's target. A job's docstring is printed with the table."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import inputs, ours, references
from benchmarks.measure import HERE, Side
from benchmarks.networks import Network

COMMAND = Path(sys.executable).with_name("bayeslang")
_SAMPLED = 0.5  # Digits. A tail probability from 4,000 draws is often out by a tenth or more.
_R = Side("Rscript", ["Rscript", HERE / "peers/rate.R"], rival=False)


class Row(NamedTuple):
    title: str
    sides: list[Side]
    """bayeslang first."""
    ratio: float
    rounds: int = 3
    batch: int = 0
    """New cases in each round; 0 for a cold row, which asks the first case in a new process each time."""
    digits: float = 0
    megabytes: float | None = None
    less_error: bool = False
    without: str | None = None
    """A package that bayeslang must not import."""
    is_pooled: bool = False
    """Whether its target is for the geometric mean of the ratios of all such rows."""


class Job(NamedTuple):
    cases: Iterator[dict]
    reference: Callable[..., list[float]]
    vouched: int
    """How many digits the reference itself has."""
    rows: list[Row]


class Bench(NamedTuple):
    python: Path
    """The peers'."""
    folder: Path
    """For generated inputs."""

    def peer(self, name: str, module: str, *call: str | Path, **options) -> Side:
        return Side(
            name, [self.python, HERE / "worker.py", HERE / f"peers/with_{module}.py", *call], **options
        )

    def numpyro(self, job: str) -> Side:
        return self.peer("NumPyro", "numpyro", "nuts", job, agrees=_SAMPLED)


def _command(script: Callable[[dict], str], **options) -> Side:
    return Side("bayeslang", [COMMAND, "--json", "-"], script, **options)


def _cold(job: str, **options) -> Side:
    def script(case):
        lines = [f"{'data' if name == 'd' else 'let'} {name} = {json.dumps(x)}\n" for name, x in case.items()]
        return "".join(lines) + (HERE / f"scripts/{job}.bayes").read_text(encoding="utf-8")

    return _command(script, **options)


def _warm(job: str | Path, door: str = "compiled", **options) -> Side:
    script = job if isinstance(job, Path) else HERE / f"scripts/{job}.bayes"
    return Side("bayeslang", [sys.executable, HERE / "worker.py", HERE / "ours.py", door, script], **options)


def rate(bench: Bench) -> Job:
    """The shortest 90% interval and P(p <= 0.5) after 4 of 18; warm, after new counts of up to 100."""
    scipy = bench.peer("scipy.stats", "scipy", "rate")
    rows = [
        Row("cold", [_cold("rate"), scipy, _R], 2, rounds=5),
        Row("warm", [_warm("rate"), scipy, _R], 10, rounds=7, batch=100),
        Row("warm, `bayeslang.run`", [_warm("rate", "parsed"), scipy], 3, rounds=7, batch=100),
    ]
    return Job(inputs.distinct(inputs.rate, {"k": 4, "n": 18}), references.rate, 16, rows)


def many(bench: Bench) -> Job:
    """As `rate`, for 5,000 different pairs of counts of up to 1,000, through `run_many` to a data frame."""
    sides = [_warm("rate", "many"), Side("Rscript, in a loop", [*_R.command, "table"])]
    return Job(inputs.distinct(inputs.many), references.many, 16, [Row("warm", sides, 20, rounds=5, batch=1)])


def coins(bench: Bench) -> Job:
    """The odds of a fair coin against a 2/3 one after H, T, T, H, and the chance that H is next."""
    sides = [_cold("coins"), bench.peer("scipy.stats", "scipy", "coins")]
    return Job(iter([{}]), references.coins, 16, [Row("cold", sides, 4, rounds=5, without="scipy")])


def ab(bench: Bench) -> Job:
    """P(B > A) for two rates with flat priors, after about 40 of 1,000 and 60 of 1,100."""
    sides = [_warm("ab"), bench.peer("bayesian-testing", "bayesian_testing", "ab", agrees=1.5)]
    return Job(inputs.distinct(inputs.ab), references.ab, 16, [Row("warm", sides, 10, 7, 50, digits=8)])


def lift(bench: Bench) -> Job:
    """As `ab`, and the equal-tailed 95% interval of B / A - 1."""
    sides = [_warm("lift"), bench.peer("`quad` and `brentq`", "scipy", "lift")]
    return Job(inputs.distinct(inputs.ab), references.lift, 12, [Row("warm", sides, 100, 5, 3)])


def rates(bench: Bench) -> Job:
    """The shortest 90% interval of each of 100,000 rates. The loop does 500, and its time is scaled."""
    sides = [_warm("rates"), bench.peer("SciPy loop, timed on 1/200", "scipy", "rates", "200", scale=200)]
    return Job(inputs.distinct(inputs.rates), references.rates, 16, [Row("warm", sides, 700, batch=1)])


def _against_samplers(bench: Bench, job: str) -> list[Row]:
    pymc, nutpie = (
        bench.peer(name, "pymc", name.lower(), job, agrees=_SAMPLED) for name in ("PyMC", "nutpie")
    )
    return [
        Row("cold", [_cold(job, agrees=5), pymc, nutpie, bench.numpyro(job)], 10, digits=6),
        Row("warm", [_warm(job, agrees=5), nutpie], 10, batch=3, digits=6),
    ]


def bioassay(bench: Bench) -> Job:
    """The bioassay of Gelman et al., Bayesian Data Analysis, 3.7: the means of a and b, P(b > 10), and the
    median and 95% interval of the LD50 given b > 0. Warm, the doses move by up to 0.01."""
    cases = inputs.distinct(inputs.bioassay, inputs.BIOASSAY)
    return Job(cases, references.bioassay, 9, _against_samplers(bench, "bioassay"))


def schools(bench: Bench) -> Job:
    """The eight schools of the same book, 5.5: the mean of mu, P(tau < 10), and the first school's median
    and chance of exceeding 28. Warm, the effects move by up to 1."""
    cases = inputs.distinct(inputs.schools, inputs.SCHOOLS)
    return Job(cases, references.schools, 12, _against_samplers(bench, "schools"))


def logistic(bench: Bench) -> Job:
    """The means of 8 coefficients of a logistic regression on 1,000 simulated rows: cold from a CSV file,
    warm from a new table in memory."""
    numpyro = bench.numpyro("logistic")._replace(agrees=1.5)
    rows = [
        Row("cold", [_cold("logistic", agrees=2), numpyro], 4, less_error=True),
        Row("warm", [_warm("logistic", agrees=2), numpyro], 5, batch=2, less_error=True),
    ]
    return Job(inputs.distinct(partial(inputs.logistic, bench.folder)), references.logistic, 4, rows)


def _power(bench: Bench, size: int, every: int) -> Job:
    loop = bench.peer(f"SciPy loop, timed on 1/{every}", "scipy_loop", "power", str(every), scale=every)
    sides = [_warm("power"), loop, bench.peer("NumPy", "numpy", "power", rival=False)]
    cases = inputs.distinct(partial(inputs.power, size))
    return Job(cases, references.power, 13, [Row("warm", sides, 100, batch=1)])


def power100(bench: Bench) -> Job:
    """The power of a trial with 97 to 103 in each arm, which succeeds if P(pt > pc) exceeds 97.5%. The loop
    integrates a share of the outcomes, and its time is scaled."""
    return _power(bench, 100, 499)


def power300(bench: Bench) -> Job:
    """As `power100`, with 297 to 303 in each arm."""
    return _power(bench, 300, 4999)


def _against_numpy(bench: Bench, job: str) -> list[Row]:
    numpy = bench.peer("NumPy", "numpy", job)
    return [
        Row("cold", [_cold(job), numpy], 1 / 3, rounds=5),
        Row("warm", [_warm(job), numpy], 1 / 3, batch=2),
    ]


def looks(bench: Bench) -> Job:
    """The power and the mean size of a one-arm trial with three looks, after 20 to 60 patients each."""
    return Job(inputs.distinct(inputs.looks), references.looks, 16, _against_numpy(bench, "looks"))


def sizes(bench: Bench) -> Job:
    """The first of 200 sizes at which a one-arm trial has a power of 80%."""
    return Job(inputs.distinct(inputs.sizes), references.sizes, 16, _against_numpy(bench, "sizes"))


def loo(bench: Bench) -> Job:
    """`loo` of the `logistic` job, with its fit, beside that job itself. The reference refits every row."""
    posterior = _warm("logistic", agrees=0)._replace(name="its own posterior")
    arviz = bench.peer("NumPyro and ArviZ", "numpyro", "loo", agrees=2.5, rival=False)
    rows = [Row("warm", [_warm("loo", agrees=3), posterior, arviz], 1 / 2, batch=1)]
    return Job(inputs.distinct(partial(inputs.logistic, bench.folder)), references.loo, 5, rows)


def _network(bench: Bench, name: str) -> tuple[Network, Path, Side]:
    """The network, its BIF file, and pyAgrum's side."""
    code = "import importlib.util as u; print(u.find_spec('pgmpy').origin)"
    package = Path(subprocess.check_output([bench.python, "-c", code], text=True).strip()).parent
    network, bif = Network(package / f"utils/example_models/{name}.bif.gz"), bench.folder / f"{name}.bif"
    bif.write_text(network.bif, encoding="utf-8")
    return network, bif, bench.peer("pyAgrum", "networks", "pyagrum", bif, agrees=5)


def _small_network(bench: Bench, name: str) -> Job:
    network, bif, pyagrum = _network(bench, name)
    script, pgmpy = bif.with_suffix(".bayes"), bench.peer("pgmpy", "networks", "pgmpy", bif)
    script.write_text(network.script(), encoding="utf-8")
    cold = _command(lambda case: network.script() + ours.marginal(**case))
    rows = [
        Row("cold", [cold, pgmpy, pyagrum._replace(rival=False)], 6),
        Row("model loaded", [_warm(script, "loaded"), pgmpy, pyagrum], 1, rounds=5, batch=30),
    ]
    return Job(inputs.distinct(network.case), network.marginal, 16, rows)


def _large_network(name: str, bench: Bench) -> Job:
    network, bif, pyagrum = _network(bench, name)
    cold = _command(lambda case: f"include {json.dumps(str(bif))}\n{ours.marginal(**case)}")
    bounded = bench.peer("pyAgrum", "networks", "pyagrum_within", bif, "30000000", agrees=5)
    loaded = [_warm(bif, "loaded"), bounded if name == "link" else pyagrum]
    rows = [
        Row("cold", [cold, pyagrum], 1 / 1.5, rounds=5),
        Row("model loaded", loaded, 2, rounds=5, batch=30, is_pooled=True),
    ]
    return Job(inputs.distinct(network.case), partial(network.marginal, kind=float), 13, rows)


def _large_networks() -> Iterator[Callable[[Bench], Job]]:
    for name, size in {
        "andes": 223,
        "pigs": 441,
        "water": 32,
        "pathfinder": 109,
        "munin": 1041,
        "link": 724,
    }.items():
        job = partial(_large_network, name)
        job.__name__, job.__doc__ = name, f"As `alarm`, from the BIF file of {name} ({size:,} variables)."
        yield job


def alarm(bench: Bench) -> Job:
    """The distribution of one inner variable of the alarm network (37 variables) given six leaves. With the
    model loaded, each run has a new choice of variable, leaves and states, and its question is parsed."""
    return _small_network(bench, "alarm")


def hepar2(bench: Bench) -> Job:
    """As `alarm`, on the hepar2 network (70 variables). All the networks are from the bnlearn repository."""
    return _small_network(bench, "hepar2")


def csv(bench: Bench) -> Job:
    """The equal-tailed 95% interval of each of four variants' rates, from a CSV file of 10 million rows."""
    file = bench.folder / "experiment.csv"
    counts = inputs.experiment(file)
    rows = [Row("cold", [_cold("csv"), bench.peer("pandas and SciPy", "scipy", "csv")], 3, megabytes=350)]
    return Job(iter([{"d": str(file)}]), lambda d: references.intervals(counts), 13, rows)


_DESIGNS = (power100, power300, looks, sizes, loo)
_NETWORKS = (alarm, hepar2, *_large_networks())
JOBS = {
    job.__name__: job
    for job in (rate, many, coins, ab, lift, rates, bioassay, schools, logistic, *_DESIGNS, *_NETWORKS, csv)
}
