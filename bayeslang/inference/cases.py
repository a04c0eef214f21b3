"""Planning. A model is rewritten and split into weighted cases, until one method can take each.

A mixture prior, a point null, a change point and a choice of model all come out as this one shape.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

from bayeslang.errors import ImproperError, LimitError
from bayeslang.inference import lowering
from bayeslang.inference.likelihood import likelihood
from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.normalising import is_proper
from bayeslang.inference.plan import Update
from bayeslang.model.algebra import collected, same
from bayeslang.model.expression import Expr, Point, Substitution, Term, Variable, variables_of
from bayeslang.model.factors import Condition
from bayeslang.model.laws import Density, Dirichlet, Law, Mixture, Parametric, Switch, Truncated
from bayeslang.model.ranges import law_is_discrete
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import ONE, ZERO, Weight

if TYPE_CHECKING:
    from bayeslang.inference.continuous import Continuous
    from bayeslang.inference.finite import Finite

MOST_CASES = 50_000


class Case:
    """A network, and what became of the model's variables and of a question's terms on the way to it."""

    terms: tuple[Term, ...] = ()
    replacements: dict[Variable, Term] = {}  # noqa: RUF012
    priors: dict[Variable, Law] = {}  # noqa: RUF012
    """The laws that the updated or integrated variables had before any observation."""
    updates: tuple[Update, ...] = ()
    summed: tuple[Variable, ...] = ()
    densities = 0
    """How many continuous variables were set to a value. A case with fewer is infinitely more probable."""
    unsummed: "Case | None" = None
    """The case before some of its variables were summed inside the integrand, for questions about those."""
    _updated: tuple[object, ...] | None = None
    _predicted: Network | None = None

    def __init__(self, network: Network, cache: dict[object, Any]) -> None:
        self.network, self.cache = network, cache

    def rewritten(
        self, network: Network, replacements: dict[Variable, Term] | None = None, **changes: Any
    ) -> "Case":
        case = copy(self)
        for stale in ("evidence", "solution"):
            case.__dict__.pop(stale, None)
        case.__dict__.update(changes, network=network)
        if replacements:
            replace = Substitution(replacements)
            case.terms = tuple(map(replace, case.terms))
            case.replacements = {old: replace(new) for old, new in self.replacements.items()} | replacements
        return case

    def asking(self, terms: Sequence[Term]) -> "Case":
        """With the terms of a question, and the variables that only it mentions."""
        laws, gone = self.network.laws, self.replacements
        if self.unsummed:
            asked = self.unsummed.asking(terms)
            summed = set(self.summed[len(asked.summed) :])
            if not summed.isdisjoint(ancestry(variables_of(asked.terms), asked.network.laws)):
                return asked
        if not gone and variables_of(terms) <= laws.keys():
            return self.rewritten(self.network, terms=tuple(terms))
        replace, added = Substitution(gone), {}
        stops = dict.fromkeys((*laws, *gone), _NO_LAW)
        for variable, law in ancestry(variables_of(terms), stops).items():
            if variable not in stops:
                added[variable] = law if replace.variables.isdisjoint(law.parents) else law.map(replace)
        return self.rewritten(
            Network(laws | added, self.network.factors),
            terms=tuple(collected(replace(term)) if gone else term for term in terms),
        )

    def resolved(self) -> Iterator["Case"]:
        """The cases into which this one falls. With no terms, only what the factors call for is done."""
        pending, count = [iter([self])], 0
        while pending:
            check_time()
            if (case := next(pending[-1], None)) is None:
                pending.pop()
            elif (further := case._step()) is not None:
                pending.append(iter(further))
            elif (count := count + 1) > MOST_CASES:
                raise too_many_cases()
            else:
                yield case

    def _step(self) -> "Sequence[Case] | Iterator[Case] | None":
        """The next rewriting or split; None if this case is ready for a method."""
        network = lowering.with_single_conditions(self.network)
        if any(
            isinstance(f, Condition) and not f.variables and not f.event
            for f in network.factors
            if f.size is None
        ):
            return ()
        needed = network.pruned(self.terms)
        if all(map(law_is_discrete, needed.laws.values())):
            return None
        if rewriting := lowering.without_point_masses(network):
            return [self.rewritten(*rewriting)]
        case = self if network is self.network else self.rewritten(network)
        if further := case._pin() or case._update() or case._predict(needed):
            return [further]
        from bayeslang.inference.splitting import split  # It builds cases.

        return split(case, needed) or case._lower(needed)

    def _pin(self) -> "Case | None":
        network = self.network
        for factor in network.factors:
            if (found := lowering.equation(factor)) is None:
                continue
            (variable,), value = found[0].variables, found[1]
            law = network.laws[variable]
            if variable.size is not None:
                return (
                    None
                    if isinstance(law, Dirichlet)
                    else self.rewritten(*lowering.with_scalars(network, variable, [variable]))
                )
            if isinstance(law, Density) and (law.members or not law_is_discrete(law)):
                return self.rewritten(
                    lowering.without_densities(network, [variable]), priors={variable: law} | self.priors
                )
            if law_is_discrete(law) or not isinstance(law, Mixture | Switch):
                densities = self.densities + (not law_is_discrete(law))
                return self.rewritten(*lowering.pinned(network, variable, value, factor), densities=densities)
        return None

    def _update(self) -> "Case | None":
        """Conditions are held back: they hold just as well of the updated laws, and would block the rules."""
        network = self.network
        data = tuple(factor for factor in network.factors if not isinstance(factor, Condition))
        if self._updated == (*data, *map(network.laws.get, network.constrained)):
            return None
        from bayeslang.inference.conjugate import update

        held = tuple(factor for factor in network.factors if isinstance(factor, Condition))
        priors = {
            v: network.laws[v]
            for v in network.constrained
            if not isinstance(network.laws[v], Mixture | Switch)
        }
        result, replacements, updates = update(Network(network.laws, data) if held else network)
        if held:
            replace = Substitution(replacements)
            result = Network(
                result.laws, (*result.factors, *(f.map(replace) if replacements else f for f in held))
            )
        data = tuple(factor for factor in result.factors if not isinstance(factor, Condition))
        done = (*data, *map(result.laws.get, result.constrained))
        return self.rewritten(
            result, replacements, updates=self.updates + updates, priors=priors | self.priors, _updated=done
        )

    def _predict(self, needed: Network) -> "Case | None":
        network = self.network
        if (cut := lowering.truncated(network)) is not None:
            return self.rewritten(cut)
        for variable, law in reversed(needed.laws.items()):
            if (
                variable.size is not None
                and variable not in needed.constrained
                and not isinstance(law, Dirichlet)
            ):
                return self.rewritten(
                    *lowering.with_scalars(
                        needed if len(needed.laws) < len(network.laws) else network, variable, self.terms
                    )
                )
        if self._predicted is network or needed.constrained.issuperset(needed.laws):
            return None
        from bayeslang.inference.conjugate import predict

        result, terms = predict(needed, self.terms)
        return self.rewritten(result, terms=tuple(terms), _predicted=result)

    def _lower(self, needed: Network) -> "list[Case] | None":
        """What is left for integration must be scalars with plain laws."""
        network = self.network
        for variable, law in needed.laws.items():
            if isinstance(law, Dirichlet) and variable in needed.constrained:
                from bayeslang.inference.conjugate import break_sticks

                return [self.rewritten(*break_sticks(network))]
            if variable.size is not None and not _for_the_sampler(variable, needed):
                return [self.rewritten(*lowering.with_scalars(network, variable, [variable]))]
        densities = {
            v: law for v, law in needed.laws.items() if isinstance(law, Density) and not law_is_discrete(law)
        }
        if densities:
            return [
                self.rewritten(
                    lowering.without_densities(network, list(densities)), priors=densities | self.priors
                )
            ]
        if not needed.constrained:
            return None
        from bayeslang.inference.continuous.centring import centred

        if (moved := centred(network, self.cache)) is None:
            return None
        case = self.rewritten(*moved)
        settled = (
            *(f for f in case.network.factors if not isinstance(f, Condition)),
            *map(case.network.laws.get, case.network.constrained),
        )
        return [case.rewritten(case.network, terms=tuple(map(collected, case.terms)), _updated=settled)]

    @cached_property
    def solution(self) -> "Finite | Continuous":
        """The method that answers questions about the terms."""
        wanted = variables_of(self.terms)
        needed = self.network.pruned(self.terms)
        if needed.factors:
            needed = Network.joined([part for part in needed.parts() if not wanted.isdisjoint(part.laws)])
        return method_for(needed, self.cache)

    @cached_property
    def evidence(self) -> Weight:
        """Leaves out the missing constants of improper priors."""
        from bayeslang.inference.peaks import improper

        parts = self.network.pruned().parts() if self.network.factors else []
        weights = (
            method_for(p, self.cache).evidence if p.laws else likelihood(p.factors[0], Point()) for p in parts
        )
        total = reduce(Weight.__mul__, weights, ONE)
        if not total.is_zero:
            for update in self.updates:
                if update.variable not in self.network.constrained and not is_proper(
                    self.network.laws.get(update.variable, update.posterior)
                ):
                    raise improper(update.variable.name)
            if not total.log < float("inf"):
                raise improper(", ".join(variable.name for variable in self.priors))
        return total


def _for_the_sampler(variable: Variable, network: Network) -> bool:
    """Whether a vector's elements are too many for quadrature, and too entangled to be taken one by one."""
    law = network.laws[variable]
    if (variable.size or 0) <= 3 or not isinstance(law, Parametric | Truncated):
        return False
    if law.parents:
        return True
    rows = (f if f.size is None else f.rows(0) for f in network.factors if variable in f.variables)
    return any(
        len(row.variables) > 1 or len(lowering.used_positions(variable, row.terms)) > 3 for row in rows
    )


