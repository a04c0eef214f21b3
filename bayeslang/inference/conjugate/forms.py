"""The linear combinations through which a question sees some unknowns."""

from collections.abc import Callable, Collection

from bayeslang.inference.network import Network, ancestry
from bayeslang.model import operators as ops
from bayeslang.model.algebra import AffineForm, affine
from bayeslang.model.expression import Apply, Expr, Term, Variable, rewriter, variables_of
from bayeslang.model.laws import Law, TermChange


def through_forms(variables: Collection[Variable], replace: Callable[[AffineForm], Term]) -> TermChange:
    """A change of terms that replaces each largest scalar part that is affine in `variables`.

    Slopes and offset are constants. A comparison of two such parts is one of their difference with 0.
    """

    def form_of(term: Term) -> AffineForm | None:
        form = affine(term, variables) if isinstance(term, Expr) and term.size is None else None
        constant = form and form.slopes and not any(isinstance(s, Expr) for s in form.slopes.values())
        return form if constant else None

    def replaced(form: AffineForm) -> Term:
        if isinstance(form.offset, Expr):
            return ops.add(form.offset, replace(form._replace(offset=0)))
        return replace(form)

    def rewrite(term: Term) -> Term | None:
        if not isinstance(term, Expr) or term.variables.isdisjoint(variables):
            return term
        if form := form_of(term):
            return replaced(form)
        if not isinstance(term, Apply):
            return None
        if term.operator in (ops.less, ops.at_most) and all(map(form_of, term.arguments)):
            return term.operator(change(ops.subtract(*term.arguments)), 0)
        if term.operator is ops.add and len(linear := [a for a in term.arguments if form_of(a)]) > 1:
            others = (a for a in term.arguments if not any(a is part for part in linear))
            return ops.add(change(ops.add(*linear)), *map(change, others))
        return None

    change = rewriter(rewrite)
    return change


def exchanged(
    network: Network, terms: list[Term], old: Collection[Variable], change: TermChange
) -> tuple[dict[Variable, Law], list[Term]]:
    """The laws of all but `old`, and `terms`, changed wherever they mention one of `old`."""
    terms = list(map(change, terms))
    laws = {
        variable: law if law.parents.isdisjoint(old) else law.map(change)
        for variable, law in network.laws.items()
        if variable not in old
    }
    return laws, terms


def needed(laws: dict[Variable, Law], network: Network, terms: list[Term]) -> Network:
    """`network`'s factors, with those of `laws` and of new variables that they or `terms` depend on."""
    return Network(ancestry(variables_of(terms) | network.informed, laws), network.factors)
