"""The files that `data` reads, told apart by their extension."""

from pathlib import Path

from bayeslang.data.source import Source
from bayeslang.errors import BayesError


def open_file(path: Path, title: str, script: str = "") -> Source:
    import zlib

    try:
        source = _open(path, title)
    except (OSError, EOFError, zlib.error) as error:
        raise BayesError(f"{title} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if source.engine:
        source.engine.companions = _companions(source, script)
    return source


def _open(path: Path, title: str) -> Source:
    extension = Path(title.lower().removesuffix(".gz")).suffix
    if extension in (".parquet", ".pq"):
        from bayeslang.data.formats.parquet import open_parquet

        return open_parquet(path, title)
    if extension in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        from bayeslang.data.formats.excel import open_excel

        return open_excel(path, title)
    if extension in (".jsonl", ".ndjson", ".json"):
        from bayeslang.data.formats.jsonlines import open_json_lines

        return open_json_lines(path, title)
    from bayeslang.data.formats.delimited import open_delimited

    return open_delimited(path, title)


def _companions(source: Source, script: str) -> tuple[int, ...]:
    """The columns that the script names, for as long as they have few distinct rows between them."""
    from bayeslang.data.source import FEW

    fields: list[int] = []
    for field, name in enumerate(source.names):
        if name and (f".{name}" in script or f'."{name}"' in script):
            together = set(zip(*(source.sample[f] for f in [*fields, field]), strict=True))
            if source.has_few(field) and len(together) <= FEW:
                fields.append(field)
    return tuple(fields)
