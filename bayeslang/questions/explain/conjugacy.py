"""Conjugate updates: prior × likelihood, where only the parameters change."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.inference.conjugate.evidence import Update
from bayeslang.model import laws
from bayeslang.model import operators as ops
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Term, Variable, as_numeric, in_order, size_of
from bayeslang.model.factors import Observation
from bayeslang.numerics.arithmetic import (
    HALF,
    Array,
    Numeric,
    Value,
    add,
    divide,
    power,
    subtract,
    to_float,
)
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.answers import Step
from bayeslang.questions.explain.kernels import kernel, kernel_at
from bayeslang.questions.explain.likelihoods import OfDraws
from bayeslang.questions.explain.linear import is_linear, linear_unknowns
from bayeslang.questions.explain.problem import Problem
from bayeslang.questions.notation import Unwritable, constant, joined
from bayeslang.render.equations import Caption, Formula, Line, Quotient, Row, Words
from bayeslang.render.quantities import spread
from bayeslang.render.tables import Columns

_MOST_UPDATES, _MOST_PARTS = 4, 12


def conjugate_steps(problem: Problem) -> Iterator[Step]:
    """An unknown that is updated in several cases is shown in the first, or for each part of its prior."""
    groups: dict[str, list[Update]] = {}
    every, coefficients = list(problem.plan.updates), linear_unknowns(problem)
    if not any(update.posterior.parents for update in every):  # Then their order is of no consequence.
        every.sort(key=lambda update: update.variable.serial)
    for update in every:
        is_partial = coefficients and not problem.is_final(update)  # It took only a constant of theirs.
        if not is_linear(update.rule) and update.variable not in coefficients and not is_partial:
            groups.setdefault(update.variable.name, []).append(update)
    for updates in list(groups.values())[:_MOST_UPDATES]:
        is_mixture = isinstance(getattr(updates[0].variable, "law", None), laws.Mixture)
        shown = list({update.prior: update for update in updates}.values()) if is_mixture else updates[:1]
        case = "one part of the prior of " if is_mixture else "one case of " * (len(updates) > 1)
        for update in shown[:_MOST_UPDATES]:
            is_final = problem.is_final(update)
            title = f"Prior × likelihood for {case}{update.variable.name}: {update.rule} are conjugate"
            lines = _lines(problem, update, Caption("posterior" if is_final else "updated"))
            more: Line = ("The rest of what is known is taken into account afterwards.",)
            table = _parameters(update, problem.question.keys.get(update.variable))
            yield Step(title, tuple(lines), table, () if is_final or case else (more,))


def known_family(law: laws.Law) -> Family | None:
    """The law's family, before any truncation, if its parameters are known."""
    law = law.base if isinstance(law, laws.Truncated) else law
    if not isinstance(law, laws.Parametric) or law.parents:
        return None
    return law.family(*map(as_numeric, law.parameters))


def _kind(law: laws.Law) -> str:
    law = law.base if isinstance(law, laws.Truncated) else law
    return law.family.name if isinstance(law, laws.Parametric) else type(law).__name__.lower()


def as_member(prior: laws.Parametric, family: type[Family]) -> laws.Parametric:
    """A prior of constant density as a member of the posterior's family, if it is a proper one."""
    flat = family.as_prior and family.as_prior.flat
    is_member = flat and prior.family.has_constant_density and prior.is_proper and family(*flat).proper
    return laws.Parametric(family, *flat) if flat and is_member else prior


def law_of(family: Family) -> laws.Parametric:
    return laws.Parametric(type(family), *family.values)


def normal_update(prior: Sequence[Term], posterior: Sequence[Term]) -> tuple[Term, Term, Term, Term]:
    """From means and sds: the precision before and after, then the prior's and data's precision × mean.

    A flat prior has no parameters.
    """
    mean, old = (prior[0], ops.power(prior[1], -2)) if prior else (0, 0)
    new, pull = ops.power(posterior[1], -2), ops.multiply(old, mean)
    return old, new, pull, ops.subtract(ops.multiply(new, posterior[0]), pull)


def _described(problem: Problem, law: laws.Law) -> Line:
    """A law that inference has built may be too long a formula, or be in terms of its own variables."""
    is_short = len(list(subterms(*law.terms))) <= _MOST_PARTS and law.parents.issubset(problem.variables)
    try:
        if not law.parents or (
            is_short and law.size is None and not any(map(problem.is_discrete, law.parents))
        ):
            return (Formula(problem.notation.law(law)),)
    except Unwritable:
        pass
    if parents := ", ".join(dict.fromkeys(each.name.partition("[")[0] for each in in_order(law.parents))):
        return (f"{_kind(law)}, with parameters that depend on {parents}",)
    return ("as it was declared",) if isinstance(law, laws.Density) else (_kind(law),)


