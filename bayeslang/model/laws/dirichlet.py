"""The Dirichlet law of a vector that sums to 1."""

from bayeslang.caching import cached_property
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, always, size_of
from bayeslang.model.laws.law import Law, TermChange


class Dirichlet(Law):
    size = None
    sums_to_one = True

    def __init__(self, alphas: Term) -> None:
        self.alphas, self.event_size = alphas, size_of(alphas)

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.alphas,)

    def map(self, change: TermChange) -> Law:
        return Dirichlet(change(self.alphas))

    @property
    def ends(self) -> tuple[Term, Term]:
        return 0, 1

    @cached_property
    def is_proper(self) -> bool:
        return isinstance(self.alphas, Expr) or always(ops.less(0, self.alphas))
