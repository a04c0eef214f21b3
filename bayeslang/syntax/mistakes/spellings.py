"""How other languages spell things, and what to write here instead."""

import re

_EITHER = "write `or`"
_QUOTES = 'write straight double quotes: "text"'
_COMMENT = "a comment starts with `#`"
_CHOICE = "write `if a then b else c`"
_AGAIN = "give the result a name with `let`"

SYMBOLS = {
    "<-": "write `let x = …` for a value, or `prior x ~ …` for an unknown",
    ":=": "write `let x = …`",
    "&&": "write `and`",
    "&": "write `and`",
    "∧": "write `and`",
    "∩": "write `and`",
    "||": _EITHER,
    "∨": _EITHER,
    "∪": _EITHER,
    "!": "write `not a` for negation, or `factorial(n)`",
    "¬": "write `not`",
    "%in%": "write `in`",
    "∈": "write `in`",
    "%%": "write `mod(a, b)`",
    "%*%": "write `sum(a * b)` for a dot product",
    "%": "a percentage has no space, as in `95%`; for a remainder, write `mod(a, b)`",
    "//": f"write `floor(a / b)` to divide; {_COMMENT}",
    "/*": _COMMENT,
    "===": "write `=`",
    "!==": "write `!=`",
    "<>": "write `!=`",
    "~=": "write `!=`",
    "=<": "write `<=`",
    "=>": "write `>=`; a case of `match` is `key: value`",
    "->": "a table or a `match` pairs `key: value`; a definition is `let x = …`",
    "+=": _AGAIN,
    "-=": _AGAIN,
    "*=": _AGAIN,
    "...": "a range has two points, as in `1..6`",
    "…": "a range has two points, as in `1..6`",
    "$": "a column is `d.name`",
    "?": f"{_CHOICE}; for help, `help TOPIC`",
    "\\": "a line continues by itself inside brackets and after an operator",
    "'": _QUOTES,
    "`": _QUOTES,
    "‘": _QUOTES,
    "’": _QUOTES,
    "“": _QUOTES,
    "”": _QUOTES,
    "−": "write a plain minus, `-`",
    "–": "write a plain minus, `-`",
    "—": "write a plain minus, `-`",
    "×": "write `*`",
    "·": "write `*`",
    "÷": "write `/`",
    "∼": "write a plain tilde, `~`",
    "˜": "write a plain tilde, `~`",
    "²": "write `^2`",
    "³": "write `^3`",
    "√": "write `sqrt(x)`",
    "∞": "write `inf`",
}

WORDS = {
    "elif": "write `else if`",
    "elseif": "write `else if`",
    "is": "write `=`, or `!=` for `is not`",
    "mod": "write `mod(a, b)`",
    "xor": "write `a != b`",
    "out": "write `observe 4 of 18`",
    "vs": "write `against`",
    "versus": "write `against`",
    "between": "write `0.2 < p < 0.4`",
    "hdi": "write `shortest`",
    "hpd": "write `shortest`",
    "by": "a range has no step; write `linspace(0, 1, 11)` or `[2 * k for k in 1..5]`",
}

OPENING_WORDS = {
    "def": "write `let f(x) = …`",
    "function": "write `let f(x) = …`",
    "var": "write `let x = …`, or `variance X`",
    "const": "write `let x = …`",
    "import": 'write `include "model.bayes"`; the families and functions need no import',
    "from": "the families and functions need no import",
    "load": 'write `data d = "trial.csv"`, or `include "model.bayes"`',
    "while": "every loop is bounded: `for k in 1..10 { … }`",
    "probability": "write `prob A`",
    "expect": "write `mean X`",
    "std": "write `sd X`",
    "hdi": "write `credible 0.95 shortest`",
    "hpd": "write `credible 0.95 shortest`",
    "interval": "write `credible 0.95`",
}

SYMBOL = re.compile("|".join(map(re.escape, sorted(SYMBOLS, key=len, reverse=True))))
