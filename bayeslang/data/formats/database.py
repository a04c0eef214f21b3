"""DuckDB on one file. It reaches no other file, network or extension, and spills to a private folder."""

import csv
import glob
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import TypeAlias

import duckdb
import narwhals as nw

from bayeslang.data.cells import text
from bayeslang.data.engine import Engine, Query, Result, fetch, name, watched
from bayeslang.data.formats.layout import Numbered
from bayeslang.data.formats.text import TextFile
from bayeslang.data.frames import prepared
from bayeslang.errors import BayesError

Reader: TypeAlias = Callable[[duckdb.DuckDBPyConnection, str], duckdb.DuckDBPyRelation]
"""The relation of a file, with its columns named by position."""
Work: TypeAlias = Callable[[duckdb.DuckDBPyRelation], Result]
_COMPARED = 100


def run(path: Path, reader: Reader, work: Work) -> Result:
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
        return self._scan(lambda table: fetch(query(prepared(nw.from_native(table), fields, numbered))))

    def _scan(self, work: Work) -> Result:
        return run(self.path, self.reader, work)


class TextEngine(FileEngine):
    """A regular file is read in place. Any other is copied from `rows`, which tidy it or name its fault."""

    def __init__(self, file: TextFile, width: int, reader: Reader, rows: Callable[[], Numbered]) -> None:
        super().__init__(file.path, file.title, reader)
        self.types, self._rows = [str] * width, rows
        ends_in_gap = width == 1 and not "".join(file.last_lines[-1:]).strip()
        self._regular = file.is_utf8 and not ends_in_gap
        self._copy: Path | None = None
        self._skips_gaps = False

    def skip_gaps(self) -> bool:
        """That takes every column of each row, so it waits until it may matter."""
        if self._skips_gaps or not self._regular:
            return False
        self._skips_gaps, self.counted = True, ()
        return True

    def _scan(self, work: Work) -> Result:
        if self._regular:
            try:
                return super()._scan(lambda table: work(self._checked(table)))
            except (duckdb.InvalidInputException, duckdb.IOException, duckdb.BinderException):
                self._regular = False
        self._copy = self._copy or self._copied()
        return run(self._copy, csv_reader(len(self.types)), work)

    def _without_gaps(self, table: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
        """`rows` skips a row of bare separators. Testing one cell first is only quicker."""
        if len(self.types) == 1:
            return table
        cells = ", ".join(map(name, range(len(self.types))))
        return table.filter(f"CASE WHEN {name(0)} >= '!' THEN true ELSE trim(concat({cells})) <> '' END")

    def _checked(self, table: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
        """DuckDB takes mixed line ends at the top, or spaces before quotes, for something else, silently."""
        tidy = self._without_gaps(table)
        ours = (record for _, record in islice(self._rows(), _COMPARED))
        for mine, theirs in zip_longest(ours, tidy.limit(_COMPARED).fetchall(), fillvalue=()):
            if len(mine) != len(theirs) or any(
                isinstance(a, str) and text(a) != text(b) for a, b in zip(mine, theirs, strict=True)
            ):
                raise duckdb.InvalidInputException
        return tidy if self._skips_gaps else table

    def _copied(self) -> Path:
        folder = tempfile.mkdtemp(prefix="bayeslang-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, "rows.csv")
        with path.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            csv.writer(stream).writerows(record for _, record in self._rows())
        return path
