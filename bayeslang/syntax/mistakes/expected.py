"""What is said when no particular mistake is recognised: what the grammar expected."""

from bayeslang.errors import BayesError
from bayeslang.syntax.mistakes.scene import Misplacement, quote
from bayeslang.syntax.reader import statement_words


def unexpected(scene: Misplacement) -> BayesError:
    token = scene.token
    found = {"": "the end of the input", "\n": "the end of the line"}.get(token.text, quote(token.text))
    place = f" after {quote(scene.previous.text)}" if scene.before else ""
    hint = scene.form
    if {"then", "else"} & scene.expected:
        hint = "the form is `if a then b else c`; to continue a line, end it with `then` or `else`"
    elif scene.in_brackets and "," in scene.expected and scene.starts_value:
        hint = "put `,` between items; a label of several words goes in double quotes"
    elif token.text == "~" and {"given", "and"} <= {each.text.lower() for each in scene.before}:
        hint = "set off an event from `NAME ~ DIST` by a comma, as in `given a = 0.5, b ~ beta(2, 2)`"
    elif token.text.lower() in statement_words() and "NEWLINE" in scene.expected:
        hint = "put `;` or a new line between statements"
    return scene.error(f"expected {_describe(scene.expected)}{place}, but found {found}", hint)


def _describe(expected: set[str]) -> str:
    if "NUMBER" in expected:
        return "a value"
    needed = [f"`{text}`" for text in ("then", "else", "~", ":", ",", ")", "]") if text in expected]
    if "NEWLINE" in expected:
        return "an operator or the end of the statement" if "+" in expected else "the end of the statement"
    if "+" in expected:
        return " or ".join(
            needed or [f"`{text}`" for text in ("{", "}") if text in expected] or ["an operator"]
        )
    kinds = {"NAME": "a name", "STRING": "a string"}
    return " or ".join(
        sorted(kinds.get(text, f"`{text}`") for text in expected - {"(", "[", ","} or expected)
    )
