"""The parse tables of grammar/bayes.lark, kept between runs in the user's own cache folder."""

import hashlib
import io
import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import lark
import platformdirs

from bayeslang.files import write_whole
from bayeslang.syntax.nodes.statements import Builder


def grammar_text(name: str = "bayes") -> str:
    """The grammar is inside an installed package, and beside the package in a checkout."""
    package = Path(__file__).parent.parent
    folder = package / "grammar" if (package / "grammar").is_dir() else package.parent / "grammar"
    return (folder / f"{name}.lark").read_text(encoding="utf-8")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("bayeslang", appauthor=False)


@cache
def tables() -> lark.Lark:
    return load_tables(cache_folder())


def load_tables(folder: Path) -> lark.Lark:
    options = {"start": "script", "lexer": "basic", "keep_all_tokens": True, "transformer": Builder()}
    return lalr_parser(grammar_text(), folder, options)


def lalr_parser(text: str, folder: Path, options: Mapping[str, Any]) -> lark.Lark:
    """Building takes longer than most scripts, so the tables are read from `folder` if they are there."""
    key = hashlib.sha256(f"{text} {lark.__version__} {sys.version}".encode()).hexdigest()
    path = folder / f"grammar-{key[:24]}"
    with suppress(Exception):  # Whatever is wrong with the file, building afresh is right.
        return _read(path)
    built = lark.Lark(text, parser="lalr", **options)
    with suppress(OSError):
        _write(built, path)
    return built


def _read(path: Path) -> lark.Lark:
    with path.open("rb") as file:
        # The file is a pickle, so one that another user could have written is not loaded.
        if hasattr(os, "getuid") and not _is_private(os.fstat(file.fileno())):
            raise PermissionError(path)
        digest, saved = file.read(32), file.read()
    if hashlib.sha256(saved).digest() != digest:
        raise ValueError(f"{path} is damaged")
    return lark.Lark.load(io.BytesIO(saved))


def _is_private(file: os.stat_result) -> bool:
    return file.st_uid == os.getuid() and not file.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _write(built: lark.Lark, path: Path) -> None:
    """Other processes see either the whole file or none."""
    saved = io.BytesIO()
    built.save(saved)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # It may be a link that someone else made.
    write_whole(path, hashlib.sha256(saved.getvalue()).digest() + saved.getvalue(), mode=0o600)
