"""The body of a loop, with what does not change between its rounds taken out."""

from collections.abc import Collection, Sequence

from bayeslang.compiler.stable import stable
from bayeslang.model.expression import Apply, Expr, Term, Variable, rewriter, size_of, variables_of
from bayeslang.numerics.arithmetic import Exact, to_float


def hoisted(
    terms: Sequence[Term], state: Collection[Variable], by_element: bool = True
) -> tuple[list[Term], dict[Variable, Term]]:
    """The terms in `state` and in new variables, and the parts free of `state` that those stand for.

    If each round takes one element of the terms, then a scalar stands for each such vector, even a constant.
    """
    parts: dict[Variable, Term] = {}

    def is_fixed(term: Term) -> bool:
        return variables_of([term]).isdisjoint(state)

    def rewrite(term: Term) -> Term | None:
        if isinstance(term, Exact | float):
            return term if isinstance(term, int) else to_float(term)
        if is_fixed(term) and (by_element or isinstance(term, Expr)):
            parts[name := Variable("argument", None if by_element else size_of(term))] = term
            return name
        if isinstance(term, Apply) and term.operator.is_commutative:
            fixed = term.operator(*filter(is_fixed, term.arguments))
            return term.operator(change(fixed), *(change(x) for x in term.arguments if not is_fixed(x)))
        return None if isinstance(term, Apply) else term

    change = rewriter(rewrite)
    return [change(stable(term)) for term in terms], parts
