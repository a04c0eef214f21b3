"""A text file's lines, whether or not it is gzipped."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_time

LONGEST_LINE = 2_000_000
_HEAD_BYTES = 1 << 20


class TextFile:
    def __init__(self, path: Path, title: str) -> None:
        self.path, self.title = path, title
        self.gzipped = title.lower().endswith(".gz")
        with self._bytes() as stream:
            head = stream.read(_HEAD_BYTES)
            if rest := stream.readline(LONGEST_LINE):  # End on a whole character.
                head += rest + b"\0" * (len(rest) % 2)
        match = from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9).best()
        if match is None or "\0\0" in str(match)[:1000] or str(match)[:6].count("\0") > 1:
            raise self._not_text()
        self.encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding

    @property
    def is_utf8(self) -> bool:
        return self.encoding == "utf_8_sig"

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
            f"{self.title} is not text in one encoding (UTF-8, UTF-16 or Windows-1252)",
            "save it as UTF-8; an Excel file ends in .xlsx, a Parquet file in .parquet, a gzipped one in .gz",
        )
