"""The one table of statements, functions and families behind help, completion and the reference."""

import re
from functools import cache

from bayeslang.catalogue.builtins import FUNCTIONS, VECTOR_FAMILIES
from bayeslang.catalogue.entry import HelpEntry
from bayeslang.catalogue.words import ASKING, CLAUSES, COMMANDS, DECLARING, GUIDES

__all__ = [
    "ASKING",
    "CLAUSES",
    "COMMANDS",
    "DECLARING",
    "HelpEntry",
    "families",
    "find",
    "forms_with",
    "functions",
    "statements",
    "topics",
]


def statements() -> tuple[HelpEntry, ...]:
    return DECLARING + ASKING + COMMANDS


@cache
def functions() -> tuple[HelpEntry, ...]:
    from bayeslang.catalogue.registered import operator_entries

    return operator_entries() + FUNCTIONS


@cache
def families() -> tuple[HelpEntry, ...]:
    """Those of the registry, which loads them all, and those whose draws are keys or lists."""
    from bayeslang.catalogue.registered import family_entries

    return family_entries() + VECTOR_FAMILIES


def find(word: str) -> tuple[HelpEntry, ...]:
    """Each meaning of a word, whatever its case: `mean` is a statement and a function."""
    word = word.lower()
    words = tuple(entry for entry in statements() + CLAUSES + GUIDES + functions() if entry.name == word)
    return words or tuple(entry for entry in families() if entry.name == word.replace("_", ""))


def forms_with(word: str) -> tuple[HelpEntry, ...]:
    """The statements that a word such as `shortest` or `against` is part of."""
    entries = statements() + CLAUSES
    return tuple(entry for entry in entries if word in re.findall("[a-z]+|~", entry.form))


def topics() -> list[str]:
    """Every word that `help` takes."""
    entries = statements() + CLAUSES + GUIDES + functions() + families()
    return list(dict.fromkeys(["statements", "functions", "families", *(entry.name for entry in entries)]))
