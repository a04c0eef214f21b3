"""What the server and its worker tell each other. Each message is a pickle, after its length."""

import pickle
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from bayeslang.errors import Source
from bayeslang.files import Files

_HEADER = 8


def packed(message: object) -> bytes:
    content = pickle.dumps(message)
    return len(content).to_bytes(_HEADER) + content


def unpacked(stream: IO[bytes]) -> Iterator[Any]:
    while size := int.from_bytes(stream.read(_HEADER)):
        yield pickle.loads(stream.read(size))


class Job(NamedTuple):
    script: Source
    files: Files
    seconds: float


class ScriptRange(NamedTuple):
    """Characters of the job's script. Alone, it says that the statement there has started."""

    start: int
    end: int


class Answered(NamedTuple):
    place: ScriptRange
    line: str
    text: str
    """The whole answer, as the command line shows it."""


class ScriptProblem(NamedTuple):
    place: ScriptRange
    severity: str
    """Error; Warning, for a limit or a failed `assert`; or Information, for a note."""
    message: str
    related: tuple[str, ScriptRange] | None = None


class Snapshot(NamedTuple):
    """What completion asks of a session, from the model that a run ends with."""

    files: Files
    kinds: dict[str, str]
    labels_of: dict[str | None, list[str]]
    keys_of: dict[str, list[Any]]
    columns_of: dict[str, list[str]]

    def names(self) -> dict[str, str]:
        return self.kinds

    def labels(self, name: str | None = None) -> list[str]:
        return self.labels_of.get(name, [])

    def keys(self, name: str) -> list[Any]:
        return self.keys_of.get(name, [])

    def columns(self, name: str) -> list[str]:
        return self.columns_of.get(name, [])


Report = ScriptRange | Answered | ScriptProblem | Snapshot
"""A worker sends these as it goes, and None whenever it is ready for a job."""
