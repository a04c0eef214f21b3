"""The working behind an answer, as a textbook would show it, from the plan that gave the answer."""

from bayeslang.inference.plan import Plan, Update
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Expr, Variable
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.questions.accuracy import plan_of
from bayeslang.questions.answers import Answer, Derivation, Line, Step
from bayeslang.questions.ask import ask
from bayeslang.questions.explain.conclusions import conclusions
from bayeslang.questions.explain.conjugacy import conjugate_step, mixture_steps
from bayeslang.questions.explain.hypotheses import bayes_step, hypotheses
from bayeslang.questions.question import Question

_MOST_UPDATES = 4
_MOST_NAMES = 8


def explain(posterior: Posterior, question: Question) -> Derivation:
    question = question._replace(word="posterior") if question.word == "plot" else question
    answer = ask(posterior, question)
    terms = [subject.term for subject in question.subjects if isinstance(subject.term, Expr)]
    if question.subjects and not terms:
        steps = [Step("Nothing in it is unknown", (("It is worked out by arithmetic alone.",),))]
    else:
        plan = plan_of(posterior, question)
        rivals = hypotheses(posterior, plan)
        steps = [
            *(
                []
                if posterior.factors
                else [Step("Nothing is observed", (("So the answer is the prior's.",),))]
            ),
            *(
                conjugate_step(update, question.keys.get(update.variable))
                for update in _distinct(plan)[:_MOST_UPDATES]
            ),
            *mixture_steps(posterior, question),
            *(bayes_step(posterior, hypothesis) for hypothesis in rivals),
            *conclusions(posterior, question, answer, plan, rivals),
            _method(plan, answer),
        ]
    return Derivation(steps=tuple(steps), answer=answer, question=question.words)


def _distinct(plan: Plan) -> list[Update]:
    """An unknown that is updated in each of several cases is shown once."""
    return list({update.variable.name: update for update in reversed(plan.updates)}.values())[::-1]


def _method(plan: Plan, answer: Answer) -> Step:
    ways = {
        "Summed over the cases of ": plan.summed,
        "Integrated out in closed form: ": tuple(update.variable for update in plan.updates),
        "Integrated numerically: ": plan.integrated,
        "Sampled: ": plan.sampled,
    }
    lines: list[Line] = [(f"{way}{_names(variables)}.",) for way, variables in ways.items() if variables]
    if answer.method == str(Method.EXACT):
        lines.append(("All of it is rational arithmetic, so the answer is exact.",))
    elif error := answer.abs_error:
        bound = (
            "Three standard errors are " if answer.method == str(Method.SAMPLING) else "The error is at most "
        )
        rough = float(f"{error * 1.05:.2g}")  # Rounded up, to the two digits that mean something.
        lines.append((bound, Estimate(rough, 0.0, Method.CLOSED_FORM), "."))
    return Step(f"Method: {answer.method}" if answer.method else "Method", tuple(lines))


def _names(variables: tuple[Variable, ...]) -> str:
    names = list(
        dict.fromkeys(v.name if v.size is None else f"{v.name} ({v.size:,} elements)" for v in variables)
    )
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
