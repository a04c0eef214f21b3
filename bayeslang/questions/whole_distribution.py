"""A whole distribution, as its summary or as draws."""

from collections.abc import Callable

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.table import Table
from bayeslang.errors import AccuracyError, BayesError, UndefinedError
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Term, size_of
from bayeslang.numerics.arithmetic import HALF, Array, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.accuracy import Accuracy, shortfall_notes
from bayeslang.questions.answers import Answer, Distribution, Samples, Summary
from bayeslang.questions.answers.evaluation import checked_count, has_labels
from bayeslang.questions.elements import NO_PRIOR, TAIL, Elements, marginal_of, rows
from bayeslang.questions.question import Question

_LONGEST_FAMILY_TABLE = 10_000
"""A family with more possible values than this is described by its parameters alone."""


def distribution(posterior: Posterior, question: Question) -> Answer:
    subject = question.subject
    if size_of(subject.term) is None:
        return described(posterior, question, marginal_of(posterior, subject.term))
    elements = Elements(posterior, subject.term)
    if isinstance(elements.batch, Family) and elements.batch.has_density:
        batch = described(posterior, question, elements.batch)
        if all(batch.summary):
            return rows(question, batch, batch.notes)
    asked = (question._replace(subjects=(element,)) for element in subject.elements())
    return rows(question, [described(posterior, *pair) for pair in zip(asked, elements, strict=True)])


def described(posterior: Posterior, question: Question, marginal: Marginal) -> Distribution:
    summary, notes = _summary(posterior, question, marginal)
    answer = Distribution(
        marginal=marginal,
        summary=summary,
        subject=question.subject.words,
        question=question.words,
        notes=notes,
    )
    if isinstance(marginal, Family):
        named = zip(marginal.parameters, marginal.values, strict=True)
        answer = answer.replace(
            family=marginal.name, arguments=tuple((p.name, Estimate.of(v)) for p, v in named)
        )
    table = as_table(marginal)
    if table is None:
        return answer
    if (
        question.subject.is_prior
        and posterior.has_observations
        and (columns := bayes_table(posterior, question, table))
    ):
        return answer.replace(**columns)
    values, weights = (table.values, table.weights) if table.labelled else table.atoms()
    return answer.replace(values=values, posterior=weights)


def as_table(marginal: Marginal) -> Table | None:
    """The distribution as a table, if it is finite."""
    if isinstance(marginal, Table):
        return marginal
    if marginal.has_density:
        return None
    low, high = map(to_float, marginal.support)
    atoms = high - low < _LONGEST_FAMILY_TABLE and marginal.atoms(0.0)
    return Table(*atoms) if atoms else None


def _summary(posterior: Posterior, question: Question, marginal: Marginal) -> tuple[Summary, tuple[str, ...]]:
    """Whatever can be given, and why the rest cannot."""
    term, accuracy = question.subject.term, Accuracy(posterior, question)
    if has_labels(marginal):
        if marginal.method == Method.EXACT:
            return Summary(), ()
        weights = marginal.weights
        likeliest = weights[int(weights.logs.argmax())]
        return Summary(), shortfall_notes([accuracy.shortfall(likeliest)])
    direct = isinstance(marginal, Family | Table)  # Otherwise the posterior may know a more exact way.
    ways: dict[str, Callable[[], Estimate]] = {
        "mean": lambda: marginal.mean() if direct else posterior.mean(term),
        "sd": lambda: (marginal.variance() if direct else posterior.variance(term)).sqrt(),
        "median": lambda: marginal.quantile(HALF),
        "lower": lambda: marginal.quantile(TAIL),
        "upper": lambda: marginal.quantile(TAIL, upper=True),
    }
    found, failures, shortfalls = {}, {}, []
    for name, way in ways.items():
        try:
            shortfalls.append(accuracy.shortfall(estimate := way()))
            found[name] = estimate
        except (UndefinedError, AccuracyError) as error:
            failures["interval" if name in ("lower", "upper") else name] = error
    if not found:
        raise failures["median"]
    notes = [
        f"the {name} is undefined" if isinstance(error, UndefinedError) else f"no {name}: {error.message}"
        for name, error in failures.items()
    ]
    return Summary(**found), (*notes, *shortfall_notes(shortfalls))


def bayes_table(posterior: Posterior, question: Question, table: Table) -> dict[str, Array | Weight] | None:
    """Each value that was possible at first, with its prior, its likelihood and its posterior."""
    try:
        prior = as_table(posterior.prior.marginal(question.subject.term))
    except NO_PRIOR:
        return None
    if prior is None:
        return None
    values, before = prior.atoms()
    after = weights_at(table, values)
    columns: dict[str, Array | Weight] = {"values": values, "prior": before, "posterior": after}
    relevant = posterior.relevant(question.subject.term)
    try:
        return columns | {"likelihood": after / before * relevant.evidence()}
    except BayesError:  # The evidence may rest on a constant that is missing, which the posterior does not.
        return columns


def weights_at(table: Table, values: Array) -> Weight:
    """The probability of each of `values`, which are distinct."""
    own, weights = table.values, table.weights
    if np.array_equal(own, values):
        return weights
    positions = {value: position for position, value in enumerate(own.tolist())}
    index = np.array([positions.get(value, -1) for value in values.tolist()])
    return weights[index] * Weight.of(index >= 0)


def sample(posterior: Posterior, question: Question) -> Answer:
    term = question.subject.term
    count = checked_count(question.argument)
    checked_count(count * (size_of(term) or 1))
    draws = _draws(posterior, term, count)
    if size_of(term) is None:
        return Samples(draws=draws, question=question.words)
    return rows(question, [Samples(draws=row) for row in draws])


def _draws(posterior: Posterior, term: Term, count: int) -> Array:
    draws = np.array(posterior.sample(term, count))
    draws.flags.writeable = False
    return draws
