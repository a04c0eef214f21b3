"""Answers that are read straight off one variable's law, for scalars and for whole vectors alike."""

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.inference.network import Network
from bayeslang.model.algebra import affine, is_element
from bayeslang.model.events import without_not
from bayeslang.model.expression import Expr, Point, Term, Variable, as_numeric, size_of
from bayeslang.model.laws import Dirichlet, Law, Parametric, Truncated
from bayeslang.model.ranges import is_discrete
from bayeslang.model.solving import solve_linear
from bayeslang.numerics.arithmetic import HALF
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight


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


def closed_probability(event: Term, network: Network) -> Weight | None:
    """The probability that such a variable lies in an interval, or below another."""
    if (found := _known(event, network)) is None:
        return _order(event, network)
    variable, law = found
    interval = solve_linear(event, variable, law.is_discrete)
    if interval is None or isinstance(interval.low, Expr) or isinstance(interval.high, Expr):
        return None
    weight = law.chance(Interval(as_numeric(interval.low), as_numeric(interval.high)), Point())
    size = size_of(event)
    return weight if size is None else weight.rearranged(lambda x: np.broadcast_to(x, size))


def _order(event: Term, network: Network) -> Weight | None:
    """The probability that one unknown is below another. A threshold can tie with it where it is exact."""
    if not isinstance(event, Expr) or len(event.variables) != 2:
        return None
    from bayeslang.inference.closed_forms.symmetry import are_exchangeable, as_order

    if (order := as_order(without_not(event), network)) is None:
        return None
    laws = [found[1] for variable in order if (found := _known(variable, network))]
    if len(families := [law.distribution(Point()) for law in laws if isinstance(law, Parametric)]) == 2:
        first, second = families
        if type(first) is not type(second):
            return None
        return Weight.of(HALF) if first.values == second.values else first.chance_below(second)
    is_sound = len(laws) == 2 or all(each.is_proper for each in network.laws.values())
    return Weight.of(HALF) if is_sound and are_exchangeable(*order, network) else None


def _known(term: Term, network: Network) -> tuple[Variable, Law] | None:
    if not isinstance(term, Expr) or len(term.variables) > 1:
        return None
    (variable,) = term.variables
    law = network.laws[variable]
    if isinstance(law, Dirichlet):
        from bayeslang.inference.conjugate import shares

        law = shares(law)
    known = isinstance(law, (Parametric, Truncated)) and not law.parents and variable not in network.informed
    # An improper law is left to the general path, whose error names the variable.
    return (variable, law) if known and (variable.size is not None or law.is_proper) else None


def _batch(law: Law, size: int | None) -> Marginal:
    if size is not None and law.size is None:
        law = law.map(lambda value: np.full(size, value))
    return law.distribution(Point())
