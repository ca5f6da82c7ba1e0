"""A store in a folder."""

import errno
import hashlib
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import StoreError
from .base import SCRATCH, Entry, Store, checked, sha256

_FULL = "Free some space and run again: the pictures stored so far are kept."
_ADVICE = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EACCES: "Change its permissions, or choose another folder.",
    errno.EEXIST: "A file stands where a folder is needed: move it, or choose another folder.",
    errno.ENAMETOOLONG: "Use a shorter name.",
}
_ADVICE[errno.ENOTDIR] = _ADVICE[errno.EEXIST]
_ABSENT = (FileNotFoundError, NotADirectoryError)


@contextmanager
def explained(verb: str, path: Path) -> Iterator[None]:
    """Turn an OSError into a StoreError that says what to do."""
    try:
        yield
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, "Check the disk, or choose another folder.")
        raise StoreError(f"Cannot {verb} {path}: {error.strerror or error}. {advice}") from error


def _rename_if_absent(scratch: Path, path: Path) -> None:
    try:
        path.hardlink_to(scratch)
    except OSError:  # The path exists, or the disk has no hard links, like exFAT and some network drives.
        if not path.exists():
            scratch.replace(path)


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.url = str(root)
        self._root = root.absolute()

    def _path(self, key: str) -> Path:
        path = self._root / checked(key)
        if not path.is_relative_to(self._root):  # On Windows, a key that names a drive.
            raise StoreError(f"{key!r} would lie outside {self.url}. Rename it.")
        return path

    def _write(self, key: str, data: bytes, finish: Callable[[Path, Path], object]) -> None:
        path = self._path(key)
        scratch = path.with_name(f"{SCRATCH}{uuid.uuid4().hex}")
        with explained("write", path if not path.name.startswith(SCRATCH) else path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with scratch.open("xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                finish(scratch, path)
            finally:
                scratch.unlink(missing_ok=True)

    def put(self, key: str, data: bytes) -> None:
        self._write(key, data, Path.replace)

    def create(self, key: str, data: bytes) -> None:
        self._write(key, data, _rename_if_absent)

    def copy(self, source: str, key: str, digest: str) -> None:
        data = self.get(source)
        if data is None or sha256(data) != digest:
            raise StoreError(f"{self.locate(source)} is missing or damaged. Render the book again.")
        self.put(key, data)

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
                for path in (Path(parent, name) for name in names if not name.startswith(SCRATCH)):
                    with suppress(*_ABSENT):  # Another run may delete it meanwhile.
                        stat = path.stat()
                        entries[path.relative_to(root).as_posix()] = Entry(stat.st_size, stat.st_mtime)
        return entries

    def children(self, folder: str = "") -> set[str]:
        root = self._path(folder) if folder else self._root
        with explained("list", root):
            if not root.is_dir():
                raise StoreError(f"There is no folder {root}. Check the path.")
            return {path.name + "/" * path.is_dir() for path in root.iterdir()}

    def delete(self, key: str) -> None:
        path = self._path(key)
        with explained("delete", path):
            path.unlink(missing_ok=True)

    def link(self, key: str) -> str:
        return self._path(key).resolve().as_uri()

    def locate(self, key: str) -> str:
        return str(Path(self.url, key))
