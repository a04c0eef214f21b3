"""Parquet files."""

from pathlib import Path

import duckdb
import narwhals as nw

from bayeslang.data.engine import Result, plain_type, unreadable
from bayeslang.data.formats.database import FileEngine, run
from bayeslang.data.frames import by_position, sampled
from bayeslang.data.source import Source


def open_parquet(path: Path, title: str) -> Source:
    engine = FileEngine(path, title, _positional)
    names: list[str] = []

    def describe(table: duckdb.DuckDBPyRelation) -> Result:
        schema = nw.from_native(table).collect_schema()
        names.extend(schema.names())
        engine.types = [plain_type(dtype) for dtype in schema.dtypes()]
        return {}

    try:
        run(path, _named, describe)
    except duckdb.Error as error:
        raise unreadable(title, error) from None
    return sampled(engine, names)


def _named(connection: duckdb.DuckDBPyConnection, pattern: str) -> duckdb.DuckDBPyRelation:
    return connection.read_parquet(pattern, hive_partitioning=False)


def _positional(connection: duckdb.DuckDBPyConnection, pattern: str) -> duckdb.DuckDBPyRelation:
    return by_position(nw.from_native(_named(connection, pattern)))[0].to_native()  # type: ignore[no-any-return]
