"""Putting the answers of the cases back together."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.table import Table
from bayeslang.errors import no_mean
from bayeslang.inference.cases.parts import WeightedCases
from bayeslang.inference.closed_forms.marginals import closed_marginal
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term, variables_of
from bayeslang.model.ranges import declared_order, is_discrete
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.weight import Weight

_FEW = 8


def average(parts: list[Estimate], weights: Weight | None) -> Estimate:
    if weights is None:
        return parts[0]
    infinite = {part.value: part for part in parts if np.isinf(to_float(part.value))}
    if len(infinite) > 1:
        raise no_mean()
    if infinite:
        return infinite.popitem()[1]
    return weights.average(Estimate.stack(parts))


def variance(solved: WeightedCases) -> Estimate:
    """By the law of total variance."""
    cases, weights = solved
    if weights is None:
        return cases[0].solver.variance(*cases[0].terms)
    means = [case.solver.mean(*case.terms) for case in cases]
    centre = average(means, weights)
    if np.isinf(to_float(centre.value)):
        return centre._replace(value=np.inf)
    parts = zip(cases, (mean.minus(centre) for mean in means), strict=True)
    return average([case.solver.variance(*case.terms).plus(gap.times(gap)) for case, gap in parts], weights)


def sample(solved: WeightedCases, count: int, rng: "np.random.Generator") -> list[Array]:
    cases, weights = solved
    shares = np.ones(1) if weights is None else np.exp(weights.log)
    counts = rng.multinomial(count, shares / shares.sum()).tolist()
    parts = [case.solver.sample(case.terms, n, rng) for case, n in zip(cases, counts, strict=True) if n]
    order = rng.permutation(count)
    return [np.concatenate(column)[order] for column in zip(*parts, strict=True)]


def marginal(term: Term, solved: WeightedCases) -> Marginal:
    cases, weights = solved
    if weights is not None and len(variables_of(cases[0].terms)) == 2 and not is_discrete(term):
        from bayeslang.inference.cases.ranking import merged

        if case := merged(cases, weights):
            return case.solver.marginal(*case.terms)
    parts = [closed_marginal(c.terms[0], c.network) or c.solver.marginal(*c.terms) for c in cases]
    return parts[0] if weights is None else _mixed(parts, weights, term)


def _mixed(parts: list[Marginal], weights: Weight, term: Term) -> Marginal:
    from bayeslang.distributions.mixture import Mixture

    first = parts[0]
    # A sampled table of numbers knows more than its cells do. Labels have nothing else.
    if all(type(part) is Table for part in parts) or any(isinstance(x, Table) and x.labelled for x in parts):
        atoms = [(weights[i], found) for i, part in enumerate(parts) if (found := part.atoms())]
        values = arithmetic.joined([found.values for _, found in atoms])
        shares = Weight.joined([weight * found.weights for weight, found in atoms])
        order = declared_order(term, values)
        return Table(values[order], shares[order])
    if isinstance(first, Family) and all(type(part) is type(first) for part in parts):
        columns = list(zip(*(part.values for part in parts), strict=True))  # type: ignore[attr-defined]
        if all(len(set(column)) == 1 for column in columns):
            return first
        if len(parts) > _FEW:
            return Mixture.over(
                type(first)(*(to_float(arithmetic.array(column)) for column in columns)), weights
            )
    return Mixture.of(parts, weights)


def outcomes(
    marginal_of: Callable[[Term], Marginal], probability: Callable[[Term], Weight], terms: Sequence[Term]
) -> tuple[list[Array], Weight]:
    """The joint values of discrete terms, from the probability of each combination of their own values."""
    atoms = [marginal_of(term).atoms() for term in terms]
    if len(terms) == 1 and atoms[0]:
        return [atoms[0].values], atoms[0].weights
    columns: list[list[Value]] = [each.values.tolist() if each else [] for each in atoms]
    check_cells(1000 * float(np.prod([len(column) for column in columns], dtype=float)))
    rows, shares = [], []
    for row in product(*columns):
        check_time()
        if not (share := probability(ops.both(*map(ops.equal, terms, row)))).is_zero:
            rows.append(row)
            shares.append(share)
    return [arithmetic.array(column) for column in zip(*rows, strict=True)], Weight.stack(shares)
