"""Filters, lists, keys and statistics, from terms with columns."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from bayeslang.data import checks
from bayeslang.data.cells import is_missing, text
from bayeslang.data.groups import Groups
from bayeslang.data.readings import read
from bayeslang.data.reads import LeftOut, Reads
from bayeslang.data.rows import TableRequest, TableRows
from bayeslang.data.scan import note_lookalikes, scan
from bayeslang.data.style import Reading
from bayeslang.data.table import Column, DataTable, columns_of, has_columns, is_data
from bayeslang.errors import BayesError, LimitError
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, as_array, size_of
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, to_float
from bayeslang.numerics.estimate import Estimate


def filtered(table: DataTable, event: Term) -> DataTable:
    if isinstance(event, Expr) and not is_data(event):
        raise BayesError("a filter cannot depend on an unknown", "filter by the table's columns alone")
    if size_of(event) is not None or any(c.table.source is not table.source for c in columns_of(event)):
        raise BayesError(f"a filter of {table.source.title} can use only its own columns, and no list")
    return DataTable(table.styles, (*table.conditions, read(event, "event")))


def row_count(table: DataTable, reads: Reads) -> int:
    return sum(int(rows.counts.sum()) for rows in scan(TableRequest(), reads, table))


def first_rows(table: DataTable, count: int) -> list[list[str]]:
    """The text in each column of the first rows. A filter is tried only on the rows that are held."""
    top = table.source.top(range(len(table.names)))
    kept = TableRows(top).filter(table.conditions, LeftOut()).origins[:count]
    return [list(map(text, cells[kept])) for cells in top.cells.values()]


def materialise(terms: Sequence[Term], reads: Reads) -> list[Term]:
    if not any(map(has_columns, terms)):
        return list(terms)
    known: dict[tuple[Expr, Reading], Term] = {}
    terms = [read(term, "natural", known) for term in terms]
    reads = Reads(reads.note) if reads.gaps.spares_lists else reads
    (rows,) = scan(TableRequest(terms, checks.of_terms(terms)), reads, in_order=True)
    return list(map(rows.value, terms))


def distinct(term: Term, reads: Reads) -> Array:
    (keys,), _, _ = by_group("count", 1, [term], reads)
    if not len(keys):
        raise _no_rows(term, "keys")
    return arithmetic.array(keys.tolist())


def _no_rows(term: Term, wanted: str) -> BayesError:
    column = columns_of(term)[0]
    title = column.table.source.title
    return BayesError(f"column `{column.name}` of {title} has too few rows to give {wanted}")


def statistic(name: str, term: Term, reads: Reads) -> Estimate:
    _, counts, (value, error, method) = by_group(name, term, (), reads)
    if not len(counts) and name in ("count", "sum"):
        return Estimate.of(0)
    if counts.sum() < (2 if name in ("variance", "sd") else 1):
        raise _no_rows(term, f"its {name}")
    return Estimate(arithmetic.scalar(np.asanyarray(value)[0]), float(np.max(error)), method)


def by_group(name: str, term: Term, by: Sequence[Term], reads: Reads) -> tuple[list[Array], Array, Estimate]:
    """The sorted keys of the groups that have rows, their sizes, and the statistic of each."""
    term = read(term, "present" if name == "count" and isinstance(term, Column) else "number")
    keys, within = [read(each, "keys") for each in by], [term] if name == "median" else []
    request = TableRequest([*keys, *within], checks.of_terms([term, *keys]), present=[term])
    if name not in ("count", "median"):
        request = request._replace(measured=[term], spread=name in ("variance", "sd"))
    groups = Groups(scan(request, reads), keys, within)
    for key, values in zip(keys, groups.keys, strict=True):
        if isinstance(key, Column) and key.style.settled("keys") == "label":
            _note_labels(key, dict.fromkeys(values.tolist()), reads)
    is_count = name == "count" or not len(groups.sizes)
    found = Estimate.of(groups.sizes) if is_count else _estimate(name, groups, term)
    return groups.keys, groups.sizes, found


def _note_labels(column: Column, labels: Iterable[str], reads: Reads) -> None:
    """Names those that may not be meant as groups of their own."""
    for word in filter(is_missing, labels):
        reads.note(f"`{word}` in column `{column.name}` counts as a label; only an empty label is missing")
    note_lookalikes(column, labels, reads)


def _estimate(name: str, groups: Groups, term: Term) -> Estimate:
    found = Estimate.of(arithmetic.simplest(_value(name, groups, term), len(groups.sizes)))
    if np.isnan(to_float(found.value)).any():
        raise BayesError(f"this `{name}` is undefined, since a cell is infinite")
    if (
        found.method
        and np.isinf(to_float(found.value)).any()
        and np.isfinite(groups.moments(term).magnitude).all()
    ):
        raise LimitError(f"this `{name}` is too large for floats", "divide the column by a power of 10")
    if not found.method or (name == "sd" and arithmetic.has_exact(groups.moments(term).mean)):
        return found
    return found._replace(error=found.error + _rounding(name, groups, term, to_float(found.values)))


def _extreme(name: str, a: Array, b: Array) -> Array:
    return as_array((ops.minimum if name == "min" else ops.maximum)(a, b))


def _value(name: str, groups: Groups, term: Term) -> Array:
    sizes, (means, low, high, *_) = groups.sizes, groups.moments(term)
    if name in ("min", "max"):
        return groups.fold(low if name == "min" else high, partial(_extreme, name))
    if name in ("sum", "mean"):
        return groups.total(means) if name == "sum" else groups.mean(means)
    if name == "median":
        before, ends = np.cumsum(sizes) - sizes, np.cumsum(groups.counts)
        middles: Iterator[Array] = (
            means[np.searchsorted(ends, before + k)] for k in ((sizes + 1) // 2, sizes // 2 + 1)
        )
        return arithmetic.divide(arithmetic.add(*middles), 2)
    variance = arithmetic.divide(groups.scatter(term, term), np.maximum(sizes - 1, 1))
    return variance if name == "variance" else as_array(ops.sqrt(variance))


def _rounding(name: str, groups: Groups, term: Term, value: Array) -> Floats:
    """How far a statistic may move because its terms, and their sums, are floats."""
    sizes, moments = groups.sizes, groups.moments(term)
    inherited = groups.largest(moments.error)
    if name in ("min", "max", "median"):
        return inherited
    each = (4 + sizes / 2**20) * EPSILON * groups.mean(moments.magnitude) + inherited
    if name in ("sum", "mean"):
        return each * sizes if name == "sum" else each
    sd = value if name == "sd" else np.sqrt(value)
    each += (4000 + sizes / 2**10) * EPSILON * sd  # A scatter may be the difference of larger sums.
    return each if name == "sd" else each * (2 * sd + each)
