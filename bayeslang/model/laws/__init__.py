"""Laws: distributions whose parameters are terms, and so may depend on other variables. One kind a file."""

from bayeslang.model.laws.categorical import Categorical, PointMass
from bayeslang.model.laws.choices import Mixture, Switch, switch
from bayeslang.model.laws.density import Density
from bayeslang.model.laws.dirichlet import Dirichlet
from bayeslang.model.laws.law import Law, TermChange
from bayeslang.model.laws.parametric import Parametric, Truncated, is_family, is_gaussian

__all__ = [
    "Categorical",
    "Density",
    "Dirichlet",
    "Law",
    "Mixture",
    "Parametric",
    "PointMass",
    "Switch",
    "TermChange",
    "Truncated",
    "is_family",
    "is_gaussian",
    "switch",
]
