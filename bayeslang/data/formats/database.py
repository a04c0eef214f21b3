"""DuckDB on one file. It reaches no other file, network or extension, and spills to a private folder."""

import csv
import glob
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import duckdb
import narwhals as nw

from bayeslang.data.engine import Engine, Query, Result, fetch, name, watched
from bayeslang.data.formats.layout import Record
from bayeslang.data.formats.text import TextFile
from bayeslang.data.frames import prepared
from bayeslang.errors import BayesError

Reader: TypeAlias = Callable[[duckdb.DuckDBPyConnection, str], duckdb.DuckDBPyRelation]
"""The relation of a file, with its columns named by position."""


def run(path: Path, reader: Reader, work: Callable[[duckdb.DuckDBPyRelation], Result]) -> Result:
    """Each query has a connection of its own, so threads share nothing and nothing is left open."""

    def attempt(**settings: str) -> Result:
        with (
            tempfile.TemporaryDirectory(prefix="bayeslang-") as folder,
            connect(path, folder, **settings) as link,
        ):
            return watched(lambda: work(reader(link, glob.escape(str(path)))), link.interrupt)

    try:  # Without a limit DuckDB keeps spent buffers, and its memory follows the file.
        return attempt(memory_limit=f"{48 + 24 * (os.cpu_count() or 1)}MB")
    except duckdb.OutOfMemoryException:  # The groups themselves need more.
        return attempt()


def connect(path: Path, folder: str, **settings: str) -> duckdb.DuckDBPyConnection:
    off = ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements")
    connection = duckdb.connect(config={"temp_directory": folder, **dict.fromkeys(off, False), **settings})
    connection.execute("SET allowed_paths = ?", [[str(path), glob.escape(str(path))]])
    connection.execute(
        "SET enable_progress_bar = false; SET enable_external_file_cache = false;"
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    return connection


def csv_reader(width: int, delimiter: str = ",", skipped: int = 0, gzipped: bool = False) -> Reader:
    """Every cell is text, since a guessed type would round or respell some."""
    return lambda connection, pattern: connection.read_csv(
        pattern,
        auto_detect=False,
        header=False,
        skiprows=skipped,
        sep=delimiter,
        quotechar='"',
        escapechar='"',
        columns={name(field): "VARCHAR" for field in range(width)},
        compression="gzip" if gzipped else "none",
        hive_partitioning=False,
        buffer_size=4 << 20,
    )


class FileEngine(Engine):
    def __init__(self, path: Path, title: str, reader: Reader) -> None:
        self.path, self.title, self.reader = path, title, reader
        self._version = self._present_version()

    def _present_version(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _run(self, query: Query, fields: Sequence[int], numbered: bool) -> Result:
        if self._present_version() != self._version:
            raise BayesError(
                f"{self.title} has changed since it was opened", "run its `data` statement again"
            )
        return self._scan(
            lambda table: fetch(query(prepared(nw.from_native(table), fields, numbered))), numbered
        )

    def _scan(self, work: Callable[[duckdb.DuckDBPyRelation], Result], numbered: bool = False) -> Result:
        return run(self.path, self.reader, work)


class TextEngine(FileEngine):
    """A regular file is read in place. Any other is copied from `rows`, which tidy it or name its fault."""

    def __init__(
        self, file: TextFile, width: int, reader: Reader, rows: Callable[[], Iterator[tuple[int, Record]]]
    ) -> None:
        super().__init__(file.path, file.title, reader)
        self.types, self._rows, self._regular = [str] * width, rows, file.is_utf8
        self._copy: Path | None = None

    def _scan(self, work: Callable[[duckdb.DuckDBPyRelation], Result], numbered: bool = False) -> Result:
        if self._regular:
            try:
                return super()._scan(lambda table: work(self._without_gaps(table) if numbered else table))
            except (duckdb.InvalidInputException, duckdb.IOException, duckdb.BinderException):
                self._regular = False
        self._copy = self._copy or self._copied()
        return run(self._copy, csv_reader(len(self.types)), work)

    def _without_gaps(self, table: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
        """`rows` skips a row of bare separators, so it has no number."""
        if len(self.types) == 1:
            return table
        return table.filter(f"trim(concat({', '.join(map(name, range(len(self.types))))})) <> ''")

    def _copied(self) -> Path:
        folder = tempfile.mkdtemp(prefix="bayeslang-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, "rows.csv")
        with path.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            csv.writer(stream).writerows(record for _, record in self._rows())
        return path
