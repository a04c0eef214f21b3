"""DuckDB on one file. It reaches no other file, network or extension, and writes nothing."""

import csv
import glob
import io
import math
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import duckdb
import narwhals as nw
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from bayeslang.data.engine import FEW, Engine, everything, name, plain_types, unreadable
from bayeslang.data.formats.header import CellRecord
from bayeslang.data.formats.text import TextFile
from bayeslang.data.frames import by_position, sampled
from bayeslang.data.running import EngineFrame, EngineQuery, Watch
from bayeslang.data.source import Raw, TableSource
from bayeslang.errors import BayesError
from bayeslang.numerics.limits import current_run, spare_memory
from bayeslang.numerics.memory import out_of_memory

Pieces: TypeAlias = Iterator[str | Iterable[CellRecord]]
_DESCRIPTORS = Path("/proc/self/fd")
"""Where there is this folder, a file needs no name, and so cannot outlive the process."""
_BYTES_PER_THREAD = 125e6
"""The least that DuckDB's manual advises."""
_TOGETHER = 4
"""Each column that is counted adds about a tenth to the time of a pass."""


def connect(path: Path) -> DuckDBPyConnection:
    off = ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements")
    settings: dict[str, Any] = {"temp_directory": "", **dict.fromkeys(off, False)}
    if (spare := spare_memory()) < math.inf:
        settings["memory_limit"] = f"{int(spare)}B"
        settings["threads"] = max(1, min(os.cpu_count() or 1, int(spare / _BYTES_PER_THREAD)))
    connection = duckdb.connect(config=settings)
    connection.execute("SET allowed_paths = ?", [[str(path), glob.escape(str(path))]])
    connection.execute(
        "SET enable_progress_bar = false; SET enable_external_file_cache = false; SET TimeZone = 'UTC';"
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    return connection


class FileEngine(Engine):
    def __init__(self, top: TableSource, path: Path) -> None:
        super().__init__(top)
        self.path = path
        self._version = self._present_version()

    def _present_version(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    @contextmanager
    def opened(self, watch: Watch) -> Iterator[EngineFrame]:
        """Each query has a connection of its own."""
        if self._present_version() != self._version:
            raise BayesError(
                f"{self.title} has changed since it was opened", "run its `data` statement again"
            )
        try:
            with connect(path := self._location()) as connection:
                watch.interrupt = connection.interrupt
                yield by_position(nw.from_native(self.read(connection, glob.escape(str(path)))))[0]
        except duckdb.OutOfMemoryException:
            limit = current_run().limits.memory
            raise out_of_memory(limit) if limit < math.inf else MemoryError() from None

    def _location(self) -> Path:
        return self.path

    def read(self, connection: DuckDBPyConnection, pattern: str) -> DuckDBPyRelation:
        """Without `can_have_nan`, the file's statistics hide NaNs."""
        options = "hive_partitioning = false, binary_as_string = true, can_have_nan = true"
        return connection.sql(f"FROM read_parquet({duckdb.ConstantExpression(pattern)}, {options})")


def open_parquet(path: Path, title: str) -> TableSource:
    pattern = glob.escape(str(path))
    try:
        with connect(path) as connection:
            engine = FileEngine(TableSource(title, _parquet_names(connection, pattern), ()), path)
            engine.types = plain_types(nw.from_native(engine.read(connection, pattern)))
    except duckdb.Error as error:
        raise unreadable(title, error) from None
    return sampled(engine)


def _parquet_names(connection: DuckDBPyConnection, pattern: str) -> list[str]:
    """A relation's own names would have `X_1` for an `X` after an `x`."""
    nodes = connection.execute("SELECT name, num_children FROM parquet_schema(?)", [pattern]).fetchall()
    names, nested = [], 0
    for heading, children in nodes[1:]:
        names += [] if nested else [heading]
        nested = max(nested - 1, 0) + (children or 0)
    return names


class TextEngine(FileEngine):
    """Reads only plain lines: the file itself if it has no others, or else a copy made from its `rows`."""

    def __init__(self, top: TableSource, file: TextFile, rows: Callable[[], Pieces] | None = None) -> None:
        super().__init__(top, file.path)
        self._rows, self._separator, self._longest = rows, top.delimiter or ",", 2 << 20
        self._compression: Any = "gzip" if file.gzipped and not rows else "none"
        self._copy = self._copied(rows()) if rows else None
        self._counted: list[Raw] = []

    def groups(self, fields: Sequence[int], most: int | None = None, among: EngineQuery = everything) -> Raw:
        """A pass reads whole rows, so it counts other columns with few values too, for later statements."""
        if among is not everything or not all(map(self.has_few, fields)):
            return super().groups(fields, most, among)
        for raw in self._counted:
            if raw.cells.keys() >= set(fields):
                return raw
        together = list(fields)
        for field in range(len(self.names)):
            if len(together) < _TOGETHER and field not in together and self.has_few(field):
                rows = set(zip(*(self.sample[f] for f in [*together, field]), strict=True))
                together += [field] if len(rows) <= FEW else []
        self._counted.append(super().groups(sorted(together), most))
        return self._counted[-1]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_copy": None, "_counted": []}

    def _location(self) -> Path:
        if not self._rows:
            return self.path
        self._copy = self._copy or self._copied(self._rows())
        return _DESCRIPTORS / str(self._copy.fileno()) if _DESCRIPTORS.is_dir() else Path(self._copy.name)

    def _copied(self, pieces: Pieces) -> IO[bytes]:
        is_named = not _DESCRIPTORS.is_dir()
        copy = tempfile.NamedTemporaryFile(delete=False) if is_named else tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _discard, copy, is_named)
        for piece in pieces:
            block = piece if isinstance(piece, str) else self._written(piece)
            self._longest = max(self._longest, copy.write(block.encode(errors="replace")))
        copy.flush()
        return copy

    def _written(self, records: Iterable[CellRecord]) -> str:
        text = io.StringIO(newline=None)  # A line end inside a cell becomes a line feed too.
        writer = csv.writer(
            text, delimiter=self._separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
        )
        writer.writerows(records)
        return text.getvalue()

    def read(self, connection: DuckDBPyConnection, pattern: str) -> DuckDBPyRelation:
        """Every cell is text, since a guessed type would round or respell some."""
        return connection.read_csv(
            pattern,
            auto_detect=False,
            header=not self._rows,
            sep=self._separator,
            quotechar='"',
            escapechar='"',
            columns={name(field): "VARCHAR" for field in range(len(self.types))},
            compression=self._compression,
            hive_partitioning=False,
            max_line_size=self._longest,
            buffer_size=max(2 * self._longest, 12 << 20),  # Each buffer costs some milliseconds.
        )


class JsonEngine(TextEngine):
    """Reads plain JSON Lines in place."""

    def read(self, connection: DuckDBPyConnection, pattern: str) -> DuckDBPyRelation:
        types = ["DOUBLE" if kind is float else "VARCHAR" for kind in self.types]
        return connection.read_json(
            pattern,
            format="newline_delimited",
            records="true",
            columns=dict(zip(self.names, types, strict=True)),
            compression=self._compression,
            hive_partitioning=False,
        )


def _discard(copy: IO[bytes], is_named: bool) -> None:
    copy.close()
    if is_named:
        os.remove(copy.name)
