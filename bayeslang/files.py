"""The one way from a script to a file."""

import errno
import os
import re
from contextlib import suppress
from copy import copy
from pathlib import Path, PureWindowsPath

from bayeslang.errors import BayesError, LimitError, nearest
from bayeslang.numerics.limits import current_run

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


class Files:
    """The files that a script may reach: none, those in `folder`, or, unless `confined`, any.

    Paths are relative to `folder`.
    """

    takes_answers = True
    """If not, `to "FILE"` is ignored."""

    def __init__(self, folder: str | os.PathLike[str] | None = None, confined: bool = True) -> None:
        self.folder = None if folder is None else Path(os.path.realpath(folder))
        self.confined = confined
        self._root = self.folder
        self._written: set[Path] = set()
        self.inputs: dict[Path, str] = {}
        """The data and scripts that have been read, each with the name that the script gave it."""

    def at(self, folder: Path) -> "Files":
        """The same rights, with paths relative to another folder, such as an included script's."""
        files = copy(self)
        files.folder = folder
        return files

    def afresh(self) -> "Files":
        """The same rights for another session, which has written nothing."""
        files = copy(self)
        files._written, files.inputs = set(), {}
        return files

    def resolve(self, name: str) -> Path:
        """Where `name` leads once links are followed, if the script may go there."""
        if self.folder is None or self._root is None:
            hint = "the application can allow a folder with `files=FOLDER`, or bind the data to a name"
            raise BayesError(f'this script may not use files, so "{name}" is out of reach', hint)
        if _URL.match(name):
            raise BayesError(f'"{name}" is a URL, and only files are allowed', "download it first")
        if not name or "\0" in name:
            raise BayesError(f"{name!r} is not a file's name")
        if not self.confined:
            return Path(os.path.realpath(self.folder / os.path.expanduser(name)))
        path = Path(os.path.realpath(self.folder / name))
        if PureWindowsPath(name).anchor or not is_inside(path, self._root):
            hint = "give a relative path that stays in the folder"
            raise BayesError(f'"{name}" is outside the folder that this script may use', hint)
        return path

    def locate(self, name: str) -> Path:
        """The path of a file that is about to be read."""
        path = self._regular(name)
        self.inputs.setdefault(path, name)
        return path

    def _regular(self, name: str) -> Path:
        path = self.resolve(name)
        if os.path.isfile(path):
            return path
        if os.path.exists(path):
            raise BayesError(f'"{name}" is {"a folder" if path.is_dir() else "not a regular file"}')
        raise BayesError(f'there is no file "{name}"', self._hint(path))

    def _hint(self, missing: Path) -> str:
        if set(missing.name) & set("*?"):
            return "a path names one file, and has no wildcards"
        near = nearest_file(missing)
        return f'did you mean "{near}"?' if near else "a path is relative to the script"

    def read(self, name: str) -> str:
        """A script's text."""
        path, limit = self.locate(name), current_run().limits.script_characters
        try:
            check_size(path.stat().st_size, limit, name)
            return decode(path.read_bytes(), name)
        except OSError as error:
            raise BayesError(f'"{name}" cannot be read: {error.strerror}') from None

    def check_unread(self, name: str, script: str) -> None:
        """Refuses a file that has been read, under any of its names, or that is the `script` itself."""
        path = self.resolve(name)
        for other in [*self.inputs] + ([] if self.confined else [Path(script)]):
            with suppress(OSError, ValueError):
                if os.path.samefile(path, other):
                    raise BayesError(
                        f'"{name}" has been read by this script, so it is kept', "choose another name"
                    )

    def write(self, name: str, content: bytes, overwrite: bool = False) -> None:
        """Unless `overwrite`, only a file that was written here is replaced."""
        path = self.resolve(name)
        if os.path.exists(path):
            self._regular(name)
        try:
            write_whole(path, content, overwrite or path in self._written)
        except FileExistsError:
            raise BayesError(f'"{name}" exists already', "choose another name, or remove the file") from None
        except OSError as error:
            raise BayesError(f'"{name}" cannot be written: {error.strerror}') from None
        self._written.add(path)


def is_inside(path: Path, folder: Path) -> bool:
    """`path` has had its links followed. That stops at a loop of links, so it is tried again."""
    return path == Path(os.path.realpath(path)) and path.is_relative_to(folder)


def nearest_file(missing: Path) -> str | None:
    """The name in its folder that was most likely meant. Endings are alike, so they do not count."""
    try:
        names = sorted(name for name in os.listdir(missing.parent) if name != missing.name)
    except OSError:
        return None
    stems = {Path(name).stem: name for name in names}
    stems |= {Path(name).stem: name for name in names if name.endswith(missing.suffix)}
    return stems.get(missing.stem) or stems.get(nearest(missing.stem, stems) or "")


def write_whole(path: Path, content: bytes, overwrite: bool = True, mode: int | None = None) -> None:
    """Writes a draft beside the file and renames it, so that a failure or Ctrl-C leaves what was there.

    A link is followed. Unless `mode` is given, a file that is replaced keeps its permissions and owner.
    """
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".bayeslang-{os.urandom(8).hex()}")
    old = path.stat() if os.path.lexists(path) else None
    if old and overwrite and not os.access(path, os.W_OK):  # Renaming would not ask.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    try:
        draft.touch(mode or (0o600 if old else 0o666), exist_ok=False)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old and mode is None:
            _copy_rights(old, draft)
        (os.replace if overwrite else _add)(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_rights(old: os.stat_result, draft: Path) -> None:
    """As far as this user and this file system allow."""
    for owner in ((-1, old.st_gid), (old.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(draft, *owner)
    with suppress(OSError):
        draft.chmod(old.st_mode & 0o777)


def _add(draft: Path, path: Path) -> None:
    """Gives the draft a name that no file has."""
    try:
        os.link(draft, path)
    except OSError:  # Either the name is taken, which `touch` says too, or the file system has no links.
        path.touch(exist_ok=False)
        os.replace(draft, path)


def check_size(size: int, limit: int, name: str) -> None:
    """Refuses a script of `size` bytes before it is decoded. A character takes at most 4."""
    if size > 4 * limit:
        raise LimitError(f'"{name}" is past the limit of {limit:,} characters')


def decode(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BayesError(f'"{name}" is not UTF-8 text (line {line})', "save it as UTF-8") from None
