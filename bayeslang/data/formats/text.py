"""A text file's lines, whether or not it is gzipped."""

import gzip
import io
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import chardet

from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_time

LONGEST_LINE = 2_000_000
_BLOCK = 1 << 17
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


class TextFile:
    def __init__(self, path: Path, title: str) -> None:
        self.path, self.title = path, title
        self.gzipped = title.lower().endswith(".gz")
        sample, tail = self._excerpts()
        found = chardet.detect(sample, max_bytes=_BLOCK * 3 // 2, include_encodings=_ENCODINGS)["encoding"]
        if found is None:
            raise self._not_text()
        self.is_utf8 = found.lower().startswith("utf-8")
        self.encoding = "utf-8-sig" if self.is_utf8 else found
        self.last_lines = (sample[:2] + tail).decode(self.encoding, "ignore").splitlines()[1:]

    def _excerpts(self) -> tuple[bytes, bytes]:
        """The part where the encoding first matters, which may be far down, and the end."""
        sample: list[bytes] = []
        tail: deque[bytes] = deque(maxlen=2)
        with self._bytes() as stream:
            while block := stream.read(_BLOCK):
                check_time()
                tail.append(block)
                if len(sample) == 1 or (not sample and (b"\0" in block or not block.isascii())):
                    sample.append(block)
        return b"".join(sample), b"".join(tail)[-4096:]

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self._bytes(), self.encoding) as stream:
            try:
                for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE), ""), 1):
                    if len(line) == LONGEST_LINE:
                        raise BayesError(
                            f"line {number} of {self.title} is past the limit of {LONGEST_LINE:,} characters"
                        )
                    if number % 1024 == 0:
                        check_time()
                    yield line
            except UnicodeError:
                raise self._not_text() from None

    def _bytes(self) -> gzip.GzipFile | io.BufferedReader:
        return gzip.open(self.path) if self.gzipped else self.path.open("rb")

    def _not_text(self) -> BayesError:
        return BayesError(
            f"{self.title} is binary, or is not all in one encoding (UTF-8, UTF-16 or Windows-1252)",
            "save it as UTF-8; an Excel file ends in .xlsx, a Parquet file in .parquet, a gzipped one in .gz",
        )
