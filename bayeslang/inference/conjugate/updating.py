"""Integrating out each unknown that is conjugate given the others, until none is."""

from collections.abc import Iterable, Mapping

from bayeslang.distributions.families.flat import Flat
from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.evidence import Update
from bayeslang.inference.conjugate.gains import centred
from bayeslang.inference.conjugate.gaussian import regressions_in
from bayeslang.inference.conjugate.pieces import pieces
from bayeslang.inference.conjugate.posteriors import conjugated
from bayeslang.inference.conjugate.priors import surely_proper
from bayeslang.inference.conjugate.rules import read
from bayeslang.inference.conjugate.rules.normal import NormalMean
from bayeslang.inference.conjugate.rules.statistic import Statistic
from bayeslang.inference.network import MOST_AXES, Network, ancestry, width
from bayeslang.model import operators as ops
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import MAX_DEPTH, Expr, Substitution, Term, Variable, composed
from bayeslang.model.factors import Factor, ObservedDraws
from bayeslang.model.inputs import is_given
from bayeslang.model.laws import Mixture, Switch, is_family
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics import arithmetic
from bayeslang.numerics.limits import check_time

DEEPEST = 8
"""Each update nests terms further. Past this depth a chain of normal unknowns is left to the block."""
_FEW_NEW_TERMS, _MOST_NEW_TERMS = 200, 2000
MANY_GROUPS = 12
"""Where data mention both group effects and shared coefficients, more effects than this are updated first."""


def update(network: Network) -> tuple[Network, dict[Variable, Term], tuple[Update, ...]]:
    """An equivalent network, terms for the unknowns that it has replaced, and the steps that were taken."""
    centring: dict[Variable, Term] = {}
    whole = network
    while found := centred(network, MANY_GROUPS):
        network, centring = found[0], composed(centring, found[1])
    state = _Rewriting(network).finished()
    if state.is_too_long():
        state = _Rewriting(network, is_sampled=True).finished()
    if not state.updates:
        return whole, {}, ()
    laws = ancestry(state.laws, state.laws) if state.disordered else state.laws
    return Network(laws, tuple(state.factors)), composed(centring, state.replacements), tuple(state.updates)


def in_turn(network: Network, variables: Iterable[Variable]) -> Network | None:
    """With each updated given all the others; None unless that leaves no factor on any."""
    state = _Rewriting(network)
    for variable in variables:
        if variable in state.mentions:
            state._update(variable, with_normals=True)
        if variable in state.mentions or state.replacements:
            return None
    return Network(ancestry(state.laws, state.laws), tuple(state.factors))


def _length(factors: Iterable[Factor]) -> int:
    return len(list(subterms(*(term for factor in factors for term in factor.terms))))


