"""A case: one of the weighted parts into which a model falls, each of which a single method can take.

A mixture prior, a point null, a change point and a choice of model all come out as this one shape.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import is_
from typing import TYPE_CHECKING, Any

from bayeslang.caching import Cache, cached_property
from bayeslang.errors import ImproperError, improper
from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.plan import Update
from bayeslang.model.algebra import collected, same
from bayeslang.model.constancy import only_value_or_same
from bayeslang.model.expression import Expr, Point, Substitution, Term, Variable, in_order, variables_of
from bayeslang.model.laws import Law, PointMass
from bayeslang.numerics.weight import ONE, ZERO, Weight

if TYPE_CHECKING:
    from bayeslang.inference.elimination import EliminationSolver
    from bayeslang.inference.quadrature import QuadratureSolver

_MANY = 16
_PARENTLESS = PointMass(0)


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
    cut = False
    """Whether it is one of an endless run of cases, of which the least probable are left out."""
    unsummed: "Case | None" = None
    """The case before some of its variables were summed inside the integrand, for questions about those."""
    updated: tuple[object, ...] | None = None
    """What the conjugate rules were last tried on."""
    predicted: Network | None = None
    """The network that prediction last gave."""

    def __init__(self, network: Network, cache: Cache) -> None:
        self.network, self.cache = network, cache

    def rewritten(
        self, network: Network, replacements: dict[Variable, Term] | None = None, **changes: Any
    ) -> "Case":
        case = Case(network, self.cache)
        state = case.__dict__ = self.__dict__ | changes | case.__dict__
        state.pop("evidence", None), state.pop("solution", None)
        if replacements:
            replace = Substitution(replacements)
            case.terms = tuple(map(replace, case.terms))
            case.replacements = {old: replace(new) for old, new in self.replacements.items()} | replacements
        return case

    def asking(self, terms: Sequence[Term]) -> "Case":
        """With the terms of a question, and the variables that only it mentions."""
        if self.unsummed:
            asked = self.unsummed.asking(terms)
            summed = set(self.summed[len(asked.summed) :])
            if not summed.isdisjoint(ancestry(variables_of(asked.terms), asked.network.laws)):
                return asked
        network, terms = self.extended(terms)
        return self.rewritten(network, terms=terms)

    def folded(self) -> "Case":
        """With the finite terms that have one value in this case as constants, which need no sample."""
        terms = self.terms if self.network.is_discrete else tuple(map(self.network.folded, self.terms))
        return self if all(map(is_, terms, self.terms)) else self.rewritten(self.network, terms=terms)

    @property
    def _as_declared(self) -> bool:
        """Whether it is discrete and no step has touched it, so it is just what the question is linked to."""
        touched = self.updates or self.summed or self.replacements or self.predicted
        return not touched and self.network.is_discrete

    def focused(self, terms: Sequence[Term]) -> "Case":
        """Without the parts that have no bearing on the terms. Its evidence is then no longer the model's."""
        if len(self.network.laws) < _MANY or self.unsummed or self._as_declared:
            return self
        replace, part_of = Substitution(self.replacements), self.network.part_of
        reached, found = set[Variable](), dict[Network, None]()
        pending = in_order(variables_of(map(replace, terms)))
        while pending:
            if (variable := pending.pop()) in part_of:
                found[part_of[variable]] = None
            elif variable not in reached:
                reached.add(variable)
                pending += in_order(variables_of(map(replace, variable.law.parents)))
        return self.rewritten(Network.joined(found))

    def extended(self, terms: Sequence[Term]) -> tuple[Network, tuple[Term, ...]]:
        laws, gone = self.network.laws, self.replacements
        if not gone and variables_of(terms) <= laws.keys():
            return self.network, tuple(terms)
        replace, known = Substitution(gone), dict.fromkeys((*laws, *gone), _PARENTLESS)
        added = {
            variable: law if replace.variables.isdisjoint(law.parents) else law.map(replace)
            for variable, law in ancestry(variables_of(terms), known).items()
            if variable not in known
        }
        terms = [collected(replace(term)) for term in terms] if gone else terms
        return Network(laws | added, self.network.factors), tuple(terms)

    @cached_property
    def solution(self) -> "EliminationSolver | QuadratureSolver":
        """The method that answers questions about the terms."""
        network = self.network if self._as_declared else self.network.linked_to(variables_of(self.terms))
        _check_proper(network, () if network.is_discrete else network.laws)
        return method_for(network, self.cache)

    @cached_property
    def evidence(self) -> Weight:
        """Leaves out the missing constants of improper priors."""
        network = self.network
        if not network.is_discrete and any(_never_holds(each.event) for each in network.conditions):
            return ZERO  # A sample could only fail to find it.
        parts = network.pruned().parts() if network.factors else []
        weights = (
            method_for(p, self.cache).evidence if p.laws else p.factors[0].likelihood(Point()) for p in parts
        )
        total = reduce(Weight.__mul__, weights, ONE)
        if total.is_zero:
            return total
        _check_proper(network, (*self.priors, *(update.variable for update in self.updates)))
        if not total.log < float("inf"):
            raise improper(", ".join(variable.name for variable in self.priors))
        return total


def _never_holds(event: Term) -> bool:
    return isinstance(event, Expr) and only_value_or_same(event, ()) is False


def _check_proper(network: Network, variables: Iterable[Variable]) -> None:
    """A variable that no factor bears on has all of its law's mass, so that must be finite."""
    for variable in variables:
        law = network.laws.get(variable)
        if law and variable not in network.informed and not law.is_discrete and not law.is_proper:
            raise improper(variable.name)


def method_for(network: Network, cache: Cache) -> "EliminationSolver | QuadratureSolver":
    if not network.is_discrete:
        from bayeslang.inference.quadrature import QuadratureSolver

        return QuadratureSolver(network, cache)
    from bayeslang.inference.elimination import EliminationSolver

    # Declared laws are found again from the terms, so one elimination serves all questions.
    declared = all(law is getattr(variable, "law", None) for variable, law in network.laws.items())
    key = ("finite", *network.factors, *(() if declared else network.laws.items()))
    return cache.computed(key, lambda: EliminationSolver(network.pruned() if declared else network))


def total_evidence(cases: Sequence[Case]) -> Weight:
    cases = possible(cases)
    return Weight.stack([case.evidence for case in cases]).sum() if cases else ZERO


def possible(cases: Sequence[Case]) -> list[Case]:
    """The cases with positive probability. Points come before densities."""
    for densities in sorted({case.densities for case in cases}):
        if found := [case for case in cases if case.densities == densities and not case.evidence.is_zero]:
            return found
    return []


def check_comparable(cases: Sequence[Case]) -> None:
    """Cases can be weighed against each other only if they share every missing constant."""
    for variable in {variable: None for case in cases for variable in case.priors}:
        laws = list(dict.fromkeys(case.priors.get(variable) for case in cases))
        if len(laws) == 1 or all(law is None or law.is_proper for law in laws):
            continue
        if not all(law is not None and laws[0] is not None and _alike(law, laws[0]) for law in laws):
            raise ImproperError(
                f"these hypotheses cannot be compared: the prior of `{variable.name}` is improper, "
                "and they do not share its missing constant",
                f"give `{variable.name}` a proper prior",
            )


def _alike(a: Law, b: Law) -> bool:
    kinds = {(type(law), getattr(law, "family", None), len(law.terms)) for law in (a, b)}
    pairs = zip(a.terms, b.terms, strict=False)
    return len(kinds) == 1 and all(isinstance(x, Expr) or same(x, y) for x, y in pairs)
