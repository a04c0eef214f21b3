"""Random finite programs, each with the true answers to its questions."""

import random
import re
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from benchmarks.sweep.finite import oracle
from benchmarks.sweep.finite.expressions import Expression, Writer, call, constant, fractions, unknown
from benchmarks.sweep.finite.oracle import LeftOut, Undefined

SHARES = fractions(".1 .2 .25 .3 .5 .5 .7 1/3")
LEVELS = fractions(".1 .25 .5 .9")
LABELS = ("A", "B", "C")
MOST_WORLDS = (20, 20, 20, 20, 40, 40, 40, 40, 100, 100, 100, 500)
"""One is picked for each program. Past 256, elimination takes an expression apart."""
_INNER = re.compile(r"\b(prob|mean|variance|median)\(")


class AnyOf(tuple):
    """Tied values. In exact arithmetic the first is the answer."""


class Question(NamedTuple):
    text: str
    truth: object
    """A number, or a dict or list of them; None if the question must be an error."""
    scale: float = 1.0
    """The size of the numbers that the answer is made from."""


class Program(NamedTuple):
    statements: list
    """The law of the count `a` mentions `one`, which the caller defines. Every question mentions `a`."""
    questions: list
    left_out: int
    """How many questions were dropped for a tie between irrational numbers, or a number too large."""


def program(seed):
    writer = ProgramWriter(random.Random(seed))
    writer.declare()
    writer.observe()
    questions = [writer.retried(writer.question) for _ in range(2)]
    return Program(writer.statements, questions, writer.left_out)


