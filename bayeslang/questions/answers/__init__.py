"""The public types of answers: immutable plain data, which `render` formats."""

from bayeslang.questions.answers.answer import Answer, Column, Columns
from bayeslang.questions.answers.derivation import Derivation, Line, Step
from bayeslang.questions.answers.distribution import Distribution, Summary
from bayeslang.questions.answers.plot import Plot
from bayeslang.questions.answers.region import Region
from bayeslang.questions.answers.rows import Rows
from bayeslang.questions.answers.values import Label, Number, Samples, Test, Text, Truth

__all__ = [
    "Answer",
    "Column",
    "Columns",
    "Derivation",
    "Distribution",
    "Label",
    "Line",
    "Number",
    "Plot",
    "Region",
    "Rows",
    "Samples",
    "Step",
    "Summary",
    "Test",
    "Text",
    "Truth",
]
