"""Mistakes in characters, numbers and brackets."""

import re
import unicodedata

from bayeslang.errors import BayesError, Span
from bayeslang.syntax.lexer import scan
from bayeslang.syntax.mistakes import spellings
from bayeslang.syntax.mistakes.scene import Misplacement, after, followed_by, quote
from bayeslang.syntax.reader import statement_words
from bayeslang.syntax.tokens import CLOSERS, Token, nesting


def open_fstring(scene: Misplacement) -> BayesError | None:
    """The token has no place in an f-string's braces."""
    heads: list[Token] = []
    for token in scene.before:
        heads = [*heads, token] if token.type == "F_HEAD" else heads[:-1] if token.type == "F_TAIL" else heads
    if not heads:
        return None
    hint = 'the form is f"… {VALUE} … {VALUE:.2f}"; write `{{` for the brace itself'
    if scene.token.type in ("F_MIDDLE", "F_TAIL") and scene.previous.type in ("F_HEAD", "F_MIDDLE"):
        return scene.error("these braces have no value in them", hint)
    if scene.token.type in ("UNCLOSED", "NEWLINE", "$END"):
        return scene.error("this f-string, or a `{` in it, is not closed", hint, heads[-1].span)
    return scene.error(f"{quote(scene.token.text)} has no place in an f-string's braces", hint)


def foreign_symbol(scene: Misplacement) -> BayesError | None:
    source, start, _ = scene.token.span
    if scene.token.type == "UNCLOSED":
        return scene.error("this string is not closed", 'end it with `"` on the same line')
    if scene.token.type == "STRAY" and len(scene.token.text) > 1:  # A word with a bad character.
        text = scene.token.text
        start += next(i for i, char in enumerate(text) if not (char if i == 0 else "_" + char).isidentifier())
    for position in (start - 2, start - 1, start):
        match = spellings.SYMBOL.match(source.text, max(position, 0))
        if match and match.end() > start:
            span = Span(source, *match.span())
            return scene.error(f"`{match[0]}` has no meaning here", spellings.SYMBOLS[match[0]], span)
    if scene.token.type != "STRAY":
        return None
    char, span = source.text[start], Span(source, start, start + 1)
    shown = f"`{char}`" if char.isprintable() else f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip()
    hint = "remove it; text and labels with such characters go in double quotes"
    return scene.error(f"the character {shown} has no meaning here", hint, span)


def bad_number(scene: Misplacement) -> BayesError | None:
    *earlier, previous = scene.before[-2:] or [scene.token]
    if previous.text == "." and earlier and earlier[0].type == "NUMBER":
        number = earlier[0]
        span = number.span._replace(end=previous.span.end)
        hint = f"write `{number.text}`" + f" or `{number.text}.0`" * number.text.isdigit()
        return scene.error("a point needs a digit after it", hint, span)
    if previous.type != "NUMBER" or scene.token.type not in ("NUMBER", "NAME", "LPAR"):
        return None
    touching = previous.span.end == scene.token.span.start
    span = previous.span._replace(end=scene.token.span.end)
    if not touching:
        return None
    if previous.text.endswith("%"):
        return scene.error(
            f"{quote(previous.text)} is a percentage", "for a remainder, write `mod(a, b)`", span
        )
    if scene.token.type == "NUMBER" or re.fullmatch(r"[eEL]|_.*", scene.token.text):
        return scene.error(
            f"{quote(span.text)} is not a number", "write as in `1_000`, `0.5` or `1e-3`", span
        )
    hint = "to multiply, write `*`; a name cannot start with a digit"
    return scene.error(f"an operator is missing after {quote(previous.text)}", hint, span)


def wrong_symbol(scene: Misplacement) -> BayesError | None:
    text, expected = scene.token.text, scene.expected
    if scene.word in ("prior", "likelihood") and text in ("=", ":") and "~" in expected:
        name = scene.before[1].span._replace(end=scene.previous.span.end).text
        hint = f"write `{scene.word} {name} ~ …`; `let` is for values that are known"
        return scene.error(f"expected `~`, but found `{text}`", hint)
    if scene.word == "let" and text == "~":
        return scene.error("`let` takes `=`, not `~`", "an unknown is declared with `prior NAME ~ …`")
    if (
        text == ":"
        and ".." in expected
        and "then" not in expected
        and not followed_by(scene.token, r"\n|#|$")
    ):
        hint = "a range is `1..6`; in a table, every entry is `key: value`"
        return scene.error("`:` has no meaning here", hint)
    if text == ".." and "+" in expected:
        return scene.error("a range has only two ends", spellings.WORDS["by"])
    return None


def unbalanced(scene: Misplacement) -> BayesError | None:
    text = scene.token.text
    if not scene.brackets:
        stray = text in CLOSERS.values()
        return (
            scene.error(f"this `{text}` closes nothing", "remove it, or open its bracket") if stray else None
        )
    opener = scene.brackets[-1]
    closer = CLOSERS[opener.text]
    related = (f"this `{opener.text}` is still open", opener.span)
    if text in CLOSERS.values() and text != closer:
        hint = f"close the `{opener.text}` with `{closer}` first"
        return BayesError(f"expected `{closer}`, but found `{text}`", hint, scene.token.span, related)
    message, hint = f"a `{closer}` is missing", f"add `{closer}` to close the `{opener.text}`"
    if not scene.in_brackets:
        return None if text else BayesError(message, f"{hint} of the loop", opener.span)
    return None if _all_close(scene) else BayesError(message, hint, after(_last_of_statement(scene)), related)


def _all_close(scene: Misplacement) -> bool:
    depth = len(scene.brackets)
    for token in scan(scene.token.span.source, scene.token.span.start):
        depth += nesting(token.text)
        if depth == 0:
            return True
    return False


def _last_of_statement(scene: Misplacement) -> Token:
    """An open bracket swallows the next line, though that was meant as a new statement."""
    source, opened, _ = scene.brackets[-1].span
    for last, token in zip(scene.before, scene.before[1:], strict=False):
        new_line = last.span.start >= opened and "\n" in source.text[last.span.end : token.span.start]
        if new_line and token.text.lower() in statement_words() and not followed_by(token, "[=:,]"):
            return last
    return scene.previous
