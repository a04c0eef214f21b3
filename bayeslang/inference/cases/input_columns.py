"""The values of some inputs, a row for each member of a batch, and the evidence in each row."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayeslang.inference.network import Network
from bayeslang.model.expression import (
    Point,
    Term,
    Variable,
    variables_of,
)
from bayeslang.model.factors import Factor
from bayeslang.model.inputs import Input
from bayeslang.model.laws import Law
from bayeslang.numerics.arithmetic import Array, are_labels, to_float
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.weight import ONE, Weight

InputColumns = Mapping[Variable, Array]
"""The values of each input, a row for each member of the batch."""


def row_count(columns: InputColumns) -> int:
    return max(map(len, columns.values()), default=1)


def distinct_rows(columns: InputColumns, used: frozenset[Variable]) -> tuple[Array, dict[Variable, Array]]:
    """The distinct rows of the inputs that are used, and each row's place among them."""
    own = {variable: values for variable, values in columns.items() if variable in used}
    if not own:
        return np.zeros(row_count(columns), dtype=np.intp), {}
    places, firsts = row_groups(list(own.values()))
    return places, {
        v: x[firsts] if are_labels(x) else np.asarray(to_float(x[firsts])) for v, x in own.items()
    }


def evidence_by_row(
    laws: dict[Variable, Law], factors: Sequence[Factor], columns: InputColumns, sources: Sequence[Term] = ()
) -> Weight:
    """The factors with the variables of `laws` summed or integrated out, for each row."""
    used = variables_of(
        v for each in (*(f.variables for f in factors), *(x.parents for x in laws.values())) for v in each
    )
    places, distinct = distinct_rows(columns, used)
    point, network = Point(distinct or {Input(0): np.zeros(1)}, 1), Network(laws, tuple(factors))
    if not factors or not laws:
        found = math.prod((factor.likelihood(point) for factor in factors), start=ONE)
    elif network.is_discrete:
        from bayeslang.inference.elimination.nested import evidence_at

        found = evidence_at(network, point)
    else:
        from bayeslang.inference.quadrature.batches import batch_evidence

        found = batch_evidence(network, point, sources)
    return found.rounded().rearranged(lambda values: np.broadcast_to(values, point.count)[places])
