"""Explains why a token has no place: each rule knows one kind of mistake, and the first that fits speaks."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from bayeslang.errors import BayesError, Source, Span, nearest
from bayeslang.syntax import spellings
from bayeslang.syntax.build import STATEMENT_FUNCTIONS
from bayeslang.syntax.forms import FORMS
from bayeslang.syntax.lexer import scan, vocabulary
from bayeslang.syntax.reader import Reader, statement_words
from bayeslang.syntax.tokens import CLOSERS, Token


class Scene(NamedTuple):
    """The misplaced token, and what led up to it."""

    token: Token
    before: list[Token]
    """The statement so far."""
    expected: set[str]
    brackets: list[Token]
    in_block: bool
    """Whether the innermost open bracket is a loop's."""

    @property
    def previous(self) -> Token:
        return self.before[-1] if self.before else Token("", "", self.token.span)

    @property
    def word(self) -> str:
        """The statement's word, if it has one."""
        first = self.before[0] if self.before else None
        return first.text.lower() if first and first.type != "NAME" else ""

    @property
    def at_end(self) -> bool:
        return self.token.text in "\n;"

    def error(self, message: str, hint: str | None, span: Span | None = None) -> BayesError:
        return BayesError(message, hint, span or (_after(self.previous) if self.at_end else self.token.span))


def diagnose(reader: Reader, token: Token) -> BayesError:
    in_block = 0 < reader.blocks == len(reader.brackets)
    scene = Scene(token, reader.statement, reader.accepts(), reader.brackets, in_block)
    return next(filter(None, (rule(scene) for rule in _RULES)))


def _after(token: Token) -> Span:
    return token.span._replace(start=token.span.end)


def _quote(text: str) -> str:
    return f"`{text}`" if len(text) <= 40 else f"`{text[:40]}…`"


def _foreign_symbol(scene: Scene) -> BayesError | None:
    source, start, _ = scene.token.span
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
    if char == '"':
        return scene.error("this string is not closed", 'end it with `"` on the same line', span)
    shown = f"`{char}`" if char.isprintable() else f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip()
    hint = "remove it; text and labels with such characters go in double quotes"
    return scene.error(f"the character {shown} has no meaning here", hint, span)


def _unbalanced(scene: Scene) -> BayesError | None:
    text = scene.token.text
    if not scene.brackets:
        stray = text in CLOSERS.values()
        return scene.error(f"this `{text}` closes nothing", "remove it, or open its bracket") if stray else None
    opener = scene.brackets[-1]
    closer = CLOSERS[opener.text]
    related = (f"this `{opener.text}` is still open", opener.span)
    if text in CLOSERS.values() and text != closer:
        hint = f"close the `{opener.text}` with `{closer}` first"
        return BayesError(f"expected `{closer}`, but found `{text}`", hint, scene.token.span, related)
    if (scene.in_block and text) or _all_close(scene):
        return None
    place = opener.span if scene.in_block else _after(_last_of_statement(scene))
    hint = f"add `{closer}` to close the `{opener.text}`"
    return BayesError(f"a `{closer}` is missing", hint, place, None if scene.in_block else related)


def _all_close(scene: Scene) -> bool:
    depth = sum(1 for bracket in scene.brackets if bracket.span.start >= scene.before[0].span.start)
    for token in scan(scene.token.span.source, scene.token.span.start):
        depth += (token.text in CLOSERS) - (token.text in CLOSERS.values())
        if depth == 0:
            return True
    return False


def _last_of_statement(scene: Scene) -> Token:
    """An open bracket swallows the next line, though that was meant as a new statement."""
    source, opened, _ = scene.brackets[-1].span
    for last, token in zip(scene.before, scene.before[1:], strict=False):
        new_line = last.span.start >= opened and "\n" in source.text[last.span.end : token.span.start]
        if new_line and token.text.lower() in statement_words() and not _is_argument(source, token):
            return last
    return scene.previous


def _is_argument(source: Source, token: Token) -> bool:
    return bool(re.compile(r" *[=:,]").match(source.text, token.span.end))


