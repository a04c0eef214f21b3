import pytest

from bayeslang.errors import BayesError
from bayeslang.syntax import parse

# The place is between « and », and the words must be in the message or the hint.
MISTAKES = {
    "prior p «=» beta(1, 1)": "expected `~`",
    "prior p «beta»(1, 1)": "expected `~`",
    "prior p ~«»": "expected a value",
    "let x «~» beta(1, 1)": "prior NAME",
    "let «in» = 3": "reserved",
    "let f(x, «x») = 1": "twice",
    "«observ» 4 of 18": "did you mean `observe`",
    "«observ» [1, 2] ~ poisson(r)": "did you mean `observe`",
    "for k in a { «prnt» k }": "did you mean `print`",
    "«def» f(x): 1": "let f(x)",
    "«p» ~ beta(1, 1)": "`prior p ~",
    "«4» of 18": "`observe 4 of",
    "«x = 3»": "`let x = 3`",
    "test «=» positive": "observe test =",
    "mean «*» 2": "print",
    "credible 0.9 «shortst»": "did you mean `shortest`",
    "observe 4 «often»": "SUCCESSES of TRIALS",
    "observe 4 of 18 weight 2 «for» p": "`weight` comes last",
    "observe 4 of 18 «mean» p": "`;`",
    "prob a «AND» b": "lower case",
    "let y = «mean (»p)": "no space",
    "assert «prob» a > 0.9": "prob(…)",
    "prob(a) «given b»": "prob(a given b)",
    "f(a «| b»)": "takes no `given`",
    "mean(a «against b»)": "odds",
    "let x = 1 + «if» a then 1 else 2": "brackets",
    "let x = 1 «if» a else 2": "if a then b else c",
    "if a then 1«»\nelse 2": "expected `else`",
    "let y = a\n  «+» b": "end the line before",
    "prior p ~ a\n  «where» b": "end the line before",
    "[1 «2»]": "expected `,` or `]`",
    "{a: 1,\n b: 2\n «c»: 3}": "`,`",
    "beta(1, 1«]»": "expected `)`",
    "beta(1, 1)«)»": "closes nothing",
    "for k in a «{» print k\nshow": "`}` is missing",
    "mean «of» p": "`mean p`",
    "credible 0.9 «p»": "`credible 0.9 for p`",
    "credible shortest «0.9»": "`credible 0.9 shortest`",
    "prob a «where» b": "`given`",
    "observe 1«,» 0, 1 ~ bernoulli(p)": "square brackets",
    "let x = 0«,»5": "0.5",
    "p.mean«(»)": "`mean(p)`",
    "prior p ~ stats.beta«(»1, 1)": "`beta(…)`",
    "beta(alpha«:» 1)": "`alpha = …`",
    "«quantile» p 0.5": "quantile(X",
    "«x <- 3»": "let x =",
    "let x «<-» 3": "let x =",
    "prob a «&&» b": "`and`",
    "prob a «||» b": "`or`",
    "prob «!»a": "`not a`",
    "prob a «%in%» b": "write `in`",
    "print «'»a'": "double quotes",
    'print «"a»': "not closed",
    'data d = "C:«\\d»ata"': "backslash",
    'print «"\\ud800"»': "surrogate",
    "if a then 1 «elif» b then 2 else 3": "else if",
    "for k in 1«:»6 { print k }": "1..6",
    "1«...»6": "1..6",
    "print «5%2»": "mod(a, b)",
    "[1,«000»]": "leading zero",
    "«1.» + 2": "digit after",
    "1«.»e5": "digit after",
    "«2x»": "`*`",
    "«1.2.3»": "not a number",
    "x «−» 1": "plain minus",
    "x«²»": "^2",
    "a«\u200b» + 1": "ZERO WIDTH SPACE",
}


def failure(marked):
    with pytest.raises(BayesError) as caught:
        parse(marked.replace("«", "").replace("»", ""))
    error = caught.value
    assert (error.span.start, error.span.end) == (marked.index("«"), marked.index("»") - 1)
    return error


@pytest.mark.parametrize("marked", MISTAKES)
def test_a_mistake_is_placed_and_named(marked):
    error = failure(marked)
    assert error.hint
    assert MISTAKES[marked] in f"{error.message} {error.hint}"


@pytest.mark.parametrize(
    "marked",
    [
        "prior p ~ beta(1, 1«»",
        "prior p ~ beta(1, 1«»  # why\n\n",
        "prior p ~ beta(1, 1«»; mean p",
        "prior p ~ beta(1, 1«»\nobserve 4 of 18\nmean(p)",
        "prior p ~ beta(1,«»\nobserve 4 of 18",
        "prior p ~ beta(\n  mean = 0.5,\n  sd = 0.1«»\nobserve 4 of 18",
    ],
)
def test_an_unclosed_bracket_points_at_both_ends(marked):
    error = failure(marked)
    assert "`)`" in error.message
    assert error.related[1].start == marked.index("(")
