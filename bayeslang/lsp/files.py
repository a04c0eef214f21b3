"""The files of a script that runs only because it is open in an editor."""

import os
from collections.abc import Sequence
from pathlib import Path

from bayeslang.errors import LimitError
from bayeslang.files import Files, decode, is_inside


class WorkspaceFiles(Files):
    """Reads only inside the workspace, and writes nothing. What `save` writes is kept for `include`."""

    takes_answers = False

    def __init__(self, folder: Path | None, roots: Sequence[Path]) -> None:
        super().__init__(folder, confined=False)  # Paths mean what they do on the command line.
        self._roots = [Path(os.path.realpath(root)) for root in roots]
        self._saved: dict[Path, bytes] = {}

    def resolve(self, name: str) -> Path:
        if self.folder is not None:
            path = super().resolve(name)
            if any(is_inside(path, root) for root in self._roots):
                return path
        hint = "open a folder that holds both it and the script, or run the script with `bayeslang`"
        raise LimitError(f'"{name}" is outside the workspace, so the editor does not use it', hint)

    def locate(self, name: str) -> Path:
        path = self.resolve(name)
        return path if path in self._saved else super().locate(name)

    def read(self, name: str) -> str:
        content = self._saved.get(self.resolve(name))
        return super().read(name) if content is None else decode(content, name)

    def write(self, name: str, content: bytes, overwrite: bool = False) -> None:
        if name.endswith(".bayes"):
            self._saved[self.resolve(name)] = content
