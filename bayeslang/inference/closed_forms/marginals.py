"""Answers that are read straight off one variable's law, for scalars and for whole vectors alike."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.inference.network import Network
from bayeslang.model.algebra import affine, is_element
from bayeslang.model.events import without_not
from bayeslang.model.expression import Expr, Point, Term, Variable, as_numeric, size_of, variables_of
from bayeslang.model.laws import Dirichlet, Law, Parametric, Truncated
from bayeslang.model.ranges import is_discrete
from bayeslang.model.solving import solve_linear
from bayeslang.numerics.arithmetic import HALF
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight

T = TypeVar("T")
AnswerFormula = Callable[[Point], T | None]
"""An answer as a function of the inputs, for a plan that is kept. Some of their values may have none."""


def closed_marginal(term: Term, network: Network) -> Marginal | None:
    """The distribution of an affine function of one variable with a known law; a batch for a vector."""
    if (found := _known(term, network)) is None:
        return _normals(term, network)
    variable, law = found
    if term is variable:
        return _batch(law, term.size)
    form = affine(term, {variable})
    if form is None or len(form.slopes) != 1:
        return None
    ((atom, slope),) = form.slopes.items()
    if not np.all(slope != 0) or size_of(atom) != size_of(term):
        return None
    base = _batch(law.element(atom.arguments[1]) if is_element(atom) else law, atom.size)
    if hasattr(base, "affine") and (family := base.affine(form.offset, slope)):
        return family  # type: ignore[no-any-return]
    from bayeslang.distributions.affine import Affine

    return Affine(base, as_numeric(form.offset), as_numeric(slope))


def _normals(vector: Term, network: Network) -> Marginal | None:
    """The elements of a vector that is linear in normal unknowns, as one batch."""
    if size_of(vector) is None or not isinstance(vector, Expr) or is_discrete(vector):
        return None
    from bayeslang.inference.conjugate.bands import normals

    law = normals(network, vector)
    return None if law is None else law.distribution(Point())


def marginal_formula(term: Term, network: Network) -> AnswerFormula[Marginal] | None:
    """That of `closed_marginal`, for a scalar that is a variable."""
    if not isinstance(term, Variable) or term.size is not None or (found := _known(term, network)) is None:
        return None
    return lambda point: marginal if (marginal := found[1].distribution(point)).proper else None


def closed_probability(event: Term, network: Network) -> Weight | None:
    """The probability that such a variable lies in an interval, or below another."""
    formula = probability_formula(event, network)
    return formula(Point()) if formula else None


def probability_formula(event: Term, network: Network) -> AnswerFormula[Weight] | None:
    if (found := _known(event, network)) is None:
        return _order(event, network)
    variable, law = found
    ends, size = solve_linear(event, variable, law.is_discrete), size_of(event)
    if ends is None or not network.laws.keys().isdisjoint(variables_of(ends)):
        return None

    def at(point: Point) -> Weight:
        weight = law.chance(Interval(point.value(ends.low), point.value(ends.high)), point)
        return weight if size is None else weight.rearranged(lambda x: np.broadcast_to(x, size))

    return at


def _order(event: Term, network: Network) -> AnswerFormula[Weight] | None:
    """The probability that one unknown is below another. A threshold can tie with it where it is exact."""
    if not isinstance(event, Expr) or len(event.variables) != 2 or not event.variables <= network.laws.keys():
        return None
    from bayeslang.inference.closed_forms.symmetry import are_exchangeable, as_order

    if (order := as_order(without_not(event), network)) is None:
        return None
    laws = [found[1] for variable in order if (found := _known(variable, network))]
    if len(plain := [law for law in laws if isinstance(law, Parametric)]) == 2:
        return partial(_below, plain[0], plain[1]) if plain[0].family is plain[1].family else None
    is_sound = len(laws) == 2 or all(each.is_proper for each in network.laws.values())
    return (lambda _: Weight.of(HALF)) if is_sound and are_exchangeable(*order, network) else None


def _below(lesser: Parametric, greater: Parametric, point: Point) -> Weight | None:
    first, second = lesser.distribution(point), greater.distribution(point)
    if not (first.proper and second.proper):
        return None
    return Weight.of(HALF) if first.values == second.values else first.chance_below(second)


def _known(term: Term, network: Network) -> tuple[Variable, Law] | None:
    """Its one unknown, if that has a formula and nothing else bears on it. Inputs are not in the network."""
    if len(unknowns := variables_of([term]) & network.laws.keys()) != 1:
        return None
    (variable,) = unknowns
    law = network.laws[variable]
    if isinstance(law, Dirichlet):
        from bayeslang.inference.conjugate import shares

        law = shares(law)
    is_alone = network.laws.keys().isdisjoint(law.parents) and variable not in network.informed
    known = isinstance(law, (Parametric, Truncated)) and is_alone
    # An improper law is left to the general path, whose error names the variable.
    return (variable, law) if known and (variable.size is not None or law.is_proper) else None


def _batch(law: Law, size: int | None) -> Marginal:
    if size is not None and law.size is None:
        law = law.map(lambda value: np.full(size, value))
    return law.distribution(Point())
