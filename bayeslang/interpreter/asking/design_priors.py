"""`given p ~ DIST`: p follows DIST whatever was observed, and the rest is as it would be given p's value.

The joint density is DIST(p) × posterior(rest | p). So each observation that ties p to another unknown is
divided by its evidence given p, and one that bears on p alone drops out. It is Plummer's "cut" (2015).
"""

from collections.abc import Callable, Sequence, Set
from functools import partial

from bayeslang.errors import BayesError, ImpossibleError
from bayeslang.graphs import linked_groups
from bayeslang.inference.cases.batches import BatchPlan
from bayeslang.inference.cases.expansion import evidence
from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.asking.answer_tables import AnswerTable
from bayeslang.interpreter.asking.conditions import Conditions, Drawn
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands.outcomes import separated
from bayeslang.interpreter.values.error_sources import ErrorSources
from bayeslang.interpreter.values.types import Quantity
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import is_element
from bayeslang.model.events import equation
from bayeslang.model.expression import Substitution, Term, Variable, variables_of
from bayeslang.model.factor_rows import by_variables
from bayeslang.model.factors import Condition, Factor, LogFactor, Observation
from bayeslang.model.inputs import Input
from bayeslang.model.laws import Law, PointMass
from bayeslang.model.laws.copies import copies
from bayeslang.numerics.arithmetic import Array, Value
from bayeslang.numerics.estimate import Estimate, Method


def redrawn(
    scope: Scope, about: list[Quantity], given: Conditions
) -> tuple[list[Quantity], Conditions, Posterior]:
    """The question in new variables, and their posterior given the events."""
    posterior = scope.posterior
    terms = [*(each.term for each in about), *given.variables]
    events = [part for event in given.events for part in ops.conjuncts(event)]
    every = [*terms, *events, *(x for each in given.drawn for x in (each.unknown, *each.law.terms))]
    factors = list(posterior.factors_linked_to(every))
    split = _in_scalars(Network.of(factors, every), given.drawn)
    if split.variables:
        factors = [part for factor in factors for part in by_variables(factor.substituted(split))]
    terms, events = list(map(split, terms)), list(map(split, events))
    laws = _new_laws(given.drawn, split)
    # An event that does not follow from what is drawn is one more observation, and updates none of it.
    later = [event for event in events if not laws.keys().isdisjoint(ancestry(variables_of([event]), {}))]
    for condition in (Condition(event) for event in events if all(event is not each for each in later)):
        posterior.given(condition.event)  # It must be possible.
        variable, value = equation(condition) or (None, 0)
        if isinstance(variable, Variable) and variable not in laws:
            laws[variable] = PointMass(value)
        else:
            factors.append(condition)
    factors += [Observation(each.law, each) for each in laws if each.law.parents]
    kept, tied = _sorted(factors, laws, [*terms, *later])
    network = Network.of(factors, [*terms, *later, *laws, *(x for law in laws.values() for x in law.terms)])
    replace = _following(network, laws)
    found = [factor.substituted(replace) for factor in (*kept, *tied)]
    if tied:
        # One table serves the runs that find its error's effect.
        kept_table = partial(posterior.parts.remembered, f"evidence given {given.words}", every)
        found.append(_normaliser(scope, tied, laws, replace, kept_table))
    about = [each._replace(term=replace(term)) for each, term in zip(about, terms, strict=False)]
    given = given._replace(
        events=tuple(map(replace, later)), variables=tuple(map(replace, terms[len(about) :]))
    )
    return about, given, given.applied(Posterior((tuple(found), None)) if found else Posterior())


def _in_scalars(network: Network, drawn: Sequence[Drawn]) -> Substitution:
    """Takes apart each indexed unknown that is drawn, whole or in part."""
    wholes = {each.unknown.arguments[0] if is_element(each.unknown) else each.unknown for each in drawn}
    return separated(list(network.laws), wholes.__contains__)


def _new_laws(drawn: Sequence[Drawn], split: Substitution) -> dict[Variable, Law]:
    laws: dict[Variable, Law] = {}
    for unknown, law, span in drawn:
        for position, variable in enumerate(vectors.rows(split(unknown))):
            assert isinstance(variable, Variable)
            if variable in laws:
                raise BayesError(f"`{variable.name}` is drawn twice", "leave one of them out", span)
            laws[variable] = law.substituted(split).element(position)
    return laws


