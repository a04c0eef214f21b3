"""A Dirichlet as independent betas: each takes its share of what those before it have left."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayeslang.distributions.families.beta import Beta
from bayeslang.distributions.families.gamma import Gamma
from bayeslang.inference.conjugate.forms import exchanged, needed, through_forms
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model.algebra import AffineForm, mentions_of, positions_in
from bayeslang.model.expression import (
    Expr,
    Substitution,
    Term,
    Variable,
    applies,
    composed,
    rewriter,
    variables_of,
)
from bayeslang.model.laws import Dirichlet, Law, Parametric
from bayeslang.model.vectors import argmax, stack, take, total
from bayeslang.numerics.limits import check_time


def shares(law: Dirichlet) -> Law:
    """The law of each share on its own, as one batch of betas."""
    return Parametric(Beta, law.alphas, ops.subtract(total(law.alphas), law.alphas))


def break_sticks(network: Network) -> tuple[Network, dict[Variable, Term]]:
    """With betas in place of each Dirichlet that a factor depends on, and terms for those Dirichlets.

    The shares that are mentioned come first, so that no factor depends on the other betas.
    """
    replacements: dict[Variable, Term] = {}
    for variable in reversed(network.laws):
        if isinstance(law := network.laws[variable], Dirichlet) and variable in network.informed:
            order = dict.fromkeys((*_observed(network, variable), *range(variable.size or 0)))
            broken = {variable: _sticks(variable, law, [[position] for position in order])}
            network, replacements = network.substituted(broken), composed(replacements, broken)
    return network, replacements


def aggregated(network: Network, terms: list[Term]) -> tuple[Network, list[Term]]:
    """With each Dirichlet that no factor depends on as the fewest betas that `terms` need."""
    for variable in reversed(network.laws):
        if isinstance(law := network.laws.get(variable), Dirichlet) and variable not in network.informed:
            stand_in = _ranking(network, terms, variable, law)
            if stand_in is None:
                stand_in = _sticks(variable, law, _classes(network, terms, variable))
            laws, terms = exchanged(network, terms, {variable}, Substitution({variable: stand_in}))
            network = needed(laws, network, terms)
    return network, terms


def _observed(network: Network, variable: Variable) -> Iterator[int]:
    """The positions that factors and informed laws mention."""
    terms = [term for factor in network.factors for term in factor.terms]
    terms += [term for v, law in network.laws.items() if v in network.informed for term in law.terms]
    return (k for each in mentions_of(variable, terms) if each is not variable for k in positions_in(each))


def _ranking(network: Network, terms: list[Term], variable: Variable, law: Dirichlet) -> Term | None:
    """Independent gammas, if only the order of the shares matters; otherwise None."""

    def unranked(term: Term) -> Term | None:
        vector = term.arguments[0] if applies(term, argmax) else None
        if (
            applies(vector, ops.multiply)
            and len(vector.arguments) == 2
            and not isinstance(vector.arguments[0], Expr)
        ):
            vector = vector.arguments[1]
        return Variable("rank") if vector is variable else None

    laws, rest = exchanged(network, terms, {variable}, rewriter(unranked))
    if variable in variables_of(rest) or any(variable in other.parents for other in laws.values()):
        return None
    return Variable(variable.name, variable.size, Parametric(Gamma, law.alphas, 1))


def _classes(network: Network, terms: list[Term], variable: Variable) -> list[list[int]]:
    """The positions that are only ever added together, in order of mention; last, those not mentioned."""
    slopes: dict[int, list[tuple[int, Term]]] = {}
    forms: list[Variable] = []

    def note(form: AffineForm) -> Term:
        for atom, slope in form.slopes.items():
            slopes.setdefault(int(atom.arguments[1]), []).append((len(forms), slope))  # type: ignore[attr-defined]
        forms.append(Variable("combination"))
        return forms[-1]

    laws, rest = exchanged(network, terms, {variable}, through_forms({variable}, note))
    positions = range(variable.size or 0)
    if variable in variables_of(rest) or any(variable in law.parents for law in laws.values()):
        return [[position] for position in dict.fromkeys((*slopes, *positions))]
    classes: dict[tuple[tuple[int, Term], ...], list[int]] = {}
    for position in dict.fromkeys((*slopes, *positions)):
        classes.setdefault(tuple(slopes.get(position, ())), []).append(position)
    return list(classes.values())


def _sticks(variable: Variable, law: Dirichlet, classes: Sequence[Sequence[int]]) -> Term:
    """The shares, with the whole of each class in its first position."""
    alphas = [total(take(law.alphas, np.array(positions))) for positions in classes]
    later: list[Term] = [0]
    for alpha in reversed(alphas[1:]):
        later.append(ops.add(later[-1], alpha))
    values: list[Term] = [0] * (variable.size or 0)
    left: Term = 1
    for (first, *_), alpha in zip(classes[:-1], alphas, strict=False):
        check_time()
        stick = Variable(f"{variable.name}[{first + 1}]", None, Parametric(Beta, alpha, later.pop()))
        values[first], left = ops.multiply(left, stick), ops.multiply(left, ops.subtract(1, stick))
    values[classes[-1][0]] = left
    return stack(*values)
