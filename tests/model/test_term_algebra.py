"""Random terms over every operator: what the algebra says of each must hold where the term is evaluated."""

import math
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from bayeslang.compiler.gradient import with_gradient
from bayeslang.distributions import families
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import affine, collected, degree, derivative
from bayeslang.model.breakpoints import breakpoints
from bayeslang.model.expression import Expr, Operator, Point, Variable, substitute
from bayeslang.model.laws import Parametric
from bayeslang.model.preimages import preimages
from bayeslang.model.products import monomial
from bayeslang.model.ranges import bounds, is_whole
from bayeslang.numerics.arithmetic import to_float

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X, S, P, K = (
    Variable(name, law=Parametric(families.find(family), *parameters))
    for name, family, parameters in [
        ("x", "normal", (0, 1)),
        ("s", "gamma", (2, 1)),
        ("p", "beta", (2, 2)),
        ("k", "binomial", (4, Fraction(1, 2))),
    ]
)


def _real(function):
    def only_real(*values):
        value = function(*values)
        if not isinstance(value, mpmath.mpf | int | bool):
            raise ValueError
        return value

    return only_real


def _of_list(reduce):
    return lambda *items: reduce(vectors.take(vectors.stack(*items), np.array([1, 0, 1])))


# Each operation on terms, the same in mpmath, and how many arguments they take.
OPERATIONS = [
    (ops.add, lambda a, b: a + b, 2),
    (ops.subtract, lambda a, b: a - b, 2),
    (ops.multiply, lambda a, b: a * b, 2),
    (ops.divide, lambda a, b: a / b, 2),
    (lambda a: ops.power(a, 2), lambda a: a**2, 1),
    (lambda a: ops.power(a, 3), lambda a: a**3, 1),
    (lambda a: ops.power(a, -1), lambda a: 1 / a, 1),
    (lambda a, b: ops.power(fn.exp(a), b), lambda a, b: mpmath.exp(a * b), 2),
    (fn.sqrt, _real(lambda a: a / mpmath.sqrt(a)), 1),
    (ops.maximum, max, 2),
    (ops.minimum, min, 2),
    (lambda a, b, c: ops.where(ops.less(a, b), c, a), lambda a, b, c: c if a < b else a, 3),
    (fn.exp, mpmath.exp, 1),
    (fn.one_minus_exp, lambda a: -mpmath.expm1(a), 1),
    (fn.log, _real(mpmath.log), 1),
    (fn.log10, _real(mpmath.log10), 1),
    (fn.log2, _real(lambda a: mpmath.log(a, 2)), 1),
    (fn.logistic, lambda a: 1 / (1 + mpmath.exp(-a)), 1),
    (fn.logit, _real(lambda a: mpmath.log(a / (1 - a))), 1),
    (fn.softplus, lambda a: mpmath.log1p(mpmath.exp(a)), 1),
    (fn.sin, mpmath.sin, 1),
    (fn.cos, mpmath.cos, 1),
    (fn.tan, mpmath.tan, 1),
    (fn.absolute, abs, 1),
    (fn.floor, mpmath.floor, 1),
    (fn.ceil, mpmath.ceil, 1),
    (fn.nearest_integer, lambda a: mpmath.sign(a) * mpmath.floor(abs(a) + 0.5), 1),
    (fn.rounded, lambda a: mpmath.sign(a) * mpmath.floor(abs(a) + 0.5), 1),
    (fn.modulo, lambda a, b: a - b * mpmath.floor(a / b), 2),
    (_of_list(vectors.total), lambda a, b: a + 2 * b, 2),
    (_of_list(vectors.largest), max, 2),
    (_of_list(vectors.smallest), min, 2),
    (fn.gammafn, _real(lambda a: mpmath.gamma(a) if a > 0 else None), 1),
    (fn.betafn, _real(lambda a, b: mpmath.beta(a, b) if min(a, b) > 0 else None), 2),
]


def random_term(rng, depth):
    """A term, and the same as a function of a dict of values."""
    if depth == 0 or rng.random() < 0.15:
        leaf = rng.choice([X, X, S, P, K, 2, -3, Fraction(3, 8)])
        return leaf, (lambda at: at[leaf]) if isinstance(leaf, Expr) else lambda _: mpmath.mpf(float(leaf))
    build, evaluate, count = rng.choice(OPERATIONS)
    terms, functions = zip(*(random_term(rng, depth - 1) for _ in range(count)), strict=True)
    return build(*terms), lambda at: mpmath.mpf(evaluate(*(each(at) for each in functions)))


def cases(seed, count=250):
    """Terms with a point at which they are defined, moderate, and well away from any jump or kink."""
    rng = random.Random(seed)
    while count:
        term, function = random_term(rng, 3)
        at = {X: rng.gauss(0, 1), S: rng.gammavariate(2, 1), P: rng.betavariate(2, 2), K: rng.randrange(5)}

        def along(x, function=function, at=at):
            return function({v: mpmath.mpf(value) for v, value in at.items()} | {X: mpmath.mpf(x)})

        try:
            below, value, above = (along(at[X] + step) for step in (-1e-3, 0, 1e-3))
        except (ValueError, ZeroDivisionError, OverflowError):
            continue
        if isinstance(term, Expr) and abs(value) < 1e4 and abs(below - 2 * value + above) < 1e-4:
            count -= 1
            yield term, at, along, float(value)


