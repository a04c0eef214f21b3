"""What was typed in earlier runs."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import FileHistory


class History(FileHistory):
    """Private to the user. Where the file cannot be used, the history lasts for this run."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return super().load_history_strings()
        return ()

    def store_string(self, string: str) -> None:
        """Half a statement would be recalled as another statement, so a write that fails is taken back."""
        with suppress(OSError):
            size = os.path.getsize(self.filename) if os.path.exists(self.filename) else 0
            try:
                super().store_string(string)
            except BaseException:
                os.truncate(self.filename, size)
                raise
