"""The public types of answers: immutable data, each of which describes itself as blocks for `render`."""

from bayeslang.questions.answers.answer import Answer
from bayeslang.questions.answers.derivation import Derivation, Step
from bayeslang.questions.answers.distribution import Distribution, Summary
from bayeslang.questions.answers.plot import Plot
from bayeslang.questions.answers.region import Region
from bayeslang.questions.answers.rows import Rows
from bayeslang.questions.answers.simple import Label, Number, Samples, Test, Text, Truth
from bayeslang.questions.answers.symbolic import Symbolic

__all__ = [
    "Answer",
    "Derivation",
    "Distribution",
    "Label",
    "Number",
    "Plot",
    "Region",
    "Rows",
    "Samples",
    "Step",
    "Summary",
    "Symbolic",
    "Test",
    "Text",
    "Truth",
]
