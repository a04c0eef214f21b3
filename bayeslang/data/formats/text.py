"""A text file's lines, whether or not it is gzipped."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_memory, check_time

LONGEST_LINE = 50_000_000
BLOCK = 1 << 16
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030")
_UNDECODED = "latin-1"
"""It gives each byte a character, so they can be decoded later."""


class TextFile:
    def __init__(self, path: Path, title: str) -> None:
        self.path, self.title = path, title
        self.gzipped = title.lower().endswith(".gz")
        with self._bytes() as stream:
            top = stream.read(BLOCK) + stream.readline(LONGEST_LINE)
        self._first_words = re.split(rb"[\r\n\x80-\xff]", top[:100])[0]
        """They hint at the language."""
        self.encoding = self._detected(top)
        """None while all that has been read is ASCII. The first lines that are not decide it."""

    @property
    def notes(self) -> list[str]:
        is_unicode = (self.encoding or "utf").lower().startswith("utf")
        return [] if is_unicode else [f"{self.title} is read as {self.encoding}"]

    def _detected(self, block: bytes) -> str | None:
        """From the distinct cells that are not ASCII, which other cells and repeats would drown."""
        if block.isascii():
            return None
        import chardet

        cells = [cell for cell in dict.fromkeys(re.split(rb'[\r\n\t,;"]', block)) if not cell.isascii()]
        is_wide = b"\0" in block  # UTF-16 cannot be split at bytes.
        sample = block if is_wide else b"\n".join([*filter(None, [self._first_words]), *cells, b""])
        if not (found := chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]):
            raise self._not_text()
        return found

    @contextmanager
    def opened(self) -> Iterator[TextIO]:
        """A stream for `read`. Every kind of line end is read as a line feed."""
        with io.TextIOWrapper(self._bytes(), self.encoding or _UNDECODED) as stream:
            try:
                yield stream
            except UnicodeError:
                raise self._not_text() from None

    def suits_engine(self, stream: TextIO) -> bool:
        """Whether all that `stream` has read is UTF-8, with one usual kind of line end."""
        return (self.encoding or "utf-8").lower().startswith("utf-8") and stream.newlines in ("\n", "\r\n")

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
        if stream.encoding == _UNDECODED and not text.isascii():
            self.encoding = self.encoding or self._detected(text.encode(_UNDECODED))
            return text.encode(_UNDECODED).decode(str(self.encoding))
        return text

    def _bytes(self) -> gzip.GzipFile | io.BufferedReader:
        return gzip.open(self.path) if self.gzipped else self.path.open("rb")

    def _not_text(self) -> BayesError:
        return BayesError(
            f"{self.title} is binary, or is not all in one encoding",
            "save it as UTF-8; an Excel file ends in .xlsx, a Parquet file in .parquet, a gzipped one in .gz",
        )
