"""A store in a folder."""

import errno
import hashlib
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from ..errors import StoreError
from .base import Entry, Store, checked, sha256

_PARTIAL = ".storygen-tmp-"  # Starts the name of a file that is still being written.
_FULL = "Free some space and run again: the pictures stored so far are kept."
_ADVICE = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EACCES: "Change its permissions, or choose another folder.",
    errno.EEXIST: "A file stands where a folder is needed: move it, or choose another folder.",
    errno.ENAMETOOLONG: "Use a shorter name.",
}
_ADVICE[errno.ENOTDIR] = _ADVICE[errno.EEXIST]
T = TypeVar("T")
_ABSENT = (FileNotFoundError, NotADirectoryError)


@contextmanager
def explained(verb: str, path: Path) -> Iterator[None]:
    """Turn an OSError into a StoreError that says what to do."""
    try:
        yield
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, "Check the disk, or choose another folder.")
        raise StoreError(f"Cannot {verb} {path}: {error.strerror or error}. {advice}") from error


def _new_file(path: Path) -> BinaryIO:
    for _ in range(3):
        with suppress(FileNotFoundError):  # Another run may tidy an empty folder away between these two lines.
            path.parent.mkdir(parents=True, exist_ok=True)
            return path.open("xb")
    return path.open("xb")


def _rename_if_absent(scratch: Path, path: Path) -> bool:
    try:
        path.hardlink_to(scratch)
    except OSError:  # The path exists, or the disk has no hard links, like exFAT and some network drives.
        if path.exists():
            return False
        scratch.replace(path)
    return True


def _rename(scratch: Path, path: Path) -> str:
    written = scratch.stat()
    scratch.replace(path)
    with suppress(*_ABSENT):
        if (now := path.stat()).st_ino == written.st_ino:  # Otherwise another writer has replaced it already.
            return _tag(now)
    return ""


def _tag(stat: os.stat_result) -> str:
    """The change time is in it because a program can set the modification time back."""
    return f"{stat.st_size:x}-{stat.st_mtime_ns:x}-{stat.st_ctime_ns:x}-{stat.st_ino:x}"


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.url = str(root)
        self._root = root.absolute()

    def _path(self, key: str) -> Path:
        path = self._root / checked(key)
        if not path.is_relative_to(self._root):  # On Windows, a key that names a drive.
            raise StoreError(f"{key!r} would lie outside {self.url}. Rename it.")
        return path

    def _write(self, key: str, data: bytes, finish: Callable[[Path, Path], T]) -> T:
        path = self._path(key)
        scratch = path.with_name(f"{_PARTIAL}{uuid.uuid4().hex}")
        with explained("write", path):
            try:
                with _new_file(scratch) as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                return finish(scratch, path)
            finally:
                with suppress(*_ABSENT):
                    scratch.unlink()

    def put(self, key: str, data: bytes) -> str:
        return self._write(key, data, _rename)

    def create(self, key: str, data: bytes) -> bool:
        return self._write(key, data, _rename_if_absent)

    def copy(self, source: str, key: str, digest: str) -> str | None:
        data = self.get(source)
        return None if data is None or sha256(data) != digest else self.put(key, data)

    def get(self, key: str, limit: int = -1) -> bytes | None:
        path = self._path(key)
        with explained("read", path), suppress(*_ABSENT), path.open("rb") as file:
            return file.read(limit)
        return None

    def digest(self, key: str) -> str | None:
        path = self._path(key)
        with explained("read", path), suppress(*_ABSENT), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return None

    def list(self, folder: str) -> dict[str, Entry]:
        root, entries = self._path(folder), {}
        with explained("list", root):
            for parent, _, names in os.walk(root):
                inside = Path(parent).relative_to(root)
                for name in (name for name in names if not name.startswith(_PARTIAL)):
                    with suppress(*_ABSENT):  # Another run may delete it meanwhile.
                        stat = Path(parent, name).stat()
                        entries[(inside / name).as_posix()] = Entry(stat.st_size, stat.st_mtime, _tag(stat))
        return entries

    def children(self, folder: str = "") -> dict[str, str]:
        root = self._path(folder) if folder else self._root
        with explained("list", root):
            if not root.is_dir():
                raise StoreError(f"There is no folder {root}. Check the path.")
            return {path.name + "/" * path.is_dir(): "" for path in root.iterdir()}

    def tidy(self, folder: str, before: float) -> None:
        for parent, _, names in os.walk(self._path(folder), topdown=False):
            with suppress(OSError):
                for path in (Path(parent, name) for name in names if name.startswith(_PARTIAL)):
                    if path.stat().st_mtime <= before:
                        path.unlink()
                Path(parent).rmdir()

    def delete(self, key: str) -> None:
        path = self._path(key)
        with explained("delete", path):
            path.unlink(missing_ok=True)

    def link(self, key: str) -> str:
        return self._path(key).resolve().as_uri()

    def locate(self, key: str) -> str:
        return str(Path(self.url, key))
