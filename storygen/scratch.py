"""Temporary folders that the next run deletes if their process is killed. A folder in use holds a file lock."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_PREFIX = ".storygen-scratch-"
_SECONDS_TO_LOCK = 60


def is_abandoned(folder: Path) -> bool:
    """Whether this is a scratch folder on this machine whose process has ended."""
    with suppress(OSError, Timeout):
        if folder.name.startswith(_PREFIX) and not folder.is_symlink():
            if not (folder / "locked").exists():
                return time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK
            with FileLock(folder / "lock", timeout=0):
                return True
    return False


def clear_abandoned(parent: Path | None = None) -> None:
    """`parent` defaults to the system's folder for temporary files."""
    for folder in filter(is_abandoned, Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*")):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as name, FileLock(Path(name, "lock")):
        Path(name, "locked").touch()
        yield Path(name)