def value_of(term, at):
    return float(to_float(Point(at).value(term)))


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(40):
        yield


def test_every_function_in_the_table_is_tried():
    tried = {build for build, _, _ in OPERATIONS} | {fn.choose, fn.factorial}  # Those two take counts only.
    assert {each for each in vars(fn).values() if isinstance(each, Operator)} <= tried


def test_a_term_keeps_its_value_when_it_is_built_collected_and_substituted():
    for term, at, _, value in cases(1):
        for same in (term, collected(term), substitute(term, {X: at[X]}), substitute(term, at)):
            assert value_of(same, at) == pytest.approx(value, rel=1e-7, abs=1e-9), term


def test_bounds_hold_the_value():
    for term, _, _, value in cases(2, 600):
        low, high = map(to_float, bounds(term)[:2])
        assert low - 1e-9 * (1 + abs(value)) <= value <= high + 1e-9 * (1 + abs(value)), term
        assert not is_whole(term) or value == round(value), term


def test_derivatives_agree_with_differences_in_many_digits():
    for term, at, along, _ in cases(3, 400):
        expected = float(mpmath.diff(along, at[X], h=1e-12))
        assert value_of(derivative(term, X), at) == pytest.approx(expected, rel=1e-6, abs=1e-7), term


def test_affine_forms_monomials_and_degrees_are_what_they_say():
    seen = {"affine": 0, "monomial": 0, "polynomial": 0}
    for term, at, along, value in cases(4, 600):
        if X in term.variables and (form := affine(term, {X})):
            seen["affine"] += 1
            slope = sum(value_of(each, at) for each in form.slopes.values())
            assert value_of(form.offset, at) + slope * at[X] == pytest.approx(value, abs=1e-9), term
        if S in term.variables and (power := monomial(term, S)):
            seen["monomial"] += 1
            assert value_of(power[0], at) * at[S] ** float(power[1]) == pytest.approx(value), term
        if 0 < (order := degree(term, X)) < math.inf:
            seen["polynomial"] += 1
            differences = np.diff([along(x) for x in range(int(order) + 2)], int(order) + 1)
            assert abs(differences[0]) < 1e-20 * (1 + abs(along(order + 1))), term
    assert min(seen.values()) > 10


def test_preimages_include_the_point_that_a_value_came_from():
    solved = 0
    for term, at, along, value in cases(5, 600):
        moves = abs(mpmath.diff(along, at[X], h=1e-12)) > 1e-2
        if moves and (roots := preimages(term, value, X)) is not None:
            solved += 1
            found = np.concatenate([np.ravel(to_float(Point(at).value(root))) for root in roots])
            assert np.nanmin(np.abs(found - at[X])) < 1e-6, term
    assert solved > 50


def test_a_term_is_continuous_between_its_breakpoints():
    grid, jumping = np.linspace(-2.013, 2.013, 4001), 0
    for term, at, _, _ in cases(6, 1200):
        term = substitute(term, {v: x for v, x in at.items() if v is not X})
        points, unsolved = breakpoints(term, X)
        if not isinstance(term, Expr) or unsolved:
            continue
        steps = np.abs(np.diff(to_float(Point({X: grid}, 1).value(term)) + 0 * grid))
        jumps = np.flatnonzero((steps[1:-1] > 0.05) & (steps[1:-1] > 30 * np.maximum(steps[:-2], steps[2:])))
        places = np.concatenate([[np.inf], *(np.ravel(to_float(point)) for point in points)])
        jumping += len(jumps) > 0
        for jump in jumps:
            assert np.nanmin(np.abs(places - grid[jump + 1])) < 3e-3, term
    assert jumping > 3


def test_shared_parts_are_visited_once():
    """Thirty rounds of x -> 2x(1 - x) have 2^30 paths, and converge to 1/2."""
    term = P
    for _ in range(30):
        term = ops.multiply(2, term, ops.subtract(1, term))
    assert degree(term, P) == 2**30
    assert monomial(term, P) is None
    assert not is_whole(term)
    for same in (collected(term), substitute(term, {P: S})):
        assert value_of(same, {P: 0.3, S: 0.3}) == pytest.approx(0.5)
    assert value_of(derivative(term, P), {P: 0.3}) == pytest.approx(0.0, abs=1e-12)


def test_a_compiled_term_has_its_value_and_its_gradient():
    for term, at, along, _ in cases(11, 600):
        batch = {variable: np.full(2, float(x)) for variable, x in at.items()}
        found, slope = (np.ravel(to_float(x))[0] for x in with_gradient(term, [X])(batch))
        assert found == pytest.approx(value_of(term, at), rel=1e-7, abs=1e-9), term
        assert slope == pytest.approx(float(mpmath.diff(along, at[X])), rel=1e-6, abs=1e-8), term
