"""Calls of `mvnormal` and `lkj`, and the matrices that they take and give."""

from collections.abc import Sequence

from bayeslang.distributions.parameters import POSITIVE, Parameter
from bayeslang.errors import BayesError, LimitError, Span
from bayeslang.interpreter.context.domain_checks import check_never, has_laws
from bayeslang.interpreter.context.scope import Scope, guarded
from bayeslang.interpreter.distributions.parameters import check_parameter
from bayeslang.interpreter.operands import conversions, lists
from bayeslang.interpreter.operands.arguments import matched
from bayeslang.interpreter.values.inspection import is_constant, keys_of
from bayeslang.interpreter.values.types import Correlations, Items, JointNormal, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import mismatch, plural, quoted
from bayeslang.model import multivariate, vectors
from bayeslang.model import operators as ops
from bayeslang.model.algebra import same
from bayeslang.model.expression import Expr, Term, always, applies
from bayeslang.model.probing import can_leave
from bayeslang.numerics import arithmetic
from bayeslang.numerics.interval import LINE, Interval
from bayeslang.syntax import tree

MOST_PARTS = 20
"""Those that are written out one by one, at a cost of the cube of their number."""
_PROBED_CELLS = 100_000
_FORMS = (("mean", "covariance"), ("mean", "sd", "correlation"))
_CORRELATION = Parameter("correlation", Interval(-1, 1, False, False))


def mvnormal(scope: Scope, node: tree.Call) -> JointNormal:
    which, (first, *rest) = matched(node, _FORMS)
    mean, value, span = _parts(scope, first, Parameter("mean", LINE)), scope.value(rest[-1]), rest[-1].span
    size = lists.length(mean)
    sd = _parts(scope, rest[0], Parameter("sd", POSITIVE)) if which else lists.listed([Quantity(1)] * size)
    if lists.length(sd) != size:
        raise BayesError(
            f"`mean` has {plural(size, 'part')}, but `sd` has {lists.length(sd)}", None, rest[0].span
        )
    if which and size == 2 and isinstance(value, Quantity) and not (value.keys and value.keys.parts):
        rho = conversions.as_number(value, span)
        check_parameter(scope, "mvnormal", _CORRELATION, rho.term, span)
        return JointNormal(mean, sd, lists.listed([Quantity(1), rho, rho, Quantity(1)]))
    matrix = _entries(scope, value, size, span)
    _check_matrix(scope, matrix, size, span)
    if which:
        _check_unit_diagonal(matrix, size, span)
    return JointNormal(mean, sd, matrix)


def _parts(scope: Scope, node: tree.Expression, parameter: Parameter) -> Quantity | Items:
    """A number for each part, or for each part a list with a number for each draw."""
    value = scope.value(node)
    parts = lists.as_list(scope, lists.from_tuple(value), node.span)
    if not lists.length(parts) or (isinstance(parts, Items) and parts.present):
        raise mismatch(parts, "a list with a number for each part", node.span)
    for each in parts.items if isinstance(parts, Items) else [parts]:
        check_parameter(scope, "mvnormal", parameter, conversions.as_number(each, node.span).term, node.span)
    return parts


def _entries(scope: Scope, value: ScriptValue, size: int, span: Span) -> Quantity | Items:
    """A square matrix, row by row: from a list of lists, or from what has two sets of keys."""
    wanted = f"a matrix of {size} by {size}"
    hint = (
        "`mean` has a part for each of its rows; write it as a list of lists, such as `[[1, 0.5], [0.5, 2]]`"
    )
    if isinstance(value, Quantity) and (keys := keys_of(value)) and len(keys.parts) == 2:
        rows, columns = keys.parts
        columns = rows if set(rows) == set(columns) else columns
        places = keys.find(arithmetic.array([(row, column) for row in rows for column in columns]))
        if not len(rows) == len(columns) == size or places.min() < 0:
            raise BayesError(f"{quoted(span)} is not {wanted}", hint, span)
        return Quantity(_rolled([vectors.take(conversions.as_number(value, span).term, places)]))
    if not isinstance(value, Items) or value.present:
        raise mismatch(value, wanted, span, hint)
    listed = [lists.as_list(scope, row, span) for row in value.items]
    if len(listed) != size or any(lists.length(row) != size for row in listed):
        raise BayesError(f"{quoted(span)} is not {wanted}", hint, span)
    if any(isinstance(row, Items) for row in listed):
        return Items(tuple(conversions.as_number(x, span) for row in listed for x, _ in lists.each(row)))
    return Quantity(_rolled([conversions.as_number(row, span).term for row in listed]))


def _rolled(rows: Sequence[Term]) -> Term:
    """Vectors end to end, in as few nodes as can be."""
    if not any(isinstance(row, Expr) for row in rows):
        return arithmetic.joined(rows)  # type: ignore[arg-type]
    if (whole := vectors.whole_of(rows)) is not None and not applies(whole, vectors.stack):
        return whole
    return multivariate.joined([entry for row in rows for entry in vectors.elements(row)])


