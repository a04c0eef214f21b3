"""Whatever the script, only a `BayesError` of the language's own escapes, and no answer holds a NaN.

FUZZ_ROUNDS and FUZZ_SEED give a longer run.
"""

import json
import os
import random
import runpy
from pathlib import Path

import pytest

from bayeslang import BayesError, Limits, Session
from bayeslang.interpreter.interpreter import InternalError
from bayeslang.syntax import parse

TESTS = Path(__file__).parent.parent
PROGRAMS = runpy.run_path(str(TESTS / "syntax" / "programs.py"))
ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", "400")), int(os.environ.get("FUZZ_SEED", "0"))
MODEL = """
prior p ~ beta(2, 3); prior d ~ {0..3}; prior c ~ {a, b}; prior r[{A, B}] ~ gamma(2, 1)
prior e ~ bernoulli(1/3); likelihood y ~ poisson(p); likelihood s ~ {H: p, T: 1 - p}
let xs = [1, 2]; let t = {a: 1, b: 3}; let f(x) = x; let law = normal(d, 1); data tab = "trial.csv"
"""
ATOMS = """p d c r e y s xs t law a H A 0 1 2 -1 0.5 inf true [] [1,0] [H,T] (1,2) (d,c) 1..d 1..2 {1,2}
tab.won tab.arm f"""
CALLS = """sum prod min max count argmax normalize log sqrt abs floor round mod choose repeat linspace f mean
sd median mode prob quantile cdf pdf covariance odds beta normal binomial bernoulli poisson uniform
categorical dirichlet density"""
FORMS = """@ + @|@ * @|@ / @|@ ^ @|-@|@ = @|@ != @|@ < @|@ in @|@ and @|not @|@[@]|[@, @]|{@, @}|{@: @, @: @}
|(@, @)|@..@|if @ then @ else @|match @ {@: @, _: @}|[@ for k in @]|{k: @ for k in @ if @}|mean(@ given @)"""
STATEMENTS = """@|print @|assert @|let z = @; z|prior z ~ @; z|prior z ~ @ where z > @|prior z[@] ~ @
|prior (u, v) ~ @|prior z[k in @] ~ @|likelihood z ~ @; observe z = @|observe @|observe @ weight @
|observe @ of @ for @|observe @ ~ @|observe @ ~ @ censored @|observe summary(@, @, @) ~ @|prob @ given @
|mean @|mode @, @|posterior @|credible @ for @|sample @ of @|independent @, @|odds @ against @
|for k in @ { let z = k }; show|data z = @ where @"""


def filled(rng, form, depth):
    first, *rest = form.strip().split("@")
    return first + "".join(expression(rng, depth) + part for part in rest)


def expression(rng, depth):
    if rng.random() > 0.3 * depth:
        return f"({rng.choice(ATOMS.split())})"
    if rng.random() < 0.5:
        return f"({filled(rng, rng.choice(FORMS.split('|')), depth - 1)})"
    return filled(rng, f"{rng.choice(CALLS.split())}({rng.choice(['@', '@', '@, @'])})", depth - 1)


def typed(rng):
    return filled(rng, rng.choice(STATEMENTS.split("|")), 2)


def grammatical(rng):
    return PROGRAMS["generated"](rng, NAME=[*"pdcreysta", "xs", "law", *CALLS.split()[:24]])


def fault(session, text):
    try:
        for answer in session.run(text):
            record = answer.to_dict()
            json.dumps(record, allow_nan=False)
            if record["kind"] != "distribution" and "nan" in repr(answer.value).lower():
                return f"{text}: {answer!r}"
    except InternalError as error:
        return f"{text}: {error.message}"
    except BayesError as error:
        return None if error.line else f"{text}: no place"
    return None


def new_session():
    return Session(files=TESTS / "language" / "scripts", limits=Limits(seconds=0.3))


@pytest.mark.parametrize("statement", [typed, grammatical])
def test_generated_statements(statement):
    rng, session, faults = random.Random(SEED), new_session(), []
    model = Session(files=session.files)
    model.run(MODEL)
    for _ in range(ROUNDS):
        text, session._state = statement(rng), model._state
        faults.append(None if "save" in text.lower() or " to " in text else fault(session, text))
    assert not any(faults), "\n".join(filter(None, faults))


@pytest.mark.long
def test_mutated_scripts():
    rng, faults = random.Random(SEED), []
    for path in sorted((TESTS / "language" / "scripts").glob("*.bayes")):
        statements = [statement.span.text for statement in parse(path.read_text(encoding="utf-8"))]
        for _ in range(ROUNDS // 400):
            session = new_session()
            for text in statements:
                faults += [fault(session, PROGRAMS["mutated"](rng, text)), fault(session, text)]
    assert not any(faults), "\n".join(filter(None, faults))


EXTREMES = (
    "1e300 1e-300 -1e300 1e308 1e-308 1e150 1e-150 1e15 1e-15 (1-1e-300) 1e300*pi 1e-300*pi 0 0.3 1 2 3 10"
)
LAWS = """poisson(@) exponential(@) halfcauchy(@) chisquared(@) geometric(@) beta(@,@) normal(@,@) gamma(@,@)
invgamma(@,@) cauchy(@,@) laplace(@,@) lognormal(@,@) weibull(@,@) pareto(@,@) uniform(@,@) binomial(@,@)
negbinomial(@,@) student(@,@,@) betabinomial(@,@,@)"""
SUBJECTS = "a a a a*@ a+@ exp(a) 1/a a^2 floor(a)"
QUESTIONS = (
    "mean #|sd #|posterior #|mode #|credible shortest for #|prob # > @|pdf(#, @)|sample 3 of #|evidence"
)


@pytest.mark.long
def test_numbers_at_the_ends_of_floating_point():
    rng, faults = random.Random(SEED), []
    for _ in range(ROUNDS):
        prior, likelihood = rng.choices(LAWS.split(), k=2)
        observed = rng.choice(["", f"observe @ ~ {likelihood.replace('@', 'a', 1)}; "])
        question = rng.choice(QUESTIONS.split("|")).replace("#", rng.choice(SUBJECTS.split()))
        first, *rest = f"prior a ~ {prior}; {observed}{question}".split("@")
        faults.append(fault(new_session(), first + "".join(rng.choice(EXTREMES.split()) + x for x in rest)))
    assert not any(faults), "\n".join(filter(None, faults))