def _bad_number(scene: Scene) -> BayesError | None:
    *earlier, previous = scene.before[-2:] or [scene.token]
    if previous.text == "." and earlier and earlier[0].type == "NUMBER":
        number = earlier[0]
        span = number.span._replace(end=previous.span.end)
        return scene.error("a point needs a digit after it", f"write `{number.text}` or `{number.text}.0`", span)
    if previous.type != "NUMBER" or scene.token.type not in ("NUMBER", "NAME", "LPAR"):
        return None
    touching = previous.span.end == scene.token.span.start
    span = previous.span._replace(end=scene.token.span.end)
    if previous.text.endswith("%") and (touching or scene.token.type == "NUMBER") and not scene.word:
        return scene.error(f"{_quote(previous.text)} is a percentage", "for a remainder, write `mod(a, b)`")
    if not touching or scene.token is previous:
        return None
    if scene.token.type == "NUMBER" or re.fullmatch(r"[eEL]|_.*", scene.token.text):
        return scene.error(f"{_quote(span.text)} is not a number", "write as in `1_000`, `0.5` or `1e-3`", span)
    hint = f"to multiply, write `{previous.text} * {scene.token.text}`; a name cannot start with a digit"
    return scene.error(f"an operator is missing after {_quote(previous.text)}", hint, span)


def _bad_start(scene: Scene) -> BayesError | None:
    token = scene.token
    if scene.before:
        return None
    if token.text in (",", ":", "."):
        return None
    hint = f"to continue a line, end the line before with the `{token.text}`, or put it all in brackets"
    return scene.error(f"a statement cannot start with {_quote(token.text)}", hint)


def _missing_statement_word(scene: Scene) -> BayesError | None:
    first, token = scene.before[0] if scene.before else scene.token, scene.token
    if token.text in ("~", "of") and not scene.word and len(scene.brackets) == scene.in_block:
        rest = _quote(first.span._replace(end=token.span.end).text + " …")[1:]
        declarable = token.text == "~" and first.type == "NAME"
        hint = f"write `prior {rest} for an unknown, or `observe {rest} for data" if declarable else None
        if not (len(scene.before) > 1 and nearest(first.text, statement_words()) and first.type == "NAME"):
            return scene.error("this statement lacks its first word", hint or f"write `observe {rest}", first.span)
    return None


def _misspelt_statement(scene: Scene) -> BayesError | None:
    first = scene.before[0] if scene.before else None
    if not first or first.type != "NAME" or first.text.lower() in statement_words():
        return None
    second = scene.before[1] if len(scene.before) > 1 else scene.token
    spaced = first.span.end < second.span.start
    plain = second is scene.token and second.type in ("NAME", "NUMBER", "STRING", "LBRACE", "NOT", "FOR")
    if not (plain or (spaced and second.text in ("[", "("))):
        return None
    word = nearest(first.text, statement_words())
    hint = spellings.OPENING_WORDS.get(first.text.lower()) or (word and f"did you mean `{word}`?")
    if not hint and (not plain or _misspelt_word(scene)):
        return None
    return scene.error(f"{_quote(first.text)} is not a statement", hint or "`help` lists them", first.span)


def _statement_word_as_name(scene: Scene) -> BayesError | None:
    if len(scene.before) != 1 or scene.word not in vocabulary().contextual or scene.token.text not in _OPERATORS:
        return None
    name, operator = scene.previous.text, scene.token.text
    hint = f"if `{name}` is your own name, write `print {name} {operator} …`"
    if operator == "=":
        hint = f"if `{name}` is your own name, write `let {name} = …`, `observe {name} = …` or `prob {name} = …`"
    elif operator == "~":
        hint = f"write `{name} NAME ~ …`" if "(" in scene.expected and "NUMBER" not in scene.expected else None
    return scene.error(f"`{name}` starts a statement, so `{operator}` cannot follow it", hint or _form(scene))


def _reserved_as_name(scene: Scene) -> BayesError | None:
    text = scene.token.text
    wants_name = "NAME" in scene.expected and "NUMBER" not in scene.expected
    if text.isalpha() and text in vocabulary().fixed and wants_name:
        hint = f'write it in quotes, `."{text}"`' if scene.previous.text == "." else "choose another name"
        return scene.error(f"`{text}` is a reserved word, so it cannot be a name", hint)
    return None


def _wrong_symbol(scene: Scene) -> BayesError | None:
    text, expected = scene.token.text, scene.expected
    if scene.word in ("prior", "likelihood") and text in ("=", ":") and "~" in expected:
        name = scene.before[1].span._replace(end=scene.previous.span.end).text
        hint = f"write `{scene.word} {name} ~ …`; `let` is for values that are known"
        return scene.error(f"expected `~`, but found `{text}`", hint)
    if scene.word == "let" and text == "~":
        return scene.error("`let` takes `=`, not `~`", "an unknown is declared with `prior NAME ~ …`")
    if text == ":" and "then" not in expected and "{" not in expected and ".." in expected and scene.brackets:
        return scene.error("`:` has no meaning here", "a range is `1..6`; a table is `{key: value}`")
    if text == ":" and ".." in expected and "then" not in expected and scene.previous.type in ("NUMBER", "NAME"):
        after = re.compile(r" *(\n|#|$)").match(scene.token.span.source.text, scene.token.span.end)
        return None if after else scene.error("`:` has no meaning here", "a range is `1..6`")
    return None


