"""A derivation in letters: the joint density, the marginal of the data, and their ratio."""

from collections.abc import Iterator
from contextlib import suppress

from bayeslang.errors import BayesError
from bayeslang.inference.conjugate.evidence import Update
from bayeslang.inference.symbolic import densities
from bayeslang.inference.symbolic.densities import NoFormula
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term, Variable, in_order, variables_of
from bayeslang.model.factors import NormalSummary
from bayeslang.model.formulas import SymbolicPowers
from bayeslang.model.inputs import Letter, is_given
from bayeslang.model.laws import Law, Parametric
from bayeslang.questions import in_letters
from bayeslang.questions.answers import Step
from bayeslang.questions.explain.conjugacy import normal_update
from bayeslang.questions.explain.definitions import MEANINGS, in_parameters
from bayeslang.questions.explain.estimator import average
from bayeslang.questions.explain.problem import ModelStatement, Problem, few
from bayeslang.questions.explain.statement import statements_of
from bayeslang.questions.notation import Letters, Unwritable, call, joined
from bayeslang.render.equations import Caption, Formula, Line, Quotient, Row, Symbol, Words

_DATA = Words("data")


def steps_in_letters(problem: Problem) -> Iterator[Step]:
    with in_letters.formula_or_error(problem.posterior, problem.question.terms):
        working = _Working(problem)
    for steps in working.model, working.theorem, working.marginal, working.prediction, working.conclusion:
        with suppress(NoFormula, Unwritable, BayesError):  # A step may need more than the answer did.
            yield from steps()


