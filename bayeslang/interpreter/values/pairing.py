"""Which elements of several lists go together.

Keyed lists pair up by key. One whose keys come from a column meets the rows of that table as if it were
indexed by the column. Anything else pairs up by position, unless the order of the keys could mislead.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.values.keys import KeyOrigin, Keys, RowPosition, combined
from bayeslang.interpreter.values.types import Outcome, Quantity, has_rows
from bayeslang.interpreter.values.wording import plural
from bayeslang.model import vectors
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Apply, Term, applies, as_array, in_order, size_of
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array
from bayeslang.render.constants import listing, shown


def pair(operands: Sequence[Quantity], span: Span) -> tuple[list[Term | None], Keys | None]:
    """The positions to take from each operand, or None to take it as it is; and the keys of the result."""
    places: list[Term | None] = [None] * len(operands)
    keyed = {i: x.keys for i, x in enumerate(operands) if x.keys is not None and size_of(x.term) is not None}
    tables = tables_of(*(x.term for x in operands)) if keyed else []
    found = {} if tables else _by_part(keyed, span)
    if not found and (tables := tables or _shared_table(list(keyed.values()))):
        found = _by_row(operands, keyed, tables, span)
    for i, position in found.items():
        places[i] = position
        del keyed[i]
    lists = [
        x for x, place in zip(operands, places, strict=True) if place is None and size_of(x.term) is not None
    ]
    size = None
    for each in lists:
        size = agreed(size, size_of(each.term), span)
    if not keyed:
        return places, None
    keys = next(iter(keyed.values()))
    for i, own in keyed.items():
        places[i] = order(own, keys, span)
        _check_positions(own, lists, tables, span)
    return places, keys.joining([own for own in keyed.values() if own.matches(keys)])


def agreed(size: int | None, other: int | None, span: Span) -> int | None:
    if size is not None and other is not None and size != other:
        message = f"a list of {plural(size, 'element')} cannot pair up with one of {other:,}"
        raise BayesError(message, "lists go element by element, so their lengths must agree", span)
    return other if size is None else size


def order(own: Keys, keys: Keys, span: Span) -> Array | None:
    """Where each of `keys` is among `own`. None if they pair up as they stand."""
    if own.values is keys.values or np.array_equal(own.values, keys.values):
        return None
    if own.matches(keys):
        return own.find(keys.values)
    if own.of_table or keys.of_table:
        message = f"the keys {listing(own.values)} are not the keys {listing(keys.values)}"
        raise BayesError(message, None, span)
    return None


def _with_laws(terms: Sequence[Term]) -> list[Term]:
    """The terms that have rows, and those in the laws of the outcomes that they draw."""
    found: list[Term] = []
    pending, seen = list(terms), set[Term]()
    while pending:
        if has_rows(term := pending.pop(0)):
            found.append(term)
            drawn = [each for each in in_order(term.variables - seen) if type(each) is Outcome]
            seen.update(drawn)
            pending += [part for outcome in drawn for part in outcome.law.terms]
    return found


def tables_of(*terms: Term) -> list[data.DataTable]:
    """The tables for whose rows the terms have elements."""
    return list(dict.fromkeys(column.table for column in data.columns_of(*_with_laws(terms))))


def _row_lookups(*terms: Term) -> list[tuple[Keys, Apply]]:
    """The places in the terms where a keyed list has met rows."""
    return _lookups(subterms(*_with_laws(terms)))


def _lookups(terms: Iterable[Term]) -> list[tuple[Keys, Apply]]:
    """Those that look up each row's key, with the keys that they look among."""
    return [
        (x.operator.keys, x) for x in terms if isinstance(x, Apply) and isinstance(x.operator, RowPosition)
    ]


def _by_part(keyed: dict[int, Keys], span: Span) -> dict[int, Term]:
    """Where keys come from one table, the finest decide the elements, and look up the others by their parts.

    So `r - a`, for `r[d.variant, d.device]` and `a[d.variant]`, has an element for each key of `r`.
    """
    if len(from_columns := [keys for keys in keyed.values() if keys.origins]) < 2:
        return {}
    finest = max(from_columns, key=lambda keys: (len(keys.origins[0].terms), -len(keys)))
    result = next(keys for keys in keyed.values() if keys.matches(finest))
    found: dict[int, Term] = {}
    for i, own in keyed.items():
        if own.matches(finest) or not own.origins:
            continue
        if (places := _places(own, finest)) is None:
            return {}
        rows = [key if len(finest.origins[0].terms) > 1 else (key,) for key in result.values.tolist()]
        wanted = combined([arithmetic.array([row[place] for row in rows]) for place in places])
        found[i] = positions = own.find(wanted)
        if positions.min() < 0:
            message = f"`{own.origins[0].name}` has no key `{shown(wanted[positions.argmin()])}`"
            raise BayesError(message, f"its keys are {listing(own.values)}", span)
    return found


def _places(own: Keys, finest: Keys) -> list[int] | None:
    """Where each column of `own` is among those of `finest`."""
    for part, whole in product(own.origins, finest.origins):
        if len(own.origins) == 1 and part.is_of(whole.table) and set(part.formulas) <= set(whole.formulas):
            return list(map(whole.formulas.index, part.formulas))
    return None


