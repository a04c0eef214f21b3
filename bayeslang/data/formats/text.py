"""A text file's lines, whether or not it is gzipped."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_memory, check_time

LONGEST_LINE = 50_000_000
BLOCK = 1 << 16
"""The C library would map each larger block afresh, which doubles the time of a skim."""
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030")


class TextFile:
    def __init__(self, path: Path, title: str) -> None:
        self.path, self.title = path, title
        self.gzipped = title.lower().endswith(".gz")
        self.encoding = self._encoding()
        self.notes = (
            () if self.encoding.lower().startswith("utf") else (f"{title} is read as {self.encoding}",)
        )

    def _encoding(self) -> str:
        """That of the lines where it first matters, which may be far down."""
        with self._bytes() as stream:
            while block := stream.read(BLOCK) + stream.readline(LONGEST_LINE):
                check_time()
                if not block.isascii():
                    import chardet

                    if not (found := chardet.detect(block, include_encodings=_ENCODINGS)["encoding"]):
                        raise self._not_text()
                    return found
        return "utf-8"

    @contextmanager
    def opened(self) -> Iterator[TextIO]:
        """Every kind of line end is read as a line feed."""
        with io.TextIOWrapper(self._bytes(), self.encoding) as stream:
            try:
                yield stream
            except UnicodeError:
                raise self._not_text() from None

    def lines(self, bytes_per_character: int = 0) -> Iterator[str]:
        """A caller that keeps them says how much memory it needs for that."""
        with self.opened() as stream:
            size = 0
            while block := self.read(stream, BLOCK):
                check_memory(size := size + len(block) * bytes_per_character)
                yield from io.StringIO(block)

    def read(self, stream: TextIO, least: int = 0) -> str:
        """Up to the first line end after `least` characters."""
        check_time()
        text = stream.read(least) + stream.readline(LONGEST_LINE)
        if "\0" in text:
            raise self._not_text()
        if len(text) >= least + LONGEST_LINE:
            raise BayesError(f"a line of {self.title} is past the limit of {LONGEST_LINE:,} characters")
        return text

    def _bytes(self) -> gzip.GzipFile | io.BufferedReader:
        return gzip.open(self.path) if self.gzipped else self.path.open("rb")

    def _not_text(self) -> BayesError:
        return BayesError(
            f"{self.title} is binary, or is not all in one encoding",
            "save it as UTF-8; an Excel file ends in .xlsx, a Parquet file in .parquet, a gzipped one in .gz",
        )