class _Known(Law):
    terms = ()


_NO_LAW = _Known()


def method_for(network: Network, cache: dict[object, Any]) -> "Finite | Continuous":
    if not all(map(law_is_discrete, network.laws.values())):
        from bayeslang.inference.continuous import Continuous

        return Continuous(network, cache)
    from bayeslang.inference.finite import Finite

    # Declared laws are found again from the terms, so one elimination serves all questions.
    declared = all(law is getattr(variable, "law", None) for variable, law in network.laws.items())
    key = ("finite", *network.factors, *(() if declared else network.laws.items()))
    if key not in cache:
        cache[key] = Finite(network.pruned() if declared else network)
    return cache[key]  # type: ignore[no-any-return]


def total_evidence(cases: Sequence[Case]) -> Weight:
    cases = likeliest(cases)
    return Weight.stack([case.evidence for case in cases]).sum() if cases else ZERO


def likeliest(cases: Sequence[Case]) -> list[Case]:
    """The cases that are possible; of those, points come before densities."""
    for densities in sorted({case.densities for case in cases}):
        if found := [case for case in cases if case.densities == densities and not case.evidence.is_zero]:
            return found
    return []


def check_comparable(cases: Sequence[Case]) -> None:
    """Cases can be weighed against each other only if they share every missing constant."""
    first = cases[0].priors
    for variable in {variable: None for case in cases for variable in case.priors}:
        laws = [case.priors.get(variable) for case in cases]
        if all(law is first.get(variable) for law in laws):
            continue
        improper = [law for law in dict.fromkeys(laws) if law is not None and not is_proper(law)]
        if improper and not all(law is not None and _alike(law, improper[0]) for law in laws):
            raise ImproperError(
                f"these hypotheses cannot be compared: the prior of `{variable.name}` is improper, "
                "and they do not share its missing constant",
                f"give `{variable.name}` a proper prior",
            )


def _alike(a: Law, b: Law) -> bool:
    kinds = ((type(law), getattr(law, "family", None), len(law.terms)) for law in (a, b))
    return len(set(kinds)) == 1 and all(
        isinstance(x, Expr) or same(x, y) for x, y in zip(a.terms, b.terms, strict=True)
    )


def too_many_cases() -> LimitError:
    return LimitError(
        f"the finite unknowns that choose among continuous ones have more than {MOST_CASES:,} joint values",
        "use fewer hypotheses, or a continuous unknown in place of a fine grid",
    )
