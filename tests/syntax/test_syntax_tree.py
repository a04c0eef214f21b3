from fractions import Fraction

import pytest

from bayeslang.errors import Span
from bayeslang.syntax import ambiguous_word, parse, tree


def show(node):
    """A tree in one line, fully bracketed, without spans and empty fields."""
    match node:
        case tree.Constant(value):
            return repr(value) if isinstance(value, str) else str(value)
        case tree.Name(name):
            return name
        case tree.Operation(operators, operands) | tree.Comparison(operators, operands):
            rest = (
                f" {operator} {show(each)}" for operator, each in zip(operators, operands[1:], strict=True)
            )
            return f"({show(operands[0])}{''.join(rest)})"
        case tree.Ask(question):
            return show(question)
        case tree.Question(word, arguments):
            parts = [
                f"{key}={show(value)}" for key, value in filled(node) if key not in ("word", "arguments")
            ]
            return f"{word}<{' '.join([*map(show, arguments), *parts])}>"
        case tuple() if hasattr(node, "span"):
            return f"{type(node).__name__}<{' '.join(show(value) for _, value in filled(node))}>"
        case tuple():
            return f"[{' '.join(map(show, node))}]"
    return node


def filled(node):
    fields = node._asdict().items()
    return [(key, value) for key, value in fields if value and key != "line" and not isinstance(value, Span)]


