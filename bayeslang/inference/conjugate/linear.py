"""Normal and flat unknowns that enter linearly, integrated out as one block.

The block's posterior is a chain: each unknown is normal, with a mean that is linear in those after it.
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

from bayeslang.distributions.families.flat import Flat
from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.design import DesignRows, Regressor, design, matrix
from bayeslang.inference.conjugate.evidence import Rounding, Update
from bayeslang.inference.conjugate.gaussian import Gaussian, GaussianRows, read_gaussian, regressions_in
from bayeslang.inference.conjugate.pieces import pieces
from bayeslang.inference.conjugate.rotations import GivensQR
from bayeslang.inference.conjugate.rounding import roundings
from bayeslang.inference.conjugate.squares import Square, in_cells, independent_columns, reduced
from bayeslang.inference.conjugate.varying_design import row_terms, varying_squares
from bayeslang.inference.network import Network, width
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Reduction, Term, Variable, in_order, variables_of
from bayeslang.model.factors import Factor, ObservedDraws
from bayeslang.model.laws import Law, Parametric, Switch, is_family
from bayeslang.model.products import alike, factorised, quotient, square
from bayeslang.model.vectors import stack, take
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.limits import check_cells, check_time

MOST_COLUMNS = 2000
_FEW_COLUMNS, _FEW_AXES, _MOST_VARYING = 12, 2, 30
_Test = Callable[[Gaussian, int | None, set[Variable]], bool]


class LinearBlock(NamedTuple):
    """`evidence` and the new `laws` stand in for `data`. Indexed unknowns become lists of scalars."""

    data: list[Factor]
    evidence: list[Factor]
    laws: dict[Variable, Law]
    replacements: dict[Variable, Term]
    updates: list[Update]


def linked_members(network: Network) -> tuple[dict[Variable, Law], list[Factor], bool] | None:
    """The priors and the data of one linked set of such unknowns, and whether their predictors vary."""
    constant = _members(network, _has_design)
    members = constant or _varying_members(network)
    if not members:
        return None
    links = {
        variable: Parametric(Flat) if variable not in members else law
        for variable, law in network.laws.items()
    }
    for part in Network(links, network.factors).parts():
        chosen = [variable for variable in in_order(part.laws) if variable in members]
        data = [factor for factor in part.factors if not factor.variables.isdisjoint(chosen)]
        if data:
            return {variable: network.laws[variable] for variable in chosen}, data, not constant
    return None


def _varying_members(network: Network) -> set[Variable]:
    """Several scalars with proper priors, if quadrature can take the unknowns that their predictors have.

    The parts of an `mvnormal` have no other way to be integrated out, so they may be more, or be lists.
    """
    laws = {variable: network.laws[variable] for variable in network.informed}
    if any(law.is_discrete for law in laws.values()):
        return set()
    size = max(variable.size or 0 for variable in laws) or None
    is_joint = bool(regressions_in(term for law in laws.values() for term in law.terms))
    if not is_joint and (size or len(laws) > _FEW_COLUMNS):
        return set()

    def is_linear(gaussian: Gaussian, rows: int | None, block: set[Variable]) -> bool:
        return size in (None, rows) and row_terms(gaussian, block) is not None

    members = _members(network, is_linear, [variable for variable in laws if variable.size != size])
    is_proper = all(is_family(laws[variable], Normal) for variable in members)
    is_worthwhile = len(members) > 1 and (is_joint or len(laws) - len(members) <= _FEW_AXES)
    return members if is_proper and is_worthwhile and len(members) <= _MOST_VARYING else set()


def _has_design(gaussian: Gaussian, rows: int | None, block: set[Variable]) -> bool:
    return design(gaussian, rows, block) is not None


def _members(network: Network, is_linear: _Test, without: Collection[Variable] = ()) -> set[Variable]:
    """The most unknowns such that every factor and every constrained child is linear in them."""
    laws = {variable: law for variable, law in network.laws.items() if variable in network.informed}
    members = {variable for variable, law in laws.items() if is_family(law, Normal, Flat)}.difference(without)
    for factor in network.factors:
        if any(v.size is None and laws[v].is_discrete for v in factor.variables):
            members -= factor.variables  # Once that unknown is split into cases, the block is smaller.
    while True:
        check_time()
        count = len(members)
        for variable, law in laws.items():
            if variable not in members:
                members -= law.parents
            elif law.parents:
                members -= _nonlinear([_prior(variable, law)], members, is_linear)
        for factor in network.factors:
            if not members.isdisjoint(factor.variables):
                readings = _readings(factor)
                members -= factor.variables if readings is None else _nonlinear(readings, members, is_linear)
        if len(members) == count:
            return members


def _nonlinear(readings: list[GaussianRows], members: set[Variable], is_linear: _Test) -> set[Variable]:
    """The members to leave out to make these rows linear: those in the scale, or else all of theirs."""
    for gaussian, rows, _ in readings:
        if not is_linear(gaussian, rows, members):
            residual, *others = (t.variables & members if isinstance(t, Expr) else set() for t in gaussian)
            return set().union(*others) or set(residual)
    return set()


def _readings(factor: Factor) -> list[GaussianRows] | None:
    parts = [factor]
    if isinstance(factor, ObservedDraws) and isinstance(factor.law, Switch):
        parts = pieces(factor, in_order(factor.law.parents)[0])
    readings = [reading for part in parts if (reading := read_gaussian(part))]
    return readings if len(readings) == len(parts) else None


def _prior(variable: Variable, law: Law) -> GaussianRows:
    mean, sd = law.terms
    return GaussianRows(Gaussian(ops.subtract(variable, mean), square(sd)), variable.size)


def linear_block(priors: dict[Variable, Law], data: list[Factor], varies: bool) -> LinearBlock | None:
    """None where sampling them is quicker than merging their scales at each node or draw would be."""
    scales = frozenset[Variable]().union(
        *(f.variables for f in data), *(law.parents for law in priors.values())
    )
    count, axes = width(*priors), sum(variable.size or 1 for variable in scales - priors.keys())
    if not varies and (count > MOST_COLUMNS or axes > _FEW_COLUMNS):
        return None
    readings = [reading for factor in data for reading in _readings(factor) or ()]
    readings += [_prior(variable, law) for variable, law in priors.items() if is_family(law, Normal)]
    designs = [] if varies else [design(gaussian, size, priors) for gaussian, size, _ in readings]
    rows = [] if None in designs else [part for parts in designs for part in parts or ()]
    if count > _FEW_COLUMNS and axes > _FEW_AXES and len(alike(rows, lambda part: part.unit)) > 1:
        return None
    evidence = [factor for reading in readings for factor in reading.rest]
    evidence += _constants(readings)

    unknowns = _unknowns(priors, not varies)
    others = dict.fromkeys(
        c for part in rows for e in part.entries for c in e.columns if c and c not in unknowns
    )
    columns = {column: number for number, column in enumerate([*unknowns, *others, None])}
    scalars = list(unknowns.values())
    terms = [*scalars, *(term if position is None else take(term, position) for term, position in others), 1]
    laws: dict[Variable, Law] = dict.fromkeys(scalars, Parametric(Flat))
    squares, unit, errors = (
        _squares(rows, columns, len(scalars)) if rows else (varying_squares(readings, scalars), 1, {})
    )
    weights, groups = [], scalars[0].size
    for column, weight, rest in squares:
        check_time()
        shift = ops.add(*(ops.multiply(entry, terms[k]) for k, entry in rest.items()))
        if column < len(scalars):
            variance = quotient(unit, weight)
            laws[scalars[column]] = Parametric(Normal, ops.negate(shift), ops.sqrt(variance))
            weights.append(weight)
        else:
            evidence += Gaussian(ops.add(terms[column], shift), unit, 0, weight).factors(groups)
    if groups:
        evidence += [f for weight in weights for f in Gaussian(0, quotient(1, weight), -1, 0).factors(groups)]
    elif weights:
        areas = ops.divide(unit, stack(*weights))
        evidence += Gaussian(0, areas, -1, 0).factors(len(weights))

    updates = []
    replacements: dict[Variable, list[Variable]] = {}
    for (variable, position), scalar in unknowns.items():
        assert isinstance(variable, Variable)
        prior = priors[variable] if groups else priors[variable].element(position or 0)
        updates.append(Update(scalar, prior, laws[scalar], tuple(data), "linear normal"))
        if position is not None:
            scalar.law = laws[scalar]
            replacements.setdefault(variable, []).append(scalar)
    updates[0] = updates[0]._replace(roundings=tuple(_by_variable(errors, list(unknowns), unit).items()))
    return LinearBlock(data, evidence, laws, {v: stack(*items) for v, items in replacements.items()}, updates)


def _by_variable(
    errors: dict[int, Rounding], unknowns: list[tuple[Any, int | None]], unit: Term
) -> dict[Variable, Rounding]:
    """A list has its first element's, with the largest shift of any. The scale is only stretched."""
    found: dict[Variable, Rounding] = {}
    for column, own in errors.items():
        first = found.setdefault(variable := unknowns[column][0], own)
        found[variable] = first._replace(shift=max(first.shift, own.shift))
    for own in list(errors.values())[:1]:
        found |= dict.fromkeys(variables_of([unit]), own._replace(shift=0.0, joint_shift=0.0))
    return found


