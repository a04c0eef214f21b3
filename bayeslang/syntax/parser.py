"""A script's text to its statements."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from bayeslang.errors import LimitError, Source
from bayeslang.numerics.limits import check_time, current_run
from bayeslang.syntax import tree
from bayeslang.syntax.lexer import scan, vocabulary
from bayeslang.syntax.machine import Misplaced
from bayeslang.syntax.reader import MAX_DEPTH, Reader, too_deep

_WORD_THEN_OPERATOR = re.compile(r"(\w+)\s*[-\[]")


def source_of(text: str, name: str) -> Source:
    """The script as places refer to it: with no byte order mark, and one kind of newline."""
    return Source(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), name)


def parse(text: str, name: str = "<input>") -> tuple[tree.Statement, ...]:
    """The statements of `text`, or a BayesError. Spans refer to the text with plain newlines."""
    limit = current_run().limits.script_characters
    if len(text) > limit:
        message = f"the script has {len(text):,} characters, which is past the limit of {limit:,}"
        raise LimitError(message, "put long lists in a data file")
    source = source_of(text, name)
    reader, tokens, count = Reader(source), scan(source), 0
    try:
        while batch := list(islice(tokens, 1000)):
            check_time()
            reader.read(batch)
            count += len(batch)
        statements = reader.finish()
    except Misplaced as misplaced:
        from bayeslang.syntax.mistakes import diagnose

        raise diagnose(misplaced.token) from None
    except LimitError as error:  # Loading the grammar may have taken all the time, before the first token.
        raise error.at((reader.statement or batch)[0].span) from None
    for statement in statements:
        if (
            min(count, statement.span.end - statement.span.start) > MAX_DEPTH // 2
        ):  # Each level takes a token.
            _check_depth(statement)
    return tuple(_numbered(statements, 0, 1))


def ambiguous_word(statement: tree.Statement) -> str | None:
    """The statement's word, as written, if `-` or `[` follows: a mistake if it is a declared name too."""
    match = _WORD_THEN_OPERATOR.match(statement.span.source.text, statement.span.start, statement.span.end)
    return match[1] if match and match[1].lower() in vocabulary().contextual and _is_led(statement) else None


def _is_led(statement: tree.Statement) -> bool:
    return not (isinstance(statement, tree.Ask) and statement.question.word == "value")


def _numbered(statements: tuple[tree.Statement, ...], position: int, line: int) -> Iterator[tree.Statement]:
    for statement in statements:
        source, start, _ = statement.span
        line += source.text.count("\n", position, start)
        position = start
        if isinstance(statement, tree.Loop):
            statement = statement._replace(body=tuple(_numbered(statement.body, position, line)))
        yield statement._replace(line=line)


def _check_depth(statement: tree.Statement) -> None:
    level: list[Any] = [statement]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for node in level
            for field in node
            for child in (field if type(field) is tuple else (field,))
            if isinstance(child, tuple) and type(child) not in tree.LEAVES
        ]
        if not level:
            return
    raise too_deep(level[0].span)