def _lines(problem: Problem, update: Update, result: Caption) -> list[Line]:
    before, after = known_family(update.prior), known_family(update.posterior)
    prior: Line = (Caption("prior"), *_described(problem, update.prior))
    posterior: Line = (result, *_described(problem, update.posterior))
    if parents := [each for each in problem.variables if each in update.posterior.parents]:
        posterior += (", given ", Formula(problem.names(parents))) * isinstance(posterior[-1], Formula)
    x, rule = update.variable, (_rule(update),)
    if before is None or after is None or after.shape or x.size:
        return [prior, posterior, rule, *_shrinkage(problem, update)]
    family = type(after)
    before = known_family(as_member(law_of(before), family)) or before
    is_alike = type(before) is family
    if family.is_gaussian and (is_alike or not before.values):
        likelihood, *sums = _normal(problem, x, before, after)
        return [prior, likelihood, posterior, rule, *sums]
    if not (is_alike and family.as_prior and family.as_prior.flat):
        return [prior, posterior, rule]

    def shape(*parameters: Value) -> Row:
        return kernel(problem.notation, laws.Parametric(family, *parameters), x)

    gained = map(add, map(subtract, after.values, before.values), family.as_prior.flat)
    density: Row = ("∝ ", *shape(*after.values))
    if after.proper and not isinstance(update.posterior, laws.Truncated):
        density = (after.density(HALF) / kernel_at(after, HALF), " ", *shape(*after.values))
    return [
        (*prior, ", whose density is ", Formula(("∝ ", *shape(*before.values)))),
        (Caption("likelihood"), Formula(("∝ ", *shape(*gained)))),
        (*posterior, ", whose density is ", Formula(density)),
        ("The exponents add. ", *rule),
    ]


def _rule(update: Update) -> str:
    law = update.posterior.base if isinstance(update.posterior, laws.Truncated) else update.posterior
    if isinstance(law, laws.Dirichlet):
        return "Each category's count adds to its alpha."
    # A gamma's parameters are events and exposure only for data of those kinds.
    is_usual = not update.rule.startswith("gamma") or update.rule.endswith(("Poisson", "exponential"))
    as_prior = isinstance(law, laws.Parametric) and law.family.as_prior
    return as_prior.rule if as_prior and is_usual else "Only the parameters change."


def _normal(problem: Problem, x: Variable, before: Family, after: Family) -> list[Line]:
    """The likelihood, and the sums that give the precision and the mean."""
    old, new, _, pull = map(as_numeric, normal_update(before.values, after.values))
    prior_mean, mean = before.values[0] if before.values else 0, after.values[0]
    gained = subtract(new, old)
    if not to_float(gained) > 1e-9 * to_float(new):  # The data's part is lost in the rounding of the prior's.
        return [(Caption("likelihood"), "all but constant")]
    centre = divide(pull, gained)
    centre = 0 if isinstance(centre, float) and abs(centre) < 1e-9 * after.values[1] else centre
    shape = kernel(problem.notation, laws.Parametric(type(after), centre, power(gained, -HALF)), x)
    factor = problem.notation.factor
    precision = (*constant(old), Words(" (the prior's)"), " + ", *constant(gained), Words(" (the data's)"))
    weighted = (*constant(old), " × ", *factor(prior_mean), " + ", *constant(gained), " × ", *factor(centre))
    return [
        (Caption("likelihood"), Formula(("∝ ", *shape))),
        (Caption("precision"), Formula((*precision, " = ", *constant(new)))),
        (Caption("mean"), Formula((Quotient(weighted, constant(new)), " = ", *constant(mean)))),
    ]


def _shrinkage(problem: Problem, update: Update) -> list[Line]:
    """For normal unknowns that are each measured once: the mean between the prior's and the measurement."""
    match update.prior, update.factors:
        case laws.Parametric(parameters=(mean, sd)) as prior, [
            Observation(law=laws.Parametric() as law) as data
        ]:
            is_normal = prior.family.is_gaussian and law.family.is_gaussian
        case _:
            return []
    is_own = is_normal and law.parameters[0] is update.variable and data.size == update.variable.size
    is_shown = problem.integrated and (data,) == problem.informed.factors  # The letters are the likelihood's.
    if not is_own or not is_shown or prior.size or not ops.is_number(data.weight, 1):
        return []
    write = problem.notation.term
    try:
        row = OfDraws(problem.notation, data, {each.name for each in problem.variables})
        means, variances = (
            map(write, (mean, row.value)),
            [write(ops.power(s, 2)) for s in (sd, row.parameters[1])],
        )
        top = joined(((Quotient(*pair),) for pair in zip(means, variances, strict=True)), (" + ",))
    except Unwritable:
        return []
    bottom = joined(((Quotient(("1",), variance),) for variance in variances), (" + ",))
    return [(Caption("mean"), Formula((Quotient(top, bottom),)))]


def _parameters(update: Update, keys: Array | None) -> Columns | None:
    """For an indexed unknown: each element's parameters, before and after."""
    size = update.variable.size
    columns: dict[str, Numeric] = {}
    for when, law in ("prior", update.prior), ("posterior", update.posterior):
        if family := known_family(law):
            columns |= {f"{when} {p.name}": v for p, v in zip(family.parameters, family.values, strict=True)}
        elif isinstance(law, laws.Dirichlet) and not law.parents:
            columns[f"{when} alpha"] = as_numeric(law.alphas)
    if not size or not any(size_of(column) == size for column in columns.values()):
        return None
    return {
        **({"position": np.arange(1, size + 1)} if keys is None else {"key": keys}),
        **{name: spread(Estimate.of(v), size) for name, v in columns.items()},
    }