def _constants(readings: list[GaussianRows]) -> list[Factor]:
    """The rows' factors where their residuals are 0. Single rows with one scale go into one factor."""
    at_zero = [(gaussian._replace(residual=0, weight=0), rows) for gaussian, rows, _ in readings]
    factors = [factor for gaussian, rows in at_zero if rows is not None for factor in gaussian.factors(rows)]
    singles = (gaussian for gaussian, rows in at_zero if rows is None)
    for group in alike(singles, lambda gaussian: factorised(gaussian.variance).unit):
        _, _, counts, _, scatters = (stack(*terms) for terms in zip(*group, strict=True))
        scales = [factorised(gaussian.variance) for gaussian in group]
        variance = ops.multiply(stack(*(scale.constant for scale in scales)), scales[0].unit)
        factors += Gaussian(0, variance, counts, 0, scatters).factors(len(group))
    return factors


def _unknowns(priors: dict[Variable, Law], split: bool) -> dict[tuple[Expr, int | None], Variable]:
    """A variable for each column. Long lists come first: their elements seldom meet, so rows stay short."""
    unknowns: dict[tuple[Expr, int | None], Variable] = {}
    for variable in sorted(priors, key=lambda variable: -(variable.size or 1)):
        if variable.size and split:
            unknowns |= {(variable, i): element for i, element in enumerate(vectors.scalars(variable, None))}
        else:
            unknowns[variable, None] = variable
    return unknowns