def _shared_table(keys: Sequence[Keys]) -> list[data.DataTable]:
    """Lists keyed by different columns of one table, as the effects in `a + b` are, meet in its rows."""
    tables = {origin.table for each in keys for origin in each.origins}
    if len(tables) != 1 or all(each.matches(keys[0]) for each in keys):
        return []
    return list(tables) if all(each.origins and each.origins[0].is_by_row for each in keys) else []


def _by_row(
    operands: Sequence[Quantity], keyed: dict[int, Keys], tables: Sequence[data.DataTable], span: Span
) -> dict[int, Term]:
    """For each keyed operand that the rows have a key for, the position of each row's key."""
    keyed = {i: keys for i, keys in keyed.items() if not has_rows(operands[i].term)}
    found = {i: place for i, keys in keyed.items() if (place := row_position(keys, tables, span))}
    lookups = [*_lookups(found.values()), *_row_lookups(*(operand.term for operand in operands))]
    for i, keys in keyed.items():
        for covered, lookup in lookups:
            if i not in found and keys.covers(covered):
                found[i] = keys.position(*lookup.arguments)
    return found


def row_position(keys: Keys, tables: Sequence[data.DataTable], span: Span) -> Term | None:
    """The position of each row's key, if the keys come from one of the tables. Otherwise None."""
    for table in tables:
        origins = {origin.formulas: origin for origin in keys.origins if origin.is_of(table)}
        if len(origins) > 1:
            first, second, *_ = (origin.indexed(table) for origin in origins.values())
            message = f"the keys of this list come from several columns of `{table.name}`"
            raise BayesError(message, f"say which key each row takes, as in `{first}` and `{second}`", span)
        for origin in origins.values():
            return RowPosition(keys)(*origin.terms_in(table))
    return None


def _check_positions(
    keys: Keys, lists: Sequence[Quantity], tables: Sequence[data.DataTable], span: Span
) -> None:
    """Refuses to pair keys with positions where a reader could take their order for another."""
    plain = any(not (x.keys and x.keys.matches(keys)) and not _is_uniform(x.term) for x in lists)
    for origin in keys.origins if plain or tables else ():
        if not origin.appear_as(keys):
            raise _out_of_order(keys, origin, tables, span)
    for table in tables:
        if column := _column_in_other_order(keys, table):
            name = keys.origins[0].name if keys.origins else "LIST"
            message = f"the keys {listing(keys.values)} come in another order in the rows of `{table.name}`"
            raise BayesError(message, f"give each row its own key, as in `{name}[{column.words}]`", span)


def _out_of_order(keys: Keys, origin: KeyOrigin, tables: Sequence[data.DataTable], span: Span) -> BayesError:
    other = f"the rows of `{tables[0].name}`" if tables else "a plain list"
    message = (
        f"the keys of `{origin.name}` ({listing(keys.values, 6)}) are not in the order of `{origin.words}`, "
        f"so it is not clear how they pair up with {other}"
    )
    if tables:
        return BayesError(message, f"give each row its own key, as in `{origin.indexed(tables[0])}`", span)
    hint = (
        f"write `{origin.indexed(origin.table)}` for the order of the rows, "
        f"or give the list its keys, as in `{{{listing(keys.values[:1])}: …}}`"
    )
    return BayesError(message, hint, span)


def _is_uniform(term: Term) -> bool:
    """Whether all the elements are the same, so that their order cannot matter."""
    if size_of(term) is None:
        return True
    if isinstance(term, np.ndarray):
        return bool(np.all(term == term[:1]))
    if type(term) is Outcome:
        return all(map(_is_uniform, term.law.terms))
    if applies(term, vectors.stack):
        return len(set(term.arguments)) == 1
    return applies(term, vectors.take) and any(map(_is_uniform, term.arguments))


def _column_in_other_order(keys: Keys, table: data.DataTable) -> data.Column | None:
    """A column that holds just these keys, in another order. Any column may hold 1, 2, 3… by chance."""
    columns: Sequence[data.Column] = table.columns
    if np.array_equal(keys.values, np.arange(1, len(keys) + 1)):
        names = {column.name for origin in keys.origins for column in data.columns_of(*origin.terms)}
        columns = [column for column in columns if column.name in names]
    if not columns or keys.parts or data.row_count(table, data.Reads()) != len(keys):
        return None
    for column in columns:
        with suppress(BayesError):  # A column that cannot be read holds no keys.
            found = as_array(*data.materialise([keys.position(column)], data.Reads()))
            if np.any(np.diff(found) < 0) and np.array_equal(np.sort(found), np.arange(len(keys))):
                return column
    return None


def row_keys(quantity: Quantity) -> tuple[Keys, Term] | None:
    """The keys that a list with rows keeps if each has one row, and the position of each row's key."""
    if not has_rows(quantity.term):
        return None
    if quantity.keys is not None:
        return quantity.keys, np.arange(len(quantity.keys))
    return next(iter(_row_lookups(quantity.term)), None)
