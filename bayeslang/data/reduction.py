"""Observations of columns, reduced to factors whose size follows the groups and not the rows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from bayeslang.data import checks, stand_ins
from bayeslang.data.cells import Reading
from bayeslang.data.checks import Check
from bayeslang.data.queries import instantiation, is_formula, paired, sole_table
from bayeslang.data.readings import Use, leaves
from bayeslang.data.reads import Reads
from bayeslang.data.rows import Rows, joined
from bayeslang.data.scan import Request, scan
from bayeslang.data.table import DataTable, has_columns, has_few_values, is_data
from bayeslang.distributions.families.normal import Normal
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term
from bayeslang.model.factors import Condition, Draws, Factor, Observation, Summary
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import EXACT_ELEMENTS, Array, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import current_run

Instantiate = Callable[[Use], Term]
Measures = dict[Factor, list[Term]]
"""For each factor, the terms of its data whose sums are needed."""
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
        summed = _summed(table, factors, required, reads)
        measures, parts = summed or ({f: [] for f in factors}, _listed(table, uses, required, reads))
        reduced = _factors(measures, parts)
        if stand_ins.is_rounded(parts[0]):
            reads.moved = lambda step: (
                plain + _factors(measures, [stand_ins.moved(parts[0], step), *parts[1:]])
            )
    else:
        instantiate = paired([u for f in factors for u in _uses(f, lists=True)], required, reads)
        reduced = [part for factor in factors for part in _weighty(_instantiated(factor, instantiate, 1))]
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


def _listed(table: DataTable, uses: list[Use], required: list[Check], reads: Reads) -> list[Rows]:
    return scan(table, Request(leaves(uses, is_formula), required, most_groups=_most_groups()), reads)


def _summed(
    table: DataTable, factors: Sequence[Factor], required: list[Check], reads: Reads
) -> tuple[Measures, list[Rows]] | None:
    """The factors with their groups, if sums can stand for the rows and are accurate enough."""
    kept = [each for each in map(stand_ins.kept_by, factors) if each]
    if not table.source.engine or len(kept) < len(factors):
        return None
    regressors: list[Term] = []
    first, spread = factors[0], any(each.spread for each in kept)
    if spread and len(factors) == 1 and isinstance(first, Observation) and isinstance(first.law, Parametric):
        mean, found = stand_ins.linearised(first.law.parameters[0], has_few_values)
        if len(found) <= _MOST_REGRESSORS:
            law = Parametric(first.law.family, mean, *first.law.parameters[1:])
            factors, regressors = [Observation(law, *first.data)], found
    measures: Measures = {
        f: each.terms(f.data[0]) for f, each in zip(factors, kept, strict=True) if isinstance(f, Draws)
    }
    terms = list(dict.fromkeys(chain(regressors, *measures.values())))
    measured = list(map(Use, terms))
    keys = [
        u for u in leaves([u for f in factors for u in _uses(f)[1:]], is_formula) if u.term not in regressors
    ]
    parts = scan(table, Request(keys, required, measured, spread, _most_groups()), reads)
    is_summary = not regressors and all(map(_is_normal, factors))
    if spread and not is_summary and parts[0].summed and len(parts[0].counts):
        if not (made := stand_ins.condensed(parts[0], terms)):
            return None
        parts[0] = made
    return measures, parts


def _most_groups() -> int:
    """A group costs as much memory as ten elements of a list."""
    return current_run().limits.list_length // 10


def _is_normal(factor: Factor) -> bool:
    return isinstance(factor, Observation) and getattr(factor.law, "family", None) is Normal


def _factors(measures: Measures, parts: list[Rows]) -> list[Factor]:
    summed, listed = [r for r in parts if r.summed and len(r.counts)], [r for r in parts if not r.summed]
    reduced = [part for rows in summed for each in measures.items() for part in _made_up(*each, rows)]
    reduced += [_counted(factor, listed) for factor in measures if listed]
    return [part for factor in reduced for part in _weighty(factor)]


def _made_up(factor: Factor, terms: list[Term], rows: Rows) -> list[Factor]:
    """Normal draws are given by their mean and scatter, which keeps the digits of one far from zero."""
    instantiate, kept = instantiation(rows.value), stand_ins.kept_by(factor)
    assert kept and isinstance(factor, Draws)
    law, each = factor.law.map(lambda term: instantiate(Use(term))), rows.value(Use(factor.weight))
    sums = [rows.moments(term) for term in terms]
    values = kept.values(*(to_float(part.mean(rows.counts)) for part in sums))
    weight = ops.divide(ops.multiply(rows.counts, each), len(values))
    if _is_normal(factor):
        [mean] = values
        return [Summary(law, mean, to_float(sums[0].scatter(rows.counts)) * to_float(each), weight)]
    return [type(factor)(law, value, *factor.data[1:-1], weight) for value in values]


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
