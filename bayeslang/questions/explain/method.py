"""The last step of a derivation: which unknowns went which way, and how large the error is."""

from collections.abc import Iterable

from bayeslang.errors import first_few
from bayeslang.model.events import equation
from bayeslang.model.expression import Variable
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.questions.answers import Samples, Step
from bayeslang.questions.explain.mixtures import has_parts
from bayeslang.questions.explain.problem import Problem
from bayeslang.render import numbers
from bayeslang.render.equations import Line

_MOST_NAMES = 8
_ERRORS = {
    Method.QUADRATURE: "By the rule's own estimate, the error is at most ",
    Method.SAMPLING: "Three standard errors are at most ",
}
_CHECKS = {
    "laws": "Draws from the priors are weighted by any data, in independent replicates that give the error.",
    "particles": "Sequential Monte Carlo runs in independent replicates, whose spread gives the error.",
    "importance": "Draws around the peaks are weighted by the posterior. The weights' tail passed a Pareto "
    "check, and the spread of independent replicates gives the error.",
    "chains": "Hamiltonian Monte Carlo was warmed up until its independent chains agreed on every unknown. "
    "Their spread gives the error.",
}


def method_step(problem: Problem) -> Step:
    answer, plan = problem.answer, problem.plan
    method = next((each for each in Method if str(each) == answer.method), Method.EXACT)
    # The plan also holds what other questions about the same quantity needed.
    samplers = plan.samplers if method == Method.SAMPLING else ()
    collapsed = [variable for each in samplers for variable in each.collapsed]
    summed = [variable for each in samplers for variable in each.summed]
    gone = {*collapsed, *summed}
    ways = {
        "Updated in closed form: ": [update.variable for update in plan.updates],
        "Summed over the values of ": [v for v in plan.summed if _is_summed(problem, v)] + summed,
        "Summed over the parts of the prior of ": [v for v in plan.summed if has_parts(v)],
        "Integrated numerically: ": plan.integrated if method >= Method.QUADRATURE else (),
        "Integrated out at each draw, group by group: ": collapsed,
        "Sampled: ": [v for v in plan.sampled if v not in gone] if method == Method.SAMPLING else (),
    }
    if isinstance(answer, Samples):
        return Step("Method: sampling", (("The draws are random, and the seed fixes them.",),))
    lines: list[Line] = [(f"{way}{_names(named)}.",) for way, named in ways.items() if named]
    lines += dict.fromkeys((_CHECKS[each.kind],) for each in samplers)
    if method == Method.EXACT:
        lines.append(("Nothing is rounded, so the answer is exact.",))
    elif error := answer.abs_error:
        rough = float(numbers.bound(error))
        lines.append(
            (_ERRORS.get(method, "The error is at most "), Estimate(rough, 0.0, Method.CLOSED_FORM), ".")
        )
    elif method == Method.CLOSED_FORM and error == 0:
        lines.append(("Rounding does not change the answer.",))
    return Step(f"Method: {method}", tuple(lines))


def _is_summed(problem: Problem, variable: Variable) -> bool:
    """A count that is asked about has a distribution of its own, and is not summed away."""
    is_subject = len(problem.terms) == 1 and problem.terms[0].variables == {variable}
    is_stated = any(variable is found[0] for found in map(equation, problem.informed.factors) if found)
    return not is_subject and not is_stated and not has_parts(variable)


def _names(variables: Iterable[Variable]) -> str:
    """The plan looks at a few elements of a list, and numbers them by position, so none is named."""
    wholes = (variable.name.partition("[") for variable in variables)
    names = list(dict.fromkeys(f"elements of {name}" if bracket else name for name, bracket, _ in wholes))
    return first_few(names, _MOST_NAMES)