class ProgramWriter(Writer):
    def __init__(self, rng):
        super().__init__(rng)
        self.statements, self.left_out = [], 0
        self.evidence = Fraction(1)

    def retried(self, write):
        """What `write` gives, once the oracle can work it out."""
        while True:
            try:
                return write()
            except (LeftOut, OverflowError):
                self.left_out += 1
            except Undefined:
                pass

    def _add(self, statement, name, law, kind):
        self.prior = self.worlds = oracle.extended(self.worlds, name, law)
        self.statements += [statement] if statement else []
        kind.append(unknown(name))

    def declare(self):
        rng, most = self.rng, self.rng.choice(MOST_WORLDS)
        self._binomial("a", rng.choice([3, 4, 5, 10]))
        kinds = [
            self._second_count,
            self._table,
            self._dependent,
            self._label,
            self._keyed_unknown,
            self._event,
        ]
        for declare in rng.sample(kinds, len(kinds)):
            if 3 * len(self.worlds) <= most:
                declare()
        if rng.random() < 0.3:
            self.retried(self._definition)

    def _binomial(self, name, n):
        p = self.rng.choice(SHARES)
        statement = f"prior {name} ~ binomial({n}, {constant(p).text} * one)"
        self._add(statement, name, lambda _: oracle.binomial(n, p), self.counts)

    def _second_count(self):
        if self.rng.random() < 0.7:
            self._binomial("b", self.rng.choice([2, 4, 5]))
        else:
            self._add(
                "prior b ~ hypergeometric(9, 4, 3)",
                "b",
                lambda _: oracle.hypergeometric(9, 4, 3),
                self.counts,
            )

    def _weights(self, values, show):
        weights = {value: self.rng.randint(1, 3) for value in values}
        text = "{" + ", ".join(f"{show(value)}: {weight}" for value, weight in weights.items()) + "}"
        return text, {value: Fraction(weight, sum(weights.values())) for value, weight in weights.items()}

    def _table(self):
        values = self.rng.sample([Fraction(k, 10) for k in (-3, -1, 0, 1, 2, 3, 7, 10, 40, 80)], 3)
        text, law = self._weights(values, lambda value: constant(value).text)
        self._add(f"prior t ~ {text}", "t", lambda _: law, self.numbers)

    def _label(self):
        text, law = self._weights(LABELS, str)
        self._add(f"prior l ~ {text}", "l", lambda _: law, [])
        self.labels.append((unknown("l"), LABELS))

    def _event(self):
        p = self.retried(self._probability)
        law = lambda world: {True: p.value(world), False: 1 - p.value(world)}  # noqa: E731
        self._add(f"prior e ~ bernoulli({p.text})", "e", law, self.events)

    def _probability(self):
        p = self._choice(self.event(1), *(constant(self.rng.choice(SHARES)) for _ in range(2)))
        oracle.table(self.worlds, p.value)
        return p

    def _dependent(self):
        """A count whose law has a computed whole number in it, or a condition."""
        n = call("(mod({}, 3) / 10 * 3 / 0.3 + 1)", lambda k: k % 3 + 1, self.rng.choice(self.counts))
        text, law = self.rng.choice(
            [
                (f"binomial({n.text}, 0.3)", lambda world: oracle.binomial(n.value(world), Fraction(3, 10))),
                (
                    f"{{1..{n.text}}}",
                    lambda w: dict.fromkeys(range(1, n.value(w) + 1), Fraction(1, n.value(w))),
                ),
                ("{0..5} where c / 10 - 0.1 >= 0.2", lambda _: dict.fromkeys((3, 4, 5), Fraction(1, 3))),
            ]
        )
        self._add(f"prior c ~ {text}", "c", law, self.counts)

    def _keyed_unknown(self):
        keys, text = self.rng.choice([(("P", "Q"), "{P, Q}"), ((1, 2, 3), "1..3")])
        if self.rng.random() < 0.5:
            law_text, law = self._weights(
                [Fraction(1, 10), Fraction(3, 10)], lambda value: constant(value).text
            )
        else:
            n = 4 - len(keys)
            law_text, law = f"binomial({n}, 0.4)", oracle.binomial(n, Fraction(2, 5))
        self.statements.append(f"prior k[{text}] ~ {law_text}")
        for key in keys:
            self._add(None, f"k[{key}]", lambda _: law, self.numbers)
        self.keyed.append(("k", keys))

    def _definition(self):
        number = self.number(2)
        oracle.table(self.worlds, number.value)
        self.statements.append(f"let v = {number.text}")
        self.numbers.append(Expression("v", number.value))

    def observe(self):
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            if len(self.worlds) > 1:
                self.retried(self._observation)
        self.nested = self._inner_question

    def _observation(self):
        if self.rng.random() < 0.6:
            text, likelihood = self.event(self.rng.randint(0, 2))
        else:
            p = self._probability()
            text = self.rng.choice(["2 of 3 for {}", "2 ~ binomial(3, {})"]).format(p.text)
            likelihood = call("", lambda p: oracle.binomial(3, p)[2], p).value
        if len(oracle.table(self.worlds, likelihood)) < 2:
            raise Undefined  # It might mention no unknown.
        self.worlds, evidence = oracle.weighted(self.worlds, likelihood)
        self.evidence *= evidence
        self.statements.append(f"observe {text}")

    def _inner_question(self, depth):
        """It sees the observations and its own `given`. The rest of the program uses its value."""
        worlds, self.nested = self.worlds, None
        try:
            word = self.rng.choice(["prob", "prob", "mean", "mean", "variance", "median"])
            subject = self.event(depth) if word == "prob" else self.number(depth)
            if len(oracle.ordered_table(worlds, subject.value)) < 2:
                raise Undefined
        finally:
            self.nested = self._inner_question
        given = self.rng.sample(self.counts, self.rng.randint(0, min(2, len(self.counts))))

        @cache
        def answer(*values):
            kept, _ = oracle.weighted(worlds, lambda w: tuple(x.value(w) for x in given) == values)
            return SUMMARIES[word](kept, subject.value)

        condition = " given " + ", ".join(x.text for x in given) if given else ""
        return Expression(
            f"{word}({subject.text}{condition})", lambda w: answer(*(x.value(w) for x in given))
        )

    def question(self):
        rng, worlds, suffix = self.rng, self.worlds, ""
        if rng.random() < 0.25:
            condition = self.event(rng.randint(0, 1))
            worlds, suffix = oracle.weighted(worlds, condition.value)[0], f" given {condition.text}"
        depth = rng.choice([1, 2, 2, 3])
        word = rng.choice(["prob"] * 8 + ["mean"] * 4 + [*SUMMARIES, *OTHERS])
        subject = self.event(depth) if word in ("prob", "odds", "bayesfactor") else self.number(depth)
        if not re.search(r"\ba\b", subject.text):
            raise Undefined
        try:
            values = oracle.table(worlds, subject.value)
        except Undefined:
            return Question(f"mean {subject.text} + 0{suffix}", None)
        if len(values) < 2 and rng.random() < 0.9:
            raise Undefined
        scale = max(1.0, *(abs(float(value)) for value in values))
        if word in SUMMARIES and not suffix and rng.random() < 0.15:
            rows = rng.choice(self.counts)
            cases = {
                x: oracle.weighted(worlds, lambda w, x=x: rows.value(w) == x)[0]
                for x in oracle.table(worlds, rows.value)
            }
            truth = {x: SUMMARIES[word](kept, subject.value) for x, kept in cases.items()}
            return Question(
                f"{word} {subject.text} given {rows.text}", truth, scale ** (1 + (word == "variance"))
            )
        if word in SUMMARIES:
            truth = SUMMARIES[word](worlds, subject.value)
            return Question(f"{word} {subject.text}{suffix}", truth, scale ** (1 + (word == "variance")))
        return OTHERS[word](self, worlds, subject, suffix)._replace(scale=scale)

    def _mode(self, worlds, subject, suffix):
        return Question(f"mode {subject.text}{suffix}", AnyOf(oracle.modes(worlds, subject.value)))

    def _posterior(self, worlds, subject, suffix):
        return Question(f"posterior {subject.text}{suffix}", oracle.ordered_table(worlds, subject.value))

    def _quantile(self, worlds, subject, suffix):
        level = self.rng.choice(LEVELS)
        truth = oracle.quantile(worlds, subject.value, level)
        return Question(f"quantile({subject.text}, {constant(level).text}{suffix})", truth)

    def _cdf(self, worlds, subject, suffix):
        x, name = self.typical(subject), self.rng.choice(["cdf", "pdf"])
        signs = (0, -1) if name == "cdf" else (0,)
        truth = oracle.mean(worlds, lambda world: oracle.order(subject.value(world), x.value(world)) in signs)
        return Question(f"{name}({subject.text}, {x.text}{suffix})", truth)

    def _covariance(self, worlds, subject, suffix):
        other = self.rng.choice(self.counts)
        truth = oracle.covariance(worlds, subject.value, other.value)
        if self.rng.random() < 0.5:
            return Question(f"covariance({subject.text}, {other.text}{suffix})", truth)
        spreads = [SUMMARIES["sd"](worlds, x.value) for x in (subject, other)]
        if min(map(float, spreads)) < 1e-6:
            raise Undefined
        truth = oracle.real(truth) / oracle.real(spreads[0]) / oracle.real(spreads[1])
        return Question(f"correlation({subject.text}, {other.text}{suffix})", truth)

    def _odds(self, worlds, subject, suffix):
        return Question(f"odds {subject.text}{suffix}", _odds(worlds, subject))

    def _bayes_factor(self, worlds, subject, suffix):
        if suffix or _INNER.search(subject.text):
            raise Undefined
        return Question(
            f"bayesfactor {subject.text}", oracle.divide(_odds(worlds, subject), _odds(self.prior, subject))
        )

    def _evidence(self, worlds, subject, suffix):
        return Question("evidence", self.evidence)


def _odds(worlds, event):
    p = oracle.mean(worlds, event.value)
    return oracle.divide(p, 1 - p)


def _sd(worlds, quantity):
    return oracle.mp.sqrt(oracle.real(oracle.covariance(worlds, quantity, quantity)))


SUMMARIES = {
    "prob": oracle.mean,
    "mean": oracle.mean,
    "variance": lambda worlds, quantity: oracle.covariance(worlds, quantity, quantity),
    "sd": _sd,
    "median": lambda worlds, quantity: oracle.quantile(worlds, quantity, Fraction(1, 2)),
}
OTHERS = {
    "mode": ProgramWriter._mode,
    "posterior": ProgramWriter._posterior,
    "quantile": ProgramWriter._quantile,
    "cdf": ProgramWriter._cdf,
    "covariance": ProgramWriter._covariance,
    "odds": ProgramWriter._odds,
    "bayesfactor": ProgramWriter._bayes_factor,
    "evidence": ProgramWriter._evidence,
}
