"""The interface that a folder and a bucket share."""

import hashlib
import re
import unicodedata
import uuid
from abc import ABC, abstractmethod
from typing import NamedTuple

from ..errors import StoreError

SCRATCH = ".storygen-tmp-"
"""Starts the name of a file that is still being written, or is only a probe."""

_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")


class Entry(NamedTuple):
    size: int
    modified: float


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def folded(name: str) -> str:
    """The name as a Mac's disk compares it: without case or Unicode normal form."""
    return unicodedata.normalize("NFC", name).casefold()


def is_key(key: str) -> bool:
    """Whether this is a relative path that stays below its root on every file system and S3 server."""
    return not _FORBIDDEN.search(key) and all(part not in ("", ".", "..") for part in key.split("/"))


def checked(key: str) -> str:
    if not is_key(key):
        raise StoreError(f"{key!r} cannot be stored: use a relative path without '..', '\\' or control characters.")
    return key


class Store(ABC):
    """Bytes under keys such as `pip/book.pdf`. Threads and processes may share one. Every failure is a StoreError."""

    url: str

    @abstractmethod
    def put(self, key: str, data: bytes) -> None:
        """Write atomically: a reader gets the old bytes or the new, never a part."""

    @abstractmethod
    def create(self, key: str, data: bytes) -> None:
        """Write atomically, unless the key exists."""

    @abstractmethod
    def copy(self, source: str, key: str, digest: str) -> None:
        """Copy within the store, atomically. `digest` is the SHA-256 of the source."""

    @abstractmethod
    def get(self, key: str, limit: int = -1) -> bytes | None:
        """The bytes, or only the first `limit` of them. None if the key is absent."""

    @abstractmethod
    def digest(self, key: str) -> str | None:
        """The SHA-256 of the bytes. None if the key is absent, or a bucket does not know."""

    @abstractmethod
    def list(self, folder: str) -> dict[str, Entry]:
        """Everything below a folder, by path relative to it."""

    @abstractmethod
    def children(self, folder: str = "") -> set[str]:
        """The names directly in a folder. Those of sub-folders end in a slash."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Remove the key if it exists."""

    @abstractmethod
    def link(self, key: str) -> str:
        """A URL that a browser opens. A bucket's is presigned, and so a secret: never log it."""

    @abstractmethod
    def locate(self, key: str) -> str:
        """The key's path or s3:// URL, for people to read."""

    def check(self) -> None:
        """Prove that the store can be written, read and tidied."""
        probe = f"{SCRATCH}{uuid.uuid4().hex}"
        self.list(probe)  # First, because a write to a mistyped bucket makes SeaweedFS create it.
        self.put(probe, b"storygen")
        try:
            self.get(probe)
        finally:
            self.delete(probe)