def _squares(
    rows: list[DesignRows], columns: dict[Regressor, int], count: int
) -> tuple[list[Square], Term, dict[int, Rounding]]:
    """The squares of all the rows, a scale that divides their weights, and `count` columns' rounding."""
    scales = alike(rows, lambda part: part.unit)
    squares = []
    for scale, group in enumerate(scales):
        check_cells(len(columns) * sum(len(part.weights) for part in group))
        used, table, weights = matrix(group, columns)
        found, in_floats = reduced(table, weights, partial(_unrounded, group, columns))
        for column, weight, rest in found:
            squares.append((scale, Square(used[column], weight, {used[k]: x for k, x in rest.items()})))
    units = [group[0].unit for group in scales]
    if len(units) == 1:
        own = [square for _, square in squares]
        return own, units[0], roundings(own, count, columns[None], in_floats * len(weights))
    return _batched(squares, units, len(columns)), 1, {}


def _unrounded(rows: list[DesignRows], columns: dict[Regressor, int]) -> list[Array]:
    return matrix(rows, columns, unrounded=True)[1]


def _batched(squares: list[tuple[int, Square]], units: list[Term], width: int) -> list[Square]:
    """Squares whose weights and entries are terms: the elements of one vector, computed when it is needed."""
    pivots = independent_columns([square for _, square in squares], width)
    rounded = [
        (scale, Square(column, to_float(weight), {k: to_float(x) for k, x in rest.items()}))
        for scale, (column, weight, rest) in sorted(squares, key=lambda pair: pair[1].column)
    ]
    merger = GivensQR(rounded, pivots, len(units))
    block = Reduction("linear block", merger, len(merger.cells))
    block.least_batch = 2000
    return in_cells(vectors.elements(block(*units)), merger.cells)
