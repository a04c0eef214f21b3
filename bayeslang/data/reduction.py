"""Observations of columns, reduced to factors whose size follows the groups and not the rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bayeslang.data import checks, regression
from bayeslang.data.cells import Reading
from bayeslang.data.checks import Check
from bayeslang.data.queries import instantiation, is_formula, paired, sole_table
from bayeslang.data.readings import Use, leaves
from bayeslang.data.reads import Reads
from bayeslang.data.rows import Rows, joined
from bayeslang.data.scan import Request, scan
from bayeslang.data.sufficiency import Sample, rule_for
from bayeslang.data.table import DataTable, has_columns, has_few_values, is_data
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term
from bayeslang.model.factors import Condition, Draws, Factor, Observation
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import EXACT_ELEMENTS, Array
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import current_run

Instantiate = Callable[[Use], Term]
_MOST_REGRESSORS = 40
"""The engine sums the product of each pair."""


def reduce(factors: Sequence[Factor], reads: Reads) -> list[Factor]:
    plain = [factor for factor in factors if not any(map(has_columns, factor.terms))]
    factors = [factor for factor in factors if factor not in plain]
    if not factors:
        return plain
    uses = [use for factor in factors for use in _uses(factor)]
    required = [check for factor in factors for check in _checks(factor)]
    table = sole_table([use for use in uses if has_columns(use.term)])
    if table and all(factor.size is None for factor in factors):
        reduced = _regression(table, factors, required, reads) or _grouped(table, factors, required, reads)
    else:
        instantiate = paired([u for f in factors for u in _uses(f, lists=True)], required, reads)
        reduced = [_instantiated(factor, instantiate, 1) for factor in factors]
    reduced = [part for factor in reduced for part in _weighty(factor)]
    if not reduced:
        reads.note("no row of data is left to observe, so nothing changes")
    return plain + reduced


def _data(factor: Draws) -> list[Use]:
    reading: Reading = "number"
    if isinstance(factor, Observation) and (values := checks.listed_values(factor.law)):
        reading = frozenset(values)
    return [Use(factor.data[0], reading), *map(Use, factor.data[1:])]


def _uses(factor: Factor, lists: bool = False) -> list[Use]:
    """With `lists`, also the terms that have an element for each row."""
    if not isinstance(factor, Draws):
        return [Use(term, "event" if isinstance(factor, Condition) else "number") for term in factor.terms]
    terms = [term for term in factor.law.terms if has_columns(term) or (lists and factor.law.size)]
    return [*_data(factor), *map(Use, terms)]


def _checks(factor: Factor) -> Iterator[Check]:
    if not isinstance(factor, Draws):
        yield from (check for use in _uses(factor) for check in checks.of_term(use))
        return
    yield from checks.of_term(Use(factor.weight))
    yield from checks.of_range(factor.weight, Interval(0), False, "a weight", True)
    counted = ops.less(0, factor.weight) if is_data(factor.weight) else True
    for use in _data(factor)[:-1]:
        yield from checks.of_term(use, counted)
    yield from checks.of_law(factor.law, factor.value if isinstance(factor, Observation) else None, counted)


def _regression(
    table: DataTable, factors: Sequence[Factor], required: list[Check], reads: Reads
) -> list[Factor]:
    """Nothing, unless the statement is a linear model on a large table, and its sums are accurate enough."""
    factor, rule = factors[0], rule_for(factors[0])
    if not (table.source.engine and len(factors) == 1 and rule and rule.needs_scatter):
        return []
    assert isinstance(factor, Observation) and isinstance(factor.law, Parametric)
    mean, regressors = regression.linearised(factor.law.parameters[0], has_few_values)
    if not 0 < len(regressors) <= _MOST_REGRESSORS:
        return []
    factor = Observation(Parametric(factor.law.family, mean, *factor.law.parameters[1:]), *factor.data)
    statistics = _statistics(factor)
    measured = [Use(term) for term in [*regressors, *statistics]]
    keys = [use for use in leaves(_uses(factor)[1:], is_formula) if use not in measured]
    parts = scan(table, Request(keys, required, measured, True, _most_groups()), reads)
    if parts[0].summed and len(parts[0].counts):
        if not (made := regression.condensed(parts[0], [*regressors, *statistics])):
            return []
        parts[0] = made
    return _factors({factor: statistics}, parts)


def _grouped(
    table: DataTable, factors: Sequence[Factor], required: list[Check], reads: Reads
) -> list[Factor]:
    statistics = {factor: _statistics(factor) if table.source.engine else [] for factor in factors}
    if not all(statistics.values()):
        statistics = {factor: [] for factor in factors}  # One factor fetches the values for them all.
    keys = leaves([use for f in factors for use in _uses(f)[bool(statistics[f]) :]], is_formula)
    measured = list(dict.fromkeys(Use(term) for terms in statistics.values() for term in terms))
    spread = any(rule.needs_scatter for rule in map(rule_for, factors) if rule)
    return _factors(statistics, scan(table, Request(keys, required, measured, spread, _most_groups()), reads))


def _most_groups() -> int:
    """A group costs as much memory as ten elements of a list."""
    return current_run().limits.list_length // 10


def _factors(statistics: dict[Factor, list[Term]], parts: list[Rows]) -> list[Factor]:
    reduced: list[Factor] = []
    for rows in parts:
        if rows.summed and len(rows.counts):
            reduced += [
                part for factor, terms in statistics.items() for part in _summarised(factor, terms, rows)
            ]
    if listed := [rows for rows in parts if not rows.summed]:
        reduced += [_counted(factor, listed) for factor in statistics]
    return reduced


def _statistics(factor: Factor) -> list[Term]:
    rule = rule_for(factor)
    return rule.statistics(factor.data[0]) if rule and isinstance(factor, Draws) else []


def _summarised(factor: Factor, statistics: list[Term], rows: Rows) -> list[Factor]:
    instantiate = instantiation(rows.value)
    rule = rule_for(factor)
    assert rule and isinstance(factor, Draws)
    law = factor.law.map(lambda term: instantiate(Use(term)))
    assert isinstance(law, Parametric)
    each = rows.value(Use(factor.weight))
    return rule.factors(Sample(law, rows.counts, each, [rows.moments(term) for term in statistics]))


def _counted(factor: Factor, parts: list[Rows]) -> Factor:
    """One row for each distinct combination of the values that the factor needs."""
    formulas = leaves(_uses(factor), is_formula)
    values = {use: joined([rows.value(use) for rows in parts]) for use in formulas}
    counts = joined([rows.counts for rows in parts])
    if len(counts) <= 20 * EXACT_ELEMENTS:
        firsts: dict[tuple[Term, ...], int] = {}
        rows = zip(*(column.tolist() for column in values.values()), strict=True)
        groups = np.array([firsts.setdefault(row, i) for i, row in enumerate(rows)], dtype=np.intp)
        kept = np.array(list(firsts.values()), dtype=np.intp)
        counts = np.bincount(groups, counts)[kept].astype(np.int64)
        values = {use: column[kept] for use, column in values.items()}
    return _instantiated(factor, instantiation(values.__getitem__), counts)


def _instantiated(factor: Factor, instantiate: Instantiate, counts: Array | int) -> Factor:
    if not isinstance(factor, Draws):
        reading: Reading = "event" if isinstance(factor, Condition) else "number"
        return factor.map(lambda term: instantiate(Use(term, reading)))
    by_row = factor.law.size is not None
    law = factor.law.map(lambda term: instantiate(Use(term)) if by_row or has_columns(term) else term)
    *data, weight = map(instantiate, _data(factor))
    return type(factor)(law, *data, ops.multiply(weight, counts))


def _weighty(factor: Factor) -> Iterator[Factor]:
    """The factor without its rows of weight 0, if any is left."""
    if factor.size == 0:
        return
    if isinstance(factor, Draws) and isinstance(factor.weight, np.ndarray):
        kept = np.flatnonzero(factor.weight != 0)
        if not len(kept):
            return
        factor = factor if len(kept) == factor.size else factor.rows(kept)
    yield factor