class _Rewriting:
    """A network part of the way through its updates."""

    def __init__(self, network: Network, is_sampled: bool = False) -> None:
        self.laws = dict(network.laws)
        self.factors: dict[Factor, None] = {}
        self.mentions: dict[Variable, dict[Factor, None]] = {}
        self.replacements: dict[Variable, Term] = {}
        self.updates: list[Update] = []
        self.disordered = False
        self.is_sampled = is_sampled
        """Whether a block has been left to the sampler, which one update at a time would only hinder."""
        self._first = network.factors
        self._exchange((), network.factors)

    def is_too_long(self) -> bool:
        """Normals that are updated one by one nest their terms, which three axes or a sampler cannot afford.

        That is worth more terms where it spares the model from being sampled.
        """
        if not self.disordered or (axes := width(*self.mentions)) < MOST_AXES:
            return False
        allowed = _MOST_NEW_TERMS if axes == MOST_AXES else _FEW_NEW_TERMS
        return _length(self.factors) > allowed + 10 * _length(self._first)

    def finished(self) -> "_Rewriting":
        while self.mentions and (
            self.sweep(False) or self.block() or (not self.is_sampled and self.sweep(True))
        ):
            pass
        return self

    def sweep(self, with_normals: bool) -> bool:
        """Updates what it can, children first.

        Unless `with_normals`, it skips an unknown whose data also mention a normal or flat one: those are
        better integrated out together, as a block.
        """
        before = len(self.updates)
        waiting: set[Variable] = set()
        for variable in list(reversed(self.laws)):
            law = self.laws[variable]
            if variable in self.mentions and (with_normals or variable not in waiting):
                check_time()
                self._update(variable, with_normals)
            if (variable in self.mentions or variable in waiting) and is_family(law, Normal):
                waiting.update(law.parents)
        return len(self.updates) > before

    def block(self) -> bool:
        """Updates the normal unknowns that enter linearly, all at once."""
        if not any(is_family(self.laws[variable], Normal, Flat) for variable in self.mentions):
            return False
        from bayeslang.inference.conjugate.linear import linear_block, linked_members

        network = Network(self.laws, tuple(self.factors))
        if (linked := linked_members(network)) is None:
            # Each part of an `mvnormal` rests on all before it, so one by one their terms would double.
            self.is_sampled |= bool(regressions_in(network.pruned().terms))
            return False
        if (block := linear_block(*linked)) is None:
            self.is_sampled = True
            return False
        self._exchange(block.data, block.evidence)
        self.laws.update(block.laws)
        self.updates += block.updates
        self.disordered = True
        self._replace(block.replacements)
        return True

    def _update(self, variable: Variable, with_normals: bool) -> None:
        law = self.laws[variable]
        if law.is_discrete:
            return
        data: list[Factor] = []
        statistics: list[Statistic] = []
        aside: list[Factor] = []
        others: set[Variable] = set()
        for factor in self.mentions[variable]:
            parts = pieces(factor, variable)
            about = [part for part in parts if variable in part.variables]
            found = [statistic for part in about if (statistic := read(part, variable, law))]
            if found and len(found) == len(about):
                data.append(factor)
                statistics += found
                aside += [part for part in parts if variable not in part.variables]
                others.update(*(part.variables for part in about))
        others.discard(variable)
        if not data or (others and not self._may_depend(variable, data, others, statistics[0], with_normals)):
            return
        pooled = statistics[0].pooled(statistics[1:])
        if pooled is None or (result := conjugated(law, pooled, variable.size)) is None:
            return
        if others and self._jumps(data, others) and not (surely_proper(result.law) or law.is_proper):
            return  # Some values of the others may leave it improper, which only a case of their own shows.
        self._exchange(data, aside + result.factors)
        self.updates.append(Update(variable, law, result.law, tuple(data), pooled[0].rule))
        self.disordered |= bool(others)
        if result.exponent == 1:
            self.laws[variable] = result.law
            return
        power = Variable(f"{variable.name}^{result.exponent}", variable.size, result.law)
        self.laws[power] = result.law
        self.updates[-1] = self.updates[-1]._replace(variable=power)
        self._replace({variable: ops.power(power, arithmetic.divide(1, result.exponent))})

    def _may_depend(
        self,
        variable: Variable,
        data: list[Factor],
        others: set[Variable],
        kind: Statistic,
        with_normals: bool,
    ) -> bool:
        """Whether it is both right and useful to make `variable` a child of `others`."""
        if len(data) < len(self.mentions[variable]):
            return False
        depths = (term.depth for factor in data for term in factor.terms if isinstance(term, Expr))
        if max(depths) > (MAX_DEPTH // 2 if with_normals else DEEPEST):
            return False
        linear = [other for other in others if self._may_be_linear(other)]
        if linear:
            # Once the unknowns that choose are split into cases, there may be a block.
            if any(self._chooses(other) for other in others):
                return False
            groups = isinstance(kind, NormalMean) and (variable.size or 0) > MANY_GROUPS
            if not with_normals and not (groups and all((v.size or 0) <= MANY_GROUPS for v in linear)):
                return False
        return variable not in ancestry(others - self.laws[variable].parents, self.laws)

    def _jumps(self, data: list[Factor], others: set[Variable]) -> bool:
        """Whether the statistics may take single values, such as 0, with positive probability."""
        draws = (term for factor in data if isinstance(factor, ObservedDraws) for term in factor.terms)
        return any(self.laws[v].is_discrete for v in others) or any(map(is_discrete, subterms(*draws)))

    def _may_be_linear(self, variable: Variable) -> bool:
        law = self.laws[variable]
        return is_family(law, Normal, Flat) or (self._chooses(variable) and not law.is_discrete)

    def _chooses(self, variable: Variable) -> bool:
        law = self.laws[variable]
        is_finite = law.is_discrete and not is_given(variable)
        return variable.size is None and (isinstance(law, (Mixture, Switch)) or is_finite)

    def _exchange(self, old: Iterable[Factor], new: Iterable[Factor]) -> None:
        for factor in old:
            del self.factors[factor]
            for variable in factor.variables:
                del self.mentions[variable][factor]
                if not self.mentions[variable]:
                    del self.mentions[variable]
        for factor in new:
            # The same factor twice counts twice.
            factor = factor.map(lambda term: term) if factor in self.factors else factor
            self.factors[factor] = None
            for variable in factor.variables:
                self.mentions.setdefault(variable, {})[factor] = None

    def _replace(self, replacements: Mapping[Variable, Term]) -> None:
        if not replacements:
            return
        replace = Substitution(replacements)
        self.laws = {v: law.substituted(replace) for v, law in self.laws.items() if v not in replacements}
        stale = {factor: None for variable in replacements for factor in self.mentions.get(variable, ())}
        self._exchange(stale, [factor.map(replace) for factor in stale])
        self.replacements, self.disordered = composed(self.replacements, replacements), True
