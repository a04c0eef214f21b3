"""The LALR tables that Lark makes of grammar/bayes.lark, kept between runs in the user's own cache folder.

They are plain data, so a run that finds them there does not import Lark, which takes a tenth of start-up.
"""

import marshal
import os
import stat
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from bayeslang.files import write_whole

Production = tuple[str, str, tuple[str | None, ...], bool]
"""Its nonterminal, its builder's name, its symbols with None for each that is left out, and whether it is
written with `?`, so that a single part stands for the whole."""
_FORMAT = 1
"""Goes up when `Tables` changes."""


class Tables(NamedTuple):
    words: dict[str, tuple[str, bool]]
    """The terminals that are fixed texts, and whether each ignores case."""
    patterns: dict[str, str]
    """The other terminals."""
    rules: list[Production]
    actions: dict[int, dict[str, int]]
    """For each state and symbol, the next state or else `~n`, to reduce by rule n."""
    start: int
    end: int


def grammar_text() -> str:
    """The grammar is inside an installed package, and beside the package in a checkout."""
    package = Path(__file__).parent.parent
    folder = package / "grammar" if (package / "grammar").is_dir() else package.parent / "grammar"
    return (folder / "bayes.lark").read_text(encoding="utf-8")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("bayeslang", appauthor=False)


@cache
def tables() -> Tables:
    return load_tables(cache_folder())


def load_tables(folder: Path) -> Tables:
    """Building takes longer than most scripts, so the tables are read from `folder` if they are there."""
    text = grammar_text()
    key = f"{_FORMAT} {sys.version} {text}"
    path = folder / f"grammar-{_checksum(key.encode()).hex()}"
    with suppress(Exception):  # Whatever is wrong with the file, building afresh is right.
        return _read(path, key)
    built = _built(text)
    with suppress(OSError):
        _write(marshal.dumps((key, *built)), path)
    return built


def _built(text: str) -> Tables:
    import lark

    parser = lark.Lark(text, start="script", parser="lalr", lexer="basic", keep_all_tokens=True)
    found = parser.parse_interactive("").parser_state.parse_conf
    numbers = {rule: ~number for number, rule in enumerate(parser.rules)}
    patterns = {str(terminal.name): terminal.pattern for terminal in parser.terminals}
    actions = {
        state: {sys.intern(str(symbol)): numbers.get(target, target) for symbol, (_, target) in moves.items()}
        for state, moves in found.states.items()
    }
    return Tables(
        {name: (each.value, bool(each.flags)) for name, each in patterns.items() if each.type == "str"},
        {name: each.value for name, each in patterns.items() if each.type != "str"},
        list(map(_plain_rule, parser.rules)),
        actions,
        found.start_state,
        found.end_state,
    )


def _plain_rule(rule: Any) -> Production:
    names = (str(symbol.name) for symbol in rule.expansion)
    left_out = rule.options.empty_indices or [False] * len(rule.expansion)
    symbols = tuple(None if is_left_out else next(names) for is_left_out in left_out)
    origin = str(rule.origin.name)
    return origin, str(rule.alias or origin), symbols, bool(rule.options.expand1 and not rule.alias)


def _read(path: Path, key: str) -> Tables:
    with path.open("rb") as file:
        # The file decides what scripts mean, so one that another user could have written is not loaded.
        if hasattr(os, "getuid") and not _is_private(os.fstat(file.fileno())):
            raise PermissionError(path)
        checksum, saved = file.read(4), file.read()
    if _checksum(saved) != checksum or (fields := marshal.loads(saved))[0] != key:
        raise ValueError(f"{path} is damaged")
    return Tables(*fields[1:])


def _is_private(file: os.stat_result) -> bool:
    return file.st_uid == os.getuid() and not file.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _write(saved: bytes, path: Path) -> None:
    """Other processes see either the whole file or none."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # It may be a link that someone else made.
    write_whole(path, _checksum(saved) + saved, mode=0o600)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