def _sorted(
    factors: Sequence[Factor], laws: dict[Variable, Law], terms: Sequence[Term]
) -> tuple[list[Factor], list[Factor]]:
    """The factors that bear on the terms: those free of the drawn unknowns, and those tied to them."""

    def reached(variables: frozenset[Variable]) -> tuple[set[Variable], bool]:
        free = set(ancestry(variables, {}, laws))
        return free, not laws.keys().isdisjoint(variables.union(*(each.law.parents for each in free)))

    asked, _ = reached(variables_of(terms))
    parents, _ = reached(variables_of(x for law in laws.values() for x in law.terms))
    kept, tied = list[Factor](), list[Factor]()
    for group in linked_groups(factors, lambda factor: reached(factor.variables)[0]):
        free, is_tied = reached(variables_of(v for factor in group for v in factor.variables))
        if is_tied and (shared := free & parents):
            name = min(each.name for each in shared)
            message = f"a distribution after `given` rests on `{name}`, which is tied to what it draws"
            raise BayesError(message, f"draw that too, as in `given {name} ~ …`")
        if free & (asked | parents):
            (tied if is_tied else kept).extend(group)
    return kept, tied


def _following(network: Network, laws: dict[Variable, Law]) -> Substitution:
    """New variables for those that get other `laws`, and for all that descend from them."""
    changed = laws | _descendants(network, laws.keys())
    for variable, law in laws.items():
        if (
            variable in ancestry(law.parents - {variable}, {**changed, variable: PointMass(0)})
            or variable in law.parents
        ):
            raise BayesError(
                f"the distribution of `{variable.name}` after `given` rests on `{variable.name}`"
            )
    return copies(changed)


def _descendants(network: Network, variables: Set[Variable]) -> dict[Variable, Law]:
    found: dict[Variable, Law] = {}
    for variable, law in network.laws.items():
        if variable not in variables and any(each in variables or each in found for each in law.parents):
            found[variable] = law
    return found


def _normaliser(
    scope: Scope,
    tied: list[Factor],
    laws: dict[Variable, Law],
    replace: Substitution,
    kept: Callable[[Callable[[], AnswerTable]], AnswerTable],
) -> Factor:
    network = Network.of(tied)
    fixed = {v: law.value for v, law in laws.items() if isinstance(law, PointMass) and not law.parents}
    moving = {v: replace(v) for v in laws if v in network.laws and v not in fixed}
    table = kept(lambda: _LogEvidence(tied, moving, fixed))
    scope.sources |= ErrorSources(tables=frozenset({table}))
    log = table.term(list(moving.values()), None, scope.rerun and scope.rerun.perturbation) if moving else 0
    return LogFactor(ops.negate(log), 0.0)


class _LogEvidence(AnswerTable):
    """That of some factors, as a function of the unknowns that are drawn."""

    def __init__(
        self, factors: list[Factor], drawn: dict[Variable, Term], fixed: dict[Variable, Term]
    ) -> None:
        words = f"the evidence given {', '.join(each.name for each in drawn)}"
        super().__init__(Posterior(), list(drawn.values()), words)
        self._inputs: list[Variable] = [Input(each) for each in drawn]
        self._factors = factors
        self._fixed, self._drawn = fixed, list(drawn)
        self._plan = BatchPlan(Network.of(self._with(self._inputs)))

    def _with(self, values: Sequence[Term]) -> list[Factor]:
        known = {**self._fixed, **dict(zip(self._drawn, values, strict=True))}
        replace = copies(_descendants(Network.of(self._factors), known.keys()), values=known)
        return [factor.substituted(replace) for factor in self._factors]

    def _single(self, given: tuple[Value, ...]) -> Estimate | None:
        found = evidence(Network.of(self._with(given)))
        if found.is_zero:
            values = ", ".join(f"{each.name} = {x}" for each, x in zip(self._drawn, given, strict=True))
            raise ImpossibleError(f"the observations rule out {values}, which is drawn after `given`")
        return Estimate(found.log, found.log_error, max(found.method, Method.CLOSED_FORM))

    def _has_formulas(self, row: int | None) -> bool:
        return bool(self._plan.cases) and not any(case.laws for case in self._plan.cases)

    def _batch(self, columns: list[Array], row: int | None, is_absolute: bool) -> Estimate | None:
        if not self._plan.is_integrable:
            return None
        found = self._plan.evidence(dict(zip(self._inputs, columns, strict=True)))
        return Estimate(found.log, found.log_error, found.method)
