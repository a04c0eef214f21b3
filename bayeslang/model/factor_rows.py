"""A factor's rows, in groups that mention the same variables; and single draws as the rows of one factor."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import cast

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import structure
from bayeslang.model.expression import Apply, Term, Walk, applies, size_of, variables_of
from bayeslang.model.factors import Censored, Factor, Observation, ObservedDraws
from bayeslang.model.laws import Categorical, Law, Mixture, Parametric, PointMass, Switch, Truncated
from bayeslang.model.rolling import pattern, rolled
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.limits import check_time


def by_variables(factor: Factor) -> Iterator[Factor]:
    """Factors with the same product, one for each group."""
    keys = [key for term in factor.terms if size_of(term) == factor.size for key in _row_keys(term)]
    groups = row_groups(keys)[0] if keys and factor.size else np.zeros(factor.size or 0, dtype=np.intp)
    if not groups.any() and factor.size != 1:
        yield factor
        return
    order = np.argsort(groups, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        check_time()
        yield factor.rows(rows if len(rows) > 1 else int(rows[0]))


def equal_rows(terms: Iterable[Term], size: int) -> tuple[Array, Array]:
    """As `row_groups`, for the rows in which each of the terms is written alike."""
    columns = [np.zeros(size, dtype=np.intp)]

    def note(term: Term, inside: Walk[None]) -> None:
        if size_of(term) != size:
            return
        if isinstance(term, Apply) and (term.operator.elementwise or applies(term, vectors.take)):
            list(map(inside, term.arguments[not term.operator.elementwise :]))
        else:
            columns.append(term if isinstance(term, np.ndarray) else np.arange(size))

    list(map(Walk(note), terms))
    return row_groups(columns)


def kind_of_draw(factor: Factor) -> Hashable | None:
    """A key that single known draws share if they can be the rows of one factor; None for anything else."""
    if (
        not isinstance(factor, (Observation, Censored))
        or factor.size is not None
        or variables_of(factor.data)
    ):
        return None
    law, kind = factor.law, (factor.variables, isinstance(factor, Censored))
    return kind, cast(Hashable, law.family) if type(law) is Parametric else law_structure(law)


def shape_of_draw(draw: ObservedDraws) -> Hashable:
    """A key that single known draws share if they differ only in constants, which become lists."""
    law, kind = draw.law, cast(Hashable, type(draw))
    if type(law) is Parametric:
        return kind, cast(Hashable, law.family), *map(pattern, law.terms)
    return kind, law_structure(law)


def law_structure(law: Law) -> Hashable:
    """A key that laws share if they are written alike. One of a rarer kind is its own key."""
    if type(law) not in (Parametric, Truncated, Categorical, PointMass, Mixture, Switch):
        return law
    own = structure(law.values) if type(law) is Categorical else getattr(law, "family", None)
    return type(law), own, *map(law_structure, law.alternatives), *map(structure, law.terms)


def as_rows(draws: Sequence[Factor], merges: bool = True) -> Factor:
    """Single draws of one kind. If it `merges`, equal ones make one row, with their weights added."""
    first = cast(ObservedDraws, draws[0])
    rows: dict[object, tuple[Term, ...]] = {}
    for *terms, weight in (draw.terms for draw in draws):
        key = tuple(map(structure, terms)) if merges else len(rows)
        rows[key] = (*terms, ops.add(rows[key][-1], weight) if key in rows else weight)
    columns = list(zip(*rows.values(), strict=True))
    law, split = first.law, len(first.law.terms)
    if type(law) is Parametric:
        law = Parametric(law.family, *map(_joined, columns[:split]))
    values, *others = columns[split:]
    return type(first)(law, vectors.stack(*values), *map(_joined, others))


def _joined(terms: Sequence[Term]) -> Term:
    return terms[0] if len(set(map(structure, terms))) == 1 else rolled(terms)


def _row_keys(term: Term) -> list[Array]:
    """Whole numbers, one an element, that are all equal for two elements only if they mention the same."""
    if not isinstance(term, Apply) or term.size is None:
        return []
    first = term.arguments[0]
    if term.operator is vectors.stack:
        return [np.arange(term.size)]
    if term.operator is vectors.take:
        index = term.arguments[1]
        return [key[index] for key in _row_keys(first)] if isinstance(index, np.ndarray) else _row_keys(index)
    keys = [key for argument in term.arguments for key in _row_keys(argument)]
    return (
        [*keys, first.astype(np.intp)]
        if term.operator is ops.select and isinstance(first, np.ndarray)
        else keys
    )