def expression(text):
    return parse(f"let it = {text}")[0].value


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("a - b + c * d / e", "(a - b + (c * d / e))"),
        ("-a^2", "Unary<- (a ^ 2)>"),
        ("a^b**-c", "(a ^ (b ^ Unary<- c>))"),
        ("+a * (b + c)", "(a * (b + c))"),
        ("not a > b and c or d", "((Unary<not (a > b)> and c) or d)"),
        ("a ≤ b == c ≠ d ≥ e", "(a <= b = c != d >= e)"),
        ("a not in 1..n + 1", "(a not in Range<1 (n + 1)>)"),
        ("a<-1", "(a < Unary<- 1>)"),
        ("if a then b else if c then d else e or f", "If<a b If<c d (e or f)>>"),
        ("[true, False,]", "Collection<list [True False]>"),
        ("{1..6}", "Collection<set [Range<1 6>]>"),
        ("{(0, 1): a, b: c,}", "TableLiteral<[Collection<tuple [0 1]> b] [a c]>"),
        ("match x {a: 1, _: 2} + 1", "(Match<x [a _] [1 2]> + 1)"),
        ('d."a b"[1].c', "Column<Index<Column<d a b> 1> c>"),
        ("t[a, b]", "Index<t Collection<tuple [a b]>>"),
        ("[a for a in b if c for (d, e) in f]", "Comprehension<list a [Clause<[a] b [c]> Clause<[d e] f>]>"),
        ("{a: b for a in c}", "Comprehension<table a b [Clause<[a] c>]>"),
        ("sum(a for a in b)", "Call<sum [Comprehension<list a [Clause<[a] b>]>]>"),
        ("normal (0, sd = if a then 1 else 2,)", "Call<normal [0 (sd = If<a 1 2>)]>"),
        ("P(a | b, c)", "prob<a given=[b c] callee=P>"),
        ("odds(a against b given c)", "odds<a given=[c] against=b callee=odds>"),
        ("quantile(x, q) * evidence()", "(quantile<x q callee=quantile> * evidence<callee=evidence>)"),
        ("OR + prior + weight + often + iffy + of̄", "(OR + prior + weight + often + iffy + of̄)"),
        ("µ + ﬁ", "(μ + fi)"),
    ],
)
def test_expressions(text, shape):
    assert show(expression(text)) == shape


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("let f(x, y) = x", "Let<f [x y] x>"),
        ("Prior test ~ a where b", "Declare<prior [test] a b>"),
        ("likelihood (x, y) ~ a", "Declare<likelihood [x y] a>"),
        ("prior mu[k in d.g] ~ a", "Declare<prior [mu] [KeySet<k Column<d g>>] a>"),
        ("prior m[i in x, y] ~ a", "Declare<prior [m] [KeySet<i x> KeySet<y>] a>"),
        ("data data = d where a", "Data<data d a>"),
        ("observe 4 of 18 for p weight w", "ObserveCount<4 18 p w>"),
        ("observe weight ~ a censored censored weight weight", "ObserveDraws<weight a censored weight>"),
        ("OBSERVE a = b weight 2", "ObserveEvent<(a = b) 2>"),
        ("posterior", "posterior<>"),
        ("mean(p)^2", "value<(mean<p callee=mean> ^ 2)>"),
        ("mean (p)^2", "mean<(p ^ 2)>"),
        ("mean(p)", "mean<p callee=mean>"),
        ("mean given a", "mean<given=[a]>"),
        ("prob (a | b)", "prob<a given=[b]>"),
        ("prob (a) | b", "prob<a given=[b]>"),
        ("odds (a against b | c)", "odds<a given=[c] against=b>"),
        ("bayesfactor a against b given c", "bayesfactor<a given=[c] against=b>"),
        ("prob prob(a given k) > t given b", "prob<(prob<a given=[k] callee=prob> > t) given=[b]>"),
        ("credible level Shortest for lower", "credible<lower amount=level shape=shortest>"),
        ("credible upper", "credible<shape=upper>"),
        ("independent(a, b)", "independent<a b>"),
        ("mode a, b given c", "mode<a b given=[c]>"),
        ("sample 5 of x", "sample<x amount=5>"),
        ('plot to "f"', "plot<file='f'>"),
        ('plot to to "f" given a', "plot<to given=[a] file='f'>"),
        ("evidence | a", "evidence<given=[a]>"),
        ("x + y given a", "value<(x + y) given=[a]>"),
        ("x == 1", "value<(x = 1)>"),
        ("let v[t in 1..n] = t", "Let<v t [KeySet<t Range<1 n>>]>"),
        ("symbol a, b", "Symbols<[a b]>"),
        ("symbol in a", "value<(symbol in a)>"),
        ("loo given a with b = 1", "loo<given=[a] changes=[Change<b = 1>]>"),
        ("loo - 1", "value<(loo - 1)>"),
        ("loo()", "loo<callee=loo>"),
        ("mean with with with = 1 and b ~ c", "mean<with changes=[Change<with = 1> Change<b ~ c>]>"),
        ("mean with a[1] ~ b", "mean<changes=[Change<Index<a 1> ~ b>]>"),
        ("prob a given b ~ c and d ~ e, f", "prob<a given=[Change<b ~ c> Change<d ~ e> f]>"),
        ("mean(a) with b = 1", "mean<a callee=mean changes=[Change<b = 1>]>"),
        ('plot a, b with c = 1 to "f"', "plot<a b file='f' changes=[Change<c = 1>]>"),
        ("explain mean", "Explain<mean<>>"),
        ('print("a", b)', "Command<print ['a' b]>"),
        ("For a in b { undo; show }", "Loop<[a] b [Command<undo> Command<show>]>"),
        ("help if", "Command<help ['if']>"),
        ("help(beta) # why", "Command<help ['beta']>"),
    ],
)
def test_statements(text, shape):
    (statement,) = parse(text)
    assert show(statement) == shape
    assert statement.span.text == text.removesuffix(" # why")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1_000", 1000),
        ("0", 0),
        ("2.50", Fraction(5, 2)),
        (".5", Fraction(1, 2)),
        ("4.0", 4),
        ("1e-3", Fraction(1, 1000)),
        ("1.5E+03", 1500),
        ("12.5%", Fraction(1, 8)),
        ("200%", 2),
        ("1e3000", 10**3000),
        ("0e999999999", 0),
        ("0." + "3" * 5000, 1 / 3),
        (r'"a\n\u00e9\"#"', 'a\né"#'),
    ],
    ids=lambda value: str(value)[:12],
)
def test_literals(text, value):
    found = expression(text).value
    assert found == value
    assert type(found) is type(value)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_continue_and_are_numbered(newline):
    lines = [
        "\ufefflet a = 1 +  # a comment",
        "",
        "  2; let b = true",
        "prior c ~",
        "  {x: 1,",
        "   y: 2",
        "  } where",
        "  z",
        "for k in [1,",
        "  2] {",
        "  print (k",
        "    + 1)",
        "  help in",
        "}",
        "show",
    ]
    statements = parse(newline.join(lines), "work.bayes")
    assert [statement.line for statement in statements] == [1, 3, 4, 9, 15]
    assert [statement.line for statement in statements[3].body] == [11, 13]
    assert (statements[1].span.column, statements[1].span.source.name) == (6, "work.bayes")


def test_empty_scripts():
    assert parse("") == parse(" ;\n# nothing\n\n") == ()


def test_spans_take_in_brackets():
    assert expression("(a + b) * (c)").span.text == "(a + b) * (c)"


def test_a_statement_word_before_a_minus_or_a_list_is_reported():
    found = [ambiguous_word(each) for each in parse("mean - 1; Test[1]; mean x - 1; weight - 1; mean(p) - 1")]
    assert found == ["mean", "Test", None, None, None]
