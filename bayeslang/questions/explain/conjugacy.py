"""Conjugate updates: prior × likelihood, and the mean as a weighted average."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.mixture import Mixture
from bayeslang.distributions.table import Table
from bayeslang.errors import BayesError
from bayeslang.inference.plan import Update
from bayeslang.model import laws
from bayeslang.model.algebra import is_element, same
from bayeslang.model.expression import Expr, Substitution, Variable, in_order, size_of, variables_of
from bayeslang.model.factors import Condition, Factor, Observation, Summary
from bayeslang.model.operators import is_infinite
from bayeslang.numerics.arithmetic import HALF, Array, Value, add, divide, power, subtract
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Columns, Line, Number, Step
from bayeslang.questions.answers.cells import spread
from bayeslang.questions.answers.plain import key_text
from bayeslang.questions.elements import marginal_of
from bayeslang.questions.explain.problem import Problem

_MOST_PARTS, _MOST_UPDATES = 8, 4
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
        low, high = (
            "a bound" if isinstance(end, Expr | np.ndarray) else _of(end) for end in (law.low, law.high)
        )
        kept: Line = ("between ", low, " and ", high)
        if is_infinite(law.low) or is_infinite(law.high):
            kept = ("above ", low) if is_infinite(law.high) else ("below ", high)
        return (*_described(law.base), ", kept ", *kept)
    if (family := _family(law)) and not family.shape:
        return spelled(family)
    kind = law.family.name if isinstance(law, laws.Parametric) else type(law).__name__.lower()
    if parents := ", ".join(parent.name for parent in in_order(law.parents)):
        return (f"{kind}, with parameters that depend on {parents}",)
    return (
        "the density that was declared" if kind == "density" else f"{kind}, with parameters for each element",
    )


def conjugate_steps(problem: Problem) -> Iterator[Step]:
    """An unknown that is updated in several cases is shown in the first, or for each part of its prior."""
    groups: dict[str, list[Update]] = {}
    for update in problem.plan.updates:
        groups.setdefault(update.variable.name, []).append(update)
    for updates in list(groups.values())[:_MOST_UPDATES]:
        is_mixture = isinstance(getattr(updates[0].variable, "law", None), laws.Mixture)
        shown = list({update.prior: update for update in updates}.values()) if is_mixture else updates[:1]
        for update in shown[:_MOST_UPDATES]:
            step = _conjugate_step(problem, update, is_final := _is_final(problem, update))
            case = "one part of the prior of " if is_mixture else "one case of " * (len(updates) > 1)
            title = f"Prior × likelihood for {case}{update.variable.name}: {_pair(update)}"
            more = (
                ()
                if is_final or case
                else (("The rest of what is known is taken into account afterwards.",),)
            )
            yield step._replace(title=title, remarks=(*step.remarks, *more))


def _pair(update: Update) -> str:
    return "it enters a normal mean linearly" if "linear" in update.rule else f"{update.rule} are conjugate"


def _is_final(problem: Problem, update: Update) -> bool:
    """Whether the update's result is the posterior, given any unknowns that it mentions."""
    if update.posterior.parents:
        return not any(isinstance(factor, Condition) for factor in problem.informed.factors)
    cases = problem.posterior.parts.cases(problem.posterior.parts.linked_to(variables_of(problem.variables)))
    untouched = (
        case.network.laws.get(update.variable) is update.posterior
        and update.variable not in case.network.informed
        for case in cases
    )
    return all(untouched)


def _conjugate_step(problem: Problem, update: Update, is_final: bool) -> Step:
    name, keys, title = update.variable.name, problem.question.keys.get(update.variable), ""
    before, after = _family(update.prior), _family(update.posterior)
    prior: Line = ("prior:      ", *_described(update.prior))
    posterior: Line = ("posterior:  " if is_final else "updated:    ", *_described(update.posterior))
    why: Line = (
        "As a function of the unknown, the likelihood has the prior's form, and so has their product.",
    )
    if after is None or after.shape:
        return Step(title, (), _parameters(update, keys), (prior, posterior, why))
    form = _FORMS.get(after.name)
    if before and before.name == "uniform" and after.name == "beta":
        before = type(after)(1, 1)
    if before and form and before.name == after.name and "^" not in name:
        old, new = form.constants(*before.values), form.constants(*after.values)
        likelihood = "likelihood: proportional to ", *_kernel(form, name, *map(subtract, new, old))
        prior = *prior, ", proportional to ", *_kernel(form, name, *old)
        lines = prior, likelihood, posterior, _density(name, update, after, form, new), why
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


