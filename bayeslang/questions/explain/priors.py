"""The first step of a derivation: the priors, a line for each declaration."""

from collections.abc import Sequence
from contextlib import suppress

from bayeslang.model.expression import Variable, in_order
from bayeslang.questions.answers import Step
from bayeslang.questions.explain import kernels
from bayeslang.questions.explain.problem import MOST_LINES, ModelStatement, Problem, few
from bayeslang.questions.notation import Unwritable, is_row_number, joined
from bayeslang.render.equations import Formula, Line, Symbol
from bayeslang.render.typesetting import plain


def prior_step(problem: Problem) -> Step:
    groups: dict[object, list[Variable]] = {}
    for variable in problem.variables:
        groups.setdefault(problem.statements.get(variable, variable), []).append(variable)
    lines = [line for group in few(groups.values()) for line in _declared(problem, group)]
    if len(groups) > MOST_LINES:
        lines.append((f"… and {len(groups) - MOST_LINES:,} more declarations.",))
    observations = filter(None, map(problem.statements.get, problem.informed.factors))
    definitions = dict.fromkeys(text for each in observations for text in each.definitions)
    lines += [(ModelStatement(text).code,) for text in few(definitions)]
    if problem.informed.factors:
        return Step("The model", tuple(lines))
    if given := problem.question.given:
        return Step("No observation bears on it", (("It is given ", ModelStatement(given).code, "."), *lines))
    title = "No observation bears on it" if problem.posterior.factors else "Nothing is observed"
    return Step(title, (("So the answer is the prior's.",), *lines))


def _declared(problem: Problem, variables: Sequence[Variable]) -> list[Line]:
    """A list that inference has taken apart is shown as the script wrote it."""
    statement = problem.statements.get(variables[0])
    if statement and statement.is_joint_normal:
        names = joined(((Symbol(name),) for name in statement.names), (", ",))
        vector = names if len(statement.names) == 1 else ("(", *names, ")")
        density = (Symbol("π"), "(", *names, ") ∝ ", *kernels.joint_normal(vector))
        return [(statement.code,), (Formula(density), *kernels.MOMENTS)]
    if statement and len(variables) > 1 and any(each.name not in statement.names for each in variables):
        linked = [each for each in variables if not each.law.parents.isdisjoint(variables)]
        with suppress(Unwritable):
            return [(statement.code,), *(("For example, ", *_prior(problem, [each])) for each in linked[:1])]
        return [(statement.code,)]
    try:
        if len({plain(problem.notation.law(each.law), 17) for each in variables}) == 1:
            return [_prior(problem, variables)]
        return [_prior(problem, [each]) for each in few(variables)]
    except Unwritable:
        return [(statement.code,) if statement else (Formula(problem.names(variables)), " is as declared")]


def _prior(problem: Problem, variables: Sequence[Variable]) -> Line:
    """Of unknowns that have the same law."""
    notation, variable = problem.notation, variables[0]
    if is_row_number(variable):
        raise Unwritable
    line: Line = (Formula((*problem.listed(variables), " ~ ", *notation.law(variable.law))),)
    if variable.size and not variable.law.sums_to_one:
        line += (f", for each of {variable.size:,} elements",)
    if variable in problem.integrated and not variable.law.is_discrete:
        with suppress(Unwritable):
            density = problem.density([variable], in_order(variable.law.parents))
            line += (", so ", Formula((*density, " ∝ ", *kernels.of_prior(notation, variable))))
            line += (", and so on",) * (len(variables) > 1)
    return line
