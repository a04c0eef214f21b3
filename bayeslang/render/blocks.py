"""What each answer says, as blocks that text and HTML lay out in their own ways."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import (
    Answer,
    Derivation,
    Distribution,
    Line,
    Number,
    Region,
    Rows,
    Samples,
    Test,
)
from bayeslang.questions.answers.cells import Members
from bayeslang.questions.answers.derivation import Caption
from bayeslang.questions.answers.plain import key_text
from bayeslang.questions.answers.values import Single
from bayeslang.render import numbers, quantities, tables, values
from bayeslang.render.tables import LONG, SHORTENED, Grid, Stack


class Headline(NamedTuple):
    """`question`, `link` and `result` read as one sentence."""

    question: str
    link: str
    result: str
    method: str
    error: str = ""
    """The bound, where `method` does not give it. A terminal has no room for it."""


class Title(NamedTuple):
    text: str


class Working(NamedTuple):
    """A line under a title. An empty caption leaves room for one."""

    caption: str | None
    line: Line


class Aside(NamedTuple):
    text: str


Block = Headline | Title | Working | Aside | Grid


def blocks(answer: Answer, digits: int, whole: bool = False) -> Iterator[Block]:
    """Unless `whole`, a long table is shortened."""
    match answer:
        case Number():
            yield _number(answer, digits)
        case Single():
            yield _headline(answer, quantities.decimal(answer.estimate, digits))
        case Region():
            yield _headline(answer, _region(answer, digits))
        case Samples():
            yield Headline(answer.question, ": ", _draws(answer, digits), "")
        case Test():
            yield from _test(answer, digits)
        case Distribution():
            yield from _distribution(answer, digits, whole)
        case Rows():
            yield from _rows(answer, digits, whole)
        case Derivation():
            yield from _derivation(answer, digits)


def _headline(answer: Answer, result: str = "") -> Headline:
    method = answer.method or ""
    if method == str(Method.SAMPLING) and (error := answer.abs_error):
        method += f", standard error at most {numbers.decimal(error / quantities.STANDARD_ERRORS, 2)}"
    return Headline(
        answer.question, ": " if answer.question and result else "", result, method, _bound(answer)
    )


def _bound(answer: Answer) -> str:
    if answer.method in (str(Method.SAMPLING), str(Method.EXACT)) or not (error := answer.abs_error):
        return ""
    return f"error at most {numbers.decimal(error * 1.05, 2)}"  # So that it is not rounded down.


def _number(answer: Number, digits: int) -> Headline:
    quantity = answer.weight or answer.estimate
    method, bound = str(answer.method), _bound(answer)
    if quantity.method == Method.SAMPLING:
        method += f", standard error {quantities.standard_error(quantity)}"
    elif (error := float(answer.estimate.error)) > abs(answer.value) / 200:  # Hardly a digit is left.
        method, bound = f"{method}, error at most {numbers.decimal(error, 2)}", ""
    forms = quantities.both(quantity, digits)
    if answer.question in ("", *forms[:1]):
        return Headline("", "", " = ".join(forms), method, bound)
    return Headline(
        answer.question, " = ", " = ".join(f for f in forms if f != answer.question), method, bound
    )


def members(region: Region, digits: int) -> str:
    if region.labels is None:
        pieces = [region.ends[i] for i in tables.ends(len(region.ends))]
        parts = [quantities.interval(low, high, digits) for low, high in pieces]
    else:
        parts = [key_text(region.labels[i]) for i in tables.ends(len(region.labels))]
    if left_out := len(region.labels or region.ends) - len(parts):
        parts.insert(-5, f"… {left_out:,} more …")
    return " ∪ ".join(parts) if region.labels is None else f"{{{', '.join(parts)}}}"


def _region(region: Region, digits: int) -> str:
    excess = abs(arithmetic.to_float(arithmetic.subtract(region.held.value, region.level)))
    if excess <= region.held.error + 1e-12:
        return members(region, digits)
    return f"{members(region, digits)}, which holds {quantities.decimal(region.held, digits)}"


def _draws(samples: Samples, digits: int) -> str:
    """All of them, since that many were asked for."""
    return values.listed([values.value(draw, digits) for draw in samples.draws.tolist()])


def _test(test: Test, digits: int) -> Iterator[Block]:
    yield _headline(test)._replace(method=str(test.method))
    named = zip(("P(true)", "P(false)", "odds", "Bayes factor"), test.parts.values(), strict=True)
    parts = [_number(part.replace(question=name), digits) for name, part in named if part]
    stacks = [Stack("", [part.question for part in parts]), Stack("", [part.result for part in parts])]
    if test.method == str(Method.SAMPLING):
        stacks.append(Stack("", [part.method.partition(", ")[2] for part in parts]))
    yield Grid(stacks)


def _distribution(answer: Distribution, digits: int, whole: bool) -> Iterator[Block]:
    yield _headline(answer, _family(answer, digits))._replace(method=str(answer.method))
    if answer.values is not None and answer.posterior is not None:
        weights = answer.columns if len(answer.columns) > 1 else {"probability": answer.posterior}
        columns = [(answer.subject or "value", answer.values), *weights.items()]
        order = np.argsort(-np.asarray(answer.posterior.log), kind="stable")
        shown = len(order) if whole or len(order) <= LONG else SHORTENED
        yield tables.grid(columns, sorted(order[:shown].tolist()), digits)
        if shown < len(order):
            rest = quantities.decimal(answer.posterior.rounded()[order[shown:]].sum(), 3)
            yield Aside(f"the {shown} most probable of {len(order):,} values; the rest hold {rest}")
    elif not answer.family and (parts := _parts(answer, digits)):
        names, shares = arithmetic.array(list(parts)), Weight.stack(list(parts.values()))
        yield tables.grid([("part", names), ("probability", shares)], range(len(parts)), digits)
    if any(answer.summary):
        yield _summary(answer, digits)


def _parts(answer: Distribution, digits: int) -> dict[str, Weight]:
    from bayeslang.render.mixtures import parts

    return parts(answer.marginal, digits)


def law(answer: Answer, digits: int = 6) -> str:
    """A distribution as a script would declare it, or nothing if that is not short."""
    assert isinstance(answer, Distribution)
    if answer.family or not (parts := _parts(answer, digits)):
        return _family(answer, digits)
    return values.listed([quantities.plain(weight, digits) for weight in parts.values()], list(parts))


def _family(answer: Distribution, digits: int) -> str:
    """The family with its parameters, or nothing if there is none."""
    arguments = (
        (name, quantities.plain(each, _digits(each, answer, digits))) for name, each in answer.arguments
    )
    return quantities.family(answer.family, arguments) if answer.family else ""


def _digits(estimate: Estimate, answer: Distribution, digits: int) -> int:
    """A number inside a narrow distribution's interval needs as many digits as the interval."""
    *_, lower, upper = answer.summary
    if lower and upper and lower.value <= estimate.value <= upper.value:
        return numbers.resolving(lower.value, upper.value, digits)
    return digits


