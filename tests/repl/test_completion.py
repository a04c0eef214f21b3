import pytest

from bayeslang.completion import complete
from bayeslang.files import Files
from bayeslang.session import Session

MODEL = """
prior coin ~ {fair, biased, "two heads"}
likelihood toss ~ {H: 1/2, T: 1/2}
prior rate[{A, B}] ~ beta(1, 1)
let old = beta(4, 16)
let size = 18
data d = "trial.csv"
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    (folder / "trial.csv").write_text("dose,Visit count,in\n1,2,3\n")
    (folder / "models").mkdir()
    (folder / "models" / "two coins.bayes").touch()
    (folder / ".hidden").touch()
    session = Session(files=Files(folder, confined=False))
    session.run(MODEL)
    return session


def offered(text, session, **options):
    return [suggestion.text for suggestion in complete(text, session, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("obs", ["observe"]),
        ("show; for k in 1..3 {\n  OBS", ["observe"]),
        ("credible 0.9 ", ["equal", "shortest", "lower", "upper", "for", "given"]),
        ("credible 0.9 s", ["shortest"]),
        ("observe 4 of 18 w", ["weight"]),
        ("prior p ", ["~ "]),
        ("prior ", []),
        ("prior p ~ gam", ["gamma("]),
        ("prior p ~ ol", ["old"]),
        ("prior p ~ weibull(", ["shape = ", "scale = ", "quantiles = "]),
        ("prior p ~ weibull(max(1, 2), ", ["scale = "]),
        ("prior p ~ weibull(scale = 2, ", ["shape = "]),
        ("prob coin = ", ["fair", "biased", '"two heads"']),
        ("prob coin = tw", ['"two heads"']),
        ('prob coin != "f', ['"fair"']),
        ("prob coin not in {fair, ", ["fair", "biased", '"two heads"']),
        ("observe toss = [H,\n  ", ["H", "T"]),
        ("let x = match toss { ", ["H", "T"]),
        ("mean rate[", ["A", "B"]),
        ("mean siz", ["size"]),
        ("prior theta ~ flat; mean thet", ["theta"]),
        ("mean d.", ["dose", '"Visit count"', '"in"']),
        ("mean d.v", ['"Visit count"']),
        ("mean size.", []),
        ("include ", ['"models/', '"trial.csv"']),
        ('include "models/tw', ['"models/two coins.bayes"']),
        ("data e = ", ['"models/', '"trial.csv"', "d"]),
        ('plot rate to "m', ['"models/']),
        ('mean rate, size to "m', ['"models/']),
        ("plot rate tit", ["title"]),
        ('print f"the {siz', ["size"]),
        ('print f"{size:.2f} siz', []),
        ("help credi", ["credible"]),
        ("mean rate # obs", []),
        ('print "obs', []),
        ("observe 4", []),
        ("let ) obs", []),
        ("let )\nobs", ["observe"]),
    ],
)
def test_only_what_may_come_next(text, expected, session):
    assert offered(text, session) == expected


def test_families_come_with_their_signatures(session):
    shown = [suggestion.shown for suggestion in complete("prior p ~ ", session)]
    assert "beta(alpha, beta)" in shown
    assert "exp(x)" not in shown


def test_a_suggestion_replaces_the_half_typed_word(session):
    assert [suggestion.replaces for suggestion in complete('mean d."Vis', session)] == [4]


def test_the_menu_of_everything_waits_to_be_asked(session):
    assert offered("mean ", session, asked=False) == []
    assert {"rate", "exp("} <= set(offered("mean ", session))
    assert "prior" not in offered("mean ", session)


def test_no_half_typed_text_fails(session):
    script = MODEL + 'for (a, b) in [(1, 2)] { prob d."x"[1] = P(θ | [a] = {b}) }\n] = include "\0/\\ ² . [ x'
    counts = [
        len(complete(script[start:end], session)) for end in range(len(script)) for start in (0, end - 7)
    ]
    assert max(counts) > 20
