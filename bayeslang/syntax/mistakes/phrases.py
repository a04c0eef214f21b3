"""Whole phrases as English or another language has them, with the phrase to write here."""

import re

from bayeslang.errors import BayesError
from bayeslang.syntax.mistakes import expected
from bayeslang.syntax.mistakes.scene import Misplacement

_LEVEL, _NAME = r"([\d.]+%?)", r"([^\W\d]\w*)"
_SHAPE = "(equal|shortest|lower|upper)"

# Each pattern is matched against the statement's start, with ‸ before the token that has no place.
_PHRASES = {
    r"(posterior|predict|prob|mean|median|mode|sd|variance|odds|plot) ‸(?:of|for) (.+)": r"write `\1 \2`",
    r"prob that ‸(.+)": r"write `prob \1`",
    rf"credible {_SHAPE} ‸{_LEVEL}": r"the level comes first: `credible \2 \1`",
    rf"credible (?:for )?{_NAME} ‸{_LEVEL}": r"write `credible \2 for \1`",
    rf"credible {_LEVEL} ‸(?:interval|set)\b": r"write `credible \1`",
    rf"credible {_LEVEL} ‸(?:of )?{_NAME}$": r"write `credible \1 for \2`",
    r"sample (\S+) ‸from (.+)": r"write `sample \1 of \2`",
    r"test (.+) ‸against (.+)": r"write `odds \1 against \2`, or the same with `bayesfactor`",
    r"(?:posterior|prob|credible|mean|median|mode|sd|variance|odds) .*‸where ": "write `given` for `where`",
    r"(?:prior|likelihood) .*‸(?:given|\|) ": "choose the distribution with `if` or `match`",
    r"observe (\d+)‸, *(\d+)$": r"write `observe \1 of \2`, or `observe [\1, \2] ~ …`",
    r"observe [^,]*‸,": "a list has square brackets, `[1, 0, 1]`; events are joined by `and`",
    r".*\d‸,\d{3}\b": "write a large number as 1000 or 1_000, with no comma",
    r".*\d‸,\d": "a decimal has a point, as in `0.5`; a list has square brackets",
    r".*\b(?:stats|np|numpy|math|pm|dist)\.(\w+)‸\(": r"nothing has a prefix: write `\1(…)`",
    rf".*\b{_NAME}\.(\w+)‸\(": r"there are no methods: write `\2(\1)`",
    rf".*\w\((?:[^][{{}}()]*, *)?{_NAME} *‸:": r"a parameter is named with `=`, as in `\1 = …`",
    r'print (?:".*" *‸\w|.*‸")': "put `,` between the items",
    r"if .*‸\{": "`if a then b else c` chooses between values, not statements",
}


def foreign_phrase(scene: Misplacement) -> BayesError | None:
    if not scene.before:
        return None
    source, place, _ = scene.token.span
    start = scene.before[0].span.start
    if place - start > 300:
        return None
    rest = re.split(r"[\n;#]", source.text[place : place + 100])[0].rstrip()
    for pattern, hint in _PHRASES.items():
        if match := re.match(pattern, f"{source.text[start:place]}‸{rest}", re.IGNORECASE):
            error = expected.unexpected(scene)
            error.hint = match.expand(hint)
            return error
    return None
