"""Answers as LaTeX."""

import re

import pytest

import bayeslang
from bayeslang import render

HOSTILE = r"\input{x} 50% $a_b^c$ & #1 ~ \end{verbatim}"


def last(script, **values):
    return render.latex(bayeslang.run(script, **values)[-1])


def test_a_number_is_a_sentence_with_its_method():
    assert last("prior d ~ {1..6}; prob d < 3") == (
        "\\medskip\\noindent P(d $<$ 3) = \\textbf{0.333333 = 1/3}\\quad{\\small exact}\n"
    )


def test_rows_are_a_table():
    lines = last("prior r[{A, B}] ~ normal([-1, 2], 1); mean r").splitlines()
    assert lines[2:] == [
        r"\smallskip\begin{tabular}{lr}",
        r"key & value \\ \hline",
        r"A & $-$1 \\",
        r"B & 2 \\",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize(
    "question", ["posterior x", "print label", "mode x", "plot x", "explain posterior x"]
)
def test_users_text_stays_text(question):
    tex = last('prior x ~ {(label): 2, "b": 1}; ' + question, label=HOSTILE)
    assert "input" in tex
    assert r"\input" not in tex
    assert r"\end{verbatim}" not in tex
    assert not re.search(r"(?<!\\)[%#]", tex)
    assert len(re.findall(r"(?<!\\)\{", tex)) == len(re.findall(r"(?<!\\)\}", tex))
