"""The files that `data` reads, told apart by their extension."""

from pathlib import Path

from bayeslang.data.source import TableSource
from bayeslang.errors import BayesError


def open_file(path: Path, title: str) -> TableSource:
    import zlib

    extension = Path(title.lower().removesuffix(".gz")).suffix
    if extension in (".parquet", ".pq"):
        from bayeslang.data.formats.database import open_parquet as opened
    elif extension in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        from bayeslang.data.formats.excel import open_excel as opened
    elif extension in (".jsonl", ".ndjson", ".json"):
        from bayeslang.data.formats.objects import open_json as opened
    else:
        from bayeslang.data.formats.delimited import open_delimited as opened
    try:
        return opened(path, title)
    except (OSError, EOFError, zlib.error) as error:
        raise BayesError(f"{title} cannot be read: {getattr(error, 'strerror', None) or error}") from None
