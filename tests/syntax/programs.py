"""Random programs drawn from the grammar itself, and mutations of given ones, for fuzzing."""

import random
import re
from collections import defaultdict
from functools import cache

from bayeslang.errors import Source
from bayeslang.syntax.grammar import tables
from bayeslang.syntax.lexer import scan, vocabulary

OPEN_TERMINALS = {
    "NAME": [
        "p",
        "q",
        "x",
        "y",
        "coin",
        "H",
        "T",
        "θ",
        "d",
        "f",
        "beta",
        "normal",
        "binomial",
        "poisson",
        "sum",
        "exp",
        "max",
        "prob",
        "mean",
        "odds",
        "quantile",
    ],
    "NUMBER": ["0", "1", "2", "3", "18", "0.5", ".25", "1e-3", "30%", "1_000", "1e300"],
    "NUMBERS": ["[" + "1, -0.5, " * 50 + "]"],
    "STRING": ['"H"', '"no reply"', '""', '"a\\nb"'],
    "F_WHOLE": ['f""', 'f"{{a}}"'],
    "F_HEAD": ['f"a {'],
    "F_MIDDLE": ["}{", ":.2f} b {"],
    "F_TAIL": ['}"', ':>5}\\n"'],
    "NEWLINE": ["\n"],
    "TOPIC": ["credible", "beta", "if"],
}
# How readily a rule takes each token beyond its fewest.
EXTRA_TOKEN = dict.fromkeys(["_statement", "_observe", "explain", "declare", "command"], 1)
EXTRA_TOKEN |= {"question": 0.6, "primary": 0.45, "script": 1, "_statements": 1}
DEBRIS = [
    *"()[]{},;:.~|\"'\\#%&!\n\t\0²−",
    "..",
    "<-",
    "1.",
    "007",
    "9e9999",
    "\ud800",
    "\u200b",
    "if",
    "help",
]


@cache
def _alternatives():
    """For each rule, its expansions, each with the fewest tokens that it can come to."""
    least, found = {}, defaultdict(dict)
    for _ in range(40):
        for name, _, symbols, _ in tables().rules:
            expansion = tuple(filter(None, symbols))
            found[name][expansion] = sum(
                1 if symbol.isupper() else least.get(symbol, 99) for symbol in expansion
            )
            least[name] = min(found[name].values())
    return found


def _favour(expansion):
    """One alternative of a statement stands for all the questions."""
    return 10 if expansion == ("ask",) else 1


def _expand(rng, name, budget, terminals):
    """Each step that is longer than it need be spends one of `budget`."""
    sizes = _alternatives()[name]
    least = min(sizes.values())
    chance = EXTRA_TOKEN.get(name, 0.25) if budget > 0 else 0
    weights = [chance ** (size - least) * _favour(expansion) for expansion, size in sizes.items()]
    (expansion,) = rng.choices(list(sizes), weights)
    budget -= sizes[expansion] > least
    for symbol in expansion:
        if not symbol.isupper():
            yield from _expand(rng, symbol, budget, terminals)
        elif symbol in terminals:
            yield rng.choice(terminals[symbol])
        else:
            yield vocabulary().spelling[symbol]


def generated(rng: random.Random, rule="_statement", budget=5, **terminals):
    """A sentence of the grammar. `NAME=[…]` and the like replace the pool of a terminal."""
    text = " ".join(_expand(rng, rule, budget, OPEN_TERMINALS | terminals))
    return re.sub(r"(?<=\w) \(", lambda gap: gap[0] if rng.random() < 0.1 else "(", text)


def mutated(rng: random.Random, text):
    """`text` with one token dropped, doubled, replaced or cut short."""
    spans = [token.span for token in scan(Source(text))]
    if not spans:
        return rng.choice(DEBRIS)
    _, start, end = span = rng.choice(spans)
    middle = rng.choice(["", f"{span.text} {span.text}", rng.choice(spans).text, rng.choice(DEBRIS), None])
    return text[: end - 1] if middle is None else text[:start] + middle + text[end:]
