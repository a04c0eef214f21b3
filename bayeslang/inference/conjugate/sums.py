"""A sum of independent draws as one unknown, where their family is closed under sums.

A question that is given the running total of a trial then has one case for each total.
"""

from collections.abc import Sequence
from typing import cast

from bayeslang.distributions.families.gamma import Gamma
from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.closure import law_of_sum
from bayeslang.inference.network import ancestry
from bayeslang.model import operators as ops
from bayeslang.model.algebra import AffineForm, affine, collected, is_element, same, structure
from bayeslang.model.expression import Expr, Term, Variable, variables_of
from bayeslang.model.laws import Law, Parametric, is_family
from bayeslang.model.products import simplified, square


def pooled(
    given: Sequence[Term], values: Sequence[Term], others: frozenset[Variable]
) -> tuple[list[Term], list[Term]]:
    """Terms and values that say what `given = values` says, with plain unknowns for sums where they can be.

    `others` are the unknowns that matter apart from these sums.
    """
    given, values = list(given), list(values)
    forms = list(map(_form, given))
    for j, later in enumerate(forms):
        for i, earlier in enumerate(forms[:j]):
            if later and earlier and (rest := _less(later, earlier)):
                forms[j] = later = rest
                given[j] = ops.add(rest.offset, *(ops.multiply(b, x) for x, b in rest.slopes.items()))
                values[j] = collected(ops.subtract(values[j], values[i]))
    for j, form in enumerate(forms):
        if form is None or isinstance(given[j], Variable) or is_element(given[j]):
            continue
        slopes = list(form.slopes.values())
        scale = slopes[0] if all(same(slope, slopes[0]) for slope in slopes) else 1
        total: Term | None = next(iter(form.slopes))
        if len(slopes) > 1:
            elsewhere = [
                x for i, each in enumerate(forms) if i != j for x in (each.slopes if each else [given[i]])
            ]
            law = _law_of_sum(form, scale) if _are_apart(form, elsewhere, others) else None
            total = Variable(repr(given[j]), law=law) if law else None
        if total is not None:
            given[j], values[j] = total, collected(ops.divide(ops.subtract(values[j], form.offset), scale))
    return _sufficient(given, values, others)


def _sufficient(
    given: list[Term], values: list[Term], others: frozenset[Variable]
) -> tuple[list[Term], list[Term]]:
    """Draws from one law tell no more than their sum does, and if normal, their scatter."""
    groups: dict[object, list[int]] = {}
    for position, term in enumerate(given):
        is_draw = isinstance(term, Expr) and (isinstance(term, Variable) or is_element(term))
        if is_draw and isinstance(law := _law_of(cast(Expr, term)), Parametric) and law.parents:
            groups.setdefault((law.family, *map(structure, law.parameters)), []).append(position)
    replaced: dict[int, list[tuple[Term, Term]]] = {}
    for places in (each for each in groups.values() if len(each) > 1):
        form = AffineForm(0, {cast(Expr, given[i]): 1 for i in places})
        rest = [term for i, term in enumerate(given) if i not in places]
        if _are_apart(form, rest, others) and (found := _statistics(form, [values[i] for i in places])):
            replaced |= {i: found if i == places[0] else [] for i in places}
    pairs = [x for i, pair in enumerate(zip(given, values, strict=True)) for x in replaced.get(i, [pair])]
    return [term for term, _ in pairs], [value for _, value in pairs]


def _statistics(draws: AffineForm, values: list[Term]) -> list[tuple[Term, Term]]:
    """Each as a new unknown, with its value. None of them if an unknown shape or size needs the draws."""
    first, count = next(iter(draws.slopes)), len(values)
    law, name = cast(Parametric, _law_of(first)), f"{first!r} and the like"
    if not (of_sum := _law_of_sum(draws, 1)) or not (law.family is Normal or _is_sufficient(of_sum)):
        return []
    total = collected(ops.add(*values))
    found: list[tuple[Term, Term]] = [(Variable(f"the sum of {name}", law=of_sum), total)]
    if law.family is Normal and isinstance(sd := law.parameters[1], Expr):
        of_scatter = Parametric(Gamma, ops.divide(count - 1, 2), ops.divide(1, ops.multiply(2, square(sd))))
        scatter = ops.add(*(ops.power(ops.subtract(x, ops.divide(total, count)), 2) for x in values))
        found.append((Variable(f"the scatter of {name}", law=of_scatter), scatter))
    return found


def _form(term: Term) -> AffineForm | None:
    form = affine(term, variables_of([term]))
    return form if form and form.slopes and not variables_of([form.offset, *form.slopes.values()]) else None


def _less(form: AffineForm, part: AffineForm) -> AffineForm | None:
    """The rest of a sum, if it holds all of a shorter one."""
    own = {structure(atom): slope for atom, slope in part.slopes.items()}
    rest = {
        atom: slope for atom, slope in form.slopes.items() if not same(own.get(structure(atom), 0), slope)
    }
    holds_it = rest and len(rest) + len(own) == len(form.slopes)
    return AffineForm(ops.subtract(form.offset, part.offset), rest) if holds_it else None


def _are_apart(form: AffineForm, elsewhere: Sequence[Term], others: frozenset[Variable]) -> bool:
    """Whether nothing but the sum rests on its draws."""
    own = variables_of(form.slopes)
    beside = [x for x in elsewhere if is_element(x) and x.variables <= own]
    parents = variables_of(x for each in (*own, *variables_of(beside)) for x in each.law.parents)
    rest = variables_of(x for x in elsewhere if all(x is not each for each in beside))
    is_shared = not set(map(structure, beside)).isdisjoint(map(structure, form.slopes))
    return not is_shared and own.isdisjoint(ancestry(others | parents | rest, {}))


def _law_of(atom: Expr) -> Law:
    (variable,) = atom.variables
    return variable.law.element(atom.arguments[1]) if is_element(atom) else variable.law


def _law_of_sum(form: AffineForm, scale: Term) -> Parametric | None:
    laws = [law for law in map(_law_of, form.slopes) if isinstance(law, Parametric)]
    slopes = [ops.divide(slope, scale) for slope in form.slopes.values()]
    if len(laws) < len(slopes):
        return None
    if not all(is_family(law, Normal) for law in laws):
        return law_of_sum(laws) if all(ops.is_number(slope, 1) for slope in slopes) else None
    means, sds = (map(ops.multiply, slopes, [law.parameters[i] for law in laws]) for i in (0, 1))
    return Parametric(Normal, collected(ops.add(*means)), ops.sqrt(simplified(ops.add(*map(square, sds)))))


def _is_sufficient(total: Parametric) -> bool:
    """A sum is a sufficient statistic for a last parameter that its draws share, or that has a kernel."""
    family = total.family
    is_about_last = family.has_kernel or len(total.parameters) > family.added_parameters
    return is_about_last and not variables_of(total.parameters[:-1])
