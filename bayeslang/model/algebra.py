"""The structure of a term: is it affine or a monomial in some variables, and what is its derivative?"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple, TypeGuard, cast

import numpy as np

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import (
    Apply,
    Expr,
    Term,
    Variable,
    Walk,
    applies,
    mentions,
    rewriter,
    rule_of,
    size_of,
    substitute,
)
from bayeslang.numerics.arithmetic import are_labels
from bayeslang.numerics.limits import check_time


class AffineForm(NamedTuple):
    """`offset + Σ slope × atom`, where an atom is a variable or `take(variable, constant positions)`."""

    offset: Term
    slopes: dict[Expr, Term]

    def scaled(self, scale: Callable[[Term], Term]) -> "AffineForm":
        return AffineForm(scale(self.offset), {atom: scale(slope) for atom, slope in self.slopes.items()})


def affine(term: Term, variables: Collection[Variable]) -> AffineForm | None:
    """`term` as an affine function of `variables`, with offset and slopes free of them."""
    if not isinstance(term, Expr) or term.variables.isdisjoint(variables):
        return AffineForm(term, {})
    if not isinstance(term, Apply) or is_element(term):
        return AffineForm(0, {term: 1})
    check_time()
    operator, arguments = term.operator, term.arguments
    inside = [a for a in arguments if isinstance(a, Expr) and not a.variables.isdisjoint(variables)]
    if operator is ops.add:
        return _combined(arguments, variables, ops.add)
    if operator is vectors.stack:
        return _combined(arguments, variables, vectors.stack)
    if operator is ops.select and arguments[0] is not inside[0]:
        return _combined(arguments[1:], variables, lambda *branches: ops.select(arguments[0], *branches))
    if operator is vectors.total:
        return affine(ops.add(*vectors.elements(arguments[0])), variables)
    linear = operator is ops.multiply or (
        operator in (ops.divide, vectors.take) and inside[0] is arguments[0]
    )
    if not linear or len(inside) > 1 or (form := affine(inside[0], variables)) is None:
        return None
    if operator is vectors.take and any(atom.size is not None for atom in form.slopes):
        return affine(vectors.take(vectors.stack(*vectors.elements(inside[0])), arguments[1]), variables)
    scaled = form.scaled(lambda part: operator(*(part if a is inside[0] else a for a in arguments)))
    return scaled._replace(offset=0) if operator is ops.divide and ops.is_number(form.offset, 0) else scaled


def collected(term: Term) -> Term:
    """With like parts of each affine subterm or inequality gathered, so that they cancel exactly."""
    if not isinstance(term, Apply) or (any(v.size for v in term.variables) and needs_draws(term)):
        return term  # A sum over a vector of draws stays one.
    return rewriter(_gathered)(term)


def needs_draws(term: Term) -> bool:
    """Whether a question about it is sampled, however few its unknowns."""
    return any(part.operator.rules.get("needs_draws") for part in applications(term))


def _gathered(term: Term) -> Term | None:
    if not isinstance(term, Apply) or is_element(term):
        return term
    if _may_be_label(term):
        return None
    compares = term.operator in (ops.less, ops.at_most)
    form = affine(ops.subtract(*term.arguments) if compares else term, term.variables)
    if form is None:
        return None
    moving = ops.add(*(ops.multiply(slope, atom) for atom, slope in form.slopes.items()))
    return term.operator(moving, ops.negate(form.offset)) if compares else ops.add(form.offset, moving)


def _may_be_label(term: Term) -> bool:
    """A list of labels, or a choice among some, is no sum of its parts."""
    if isinstance(term, Apply):
        picks = rule_of(term, "picks")
        return bool(picks) and any(map(_may_be_label, term.arguments[picks]))
    if not isinstance(term, Expr):
        return are_labels(term)
    law = getattr(term, "law", None)
    return bool(law and law.is_discrete and not law.is_whole and are_labels(law.possible_values))


def is_element(term: Term) -> TypeGuard[Apply]:
    """Whether `term` is `take(variable, constant positions)`."""
    return (
        applies(term, vectors.take)
        and isinstance(term.arguments[0], Variable)
        and not isinstance(term.arguments[1], Expr)
    )


def _combined(
    terms: tuple[Term, ...], variables: Collection[Variable], combine: Callable[..., Term]
) -> AffineForm | None:
    """The affine form of `combine(*terms)`, for a `combine` that is linear."""
    offsets, atoms, columns = [], {}, dict[Expr, dict[int, Term]]()  # type: ignore[var-annotated]
    for position, term in enumerate(terms):
        if (form := affine(term, variables)) is None:
            return None
        offsets.append(form.offset)
        for atom, slope in form.slopes.items():
            columns.setdefault(atoms.setdefault(_identity(atom), atom), {})[position] = slope
    if combine is ops.add:
        return AffineForm(ops.add(*offsets), {atom: ops.add(*row.values()) for atom, row in columns.items()})
    slopes = {atom: combine(*(row.get(i, 0) for i in range(len(terms)))) for atom, row in columns.items()}
    return AffineForm(combine(*offsets), slopes)


def _identity(atom: Expr) -> object:
    if not isinstance(atom, Apply):
        return atom
    variable, index = atom.arguments
    return variable, index.tobytes() if isinstance(index, np.ndarray) else index


def same(a: Term, b: Term) -> bool:
    """Whether two terms are written alike."""
    if a is b:
        return True
    if isinstance(a, Apply) and isinstance(b, Apply):
        check_time()
        return a.operator is b.operator and a.variables == b.variables and all_same(a.arguments, b.arguments)
    if isinstance(a, Expr) or isinstance(b, Expr):
        return False
    return size_of(a) == size_of(b) and bool(np.all(a == b))


def all_same(a: Sequence[Term], b: Sequence[Term]) -> bool:
    return len(a) == len(b) and all(map(same, a, b))


def structure(term: Term) -> object:
    """A key that small terms share if they are written alike. A large one is its own key."""
    if isinstance(term, Apply) and term.depth <= 5 and len(term.arguments) <= 8:
        return term.operator, *map(structure, term.arguments)
    if isinstance(term, np.ndarray):
        return term.dtype, tuple(term.tolist()) if len(term) <= 100 else object()
    return term if isinstance(term, Expr) else (type(term), term)


def subterms(*terms: Term) -> Iterator[Expr]:
    """Each expression within `terms`, once."""
    seen: set[Expr] = set()
    pending = list(reversed(terms))
    while pending:
        term = pending.pop()
        if isinstance(term, Expr) and term not in seen:
            seen.add(term)
            yield term
            if isinstance(term, Apply):
                pending += term.arguments[::-1]


def applications(*terms: Term) -> Iterator[Apply]:
    """Each use of an operator within `terms`, once."""
    return (part for part in subterms(*terms) if isinstance(part, Apply))


def mentions_of(variable: Variable, terms: Sequence[Term]) -> list[Expr]:
    """Each place where terms use a vector: `take` of it at constant positions, or else the vector itself."""
    users = (part for part in applications(*terms) if any(x is variable for x in part.arguments))
    whole = [variable for term in terms if term is variable]
    return [*whole, *(part if is_element(part) else variable for part in users)]


def positions_in(mention: Expr) -> list[int]:
    positions = mention.arguments[1] if isinstance(mention, Apply) else range(mention.size or 0)
    return list(np.ravel(positions).tolist())


def derivative(term: Term, variable: Variable) -> Term:
    """The derivative of a term in a scalar variable, between its kinks and jumps."""

    def chain_rule(part: Term, slope: Walk[Term]) -> Term:
        if not is_function_of(part, variable) or "is_step" in (rules := part.operator.rules):
            return 0
        arguments = list(part.arguments)
        if linear := rules.get("linear_in"):
            arguments[linear] = (_spread_like(x, slope(x)) for x in arguments[linear])
            return part.operator(*arguments)
        if (rule := rules.get("derivative")) is None:
            return _central_difference(part, variable)
        moving = (i for i, argument in enumerate(arguments) if mentions(argument, variable))
        return ops.add(*(_times(cast(Term, rule(i, *arguments)), slope(arguments[i])) for i in moving))

    return Walk[Term](chain_rule, {variable: 1})(term)


def is_function_of(term: Term, variable: Variable) -> TypeGuard[Apply]:
    return isinstance(term, Apply) and variable in term.variables


def _spread_like(term: Term, slope: Term) -> Term:
    return ops.spread(slope, size_of(term))


def _times(factor: Term, slope: Term) -> Term:
    """A branch that is not taken may have no slope, so an event selects and does not multiply."""
    return (
        ops.where(factor, slope, 0)
        if rule_of(factor, "is_step") and not rule_of(factor, "inverse")
        else ops.multiply(factor, slope)
    )


def _central_difference(term: Term, variable: Variable) -> Term:
    """A fourth-order difference, good to about ten digits, for operators with no formula."""
    step = ops.multiply(2e-4, ops.maximum(fn.absolute(variable), 1e-8))
    shifted = [substitute(term, {variable: ops.add(variable, ops.multiply(k, step))}) for k in (-2, -1, 1, 2)]
    return ops.divide(ops.add(*map(ops.multiply, (1, -8, 8, -1), shifted)), ops.multiply(12, step))


def degree(term: Term, variable: Variable) -> float:
    """The degree as a polynomial; infinite if it is not one."""

    def rule(part: Term, of: Walk[float]) -> float:
        if not is_function_of(part, variable):
            return 0
        operator, arguments = part.operator, part.arguments
        if operator is ops.add or operator is ops.multiply:
            return max(map(of, arguments)) if operator is ops.add else sum(map(of, arguments))
        if operator is ops.power and type(arguments[1]) is int and arguments[1] > 0:
            return of(arguments[0]) * arguments[1]
        if operator is ops.select and not mentions(arguments[0], variable):
            return max(map(of, arguments[1:]))
        return of(arguments[0]) if operator is ops.divide and not mentions(arguments[1], variable) else np.inf

    return Walk(rule, {variable: 1.0})(term)
