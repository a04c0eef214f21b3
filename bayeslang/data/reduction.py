"""Observations of columns, reduced to factors whose size follows the groups and not the rows."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from bayeslang.data import checks
from bayeslang.data.checks import Check
from bayeslang.data.groups import Groups
from bayeslang.data.readings import leaves, read
from bayeslang.data.reads import Reads
from bayeslang.data.rows import TableRequest, TableRows
from bayeslang.data.scan import scan, sole_table
from bayeslang.data.stand_ins import StandIns
from bayeslang.data.style import Reading
from bayeslang.data.table import has_columns, has_few_values, is_data
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term
from bayeslang.model.factors import Condition, Factor, Observation, ObservedDraws
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import current_run


def reduce(factors: Sequence[Factor], reads: Reads) -> list[Factor]:
    plain = [factor for factor in factors if not any(map(has_columns, factor.terms))]
    known: dict[tuple[Expr, Reading], Term] = {}
    factors = [_read(factor, known) for factor in factors if factor not in plain]
    if not factors:
        return plain
    terms = [term for factor in factors for term in _by_row(factor)]
    request = TableRequest(terms, [check for factor in factors for check in _checks(factor)])
    if table := sole_table(terms):
        most = current_run().limits.list_length // 10  # A group costs as much as ten elements of a list.
        request = request._replace(keys=leaves(terms, is_data), most_groups=most)
        is_large = not has_few_values(*table.conditions, *terms)
        if is_large and (summed := _summed(factors, plain, request, reads)):
            return summed
        rows = Groups(scan(request, reads), request.keys).rows({})
    else:
        (rows,) = scan(request, reads)
    reduced = _weighty([_instantiated(factor, rows) for factor in factors if len(rows.counts)])
    if not reduced:
        reads.note("no row of data is left to observe, so nothing changes")
    return plain + reduced


def _summed(factors: list[Factor], plain: list[Factor], request: TableRequest, reads: Reads) -> list[Factor]:
    """The factors of made-up rows, if there are such for these families and they are accurate enough."""
    stand_ins = [each for each in map(StandIns.of, factors) if each]
    if len(stand_ins) < len(factors):
        return []
    measured = list(dict.fromkeys(term for each in stand_ins for term in each.measured))
    others = [term for each in stand_ins for term in _by_row(each.factor)[1:]]
    regressors = [term for each in stand_ins for term in each.regressors]
    keys = [term for term in leaves(others, is_data) if term not in regressors]
    spread = any(each.kept.is_normal for each in stand_ins)
    groups = Groups(scan(request._replace(keys=keys, measured=measured, spread=spread), reads), keys)
    if not len(groups.sizes) or not all(each.fit(groups) for each in stand_ins):
        return []

    def moved(step: float) -> list[Factor]:
        return plain + _weighty([factor for each in stand_ins for factor in each.factors(step)])

    reads.moved = moved if any(each.is_rounded for each in stand_ins) else None
    return moved(0)


def _read(factor: Factor, known: dict[tuple[Expr, Reading], Term]) -> Factor:
    change = partial(read, reading="event" if isinstance(factor, Condition) else "number", known=known)
    if isinstance(factor, Observation) and (values := checks.listed_values(factor.law)):
        value = read(factor.value, frozenset(values), known)
        return Observation(factor.law.map(change), value, change(factor.weight))
    return factor.map(change)


def _by_row(factor: Factor) -> Sequence[Term]:
    """Its terms that have an element for each row, with the observed value first."""
    if not isinstance(factor, ObservedDraws):
        return factor.terms
    return [*factor.data, *(term for term in factor.law.terms if has_columns(term) or factor.law.size)]


def _checks(factor: Factor) -> Iterator[Check]:
    if not isinstance(factor, ObservedDraws):
        yield from checks.of_terms(factor.terms)
        return
    yield from checks.of_terms([factor.weight])
    yield from checks.of_range(factor.weight, Interval(0), False, "a weight", True)
    counted = ops.less(0, factor.weight) if is_data(factor.weight) else True
    yield from checks.of_terms(factor.data[:-1], counted)
    yield from checks.of_law(factor.law, factor.value if isinstance(factor, Observation) else None, counted)


def _instantiated(factor: Factor, rows: TableRows) -> Factor:
    if not isinstance(factor, ObservedDraws):
        return factor.map(rows.value)
    law = factor.law.map(lambda term: rows.value(term) if has_columns(term) or factor.law.size else term)
    *data, weight = map(rows.value, factor.data)
    return type(factor)(law, *data, weight if np.all(rows.counts == 1) else ops.multiply(weight, rows.counts))


def _weighty(factors: list[Factor]) -> list[Factor]:
    """Without their rows of weight 0."""
    found = []
    for factor in factors:
        if (
            not isinstance(factor, ObservedDraws)
            or not isinstance(factor.weight, np.ndarray)
            or factor.weight.all()
        ):
            found.append(factor)
        elif factor.weight.any():
            found.append(factor.rows(np.flatnonzero(factor.weight != 0)))
    return found
