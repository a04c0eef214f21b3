"""Conjugate updates: prior × likelihood, and the mean as a weighted average."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.mixture import Mixture
from bayeslang.distributions.table import Table
from bayeslang.errors import BayesError
from bayeslang.inference.plan import Plan, Update
from bayeslang.inference.posterior import Posterior
from bayeslang.model import laws
from bayeslang.model.expression import Expr, Substitution, in_order, size_of
from bayeslang.model.factors import Draws
from bayeslang.numerics.arithmetic import HALF, Array, Value, add, divide, power, subtract
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Columns, Line, Step
from bayeslang.questions.answers.cells import spread
from bayeslang.questions.answers.plain import key_text
from bayeslang.questions.elements import marginal_of
from bayeslang.questions.question import Question

_MOST_PARTS = 8
_of = Estimate.of


class _Form(NamedTuple):
    """A family whose density is `x^first` times another factor with the constant `second`."""

    constants: Callable[[Value, Value], tuple[Value, Value]]
    """From the parameters. Multiplying two such densities adds these."""
    other: Callable[[str, Estimate], Line]
    other_at_half: Callable[[Value], Weight]


_FORMS = {
    "beta": _Form(
        lambda a, b: (subtract(a, 1), subtract(b, 1)),
        lambda x, c: _raised(f"(1 - {x})", c),
        lambda c: Weight.of(HALF) ** c,
    ),
    "gamma": _Form(
        lambda a, b: (subtract(a, 1), b),
        lambda x, c: ("exp(-", *(() if c.value == 1 else (c, " ")), f"{x})"),
        lambda c: Weight(-float(c) / 2),
    ),
    "invgamma": _Form(
        lambda a, b: (subtract(-1, a), b),
        lambda x, c: ("exp(-", c, f" / {x})"),
        lambda c: Weight(-float(c) * 2),
    ),
}
_SAMPLE_SIZES: dict[str, Callable[[Value, Value], Value]] = {
    "beta": add,
    "gamma": lambda shape, rate: rate,
    "invgamma": lambda shape, scale: subtract(shape, 1),
    "normal": lambda mean, sd: divide(1, power(sd, 2)),
}
"""How much data a distribution is worth. An update adds the data's own to it."""
_MEAN_PARAMETERS = {"beta": {"bernoulli", "binomial"}, "gamma": {"poisson"}, "normal": {"normal"}}
"""The data whose sample mean estimates an unknown of this family."""


def _raised(base: str, exponent: Estimate) -> Line:
    if exponent.value == 1:
        return (base,)
    whole = exponent.value >= 0 and exponent.value % 1 == 0
    return (f"{base}^", exponent) if whole else (f"{base}^(", exponent, ")")


def _kernel(form: _Form, x: str, first: Value, second: Value) -> Line:
    left: Line = _raised(x, _of(first)) if first else ()
    right = form.other(x, _of(second)) if second else ()
    return (*left, " " * bool(left and right), *right) if left or right else ("1",)


def spelled(family: Family) -> Line:
    pieces: list[str | Estimate] = []
    for parameter, value in zip(family.parameters, family.values, strict=True):
        pieces += [f"{', ' if pieces else '('}{parameter.name} = ", _of(value)]
    return (family.name, *pieces, ")") if pieces else (family.name,)


def _family(law: laws.Law) -> Family | None:
    """The law's family, before any truncation, if its parameters are known."""
    law = law.base if isinstance(law, laws.Truncated) else law
    return law.family(*law.parameters) if isinstance(law, laws.Parametric) and not law.parents else None


def _described(law: laws.Law) -> Line:
    if isinstance(law, laws.Truncated):
        ends = (
            _of(end) if not isinstance(end, Expr | np.ndarray) else "a bound" for end in (law.low, law.high)
        )
        return (*_described(law.base), ", kept between ", next(ends), " and ", next(ends))
    if (family := _family(law)) and not family.shape:
        return spelled(family)
    kind = law.family.name if isinstance(law, laws.Parametric) else type(law).__name__.lower()
    parents = ", ".join(parent.name for parent in in_order(law.parents))
    return (f"{kind}, with parameters that depend on {parents}" if parents else f"{kind}, as in the table",)


def conjugate_step(update: Update, keys: Array | None) -> Step:
    name = update.variable.name
    title = f"Prior × likelihood for {name}: {update.rule} are conjugate"
    before, after = _family(update.prior), _family(update.posterior)
    prior: Line = ("prior:      ", *_described(update.prior))
    posterior: Line = ("posterior:  ", *_described(update.posterior))
    why: Line = (
        "As a function of the unknown, the likelihood has the prior's form, and so has their product.",
    )
    if after is None or after.shape:
        return Step(title, (prior, posterior, why), _parameters(update, keys))
    form = _FORMS.get(after.name)
    if before and before.name == "uniform" and after.name == "beta":
        before = type(after)(1, 1)
    if before and form and before.name == after.name and "^" not in name:
        old, new = form.constants(*before.values), form.constants(*after.values)
        likelihood = "likelihood: proportional to ", *_kernel(form, name, *map(subtract, new, old))
        prior = *prior, ", proportional to ", *_kernel(form, name, *old)
        lines = prior, likelihood, posterior, _density(update, after, form, new), why
        return Step(title, (*lines, ("The exponents add, so only the parameters change.",)))
    if before and before.name == after.name == "normal":
        old_size, new_size = (_SAMPLE_SIZES["normal"](*each.values) for each in (before, after))
        sizes = (
            _of(old_size),
            " (the prior's) + ",
            _of(subtract(new_size, old_size)),
            " (the data's) = ",
            _of(new_size),
        )
        return Step(title, (prior, posterior, why, ("Precisions, 1 / variance, add: ", *sizes, ".")))
    return Step(title, (prior, posterior, why))


