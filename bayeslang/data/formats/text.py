"""A text file's lines, whether or not it is gzipped."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardetng_py

from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_time

LONGEST_LINE = 50_000_000
BLOCK = 1 << 17
_MARKS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_CODECS = {"UTF-8": "utf-8-sig", "windows-1251": "Windows-1251"}
_CODECS |= dict.fromkeys(("windows-1250", "ISO-8859-2"), "Windows-1250")


class TextFile:
    def __init__(self, path: Path, title: str) -> None:
        self.path, self.title = path, title
        self.gzipped = title.lower().endswith(".gz")
        excerpt = re.sub(rb"\xa3(?=\d)", b"\x80", self._excerpt())  # Or the £ of a price is taken for Ł.
        found = chardetng_py.detect(excerpt, allow_utf8=True)
        self.encoding = _MARKS.get(excerpt[:2]) or _CODECS.get(found, "Windows-1252")
        self.notes = () if self.encoding.startswith("utf") else (f"{title} is read as {self.encoding}",)

    def _excerpt(self) -> bytes:
        """The lines where the encoding first matters, which may be far down."""
        with self._bytes() as stream:
            while (block := stream.read(BLOCK) + stream.readline(LONGEST_LINE)) and block.isascii():
                check_time()
        return block

    @contextmanager
    def opened(self) -> Iterator[TextIO]:
        """Every kind of line end is read as a line feed."""
        with io.TextIOWrapper(self._bytes(), self.encoding) as stream:
            try:
                yield stream
            except UnicodeError:
                raise self._not_text() from None

    def lines(self) -> Iterator[str]:
        with self.opened() as stream:
            yield from iter(lambda: self.read(stream), "")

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
