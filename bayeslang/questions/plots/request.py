"""What a script asks to have drawn."""

from fractions import Fraction
from typing import Literal, NamedTuple

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import size_of
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Method
from bayeslang.questions.question import Subject

MOST_ROWS = 40
"""Of one forest or table of labels."""


class Request(NamedTuple):
    """One layer.

    | kind | `y` | `x` |
    |---|---|---|
    | `quantity` | a scalar, or a vector for a forest | |
    | `distribution` | a draw from a distribution that has no unknown in it | |
    | `likelihood` | a scalar | |
    | `data` | a constant vector | |
    | `pair` | two scalars, or two vectors of one length | |
    | `curve` | a vector | the constant vector of the points at which it was evaluated |
    | `replicate` | a fresh copy of some data | those data |
    """

    kind: Literal["quantity", "distribution", "likelihood", "data", "pair", "curve", "replicate"]
    words: str
    y: Subject
    x: Subject | None = None
    posterior: Posterior | None = None
    """Its own, where each value of a list after `given` or `with` has a layer."""

    def under(self, shared: Posterior) -> Posterior:
        return self.posterior or shared

    @property
    def is_random(self) -> bool:
        return self.kind in ("quantity", "distribution")

    @property
    def is_reference(self) -> bool:
        """Whether it is one known number."""
        term = self.y.term
        return self.kind == "quantity" and isinstance(term, int | float | Fraction) and type(term) is not bool

    @property
    def is_forest(self) -> bool:
        return self.is_random and size_of(self.y.term) is not None


class Figure(NamedTuple):
    layers: tuple[Request, ...]
    words: str
    """All the layers, as the script has them."""
    title: str | None = None
    inherited: Method = Method.EXACT


def check_finite(request: Request, finite: Array, notes: list[str]) -> None:
    """A curve has gaps for the values that are not `finite`. Other layers leave them out."""
    if not finite.any():
        raise BayesError(f"`{request.words}` has no finite value to draw")
    if request.kind != "curve" and not finite.all():
        notes.append(f"the plot leaves out the infinite values of `{request.words}`")
