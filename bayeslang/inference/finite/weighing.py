"""Probabilities and means from the cells of a joint table."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.distributions.table import Table
from bayeslang.inference.finite.beliefs import Joint
from bayeslang.inference.finite.cells import Exact, Link, Numbers, Tensor
from bayeslang.inference.finite.contraction import contract, numbers
from bayeslang.inference.finite.grid import distinct
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import EPSILON, Array
from bayeslang.numerics.weight import ONE, ZERO, Weight

_ROW, _GROUP = Variable("row"), Variable("group")


def total(cells: Numbers) -> Weight:
    return numbers(contract([Tensor((_ROW,), cells)], (), exact=True).cells).absolute()


def relative(joint: Joint) -> Weight:
    """Weights that are proportional to the probabilities."""
    cells = joint.cells
    return Weight.of(cells.array) if isinstance(cells, Exact) and not joint.cut else cells.rounded.weight()


def table(joint: Joint) -> Table:
    joint = merged(joint) if joint.columns[0].dtype.kind == "f" else joint
    return Table(joint.columns[0], relative(joint))


def share(joint: Joint) -> Weight:
    """The probability that the one column is true."""
    holds, cells = joint.columns[0] != 0, joint.cells
    if isinstance(cells, Exact) and not joint.cut:
        return Weight.of(Fraction(cells.array[holds].sum(), cells.array.sum()))
    possible = cells.positive
    if not (possible & holds).any() or not (possible & ~holds).any():
        certain = ONE if (possible & holds).any() else ZERO
        return certain.rounded() if joint.cut else certain
    yes, no = (_part(cells.rounded, rows) for rows in (holds, ~holds))
    # As odds, so that the logarithm of a probability next to 1 keeps its digits.
    log = -float(np.logaddexp(0.0, no.log - yes.log))
    return Weight(log, float((yes.log_error + no.log_error) * -math.expm1(log)) + 2 * EPSILON)


def _part(cells: Numbers, rows: Array) -> Weight:
    part = cells.moved(lambda array: array[rows])
    part.shift = 0
    return total(part)


def merged(joint: Joint) -> Joint:
    """With each row once."""
    groups = np.zeros(len(joint.cells.array), dtype=np.intp)
    for column in joint.columns:
        values, positions = distinct(column)
        groups = distinct(groups * len(values) + positions)[1]
    count = int(groups.max()) + 1
    firsts = np.empty(count, dtype=np.intp)
    firsts[groups] = np.arange(len(groups))
    tensors = [Tensor((_ROW,), joint.cells), Tensor((_ROW, _GROUP), Link(groups, count))]
    cells = numbers(contract(tensors, (_GROUP,), exact=True).cells)
    return Joint([column[firsts] for column in joint.columns], cells, joint.cut)


def outcomes(joint: Joint) -> tuple[list[Array], Weight]:
    """The rows of positive probability, each once, and their probabilities."""
    columns, cells, cut = merged(joint)
    possible = cells.positive
    cells = cells.moved(lambda array: array[possible])
    if isinstance(cells, Exact) and not cut:
        return [column[possible] for column in columns], Exact(cells.array, cells.array.sum()).weight()
    cells = cells.rounded
    cells.shift = 0
    return [column[possible] for column in columns], cells.weight() / total(cells)
