"""`posterior(X)` as a value: a distribution that later observations leave as it is."""

import zlib
from contextlib import suppress

import numpy as np

from bayeslang.distributions import mixture, truncated
from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.tabulated import Tabulation
from bayeslang.errors import AccuracyError, BayesError
from bayeslang.interpreter.asking.posing import Posed
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.values.error_sources import ErrorSources
from bayeslang.interpreter.values.types import Distribution, Quantity
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Term, size_of
from bayeslang.model.laws import Categorical, Law, Mixture, Parametric, Truncated
from bayeslang.model.ranges import bounds
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import afresh
from bayeslang.numerics.weight import Weight
from bayeslang.questions.elements import marginal_of

_DRAWS, _CHEAP_DRAW = 40_000, 500
_MOST_PARTS = 50


def distribution(scope: Scope, posed: Posed) -> Distribution:
    (about,), name = posed.about, posed.question.subject.words
    if posed.conditions.variables:
        hint = f"give it a value, as in `given {posed.conditions.heading} = …`"
        raise BayesError("`posterior(…)` is one distribution, so it cannot be given a variable", hint)
    if size_of(about.term) is None:
        return Distribution(_law(scope, posed, marginal_of(posed.posterior, about.term), True), about.kind)
    if (law := posed.posterior.own_law(about.term)) is None:
        message = f"the elements of `{name}` depend on each other, so they have no distribution apart"
        raise BayesError(message, f"take one, as in `posterior({name}[…])`")
    return Distribution(law, about.kind, about.keys)


def _law(scope: Scope, posed: Posed, marginal: Marginal, is_whole: bool = False) -> Law:
    """`marginal` is a part of the subject's distribution, unless it `is_whole`."""
    if isinstance(marginal, Family):
        marginal.quantile(0.5)  # Raises if it is improper.
        return Parametric(type(marginal), *marginal.values)
    if isinstance(marginal, truncated.Truncated):
        return Truncated(Parametric(type(marginal.base), *marginal.base.values), marginal.low, marginal.high)
    atoms = marginal.atoms()
    if atoms and not marginal.has_density:
        return Categorical(atoms.values, _shares(scope, atoms.weights))
    if isinstance(marginal, mixture.Mixture) and (atoms or _has_few_families(marginal)):
        parts = [group.parts.member(i, (group.size,)) for group in marginal.groups for i in range(group.size)]
        shares = vectors.elements(_shares(scope, marginal.weights))
        return Mixture(tuple(_law(scope, posed, part) for part in parts), tuple(shares))
    if atoms:
        message = f"`{posed.question.subject.words}` has both point masses and a density without a formula"
        raise BayesError(message, "take them apart with `given`, and mix the parts")
    return _tabulated(scope, posed, marginal, is_whole)


def _has_few_families(marginal: mixture.Mixture) -> bool:
    are_families = all(isinstance(group.parts, Family) for group in marginal.groups)
    return are_families and sum(group.size for group in marginal.groups) <= _MOST_PARTS


def _shares(scope: Scope, weights: Weight) -> Term:
    shares = scope.use(Quantity.of(weights)).term
    return ops.divide(shares := ops.maximum(shares, 0), vectors.total(shares))


def _tabulated(scope: Scope, posed: Posed, marginal: Marginal, is_whole: bool) -> Law:
    posterior, (term, words, *_) = posed.posterior, posed.question.subject

    def drawn(count: int) -> Array:
        with afresh():
            return (
                posterior.sample(term, count)
                if is_whole
                else marginal.sample(np.random.default_rng(0), count)
            )

    def tabulation() -> Tabulation:
        if marginal.method != Method.SAMPLING:
            return Tabulation.of(marginal, len(posterior.plan([term]).integrated))
        draws, samplers = drawn(_DRAWS), posterior.plan([term]).samplers
        if samplers and all(each.cost < _CHEAP_DRAW for each in samplers):
            with suppress(AccuracyError):  # Every later answer inherits this error, so it is worth halving.
                draws = drawn(4 * _DRAWS)
        low, high = (float(to_float(end)) for end in bounds(term)[:2])
        return Tabulation.of_draws(np.asarray(to_float(draws)), (low, high))

    table = posterior.parts.remembered("tabulated", [term], tabulation) if is_whole else tabulation()
    # Two sources of error: one shifts the distribution, and one stretches it.
    sources = Estimate(
        zlib.crc32(posed.question.words.encode()) + np.array([0.25, 0.5]),
        1.0,
        max(marginal.method, Method.QUADRATURE),
    )
    scope.sources |= ErrorSources.of(sources)
    moves = scope.rerun.perturbation.value(sources) - sources.values if scope.rerun else np.zeros(2)
    return Parametric(table.family(f"posterior({words})", *np.asarray(moves).tolist()))