class _Working:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.notation = problem, Letters(problem.question.keys)
        self.symbolic = in_letters.posed(problem.posterior, problem.question)
        model = self.symbolic.model
        self.laws = {v: law for v, law in model.laws.items() if not isinstance(v, Letter)}
        self.unknowns = [each for each in self.laws if each in model.informed]
        self.names = joined(map(self.notation.term, self.unknowns), (", ",))
        self.likelihood: Row = (Symbol("f"), "(", _DATA, " | ", *self.names, ")")
        self.joint: Row = (*self.likelihood, " ", Symbol("π"), "(", *self.names, ")")
        self.is_partial = any(
            isinstance(f, NormalSummary) and f.scatter is None for f in self.symbolic.factors
        )
        """Whether the likelihood is known only up to a constant."""

    def _term(self, term: Term) -> Row:
        return self.notation.term(self.symbolic.simplified(term))

    def _product(self, powers: SymbolicPowers) -> Row:
        return self.notation.term(self.symbolic.product(powers))

    def _drawn(self, variable: Variable, law: Law, given: Row = ()) -> Formula:
        written = self.notation.law(law.map(self.symbolic.simplified))
        return Formula((*self.notation.term(variable), *given, " ~ ", *written))

    def _likelihood(self) -> SymbolicPowers:
        return [each for factor in self.symbolic.factors for each in densities.likelihood(factor)]

    def model(self) -> Iterator[Step]:
        lines: list[Line] = []
        for variable in few(self.unknowns or self.laws):
            law = self.laws[variable]
            parents = [each for each in in_order(law.parents) if each in self.laws]
            density = self._product(densities.kernel(law, variable))
            sign = " = " if densities.is_normalised(law) else " ∝ "
            try:
                lines.append((Caption("prior"), self._drawn(variable, law)))
            except Unwritable:
                lines.append(
                    (
                        Caption("prior"),
                        self.problem.statements.get(variable, ModelStatement(variable.name)).code,
                    )
                )
            lines.append((Caption(""), Formula((*self.problem.density([variable], parents), sign, *density))))
        if self.unknowns:
            lines += [(Caption("data"), *each) for each in statements_of(self.problem)]
            sign = " ∝ " if self.is_partial else " = "
            likelihood = (*self.likelihood, sign, *self._product(self._likelihood()))
            lines.append((Caption("likelihood"), Formula(likelihood)))
        if lines:
            yield Step("The model", tuple(lines))

    def theorem(self) -> Iterator[Step]:
        if not self.unknowns:
            return
        priors = [each for v in self.unknowns for each in densities.kernel(self.laws[v], v)]
        is_whole = not self.is_partial and all(densities.is_normalised(self.laws[v]) for v in self.unknowns)
        joint = self.symbolic.collected([*self._likelihood(), *priors])
        kernel = [each for each in joint if not all(x is None or is_given(x) for x in each)]
        product = (" = ", *self._product(joint)) if is_whole else (" ∝ ", *self._product(kernel))
        lines: list[Line] = [(Formula((*self.joint, *product)),)]
        updates = self.symbolic.updates
        if len(updates) == 1:
            lines += self._recognised(updates[0], kernel)
        yield Step("The joint density is likelihood × prior", tuple(lines))
        marginal: Row = (Symbol("m"), "(", _DATA, ")")
        if is_whole:
            integral = self.problem.integral(self.joint, self.unknowns)
            evidence = self.notation.term(self.symbolic.evidence())
            remark = "A density integrates to 1, so the integral of its kernel is known."
            yield Step(
                "Integrating it gives the marginal of the data, the evidence",
                ((remark,), (Formula((*marginal, " = ", *integral, " = ", *evidence)),)),
            )
        if self.problem.question.word != "evidence":
            yield Step("The posterior is their ratio" if is_whole else "The posterior", self._ratio(marginal))

    def _recognised(self, update: Update, kernel: SymbolicPowers) -> list[Line]:
        """Why the product is in the prior's family."""
        x, prior, law = update.variable, update.prior, update.posterior
        if not isinstance(law, Parametric) or x not in self.laws:
            return []
        name = Formula(self.notation.term(x))
        if not law.family.is_gaussian:
            shape = Formula(self._product(kernel))
            return [
                ("In ", name, " this is proportional to ", shape, f", the kernel of the {law.family.name}.")
            ]
        is_normal = isinstance(prior, Parametric) and prior.family.is_gaussian
        old, new, *sums = normal_update(prior.terms if is_normal else (), law.parameters)
        gained = self.symbolic.simplified(ops.subtract(new, old))
        m, v = (Letter(self._free(each)) for each in "MV")
        square = ops.divide(ops.power(ops.add(x, ops.negate(m)), 2), ops.multiply(2, v))
        precisions = [self._term(each) for each in (old, gained)[not is_normal :]]
        pulls = [self._term(each) for each in sums if not ops.is_number(each, 0)]
        write = self.notation.term
        return [
            (
                "The exponent is quadratic in ",
                name,
                ". Completing the square leaves ",
                Formula(("-", *write(square))),
                " and a constant, where",
            ),
            (
                Caption("precision"),
                Formula((Quotient(("1",), write(v)), " = ", *joined(precisions, (" + ",)))),
            ),
            (
                Caption("mean"),
                Formula((Quotient(write(m), write(v)), " = ", *joined(pulls, (" + ",)))),
                ", so ",
                Formula((*write(m), " = ", *self._term(law.parameters[0]))),
            ),
        ]

    def _free(self, name: str) -> str:
        """With a subscript, if the script uses the name."""
        taken = {each.name for each in self.symbolic.model.laws}
        return next(each for each in (name, f"{name}_1", f"{name}_n", f"{name}_new") if each not in taken)

    def _ratio(self, marginal: Row) -> tuple[Line, ...]:
        updates = self.symbolic.updates
        ratio: Row = (*self.problem.updated(self.unknowns), " = ", Quotient(self.joint, marginal))
        laws = [each.posterior for each in updates if each.variable in self.laws]
        is_normal = any(isinstance(law, Parametric) and law.family.is_gaussian for law in laws)
        if len(updates) == len(laws) == 1 and not is_normal:  # The square has been completed above.
            ratio += (" = ", *self._product(densities.density(updates[0].posterior, updates[0].variable)))
        lines: list[Line] = [(Formula(ratio),)]
        for variable, _, law, *_ in few(updates):
            parents = (self.notation.term(each) for each in in_order(law.parents) if not is_given(each))
            given = (" | ", *joined([*parents, (_DATA,)], (", ",)))
            lines.append((Caption("that is"), self._drawn(variable, law, given)))
        return tuple(lines)

    def marginal(self) -> Iterator[Step]:
        """Of an unknown whose posterior is given the others."""
        for variable, _, law, *_ in self.symbolic.updates:
            others = [each for each in self.unknowns if each is not variable]
            if variable in variables_of(self.symbolic.terms) and not all(map(is_given, law.terms)):
                integral = self.problem.integral(self.problem.updated(self.unknowns), others)
                result = self._drawn(variable, self.symbolic.law(variable), self.problem.given_data)
                lines = (
                    (Formula((*self.problem.updated([variable]), " = ", *integral)),),
                    (Caption("that is"), result),
                )
                yield Step(f"For {variable.name} alone, integrate out the rest", lines)

    def prediction(self) -> Iterator[Step]:
        for outcome in few(in_order(variables_of(self.symbolic.terms))):
            law = self.laws.get(outcome)
            parents = [each for each in in_order(law.parents) if each in self.laws] if law else []
            if law is None or not parents or outcome in self.unknowns:
                continue
            name, given = self.notation.term(outcome), self.problem.given_data
            predictive = self.symbolic.law(outcome)
            result = self._product(densities.density(predictive, outcome))
            lines = (
                (Caption("model"), self._drawn(outcome, law)),
                (Caption("average"), Formula((*self.problem.predictive(name, parents), " = ", *result))),
                (Caption("that is"), self._drawn(outcome, predictive, given)),
            )
            yield Step(f"To predict {outcome.name}, average its distribution over the posterior", lines)

    def conclusion(self) -> Iterator[Step]:
        word, terms = self.problem.question.word, self.symbolic.terms
        if word not in MEANINGS or len(terms) != 1:
            return
        result = in_letters.found(self.symbolic, self.problem.question)
        assert not isinstance(result, Law)
        inside = (Words(self.problem.question.subject.words),) if word == "prob" else self._term(terms[0])
        row: Row = call(_SIGNS.get(word, word), (*inside, *self.problem.given_data))
        with suppress(NoFormula):
            if isinstance(law := self.symbolic.law(terms[0]), Parametric):
                row += in_parameters(law.family, word)
        lines = (MEANINGS[word],), (Formula((*row, " = ", *self.notation.term(result))),)
        yield Step("The Bayes estimator" if word == "mean" and self.unknowns else "The answer", lines)
        own = [each for each in self.symbolic.updates if each.variable is terms[0]]
        if word == "mean" and len(own) == 1:
            yield self._average(own[0], row[: row.index(")") + 1])

    def _average(self, update: Update, name: Row) -> Step:
        prior, law = update.prior, update.posterior
        found = average(prior, law) if isinstance(prior, Parametric) and isinstance(law, Parametric) else None
        if found is None:
            raise NoFormula
        parts = list(map(self.symbolic.factored, found))
        if not all(map(is_given, parts)):
            raise NoFormula
        a, b, c, d = map(self.notation.factor, parts)
        return Step(
            "It is a weighted average",
            (
                (Formula((*name, " = ", *a, " × ", *b, " + ", *c, " × ", *d)),),
                (Formula(b), " is the data's own estimate, and ", Formula(d), " is the prior mean."),
                ("The weights add up to 1. The more data, the less the prior weighs.",),
            ),
        )


_SIGNS = {"mean": "E", "variance": "Var", "prob": "P"}
