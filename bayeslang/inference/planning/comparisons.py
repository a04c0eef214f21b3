"""A continuous unknown that is only compared is integrated out, by its distribution function.

Each rewriting leaves it a law given the rest, so that a later question can still be about it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.network import MOST_AXES, Network, ancestry, width
from bayeslang.inference.planning import lowering
from bayeslang.inference.planning.plan import Plan
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import AffineForm, affine
from bayeslang.model.events import equation, without_not
from bayeslang.model.expression import (
    Apply,
    Expr,
    Point,
    Term,
    Variable,
    Walk,
    as_value,
    in_order,
    variables_of,
)
from bayeslang.model.factors import Censored, Condition, Factor, Potential
from bayeslang.model.laws import (
    Categorical,
    Law,
    Mixture,
    Parametric,
    PointMass,
    Switch,
    Truncated,
    is_gaussian,
)
from bayeslang.model.products import square
from bayeslang.model.ranges import sign
from bayeslang.model.solving import inner_point
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Number, Value, one_number
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight

_MOST_ELEMENTS = 2000
LawPiece = tuple[Weight, Value, Law]
"""Of a law: its chance, a value in it, and the law within it."""


# Compared with constants.


def in_intervals(plan: Plan, needed: Network) -> Plan | None:
    """If all that matters of the continuous unknowns is the interval that each is in, the model is finite."""
    smooth = {v: law for v, law in needed.laws.items() if not law.is_discrete}
    if not all(map(_can_be_cut, smooth.values())) or width(*smooth) > _MOST_ELEMENTS:
        return None
    if len(smooth) == len(needed.laws) and width(*smooth) <= MOST_AXES:
        return None
    equations = filter(None, map(equation, needed.conditions))
    if not variables_of(side for side, _ in equations).isdisjoint(smooth):
        return None  # That is weighed by a density, and no interval's chance.
    sources: list[Factor | Law] = [*needed.factors, *needed.laws.values()]
    mentions = [*plan.terms, *(term for source in sources for term in source.terms)]
    if (events := _comparisons(mentions, smooth)) is None:
        return None
    for vector in (variable for variable in smooth if variable.size is not None):
        return plan.rewritten(*lowering.with_scalars(plan.network, vector, plan.terms or [vector]))
    if (cuts := _cuts(events)) is None:
        return None
    values, laws, factors = {}, dict[Variable, Law](), []
    for variable, law in smooth.items():
        chances, examples, parts = zip(*_pieces(law, sorted(cuts[variable])), strict=True)
        index = Variable(variable.name, law=Categorical(np.arange(len(parts))))
        factors.append(Potential(partial(_at, Weight.stack(chances) * Weight.of(len(parts))), index))
        values[variable] = vectors.take(arithmetic.array(examples), index)
        laws |= {index: index.law, variable: Switch(index, parts)}
    finite = Plan(needed, plan.terms).rewritten(needed.substituted(values), values)
    laws = plan.network.laws | finite.network.laws | laws
    network = Network(ancestry(laws, laws), (*finite.network.factors, *factors))
    return plan.rewritten(network, terms=finite.terms, summed=(*plan.summed, *smooth))


def _at(weights: Weight, index: Value) -> Weight:
    return weights[np.asarray(index, dtype=np.intp)]


def _can_be_cut(law: Law) -> bool:
    if law.parents or not law.is_proper:
        return False
    if isinstance(law, Mixture):
        return all(map(_can_be_cut, law.components))
    return isinstance(law, PointMass | Categorical) or (law.has_formula and not law.has_atoms)


def _comparisons(terms: Sequence[Term], smooth: dict[Variable, Law]) -> list[Apply] | None:
    """Those through which the terms see the continuous unknowns, if they see them in no other way."""
    found: list[Apply] = []

    def is_hidden(term: Term, inside: Walk[bool]) -> bool:
        if not isinstance(term, Expr) or term.variables.isdisjoint(smooth):
            return True
        if not isinstance(term, Apply):
            return False
        is_of_one = len(term.variables) == 1 or term.size is not None
        if term.operator in ops.COMPARISONS and is_of_one and term.variables <= smooth.keys():
            found.append(term)
            return True
        return all(map(inside, term.arguments))

    return found if all(map(Walk(is_hidden), terms)) else None


def _cuts(comparisons: list[Apply]) -> dict[Variable, set[Number]] | None:
    """The values of each unknown at which one of the comparisons may change."""
    cuts: dict[Variable, set[Number]] = defaultdict(set)
    for event in (x for each in comparisons for x in vectors.rows(each)):
        if not isinstance(event, Apply):
            continue
        variable, *others = event.variables
        form = None if others else affine(ops.subtract(*event.arguments), {variable})
        if form is None:
            return None
        for slope in (x for x in form.slopes.values() if x != 0):
            cuts[variable].add(one_number(as_value(ops.divide(ops.negate(form.offset), slope))))
    return cuts


def _pieces(law: Law, cuts: list[Number]) -> Iterator[LawPiece]:
    if isinstance(law, Mixture):
        for weight, part in zip(law.weights, law.components, strict=True):
            yield from ((Weight.of(as_value(weight)) * w, x, own) for w, x, own in _pieces(part, cuts))
    elif law.is_discrete:
        assert law.possible_values is not None
        yield from ((law.mass(x, Point()), x, PointMass(x)) for x in law.possible_values.tolist())
    else:
        low, high = (one_number(as_value(end)) for end in law.ends)
        base = law.base if isinstance(law, Truncated) else law
        for a, b in pairwise([low, *(x for x in cuts if low < x < high), high]):
            if not (chance := law.chance(Interval(a, b), Point())).is_zero:
                yield chance, inner_point(Interval(a, b)), Truncated(base, a, b)


# Compared with other unknowns, in one observation.


def without_latent_scores(plan: Plan, needed: Network) -> Plan | None:
    """An unknown that one inequality alone mentions leaves the chance of that, as in a probit model."""
    informed = [v for v in needed.informed if not needed.laws[v].is_discrete]
    if not needed.conditions or width(*informed) <= MOST_AXES:
        return None
    uses = Counter(v for factor in needed.factors for v in factor.variables)
    parents = frozenset[Variable]().union(*(needed.laws[v].parents for v in needed.informed))
    leaves = {v for v in informed if v not in parents and _has_tails(needed.laws[v])}
    leaves -= {v for factor in needed.unconditioned.factors for v in factor.variables}
    forms = {c: form for c in needed.conditions if (form := _excess(c, leaves))}
    for atom in (atom for form in forms.values() for atom in form.slopes if isinstance(atom, Apply)):
        if _is_used_once(vector := atom.arguments[0], forms, uses[vector]):
            return plan.rewritten(*lowering.with_scalars(plan.network, vector, [vector]))
    laws, factors = dict(plan.network.laws), dict.fromkeys(plan.network.factors)
    replacements: dict[Variable, Term] = {}
    for condition, form in forms.items():
        own = {
            v: form.slopes[v]
            for v in in_order(leaves.intersection(form.slopes))
            if uses[v] == 1 and v.size == condition.size
        }
        normals = [v for v in own if is_gaussian(laws[v])]
        if own := {v: own[v] for v in (normals[:2] if len(normals) > 1 else list(own)[:1])}:
            rest = ops.add(form.offset, *(ops.multiply(x, v) for v, x in form.slopes.items() if v not in own))
            score, slope = _one_score(own, laws, replacements)
            del factors[condition]
            factors[_truncate(score, ops.divide(ops.negate(rest), slope), sign(slope) > 0, laws)] = None
    if factors.keys() == set(plan.network.factors):
        return None
    network = Network(ancestry(laws, laws), tuple(factors))
    return plan.rewritten(network.substituted(replacements), replacements)


def _has_tails(law: Law) -> bool:
    return isinstance(law, Parametric) and law.is_proper


def _excess(condition: Condition, variables: set[Variable]) -> AffineForm | None:
    """What an inequality says is positive, if that is affine in the variables with constant slopes."""
    event = without_not(condition.event)
    if not ops.is_inequality(event):
        return None
    form = affine(ops.subtract(*event.arguments[::-1]), variables)
    if form is None or any(isinstance(x, Expr | np.ndarray) or x == 0 for x in form.slopes.values()):
        return None
    return form if form.slopes else None


def _is_used_once(vector: Variable, forms: dict[Condition, AffineForm], uses: int) -> bool:
    """Whether each inequality that mentions a vector has one element of it to itself."""
    atoms = (atom for form in forms.values() for atom in form.slopes if vector in atom.variables)
    places = [atom.arguments[1] if isinstance(atom, Apply) else None for atom in atoms]
    return all(isinstance(x, int) for x in places) and len(set(places)) == uses and uses <= _MOST_ELEMENTS


def _one_score(
    slopes: dict[Variable, Term], laws: dict[Variable, Law], replacements: dict[Variable, Term]
) -> tuple[Variable, Term]:
    """One unknown and its slope, in place of one or two. Two normals become their sum, and one given that."""
    (x, a), *others = slopes.items()
    for y, b in others:
        (x_mean, x_sd), (y_mean, y_sd) = laws[x].terms, laws[y].terms
        mean = ops.add(ops.multiply(a, x_mean), ops.multiply(b, y_mean))
        variance = ops.add(square(ops.multiply(a, x_sd)), square(ops.multiply(b, y_sd)))
        total = Variable(f"{x.name} and {y.name}", x.size, Parametric(Normal, mean, ops.sqrt(variance)))
        shift = ops.multiply(b, ops.divide(square(y_sd), variance), ops.subtract(total, mean))
        spread = ops.divide(ops.multiply(fn.absolute(a), x_sd, y_sd), ops.sqrt(variance))
        laws[total], laws[y] = total.law, Parametric(Normal, ops.add(y_mean, shift), spread)
        replacements[x] = ops.divide(ops.subtract(total, ops.multiply(b, y)), a)
        x, a = total, 1
    return x, a


def _truncate(variable: Variable, limit: Term, is_above: bool, laws: dict[Variable, Law]) -> Factor:
    ends, law = (limit, math.inf) if is_above else (-math.inf, limit), laws[variable]
    laws[variable] = Truncated(law, *ends)
    return Censored(law, *(ops.spread(end, variable.size) if end is limit else end for end in ends))
