"""DuckDB on one file. It reaches no other file, network or extension, and writes nothing."""

import csv
import glob
import io
import os
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import IO, Any, TypeVar

import duckdb
import narwhals as nw
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from bayeslang.data.engine import Engine, Query, Result, fetch, name, plain_type, unreadable, watched
from bayeslang.data.formats.layout import Numbered
from bayeslang.data.formats.text import TextFile
from bayeslang.data.frames import by_position, prepared, sampled
from bayeslang.data.source import Source
from bayeslang.errors import BayesError

T = TypeVar("T")
_DESCRIPTORS = Path("/proc/self/fd")
"""Where there is this folder, a file needs no name, and so cannot outlive the process."""


def run(path: Path, work: Callable[[DuckDBPyConnection, str], T]) -> T:
    """Each query has a connection of its own, which is opened and closed in the query's thread."""
    connections = []

    def query() -> T:
        with connect(path) as connection:
            connections.append(connection)
            return work(connection, glob.escape(str(path)))

    def interrupt() -> None:
        with suppress(IndexError, duckdb.ConnectionException):
            connections[0].interrupt()

    return watched(query, interrupt)


def connect(path: Path) -> DuckDBPyConnection:
    off = ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements")
    connection = duckdb.connect(config={"temp_directory": "", **dict.fromkeys(off, False)})
    connection.execute("SET allowed_paths = ?", [[str(path), glob.escape(str(path))]])
    connection.execute(
        "SET enable_progress_bar = false; SET enable_external_file_cache = false; SET TimeZone = 'UTC';"
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    return connection


class FileEngine(Engine):
    def __init__(self, path: Path, title: str) -> None:
        self.path, self.title = path, title
        self._version = self._present_version()

    def _present_version(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _run(self, query: Query, fields: Sequence[int], numbered: bool) -> Result:
        if self._present_version() != self._version:
            raise BayesError(
                f"{self.title} has changed since it was opened", "run its `data` statement again"
            )

        def work(connection: DuckDBPyConnection, pattern: str) -> Result:
            return fetch(query(prepared(nw.from_native(self.read(connection, pattern)), fields, numbered)))

        return run(self._location(), work)

    def _location(self) -> Path:
        return self.path

    def read(self, connection: DuckDBPyConnection, pattern: str) -> DuckDBPyRelation:
        """With its columns named by position. Without `can_have_nan`, the file's statistics hide NaNs."""
        options = "hive_partitioning = false, binary_as_string = true, can_have_nan = true"
        table = connection.sql(f"FROM read_parquet({duckdb.ConstantExpression(pattern)}, {options})")
        return by_position(nw.from_native(table))[0].to_native()  # type: ignore[no-any-return]


def open_parquet(path: Path, title: str) -> Source:
    engine = FileEngine(path, title)

    def describe(connection: DuckDBPyConnection, pattern: str) -> list[str]:
        """A relation's own names would have `X_1` for an `X` after an `x`."""
        engine.types = [
            *map(plain_type, nw.from_native(engine.read(connection, pattern)).collect_schema().dtypes())
        ]
        nodes = connection.execute("SELECT name, num_children FROM parquet_schema(?)", [pattern]).fetchall()
        names, nested = [], 0
        for heading, children in nodes[1:]:
            names += [] if nested else [heading]
            nested = max(nested - 1, 0) + (children or 0)
        return names

    try:
        return sampled(engine, run(path, describe))
    except duckdb.Error as error:
        raise unreadable(title, error) from None


class TextEngine(FileEngine):
    """Reads only plain lines: the file itself if it has no others, or else a copy made from its `rows`."""

    reads_whole_rows = True

    def __init__(
        self,
        file: TextFile,
        width: int,
        delimiter: str,
        rows: Callable[[], Iterator[Numbered]],
        plain: bool = False,
    ) -> None:
        super().__init__(file.path, file.title)
        self.types, self._delimiter, self._rows = [str] * width, delimiter, rows
        self._plain, self._gzipped, self._longest = plain, plain and file.gzipped, 2 << 20
        self._copy = None if plain else self._copied()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_copy": None}

    def _location(self) -> Path:
        if self._plain:
            return self.path
        self._copy = self._copy or self._copied()
        return _DESCRIPTORS / str(self._copy.fileno()) if _DESCRIPTORS.is_dir() else Path(self._copy.name)

    def _copied(self) -> IO[bytes]:
        is_named = not _DESCRIPTORS.is_dir()
        copy = tempfile.NamedTemporaryFile(delete=False) if is_named else tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _discard, copy, is_named)
        for block in self._blocks():
            self._longest = max(self._longest, copy.write(block.encode(errors="replace")))
        copy.flush()
        return copy

    def _blocks(self) -> Iterator[str]:
        for kind, pieces in groupby((record for _, record in self._rows()), type):
            if kind is str:
                yield from map(str, pieces)
            while batch := list(islice(pieces, 200)):
                text = io.StringIO()
                csv.writer(text, delimiter=self._delimiter, lineterminator="\n").writerows(batch)
                yield text.getvalue()

    def read(self, connection: DuckDBPyConnection, pattern: str) -> DuckDBPyRelation:
        """Every cell is text, since a guessed type would round or respell some."""
        return connection.read_csv(
            pattern,
            auto_detect=False,
            header=self._plain,
            sep=self._delimiter,
            quotechar='"',
            escapechar='"',
            columns={name(field): "VARCHAR" for field in range(len(self.types))},
            compression="gzip" if self._gzipped else "none",
            hive_partitioning=False,
            max_line_size=self._longest,
            buffer_size=2 * self._longest,
        )


def _discard(copy: IO[bytes], is_named: bool) -> None:
    copy.close()
    if is_named:
        os.remove(copy.name)