def _summary(answer: Distribution, digits: int) -> Grid:
    mean, sd, median, lower, upper = answer.summary
    rows = [
        (name, " = ".join(quantities.both(each, _digits(each, answer, digits))), each)
        for name, each in (("mean", mean), ("sd", sd), ("median", median))
        if each
    ]
    if lower and upper:
        worse = max(lower, upper, key=lambda end: end.error)
        rows.append(("95% interval", quantities.interval(lower, upper, digits), worse))
    stacks = [Stack("", [row[0] for row in rows]), Stack("", [row[1] for row in rows])]
    if answer.method == str(Method.SAMPLING):
        stacks.append(Stack("", [f"standard error {quantities.standard_error(row[2])}" for row in rows]))
    return Grid(stacks)


def _rows(rows: Rows, digits: int, whole: bool) -> Iterator[Block]:
    if (columns := rows.columns) is not None:
        first = rows.row(0) if len(rows) else None
        if isinstance(first, Distribution):
            columns = {tables.QUANTILES.get(name, name): column for name, column in columns.items()}
        yield _headline(rows, rows.cells.batch.family or "" if isinstance(rows.cells, Members) else "")
        headed = [(rows.heading, rows.index), *columns.items()]
        yield tables.grid(headed, range(len(rows)), digits) if whole else tables.shortened(headed, digits)
    else:
        yield Headline(rows.question, "", "", "")
        for position in range(len(rows)) if whole else tables.ends(len(rows)):
            key = key_text(arithmetic.scalar(rows.index[position]))
            yield from blocks(rows.row(position).replace(question=f"{rows.heading} = {key}"), digits, whole)
    if len(rows) > LONG and not whole:
        yield Aside(f"{SHORTENED} of {len(rows):,} rows")


def _derivation(derivation: Derivation, digits: int) -> Iterator[Block]:
    yield Title(f"{derivation.answer.question}, step by step")
    for number, step in enumerate(derivation.steps, 1):
        yield Title(f"{number}. {step.title}")
        yield from map(_working, step.lines)
        if step.table:
            yield tables.shortened([*step.table.items()], digits)
        yield from map(_working, step.remarks)
    yield from blocks(derivation.answer, digits)


def _working(line: Line) -> Working:
    first = line[0]
    return (
        Working(first.text and f"{first.text}:", line[1:])
        if isinstance(first, Caption)
        else Working(None, line)
    )