def _density(name: str, update: Update, after: Family, form: _Form, constants: tuple[Value, Value]) -> Line:
    kernel = _kernel(form, name, *constants)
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


def weighted_average(problem: Problem, answer: Number) -> Step | None:
    """The posterior mean between the data's estimate and the prior mean."""
    pair = _before_and_after(problem)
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
    gap = mean.minus(answer.estimate)
    if abs(gap.value) > gap.error:  # Something other than the update has moved the mean.
        return None
    data_share = _of(divide(subtract(new, old), new))
    sample = mean.minus(share.times(prior_mean)).over(data_share)
    is_mean = _is_sample(problem.informed.factors, problem.question.subject.term, pair[0].name)
    called = " (the sample mean) + " if is_mean else " (the data's own estimate) + "
    line = data_share, " × ", sample, called, share, " × ", prior_mean, " (the prior mean) = ", mean
    return Step(
        "The Bayes estimator is a weighted average", (line, ("The more data, the less the prior weighs.",))
    )


def _is_sample(factors: Sequence[Factor], unknown: Expr, prior: str) -> bool:
    """Whether the data are plain draws, all alike, whose mean is the unknown."""
    spreads = []
    for factor in factors:
        if not isinstance(factor, Observation | Summary) or not isinstance(factor.law, laws.Parametric):
            return False
        name, parameters = factor.law.family.name, factor.law.parameters
        mean, *spread = parameters[1:] if name == "binomial" else parameters
        is_whole = not isinstance(factor.weight, Expr) and np.all(factor.weight % 1 == 0)
        if (
            name not in _MEAN_PARAMETERS.get(prior, ())
            or not any(mean is v for v in unknown.variables)
            or not is_whole
        ):
            return False
        spreads += spread
    return all(size_of(spread) is None and same(spread, spreads[0]) for spread in spreads)


def _before_and_after(problem: Problem) -> tuple[Family, Family] | None:
    term, plan, posterior = problem.question.subject.term, problem.plan, problem.informed
    for update in plan.updates:
        pair = update.prior, update.posterior
        normal = all(isinstance(law, laws.Parametric) and law.family.name == "normal" for law in pair)
        if update.variable is term and normal and not any(isinstance(law.terms[0], Expr) for law in pair):
            # An unknown spread that scales both leaves the weights as they are.
            unit = Substitution(dict.fromkeys(update.prior.parents | update.posterior.parents, 1))
            before, after = (_family(law.map(unit)) for law in pair)
            return (before, after) if before and after else None
    if not plan.updates or plan.integrated or plan.sampled or len(plan.updates) > 1 or not _is_unknown(term):
        return None
    try:
        first, second = marginal_of(posterior.prior, term), marginal_of(posterior, term)
    except BayesError:
        return None
    if isinstance(first, Family) and isinstance(second, Family):
        return type(second)(1, 1) if (first.name, second.name) == ("uniform", "beta") else first, second
    return None


def _is_unknown(term: Expr) -> bool:
    return isinstance(term, Variable) or is_element(term)


def mixture_steps(problem: Problem) -> list[Step]:
    """For an unknown whose prior is a mixture: how the data have moved its weights."""
    posterior = problem.informed
    mixed = [
        v for v in in_order(variables_of(problem.terms)) if isinstance(v.law, laws.Mixture) and v.size is None
    ]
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
    pieces: list[Any] = []
    for part, weights in marginal.groups[:_MOST_PARTS]:
        if isinstance(part, Table):
            named: Line = (f"{{{', '.join(map(key_text, part.possible[:_MOST_PARTS].tolist()))}}}",)
        else:
            named = spelled(part) if isinstance(part, Family) and not part.shape else ("a density",)
        pieces += [" + " if pieces else "", weights[0], " × ", *named]
    return (*pieces, " + …" * (len(marginal.groups) > _MOST_PARTS))
