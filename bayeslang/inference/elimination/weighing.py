"""Probabilities and means from the cells of a joint table."""

import numpy as np

from bayeslang.distributions.table import Table
from bayeslang.inference.elimination.cells import Link, Tensor
from bayeslang.inference.elimination.contraction import contract, numbers
from bayeslang.inference.elimination.junction_tree import Joint
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import Array, simplest
from bayeslang.numerics.distinct import distinct, row_groups
from bayeslang.numerics.weight import Weight
from bayeslang.numerics.weight_arrays import ExactWeights

_ROW, _GROUP = Variable("row"), Variable("group")
_EXACT_VALUES = 50_000
"""Up to this many distinct fractions become Python's, so that sums over them are exact."""


def table(joint: Joint) -> Table:
    joint = merged(joint) if joint.columns[0].dtype.kind == "f" else joint
    return Table(joint.columns[0], joint.cells.rounded if joint.cut else joint.cells)


def share(joint: Joint) -> Weight:
    """The probability that the one column is true."""
    holds = joint.columns[0] != 0
    return joint.cells.rounded.share(holds).rounded() if joint.cut else joint.cells.share(holds)


def merged(joint: Joint) -> Joint:
    """With each row once."""
    groups, firsts = row_groups(joint.columns)
    tensors = [Tensor((_ROW,), joint.cells), Tensor((_ROW, _GROUP), Link(groups, len(firsts)))]
    cells = numbers(contract(tensors, (_GROUP,), exact=True).cells)
    return Joint([simplest(column[firsts], _EXACT_VALUES) for column in joint.columns], cells, joint.cut)


def outcomes(joint: Joint) -> tuple[list[Array], Weight]:
    """The rows of positive probability, each once, and their probabilities."""
    columns, cells, cut = merged(joint)
    possible = cells.positive
    cells = cells.moved(lambda array: array[possible])
    if isinstance(cells, ExactWeights) and not cut:
        return [column[possible] for column in columns], ExactWeights(cells.array, cells.sum).weight()
    return [column[possible] for column in columns], cells.rounded.weight() / cells.rounded.total()


def first_largest(weights: Weight) -> int:
    if weights.exact is not None:
        return int(np.argmax(np.asarray(weights.exact)))
    error = weights.log_error
    return int(np.argmax(weights.log + error >= np.max(weights.log - error)))


def factorises(joint: Joint) -> bool | None:
    """Whether a joint table is the product of its margins; None if rounding hides the answer."""
    (a, b), weights = outcomes(joint)
    (_, rows), (_, columns) = distinct(a), distinct(b)
    shape = (rows.max() + 1, columns.max() + 1)
    if 1 in shape or (len(rows) < shape[0] * shape[1] and not joint.cut):
        return 1 in shape
    # Each cell is compared with those in the row and the column of the largest one.
    top = first_largest(weights)
    beside, above = np.full(shape[0], -1), np.full(shape[1], -1)
    beside[rows[columns == columns[top]]] = np.flatnonzero(columns == columns[top])
    above[columns[rows == rows[top]]] = np.flatnonzero(rows == rows[top])
    cells = np.flatnonzero((beside[rows] >= 0) & (above[columns] >= 0))
    beside, above = beside[rows[cells]], above[columns[cells]]
    if weights.exact is not None:
        exact = np.asarray(weights.exact)
        return bool(np.all(exact[cells] * exact[top] == exact[beside] * exact[above]))
    if joint.cut:
        # Only the bulk is free of the cut, and there every cell of a product is possible.
        bulk = weights.logs > weights.logs[top] - 10
        if len(np.unique(rows[bulk])) * len(np.unique(columns[bulk])) > len(rows):
            return False
        held = np.minimum(weights.logs[cells], np.minimum(weights.logs[beside], weights.logs[above])) > -25
        cells, beside, above = cells[held], beside[held], above[held]
    ratio = (weights[cells] * weights[top]) / (weights[beside] * weights[above])
    return False if np.any(np.abs(ratio.log) > 4 * ratio.log_error + 1e-14) else None


def only(joint: Joint, rows: Array) -> Joint:
    return Joint([column[rows] for column in joint.columns], joint.cells.moved(lambda a: a[rows]), joint.cut)
