"""The probabilities of a finite law's values, as terms in its parents."""

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Term
from bayeslang.model.laws import Categorical, Law, Mixture, PointMass, Switch
from bayeslang.model.laws.parametric import is_event_law
from bayeslang.numerics.arithmetic import Value

FEW_VALUES = 400


def masses(law: Law) -> dict[Value, Term] | None:
    """The probability of each value of a law that has few."""
    values = law.possible_values if law.is_discrete else None
    if values is None or len(values) > FEW_VALUES:
        return None
    return {value: mass(law, value) for value in values.tolist()}


def mass(law: Law, value: Value) -> Term:
    if isinstance(law, Categorical):
        values = law.values.tolist()
        if value not in values:
            return 0
        shares = law.probabilities
        return ops.divide(1, len(values)) if shares is None else vectors.take(shares, values.index(value))
    if is_event_law(law):
        return law.parameters[0] if value == 1 else ops.subtract(1, law.parameters[0]) if value == 0 else 0
    if isinstance(law, PointMass):
        return ops.where(ops.equal(law.value, value), 1, 0)
    if isinstance(law, Switch):
        return ops.select(law.index, *(mass(branch, value) for branch in law.branches))
    if isinstance(law, Mixture):
        parts = zip(law.weights, law.components, strict=True)
        return ops.add(*(ops.multiply(weight, mass(part, value)) for weight, part in parts))
    from bayeslang.inference.functionals import functional

    return 0 if isinstance(value, str) else functional("pdf", law, value)
