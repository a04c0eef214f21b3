"""Random expressions, each as its text and as a function from a world to its value."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from benchmarks.sweep.finite import oracle
from benchmarks.sweep.finite.oracle import mp, transcendental


class Expression(NamedTuple):
    text: str
    value: Callable


def fractions(text):
    return [Fraction(word) for word in text.split()]


def constant(x):
    is_decimal = x.denominator > 1 and not 100 % x.denominator and Fraction(str(float(x))) == x
    text = str(float(x)) if is_decimal else str(x)
    return Expression(f"({text})" if x < 0 or "/" in text else text, lambda _: x)


def unknown(name):
    return Expression(name, lambda world: world[name])


def call(form, function, *parts):
    """`form` has a `{}` for each part."""
    return Expression(
        form.format(*(part.text for part in parts)), lambda world: function(*(p.value(world) for p in parts))
    )


def listed(parts):
    return call("[" + ", ".join(["{}"] * len(parts)) + "]", lambda *xs: list(xs), *parts)


def by_mpmath(function):
    return lambda *xs: transcendental(function, *xs)


def _logistic(x):
    return 1 / (1 + mp.exp(-x))


def _logit(p):
    return mp.log(p / (1 - p))


def _log2(x):
    return mp.log(x, 2)


def _roots(a, b):
    return mp.sqrt(a) * mp.sqrt(b)


def _unchanged(x):
    if not oracle.is_rational(x):
        raise oracle.LeftOut
    return x


ARITHMETIC = {"+": oracle.add, "-": oracle.subtract, "*": oracle.multiply}
ORDERS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "=": {0}, "!=": {-1, 1}}
OF_ANY = {
    "abs({})": abs,
    "(-{})": lambda x: -x,
    "floor({})": oracle.floor,
    "ceil({})": oracle.ceil,
    "round({})": oracle.nearest,
    "round({}, 1)": lambda x: oracle.nearest(x, 1),
}
OF_SMALL = {
    "exp({})": by_mpmath(mp.exp),
    "sin({})": by_mpmath(mp.sin),
    "cos({})": by_mpmath(mp.cos),
    "tan({})": by_mpmath(mp.tan),
    "logistic({})": by_mpmath(_logistic),
}
INCREASING = {
    "log({})": by_mpmath(mp.log),
    "log2({})": by_mpmath(_log2),
    "log10({})": by_mpmath(mp.log10),
    "sqrt({})": by_mpmath(mp.sqrt),
    "({}^(1/3))": lambda x: oracle.power(x, Fraction(1, 3)),
    "({}^1.5)": lambda x: oracle.power(x, Fraction(3, 2)),
}
OF_POSITIVE = INCREASING | {
    "({}^(-1/2))": lambda x: oracle.power(x, Fraction(-1, 2)),
    "(sqrt({})^2)": _unchanged,
    "(({}^(1/3))^3)": _unchanged,
    "exp(log({}))": _unchanged,
    "logit(1 / (1 + {}))": lambda x: transcendental(_logit, oracle.divide(1, oracle.add(1, x))),
}
OF_LISTS = {
    "sum({})": oracle.total,
    "prod({})": oracle.product,
    "max({})": oracle.largest,
    "min({})": oracle.smallest,
    "count({})": len,
    "sample_mean({})": oracle.sample_mean,
    "sample_median({})": oracle.sample_median,
    "sample_variance({})": oracle.sample_variance,
    "sample_sd({})": lambda xs: transcendental(mp.sqrt, oracle.sample_variance(xs)),
}
CONSTANTS = fractions("0 1 1 2 2 3 4 8 10 -1 -2 .1 .1 .2 .3 .5 .7 .25 1.5 -.1 1/3 2/3 1/7")
DIVISORS = fractions("2 3 4 7 10 10 10 20 .3 -5")
EXPONENTS = [0, 2, 2, 3, 3, 7, 20]


class Writer:
    """Writes expressions in the unknowns that it has been told of."""

    def __init__(self, rng):
        self.rng = rng
        self.counts, self.numbers, self.events = [], [], []
        """Expressions: counts are whole and not negative."""
        self.labels = []
        """Each an expression and the labels that it can be."""
        self.keyed = []
        """Each a name and its keys."""
        self.worlds = [({}, Fraction(1))]
        self.prior = self.worlds
        """The worlds before any observation."""
        self.nested = None
        """Writes an inner question, once the observations are made."""

    def _one_of(self, *options):
        """Options are a weight and a function to call."""
        weights, functions = zip(*options, strict=True)
        return self.rng.choices(functions, weights)[0]()

    def _applied(self, functions, *parts):
        return call(*self.rng.choice(list(functions.items())), *parts)

    def constant(self):
        return constant(self.rng.choice(CONSTANTS))

    def typical(self, number):
        """A value that a number takes, so that a comparison with it has ties."""
        value = number.value(self.rng.choice(self.worlds)[0])
        return constant(Fraction(value)) if oracle.is_rational(value) else self.constant()

    def number(self, depth):
        rng, below = self.rng, depth - 1
        if depth <= 0:
            return rng.choice(self.counts + self.numbers) if rng.random() < 0.85 else self.constant()
        return self._one_of(
            (8, lambda: self._arithmetic(self.number(below), self.number(rng.randrange(depth)))),
            (5, lambda: call("({} / {})", oracle.divide, self.number(below), constant(rng.choice(DIVISORS)))),
            (2, lambda: call("({} / {})", oracle.divide, self.number(below), self.positive(below))),
            (2, lambda: call("({}^{})", oracle.power, self.number(below), constant(rng.choice(EXPONENTS)))),
            (1, lambda: call("({}^{})", oracle.power, self.positive(0), self._small(rng.randrange(depth)))),
            (2, lambda: call("mod({}, {})", oracle.modulo, self.number(below), self.positive(below - 1))),
            (4, lambda: self._applied(OF_ANY, self.number(below))),
            (1, lambda: self._applied(OF_SMALL, self._small(below))),
            (3, lambda: self._applied(OF_POSITIVE, self.positive(below))),
            (1, lambda: self._of_two_positives(below)),
            (1, self._counting),
            (2, lambda: self._extreme(self.number(below), self.number(below))),
            (4, lambda: self._applied(OF_LISTS, self.vector(below))),
            (2, lambda: self._element(below)),
            (2, lambda: self._choice(self.event(below), self.number(below), self.number(below))),
            (2, lambda: self._lookup(below)),
            (1, lambda: call("({} + 0)", int, self.event(below))),
            (3 * bool(self.nested), lambda: self.nested(below)),
        )

    def positive(self, depth):
        """Mostly so. The rest must be errors."""
        if self.rng.random() < 0.02:
            return self.number(depth)
        if depth < 0:
            return constant(abs(self.rng.choice(DIVISORS)))
        offset = constant(self.rng.choice([1, 1, 1, 2, Fraction(1, 10)]))
        return call("(abs({}) + {})", lambda x, c: oracle.add(abs(x), c), self.number(depth), offset)

    def _small(self, depth):
        return call(
            "max(-3, min({}, 3))", lambda x: oracle.largest([-3, oracle.smallest([x, 3])]), self.number(depth)
        )

    def _arithmetic(self, a, b):
        symbol = self.rng.choice("++---*")
        return call(f"({{}} {symbol} {{}})", ARITHMETIC[symbol], a, b)

    def _of_two_positives(self, depth):
        a, b = self.positive(depth), self.positive(self.rng.choice([-1, 0]))
        if self.rng.random() < 0.5:
            return call("(sqrt({}) * sqrt({}))", by_mpmath(_roots), a, b)
        return call("(log({}) / log({} + 1))", lambda x, y: transcendental(mp.log, x, oracle.add(y, 1)), a, b)

    def _counting(self):
        n, k = self.rng.choice(self.counts), self.rng.choice([*self.counts, constant(2)])
        if self.rng.random() < 0.5:
            return call("factorial({})", math.factorial, n)
        return call("choose({}, {})", math.comb, n, k)

    def _extreme(self, a, b):
        name, function = self.rng.choice([("max", oracle.largest), ("min", oracle.smallest)])
        return call(name + "({}, {})", lambda *xs: function(xs), a, b)

    def _choice(self, condition, yes, no):
        text = f"(if {condition.text} then {yes.text} else {no.text})"
        return Expression(text, lambda world: (yes if condition.value(world) else no).value(world))

    def _element(self, depth):
        items = listed([self.number(self.rng.randrange(depth + 1)) for _ in range(3)])
        return self._one_of(
            (
                2,
                lambda: call(
                    "{}[mod({}, 3) + 1]", lambda xs, k: xs[k % 3], items, self.rng.choice(self.counts)
                ),
            ),
            (1, lambda: call("{}[2]", lambda xs: xs[1], items)),
            (2, lambda: call("argmax({})", lambda xs: oracle.argmax(xs) + 1, items)),
            (1, lambda: call("argmin({})", lambda xs: oracle.argmax([-x for x in xs]) + 1, items)),
        )

    def _lookup(self, depth):
        """`match` with a default, or a table that has a key for every value."""
        if self.labels and self.rng.random() < 0.4:
            subject, labels = self.rng.choice(self.labels)
            keys = {label: label for label in labels}
        else:
            subject = self.number(depth)
            keys = {x: constant(Fraction(x)).text for x in oracle.ordered_table(self.prior, subject.value)}
        if len(keys) <= 12 and self.rng.random() < 0.5:
            cases = {key: self.constant() for key in keys}
            rows = ", ".join(f"{keys[key]}: {case.text}" for key, case in cases.items())
            return call(f"({{{{{rows}}}}})[{{}}]", lambda x: _case(cases, x).value({}), subject)
        cases = {key: self.number(0) for key in self.rng.sample(list(keys), min(2, len(keys)))}
        rows, default = (
            "".join(f"{_bare(keys[key])}: {case.text}, " for key, case in cases.items()),
            self.number(0),
        )
        text = f"(match {subject.text} {{ {rows}_: {default.text} }})"
        return Expression(text, lambda world: cases.get(subject.value(world), default).value(world))

    def vector(self, depth):
        rng, count = self.rng, self.rng.choice(self.counts)
        return self._one_of(
            (3, lambda: listed([self.number(rng.randrange(depth + 1)) for _ in range(rng.randint(2, 4))])),
            (4 * bool(self.keyed), self._keyed),
            (3 * (depth > 0), lambda: self._each(self.vector(depth - 1), self.number(0))),
            (1, lambda: call("repeat({}, 3)", lambda x: [x] * 3, self.number(depth))),
            (1, lambda: call("(linspace(0, 0.3, 4) * {})", _tenths, self.number(depth))),
            (1, lambda: call("normalize({})", _shares, listed([self.positive(0) for _ in range(3)]))),
            (1, lambda: call("[j / 10 - {} for j in 1..4 if j != 2]", _shifted, count)),
        )

    def _keyed(self):
        name, keys = self.rng.choice(self.keyed)
        return Expression(name, lambda world: [world[f"{name}[{key}]"] for key in keys])

    def _each(self, vector, number):
        form, function = self.rng.choice(
            [
                ("({} / 10 - {})", lambda x, y: oracle.subtract(oracle.divide(x, 10), y)),
                ("({} * {})", oracle.multiply),
                ("floor({} + {})", lambda x, y: oracle.floor(oracle.add(x, y))),
                ("(({} >= {}) + 0)", lambda x, y: int(oracle.order(x, y) >= 0)),
                ("max({}, {})", lambda *xs: oracle.largest(xs)),
            ]
        )
        return call(form, lambda xs, y: [function(x, y) for x in xs], vector, number)

    def event(self, depth):
        rng, below = self.rng, depth - 1
        return self._one_of(
            (10, lambda: self._comparison(a := self.number(depth), self.typical(a))),
            (4, lambda: self._comparison(self.number(depth), self.number(rng.randrange(depth + 1)))),
            (2, lambda: self._membership(self.number(depth))),
            (1, lambda: self._between(self.number(depth))),
            (1, lambda: self._like_functions(self.positive(below))),
            (3 * (depth > 0), lambda: self._connective(self.event(below), self.event(below))),
            (1 * (depth > 0), lambda: call("(not {})", lambda holds: not holds, self.event(below))),
            (1 * bool(self.events), lambda: rng.choice(self.events)),
            (1 * bool(self.labels), self._label_test),
        )

    def _comparison(self, a, b):
        symbol, signs = self.rng.choice(list(ORDERS.items()))
        return call(f"({{}} {symbol} {{}})", lambda x, y: oracle.order(x, y) in signs, a, b)

    def _like_functions(self, a):
        """An increasing function keeps the order, so its irrational ties are known."""
        (form, function), (symbol, signs) = (self.rng.choice(list(d.items())) for d in (INCREASING, ORDERS))

        def holds(x, y):
            function(x), function(y)  # Either may be undefined.
            return oracle.order(x, y) in signs

        return call(f"({form} {symbol} {form})", holds, a, self.typical(a))

    def _between(self, x):
        def holds(low, x, high):
            return oracle.order(low, x) <= 0 and oracle.order(x, high) < 0

        return call("({} <= {} < {})", holds, self.typical(x), x, self.typical(x))

    def _membership(self, x):
        members = listed([self.typical(x) for _ in range(self.rng.choice([2, 3, 24]))])
        return self._one_of(
            (2, lambda: call("({} in {})", lambda x, xs: x in xs, x, members)),
            (1, lambda: call("({} not in {})", lambda x, xs: x not in xs, x, members)),
            (1, lambda: call("({} in 1..3)", lambda x: x in (1, 2, 3), x)),
        )

    def _connective(self, a, b):
        if self.rng.random() < 0.5:
            return Expression(f"({a.text} and {b.text})", lambda world: a.value(world) and b.value(world))
        return Expression(f"({a.text} or {b.text})", lambda world: a.value(world) or b.value(world))

    def _label_test(self):
        subject, labels = self.rng.choice(self.labels)
        label = self.rng.choice(labels)
        return call(f"({{}} = {label})", lambda x: x == label, subject)


def _bare(text):
    return text.strip("()")


def _case(cases, key):
    if key not in cases:
        raise oracle.Undefined
    return cases[key]


def _tenths(x):
    return [oracle.multiply(Fraction(k, 10), x) for k in range(4)]


def _shares(xs):
    if any(x < 0 for x in xs):
        raise oracle.Undefined
    return [oracle.divide(x, oracle.total(xs)) for x in xs]


def _shifted(k):
    return [Fraction(j, 10) - k for j in (1, 3, 4)]
