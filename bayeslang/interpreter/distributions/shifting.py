"""Arithmetic on a distribution, as in `start + weibull(k, s)`: it can be shifted and scaled."""

from bayeslang.distributions.parameters import POSITIVE
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.domain_checks import check_whole, check_within
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions.finite_laws import masses
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.values.kinds import NUMBER, NUMERIC
from bayeslang.interpreter.values.types import Distribution, Quantity
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term
from bayeslang.model.laws import Law, Mixture, Parametric, PointMass
from bayeslang.model.laws.shifted import shifted
from bayeslang.model.ranges import is_whole, sign


def moved(scope: Scope, drawn: Distribution, shift: Quantity, factor: Quantity, span: Span) -> Distribution:
    """The distribution of `shift + factor × X`."""
    if drawn.kind not in NUMERIC or drawn.of_counts:
        raise _no_family(span)
    (shift, factor), (drawn,), keys = conversions.aligned_with_laws([shift, factor], [drawn], span)
    return Distribution(_law(scope, drawn.law, shift.term, factor.term, span), NUMBER, keys)


def _no_family(span: Span) -> BayesError:
    hint = "name a draw from it, as in `prior x ~ …`, and use that"
    return BayesError(
        f"only a family of numbers can be shifted or scaled, unlike in {quoted(span)}", hint, span
    )


def _law(scope: Scope, law: Law, shift: Term, factor: Term, span: Span) -> Law:
    direction = sign(factor) or 1
    stretch = ops.multiply(direction, factor)
    stays_whole = law.is_count and ops.is_number(stretch, 1) and is_whole(shift)
    if isinstance(law, Mixture):
        return Mixture(tuple(_law(scope, part, shift, factor, span) for part in law.components), law.weights)
    if isinstance(law, PointMass):
        return PointMass(ops.add(shift, ops.multiply(factor, law.value)))
    if not stays_whole and (table := masses(law)):
        return _law(scope, Mixture(tuple(map(PointMass, table)), tuple(table.values())), shift, factor, span)
    if not isinstance(law, Parametric):
        raise _no_family(span)

    def changes_sign(_: int | None) -> BayesError:
        message = f"the factor in {quoted(span)} must be always above 0, or always below"
        return BayesError(message, "restrict the priors with `where`, or use `abs`", span)

    def leaves_whole_numbers(_: int | None) -> BayesError:
        message = f"a count can only be shifted by a whole number or negated, unlike in {quoted(span)}"
        return BayesError(message, "scale the data, or name a draw from the family and scale that", span)

    check_within(scope, stretch, POSITIVE, changes_sign)
    if law.is_count:
        if not ops.is_number(stretch, 1):
            raise leaves_whole_numbers(None)
        check_whole(scope, shift, leaves_whole_numbers)
    return shifted(law, shift, stretch, direction)
