"""Which unknowns are group effects, and which are the scales that set their spread. It is all structure."""

from bayeslang.caching import cached_property
from bayeslang.compiler.matrix_product import with_matrix_products
from bayeslang.distributions.families.gamma import Gamma
from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.gains import gain_of
from bayeslang.inference.network import Network, parents_of
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Apply, Expr, Term, Variable, size_of, variables_of
from bayeslang.model.laws import Law, Parametric, Truncated, is_gaussian


class Hierarchy:
    """If `network` has been collapsed, the `whole` one shows how its variables are used."""

    def __init__(self, network: Network, whole: Network | None = None) -> None:
        self.network, self._whole, laws = network, whole or network, network.laws
        self.gains = {v: gain for v in laws if isinstance(gain := self._gain(v), Expr)}
        """What multiplies an effect wherever it is used, as `tau` does in `mu + tau * z`."""
        self.effects = [v for v, law in laws.items() if _scales(law) or v in self.gains]
        self.scales = variables_of(self.gains.values()).union(*map(_scales, laws.values()))
        self.informed_effects = [variable for variable in self.effects if variable not in self.scales]
        """The others are scales too, and reach the data only through their own effects."""
        parents = self.scales | parents_of(laws)
        rest = (v for v, law in laws.items() if not law.parents and v not in parents and v not in self.gains)
        self.coefficients = [
            v for v in rest if self.effects and not self.network.conditions and _is_shifted(laws[v])
        ]
        """Unknowns on the whole line that no other depends on. They trade off against the effects."""

    @cached_property
    def order(self) -> list[Variable]:
        """Effects come after all else that they could depend on, and the coefficients after the effects."""
        laws = self.network.laws
        return sorted(
            laws, key=lambda v: 2 if v in self.coefficients else bool(laws[v].parents or v in self.gains)
        )

    @property
    def has_local_scales(self) -> bool:
        """Whether effects have scales of their own, as in a horseshoe. No normal fits such a posterior."""
        return any(map(size_of, (*self.scales, *self.gains.values())))

    @property
    def multiplies_lists(self) -> bool:
        """As discriminations do abilities, and loadings do factors."""
        products = (part.arguments for part in self._applications if part.operator is ops.multiply)
        return any(sum(any(map(size_of, variables_of([x]))) for x in each) > 1 for each in products)

    def has_one_spread(self, variable: Variable) -> bool:
        """Whether a list of normal effects has the same prior in every direction."""
        law = self.network.laws[variable]
        if variable not in self.effects or not is_gaussian(law):
            return False
        return bool(variable.size) and not any(map(size_of, (law.parameters[1], self.gains.get(variable))))

    @cached_property
    def _applications(self) -> list[Apply]:
        return list(applications(*with_matrix_products(*self._whole.terms)))

    def _gain(self, variable: Variable) -> Term:
        law = self.network.laws[variable]
        if not variable.size or law.parents or not _is_shifted(law):
            return 1
        return gain_of(variable, self.network.laws, self._applications)


def _is_shifted(law: Law) -> bool:
    """Whether it lies on the whole line."""
    return law.has_transform and all(map(ops.is_infinite, law.ends))


def _scales(law: Law) -> frozenset[Variable]:
    """The unknowns that set a law's spread."""
    if isinstance(law, Truncated):
        return _scales(law.base)
    if not isinstance(law, Parametric):
        return frozenset()
    return variables_of(p for position, p in enumerate(law.parameters) if position != law.family.location)


def with_scale_mixtures(network: Network) -> Network:
    """With each list of Student or Cauchy effects as normals, whose precisions have a gamma distribution.

    Such an effect may be either shrunk or left alone, and only a scale of its own can say which.
    """
    laws: dict[Variable, Law] = {}
    for variable, law in network.laws.items():
        if variable.size and isinstance(law, Parametric) and _scales(law):
            family, parameters = law.family, law.parameters
            if (df := family.degrees_of_freedom(*parameters)) is not None:
                assert family.location is not None and family.scale is not None
                half = ops.divide(df, 2)
                precision = Variable(
                    f"precision of {variable.name}", variable.size, Parametric(Gamma, half, half)
                )
                laws[precision] = precision.law
                sd = ops.divide(parameters[family.scale], ops.sqrt(precision))
                law = Parametric(Normal, parameters[family.location], sd)
        laws[variable] = law
    return Network(laws, network.factors)
