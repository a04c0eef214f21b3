"""Lists and columns in the order of the keys of a declaration or an observation."""

from collections.abc import Sequence

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions import parameters
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.values import pairing
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import kind_of
from bayeslang.interpreter.values.types import Distribution, Quantity
from bayeslang.interpreter.values.wording import plural, quoted
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term, as_array, size_of
from bayeslang.model.laws import Dirichlet
from bayeslang.numerics.arithmetic import Array
from bayeslang.render.constants import listing, shown


def list_by_key(
    scope: Scope, quantity: Quantity, keys: Keys | None, span: Span, one_row: bool = False
) -> Quantity:
    """A list or a column with an element for each key."""
    if keys is None:
        return quantity
    if not data.has_columns(quantity.term):
        places = Quantity(np.arange(len(keys)), keys=keys)
        (own, quantity), _ = conversions.aligned([places, quantity], span)
        _check_kept(own, places, span)
    if data.has_columns(quantity.term):
        (term,), rows = _read(scope, [quantity.term], keys, span, one_row)
        kind = quantity.kind if isinstance(term, Expr) else kind_of(term)
        return Quantity(vectors.take(term, rows), kind, keys)
    return quantity


def law_by_key(scope: Scope, name: str, drawn: Distribution, keys: Keys, span: Span) -> Distribution:
    """A distribution whose parameters have an element for each key."""
    law, places = drawn.law, Quantity(np.arange(len(keys)), keys=keys)
    size = size_of(law.alphas) if isinstance(law, Dirichlet) else law.size
    if size not in (None, len(keys)) and not (keys.origins and drawn.keys and drawn.keys.origins):
        message = (
            f"`{name}` has {plural(len(keys), 'key')}, but the lists in {quoted(span)} have {size:,} elements"
        )
        raise BayesError(message, None, span)
    if isinstance(law, Dirichlet):
        law = Dirichlet(list_by_key(scope, Quantity(law.alphas, keys=drawn.keys), keys, span).term)
    elif size is not None and not any(map(data.has_columns, law.terms)):
        (own,), (paired,), _ = conversions.aligned_with_laws([places], [drawn], span)
        _check_kept(own, places, span)
        law = paired.law
    if inner := [term for term in law.terms if data.has_columns(term)]:
        read, rows = _read(scope, inner, keys, span)
        lists = dict(zip(inner, read, strict=True))
        law = law.map(lambda term: lists.get(term, term) if isinstance(term, Expr) else term).element(rows)
        parameters.check_law(scope, law, span)
    return drawn._replace(law=law, keys=keys)


def _check_kept(paired: Quantity, places: Quantity, span: Span) -> None:
    if paired is not places and paired.is_constant:
        hint = f"it needs one element for each of {listing(places.keys.values if places.keys else ())}"
        raise BayesError(f"{quoted(span)} has other keys than are needed here", hint, span)


def check_observed_once(scope: Scope, observed: Quantity, paired: Quantity, span: Span) -> None:
    """Data with keys, such as sums by group, must be neither repeated nor left out to pair with the rest."""
    if observed.keys is None or not observed.is_constant or paired is observed:
        return
    _, positions = pairing.row_keys(paired._replace(keys=None)) or (None, None)
    rows = None if positions is None else as_array(*data.materialise([positions], scope.reads))
    count = size_of(conversions.materialised(scope, paired).term)
    if count != len(observed.keys) or (rows is not None and len(np.unique(rows)) < len(rows)):
        message = f"{quoted(span)} has {plural(len(observed.keys), 'element')}, but the rest has {count:,}"
        raise BayesError(message, "each element is observed once, so group both by the same columns", span)


def _read(
    scope: Scope, terms: Sequence[Term], keys: Keys, span: Span, one_row: bool = False
) -> tuple[list[Term], Array]:
    """The terms with their columns as lists, and a row for each key. Unless `one_row`, several may agree."""
    places = Quantity(np.arange(len(keys)), keys=keys)
    lookup = conversions.aligned([places, *map(Quantity, terms)], span)[0][0].term
    parts = data.formulas(terms)
    lookup, *read = data.materialise([lookup, *terms, *parts], scope.reads)
    position = as_array(lookup)
    present, rows = np.unique(position, return_index=True)
    if len(present) < len(keys):
        key = keys.values[np.setdiff1d(places.array, present)[0]]
        raise BayesError(f"{quoted(span)} has no row for the key `{shown(key)}`", None, span)
    if one_row and len(position) > len(keys):
        key = keys.values[np.bincount(position).argmax()]
        raise BayesError(
            f"{quoted(span)} has several rows for the key `{shown(key)}`", "sum them by key first", span
        )
    for part, cells in zip(parts, map(as_array, read[len(terms) :]), strict=True):
        if np.any(differs := cells != cells[rows[position]]):
            key, column = keys.values[position[differs.argmax()]], data.columns_of(part)[0]
            message = (
                f"the rows of the key `{shown(key)}` differ in `{column.words}`, where it needs one value"
            )
            hint = "use a column that has one value for each key, or a summary of its rows"
            raise BayesError(message, hint, span)
    return read[: len(terms)], rows
