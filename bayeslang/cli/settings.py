"""`--set NAME=VALUE`."""

import re
from collections.abc import Sequence
from typing import Any

from bayeslang.cli.options import UsageError
from bayeslang.errors import BayesError, Source, nearest
from bayeslang.interpreter.embedding.settings import setting
from bayeslang.syntax.lexer import scan
from bayeslang.syntax.literals import normal

_WORDS_OR_PATH = re.compile(r"(?!\.?\d)[\w./~][\w ./\\:~-]*")


def constants(settings: Sequence[str], script: Source | None) -> dict[str, Any]:
    """The values by name. Each name must occur in `script`, if there is one."""
    values = dict(map(_named, settings))
    if values and script:
        _check_used(values, script)
    return values


def _named(argument: str) -> tuple[str, Any]:
    name, _, text = (part.strip() for part in argument.partition("="))
    if not (name.isidentifier() and text):
        raise UsageError(f"--set takes NAME=VALUE, not `{argument}`", "for example, --set n=18")
    try:
        return normal(name), setting(text)
    except BayesError as error:
        if _WORDS_OR_PATH.fullmatch(text):  # The shell has taken the quotes.
            return normal(name), text
        hint = """a value is a constant of the language, as in n=18, p=30%, 'xs=[1, 2]' or 'file="1.csv"'"""
        raise UsageError(f"--set {argument}: {error.message}", hint) from None


def _check_used(values: dict[str, Any], script: Source) -> None:
    """A misspelt name would leave the script's own value in force without a word."""
    words = {normal(token.text) for token in scan(script) if token.type == "NAME"}
    unused = [name for name in values if name not in words]
    if unused and "include" not in map(str.lower, words):
        guess = nearest(unused[0], words)
        raise UsageError(
            f"--set names `{unused[0]}`, which is not in the script", guess and f"did you mean `{guess}`?"
        )
