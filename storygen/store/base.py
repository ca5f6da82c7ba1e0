"""The interface that a folder and a bucket share."""

import hashlib
import re
import unicodedata
import uuid
from abc import ABC, abstractmethod
from typing import NamedTuple

from ..errors import StoreError

WORK = ".storygen"
"""The folder for storygen's own files, both at the top of a store and in each book."""

_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")


class Entry(NamedTuple):
    size: int
    modified: float
    tag: str  # Changes whenever the bytes do. In a bucket it is the ETag, which is most often their MD5.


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
    def put(self, key: str, data: bytes) -> str:
        """Write atomically: a reader gets the old bytes or the new, never a part. Returns the new entry's tag."""

    @abstractmethod
    def create(self, key: str, data: bytes) -> bool:
        """Write atomically, unless the key exists. Returns whether it wrote."""

    @abstractmethod
    def copy(self, source: str, key: str, digest: str) -> str | None:
        """Copy atomically, given the source's SHA-256. Returns the copy's tag, or None if the source is lost."""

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
    def children(self, folder: str = "") -> dict[str, str]:
        """The names directly in a folder, each with its ETag in a bucket. Those of sub-folders end in a slash."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Remove the key if it exists."""

    @abstractmethod
    def link(self, key: str) -> str:
        """A URL that a browser opens. A bucket's is presigned, and so a secret: never log it."""

    @abstractmethod
    def locate(self, key: str) -> str:
        """The key's path or s3:// URL, for people to read."""

    @abstractmethod
    def tidy(self, folder: str, before: float) -> None:
        """Below a folder, delete what writes that were killed before this time left behind, and empty folders."""

    def check(self) -> None:
        """Prove that the store can be written, read and tidied."""
        probe = f"{WORK}/runs/probe-{uuid.uuid4().hex}"
        self.list(probe)  # First, because a write to a mistyped bucket makes SeaweedFS create it.
        self.put(probe, b"storygen")
        try:
            self.get(probe)
        finally:
            self.delete(probe)
