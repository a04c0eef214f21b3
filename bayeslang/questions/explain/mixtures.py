"""A prior with several parts, such as a point null: each part is a hypothesis with its own evidence."""

from collections.abc import Iterator

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.model import laws
from bayeslang.model.expression import Substitution, Variable, variables_of
from bayeslang.numerics import arithmetic
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Step
from bayeslang.questions.explain.problem import MOST_LINES, Problem
from bayeslang.questions.notation import Unwritable
from bayeslang.render.equations import Caption, Formula, Line, Row, Symbol
from bayeslang.render.tables import Columns

_MOST_MIXTURES = 2


def has_parts(variable: Variable) -> bool:
    law = getattr(variable, "law", None)
    return isinstance(law, laws.Mixture) and not law.is_discrete


def mixture_steps(problem: Problem) -> Iterator[Step]:
    mixed = [v for v in problem.behind_data if has_parts(v) and v.size is None]
    for variable in mixed[:_MOST_MIXTURES]:
        title = f"The parts of the prior of {variable.name} are weighed by their evidence"
        try:
            yield _weighed(problem, variable, title)
        except (BayesError, Unwritable):
            yield Step(title, (("Each part's weight is multiplied by how well it predicted the data.",),))


def _weighed(problem: Problem, variable: Variable, title: str) -> Step:
    law = variable.law
    assert isinstance(law, laws.Mixture)
    has_children = any(variable in other.law.parents for other in problem.variables)
    if has_children or variables_of(law.weights) or len(law.components) > MOST_LINES or problem.is_pinned:
        raise Unwritable
    evidences = [_evidence(problem, variable, part) for part in law.components]
    lines = [
        (Caption(f"part {number}"), *_part(problem, variable, part, number, evidence))
        for number, (part, evidence) in enumerate(zip(law.components, evidences, strict=True), 1)
    ]
    prior, likelihood = Weight.of(arithmetic.array(law.weights)), Weight.stack(evidences)
    joint = prior * likelihood
    table: Columns = {
        "part": arithmetic.array(range(1, len(lines) + 1)),
        "prior": prior,
        "evidence": likelihood,
    }
    table |= {"prior × evidence": joint, "posterior": joint.normalised()}
    return Step(
        title,
        tuple(lines),
        table,
        (("Dividing by the products' sum, ", joint.sum(), ", gives the new weights."),),
    )


def _evidence(problem: Problem, variable: Variable, part: laws.Law) -> Weight:
    """That of the model in which the part is the whole prior."""
    alone = part.value if isinstance(part, laws.PointMass) else Variable(variable.name, None, part)
    replace = Substitution({variable: alone})
    return Posterior((tuple(factor.map(replace) for factor in problem.informed.factors), None)).evidence()


def _part(problem: Problem, variable: Variable, part: laws.Law, number: int, evidence: Weight) -> Line:
    name, law = problem.notation.term(variable), problem.notation.law(part)
    is_point = isinstance(part, laws.PointMass) or (
        isinstance(part, laws.Categorical) and len(part.values) == 1
    )
    if is_point:
        point = law if isinstance(part, laws.PointMass) else law[1:-1]
        what: Row = (*name, " = ", *point)
        how: Row = (Symbol("L"), "(", *point, ")")
    else:
        what = (*name, " ~ ", *law)
        product = (Symbol("π", str(number)), "(", *name, ") ", Symbol("L"), "(", *name, ")")
        how = ("∑ ", *product) if part.is_discrete else problem.integral(product, [variable])
    words = (
        ", whose evidence is the likelihood there: "
        if is_point
        else ", whose evidence is the average likelihood: "
    )
    return Formula(what), words, Formula((*how, " = ", evidence))