def _check_matrix(scope: Scope, matrix: Quantity | Items, size: int, span: Span) -> None:
    def error_at(_: int | None) -> BayesError:
        is_known = isinstance(matrix, Items) or matrix.is_constant
        message = f"{quoted(span)} is not {'' if is_known else 'always '}symmetric and positive definite"
        hint = (
            "for unknown correlations, declare `prior R ~ lkj(SIZE, 2)` and write `sd = …, correlation = R`"
        )
        return BayesError(message, None if is_known else hint, span)

    if isinstance(matrix, Items):  # One for each draw. Those that are not definite have no `sd` later.
        terms = [each.term for each in parts_of(matrix)]
        mirrored = all(same(terms[i * size + j], terms[j * size + i]) for i in range(size) for j in range(i))
        check_never(scope, not mirrored, error_at)
        return
    fault = guarded(ops.equal(multivariate.is_covariance(matrix.term), 0), scope.guard)
    if has_laws(fault) and can_leave(fault, Interval(0, 0), _PROBED_CELLS // size**2):
        raise error_at(None)


def _check_unit_diagonal(matrix: Quantity | Items, size: int, span: Span) -> None:
    for place in range(0, size * size, size + 1):
        entry = conversions.as_number(lists.item_at(matrix, place), span).term
        if has_laws(entry) and can_leave(entry, Interval(1 - 1e-9, 1 + 1e-9)):
            message = f"{quoted(span)} is no correlation matrix, as its diagonal is not all 1"
            raise BayesError(message, "for a covariance matrix, write `mvnormal(mean, covariance)`", span)


def parts_of(values: Quantity | Items) -> list[Quantity]:
    return [item for item, _ in lists.each(values) if isinstance(item, Quantity)]


def as_vectors(joint: JointNormal) -> tuple[Term, Term, Term] | None:
    """The mean, sd and matrix, if it has many parts, and they are better taken together."""
    mean, sd, matrix = joint
    if not (isinstance(mean, Quantity) and isinstance(sd, Quantity) and isinstance(matrix, Quantity)):
        return None
    is_many = lists.length(mean) > (MOST_PARTS if matrix.is_constant else multivariate.FEW_PARTS)
    if not is_many and not is_singular(joint):
        return None
    return _uniform(mean.term), _uniform(sd.term), matrix.term


def _uniform(vector: Term) -> Term:
    """One scalar, if all the elements are that."""
    items = vectors.elements(vector) if not isinstance(vector, Expr) or applies(vector, vectors.stack) else []
    return items[0] if len(set(items)) == 1 else vector


def is_singular(joint: JointNormal) -> bool:
    return is_constant(joint.matrix) and multivariate.is_singular(joint.matrix.term)


def operands_of(joint: JointNormal, span: Span) -> list[Quantity]:
    """Its means, sds and entries one by one, for `regressions`."""
    if lists.length(joint.mean) > MOST_PARTS:
        message = f"an `mvnormal` of more than {MOST_PARTS} parts takes one draw at a time, under one name"
        raise LimitError(message, "observe each draw in a `for`", span)
    if is_singular(joint):
        raise singular(span)
    return [part for values in joint for part in parts_of(values)]


def singular(span: Span) -> BayesError:
    hint = "some parts follow from the others: leave those out, or add a little to the diagonal"
    return BayesError(f"the matrix of {quoted(span)} is singular, so it has no density", hint, span)


def regressions(
    operands: Sequence[Quantity], size: int, span: Span, are_latent: bool = False
) -> tuple[list[Term], multivariate.Regressions]:
    """The means and the regressions, from `operands_of` once they are paired up."""
    terms = [operand.term for operand in operands]
    found = multivariate.Regressions(terms[2 * size :], terms[size : 2 * size], are_latent)
    for variance in found.variances:
        if not isinstance(variance, Expr) and not always(ops.less(0, variance)):
            raise BayesError(f"the matrix of {quoted(span)} is not positive definite", None, span)
    return terms[:size], found


def lkj(scope: Scope, node: tree.Call) -> Correlations:
    _, (first, second) = matched(node, [("size", "eta")])
    size, eta = conversions.count(scope, first, "the size of `lkj`"), conversions.number(scope, second)
    if not 2 <= size <= MOST_PARTS:
        raise BayesError(f"the size of `lkj` must be from 2 to {MOST_PARTS}, not {size}", None, first.span)
    if eta.is_list:
        raise mismatch(eta, "a single number", second.span)
    check_parameter(scope, "lkj", Parameter("eta", POSITIVE), eta.term, second.span)
    return Correlations(size, eta.term)
