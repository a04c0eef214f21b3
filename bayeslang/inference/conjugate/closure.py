"""Independent unknowns that a question sees only through their sum or product, where a family has that.

The other way round, a count that is thinned may split into two that are independent.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from bayeslang.distributions import families
from bayeslang.distributions.families.binomial import Binomial
from bayeslang.distributions.families.poisson import Poisson
from bayeslang.distributions.family import Family
from bayeslang.inference.conjugate.forms import needed, through_forms
from bayeslang.inference.network import Network, parents_of
from bayeslang.model import operators as ops
from bayeslang.model.algebra import AffineForm, collected, same, structure
from bayeslang.model.expression import (
    Apply,
    Substitution,
    Term,
    Variable,
    Walk,
    always,
    in_order,
    size_of,
    variables_of,
)
from bayeslang.model.laws import Law, Parametric, is_family
from bayeslang.model.products import powers, square

Form = dict[Variable, Term]
"""The slope of each unknown in a sum, or its exponent in a product."""
_FEW_FINITE = 200
"""Elimination adds up this many finite counts quickly, and shares the work with other questions."""


def with_sums_and_products(network: Network, terms: list[Term]) -> tuple[Network, list[Term]]:
    parents = parents_of(network.laws)
    free = {
        variable: law
        for variable, law in network.laws.items()
        if isinstance(law, Parametric) and variable.size is None and variable not in network.informed
        if variable not in parents and law.is_proper
    }
    summands = {v: law for v, law in free.items() if law.family.sum_family}
    factors = {v: law for v, law in free.items() if law.family.is_closed_under_products}
    replacements: dict[Variable, Term] = {}
    for group in _alike(_sums(terms, summands), lambda v, slope: (slope, _shared(summands[v]))):
        is_long = len(group) > _FEW_FINITE or summands[next(iter(group))].support.high == float("inf")
        if is_long and (whole := law_of_sum([summands[v] for v in group])):
            replacements |= _merged(group, whole, " + ", 0)
    for group in _alike(_products(terms, factors), lambda v, _: factors[v].family):
        replacements |= _merged(group, _product(group, factors), " * ", 1)
    if not replacements:
        return network, terms
    terms = [collected(term) for term in map(Substitution(replacements), terms)]
    return needed(network.laws, network, terms), terms


def with_thinnings(network: Network, terms: list[Term]) -> tuple[Network, list[Term]]:
    """If k ~ binomial(n, p) and n ~ poisson(r), then k and n - k are independent Poissons."""
    for kept in in_order(asked := variables_of(terms)):
        if not is_family(law := network.laws[kept], Binomial) or kept.size is not None:
            continue
        whole, chance = law.parameters
        if not isinstance(whole, Variable) or whole not in asked or whole in network.informed:
            continue
        is_only_child = sum(whole in each.parents for each in network.laws.values()) == 1
        if not is_family(source := network.laws[whole], Poisson) or not is_only_child:
            continue
        if not always(ops.both(ops.less(0, chance), ops.less(chance, 1))):
            continue
        rates = (ops.multiply(source.parameters[0], share) for share in (chance, ops.subtract(1, chance)))
        names = kept.name, f"{whole.name} - {kept.name}"
        first, rest = (
            Variable(name, law=Parametric(Poisson, rate)) for name, rate in zip(names, rates, strict=True)
        )
        parts = {kept: first, whole: ops.add(first, rest)}
        return network.substituted(parts), [collected(term) for term in map(Substitution(parts), terms)]
    return network, terms


def _merged(group: Form, law: Law, sign: str, identity: int) -> dict[Variable, Term]:
    """The first of the group stands for them all."""
    names = [variable.name for variable in group]
    whole = Variable(sign.join(names if len(names) < 5 else [names[0], "…", names[-1]]), law=law)
    return {**dict.fromkeys(group, identity), next(iter(group)): whole}


def _alike(forms: list[Form], kind: Callable[[Variable, Term], object]) -> Iterable[Form]:
    """Groups of one `kind` that are in the same ratios in every form. Each has its ratios to its first."""
    uses: dict[Variable, list[tuple[int, Term]]] = defaultdict(list)
    for place, form in enumerate(forms):
        for variable, size in form.items():
            uses[variable] += [(place, size)] if size != 0 else []
    groups: dict[object, Form] = defaultdict(dict)
    for variable, own in uses.items():
        if own:
            ratios = tuple((place, ops.divide(size, own[0][1])) for place, size in own)
            groups[ratios, kind(variable, own[0][1])][variable] = own[0][1]
    for group in (group for group in groups.values() if len(group) > 1):
        yield {variable: ops.divide(size, next(iter(group.values()))) for variable, size in group.items()}


def _sums(terms: list[Term], variables: Collection[Variable]) -> list[Form]:
    forms: list[Form] = []

    def note(form: AffineForm) -> Term:
        forms.append({v: slope for v, slope in form.slopes.items() if isinstance(v, Variable)})
        return Variable("sum")

    if len(variables) > 1:
        list(map(through_forms(variables, note), terms))
    return forms


def _as_summand(law: Parametric) -> tuple[type[Family], tuple[Term, ...]]:
    family = families.find(law.family.sum_family or "")
    assert family is not None
    return family, law.parameters if family is law.family else (1, *law.parameters)


def _shared(law: Parametric) -> object:
    family, parameters = _as_summand(law)
    return family, *map(structure, parameters[family.added_parameters :])


def law_of_sum(laws: Sequence[Parametric]) -> Parametric | None:
    """That of the sum of independent draws, if their `sum_family` has it."""
    if not all(law.family.sum_family for law in laws):
        return None
    (family, *others), rows = zip(*map(_as_summand, laws), strict=True)
    columns, added = list(zip(*rows, strict=True)), family.added_parameters
    if any(each is not family for each in others) or not all(
        same(x, c[0]) for c in columns[added:] for x in c
    ):
        return None
    return Parametric(family, *(collected(ops.add(*each)) for each in columns[:added]), *rows[0][added:])


def _products(terms: list[Term], variables: Collection[Variable]) -> list[Form]:
    forms: list[Form] = []

    def note(term: Term, inside: Walk[None]) -> None:
        forms.append(form := Form())
        for base, exponent in powers(term, is_positive=True) if size_of(term) is None else [(term, 1)]:
            if isinstance(base, Variable) and base in variables:
                form[base] = ops.add(form.get(base, 0), exponent)
            elif isinstance(base, Apply) and not base.variables.isdisjoint(variables):
                list(map(inside, base.arguments))

    if len(variables) > 1:
        list(map(Walk(note), terms))
    return forms


def _product(exponents: Form, laws: dict[Variable, Parametric]) -> Law:
    """Their logarithms are normal."""
    centres, spreads = (
        [ops.multiply(x, laws[v].parameters[i]) for v, x in exponents.items()] for i in (0, 1)
    )
    return Parametric(
        laws[next(iter(exponents))].family, ops.add(*centres), ops.sqrt(ops.add(*map(square, spreads)))
    )
