"""The body of a loop, with what does not change between its rounds taken out."""

from collections.abc import Collection, Sequence

from bayeslang.compiler.stable import stable
from bayeslang.model.expression import Apply, Expr, Term, Variable, rewriter, variables_of
from bayeslang.numerics.arithmetic import Exact, to_float


def hoisted(terms: Sequence[Term], state: Collection[Variable]) -> tuple[list[Term], dict[Variable, Term]]:
    """The terms in `state` and in new scalars, and the parts free of `state` that those stand for.

    Such a part may be a vector, if the terms go element by element.
    """
    parts: dict[Variable, Term] = {}

    def is_fixed(term: Term) -> bool:
        return variables_of([term]).isdisjoint(state)

    def rewrite(term: Term) -> Term | None:
        if isinstance(term, Exact | float):
            return term if isinstance(term, int) else to_float(term)
        if is_fixed(term):
            parts[name := Variable("argument")] = term
            return name
        if isinstance(term, Apply) and term.operator.is_commutative:
            fixed = term.operator(*filter(is_fixed, term.arguments))
            return term.operator(change(fixed), *(change(x) for x in term.arguments if not is_fixed(x)))
        return term if isinstance(term, Expr) and not isinstance(term, Apply) else None

    change = rewriter(rewrite)
    return [change(stable(term)) for term in terms], parts