def _misplaced_word(scene: Scene) -> BayesError | None:
    text, previous = scene.token.text, scene.previous
    if text in ("if", "not") and "NUMBER" in scene.expected:
        form = "(if a then b else c)" if text == "if" else "(not a)"
        return scene.error(f"inside an operand, `{text}` needs brackets", f"write `{form}`")
    if text == "if" and "or" in scene.expected:
        return scene.error("`if` comes before its condition", "write `if a then b else c`; in a question, `given`")
    if previous.text.lower() in STATEMENT_FUNCTIONS and previous.type == "NAME" and _starts_value(scene.token):
        message = f"inside an expression, `{previous.text}` needs brackets"
        return scene.error(message, f"write `{previous.text}(…)`", previous.span)
    if text in ("given", "|"):
        hint = "it ends a question, as in `prob(a given b)`" + "; for either event, write `or`" * (text == "|")
        return scene.error(f"`{text}` has no place here", hint)
    if scene.word == "observe" and any(token.type == "WEIGHT" for token in scene.before):
        last = text in ("for", "of", "~") or text.lower() == "censored"
        return scene.error("`weight` comes last", "move it to the end of the statement") if last else None
    return None


def _starts_value(token: Token) -> bool:
    return token.type in ("NAME", "NUMBER", "STRING")


def _misspelt_word(scene: Scene) -> BayesError | None:
    text = scene.token.text
    if scene.token.type != "NAME":
        return None
    words = [word for word in scene.expected if word.isalpha() and word.islower()]
    if text.lower() in words:
        return scene.error(f"`{text}` is not a word of the language", f"write it in lower case: `{text.lower()}`")
    word = nearest(text, [word for word in words if len(word) > 3]) if len(text) > 2 else None
    hint = spellings.WORDS.get(text.lower()) or (word and f"did you mean `{word}`?")
    return scene.error(f"{_quote(text)} has no meaning here", hint) if hint else None


def _unexpected(scene: Scene) -> BayesError:
    token = scene.token
    found = {"": "the end of the input", "\n": "the end of the line"}.get(token.text, _quote(token.text))
    after = f" after {_quote(scene.previous.text)}" if scene.before else ""
    hint = _form(scene)
    if {"then", "else"} & scene.expected:
        hint = "the form is `if a then b else c`; to continue a line, end it with `then` or `else`"
    elif len(scene.brackets) > scene.in_block and "," in scene.expected and _starts_value(token):
        hint = "put `,` between items; a label of several words goes in double quotes"
    elif token.text.lower() in statement_words() and "NEWLINE" in scene.expected:
        hint = "put `;` or a new line between statements"
    return scene.error(f"expected {_describe(scene.expected)}{after}, but found {found}", hint)


def _describe(expected: set[str]) -> str:
    if "NUMBER" in expected:
        return "a value"
    needed = [f"`{text}`" for text in ("then", "else", "~", ":", ",", ")", "]") if text in expected]
    if "NEWLINE" in expected:
        return "an operator or the end of the statement" if "+" in expected else "the end of the statement"
    if "+" in expected:
        return " or ".join(needed or [f"`{text}`" for text in ("{", "}") if text in expected] or ["an operator"])
    kinds = {"NAME": "a name", "STRING": "a string"}
    return " or ".join(sorted(kinds.get(text, f"`{text}`") for text in expected - {"(", "[", ","} or expected))


def _form(scene: Scene) -> str:
    return f"the form is {FORMS[scene.word]}" if scene.word in FORMS else "`help` shows the forms"


_OPERATORS = {"=", "==", "!=", "<", "<=", ">", ">=", "≠", "≤", "≥", "*", "/", "^", "**", "-", "+", ".", "[", "~"}
_RULES: list[Callable[[Scene], BayesError | None]] = [
    _foreign_symbol,
    _unbalanced,
    _bad_start,
    _bad_number,
    _missing_statement_word,
    _misspelt_statement,
    _statement_word_as_name,
    _reserved_as_name,
    _wrong_symbol,
    _misplaced_word,
    _misspelt_word,
    _unexpected,
]