def _density(update: Update, after: Family, form: _Form, constants: tuple[Value, Value]) -> Line:
    kernel = _kernel(form, update.variable.name, *constants)
    if not after.proper or isinstance(update.posterior, laws.Truncated):
        return "density:    proportional to ", *kernel
    constant = after.density(HALF) / (Weight.of(HALF) ** constants[0] * form.other_at_half(constants[1]))
    return "density:    ", constant, " ", *kernel


def _parameters(update: Update, keys: Array | None) -> Columns | None:
    """For an indexed unknown: each element's parameters, before and after."""
    size = update.variable.size
    columns: dict[str, Value] = {}
    for when, law in ("prior", update.prior), ("posterior", update.posterior):
        if family := _family(law):
            columns |= {f"{when} {p.name}": v for p, v in zip(family.parameters, family.values, strict=True)}
        elif isinstance(law, laws.Dirichlet) and not law.parents:
            columns[f"{when} alpha"] = law.alphas
    if not size or not any(size_of(column) == size for column in columns.values()):
        return None
    return {
        **({"position": np.arange(1, size + 1)} if keys is None else {"key": keys}),
        **{name: spread(_of(v), size) for name, v in columns.items()},
    }


def weighted_average(posterior: Posterior, question: Question, plan: Plan) -> Step | None:
    """The posterior mean between the data's estimate and the prior mean."""
    pair = _before_and_after(posterior, question, plan)
    if (
        pair is None
        or pair[0].name != pair[1].name
        or pair[0].name not in _SAMPLE_SIZES
        or not pair[0].proper
    ):
        return None
    old, new = (_SAMPLE_SIZES[each.name](*each.values) for each in pair)
    if not 0 < old < new:
        return None
    share, (prior_mean, mean) = _of(divide(old, new)), (each.mean() for each in pair)
    data_share = _of(divide(subtract(new, old), new))
    sample = mean.minus(share.times(prior_mean)).over(data_share)
    data = {_data_family(factor) for update in plan.updates[:1] for factor in update.factors}
    is_mean = data <= _MEAN_PARAMETERS.get(pair[0].name, set()) | {"categorical"}
    called = " (the sample mean) + " if is_mean else " (the data's own estimate) + "
    line = data_share, " × ", sample, called, share, " × ", prior_mean, " (the prior mean) = ", mean
    return Step(
        "The Bayes estimator is a weighted average", (line, ("The more data, the less the prior weighs.",))
    )


def _data_family(factor: object) -> str:
    law = factor.law if isinstance(factor, Draws) else None
    return law.family.name if isinstance(law, laws.Parametric) else type(law).__name__.lower()


def _before_and_after(posterior: Posterior, question: Question, plan: Plan) -> tuple[Family, Family] | None:
    term = question.subject.term
    for update in plan.updates:
        pair = update.prior, update.posterior
        normal = all(isinstance(law, laws.Parametric) and law.family.name == "normal" for law in pair)
        if update.variable is term and normal and not any(isinstance(law.terms[0], Expr) for law in pair):
            # An unknown spread that scales both leaves the weights as they are.
            unit = Substitution(dict.fromkeys(update.prior.parents | update.posterior.parents, 1))
            before, after = (_family(law.map(unit)) for law in pair)
            return (before, after) if before and after else None
    if not plan.updates or plan.integrated or plan.sampled or not _is_unknown(term, plan):
        return None
    try:
        first, second = marginal_of(posterior.prior, term), marginal_of(posterior, term)
    except BayesError:
        return None
    if isinstance(first, Family) and isinstance(second, Family):
        return type(second)(1, 1) if (first.name, second.name) == ("uniform", "beta") else first, second
    return None


def _is_unknown(term: Expr, plan: Plan) -> bool:
    """Whether the term is one updated unknown or an element of one, and not a sum of several."""
    return len(term.variables) == 1 and term.depth <= 1 and len(plan.updates) == 1


def mixture_steps(posterior: Posterior, question: Question) -> list[Step]:
    """For an unknown whose prior is a mixture: how the data have moved its weights."""
    variables = frozenset().union(*(s.term.variables for s in question.subjects if isinstance(s.term, Expr)))
    mixed = [v for v in in_order(variables) if isinstance(v.law, laws.Mixture) and v.size is None]
    steps = []
    for variable in mixed[:2] if posterior.factors else ():
        before, after = (_parts(each.marginal(variable)) for each in (posterior.prior, posterior))
        if before and after:
            title = f"The prior of {variable.name} is a mixture"
            why = "Each part is updated, and its weight multiplied by how well it predicted the data."
            steps.append(Step(title, (("prior:      ", *before), ("posterior:  ", *after), (why,))))
    return steps


def _parts(marginal: Marginal) -> Line | None:
    if not isinstance(marginal, Mixture) or marginal.weights.shape != (len(marginal.groups),):
        return None
    pieces: list[str | Estimate | Weight] = []
    for part, weights in marginal.groups[:_MOST_PARTS]:
        if isinstance(part, Table):
            named: Line = (f"{{{', '.join(map(key_text, part.possible[:_MOST_PARTS].tolist()))}}}",)
        else:
            named = spelled(part) if isinstance(part, Family) and not part.shape else ("a density",)
        pieces += [" + " if pieces else "", weights[0], " × ", *named]
    return (*pieces, " + …" * (len(marginal.groups) > _MOST_PARTS))
