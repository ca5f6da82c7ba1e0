"""One book's part of a store.

    NAME/...                       the book as people see it, with manifest.json
    NAME/.storygen/blobs/SHA       pictures, kept for ever
    NAME/.storygen/records/PATH    what the pipeline remembers about them
    NAME/.storygen/outputs/SHA     the other published files, kept while an edition names them
    NAME/.storygen/editions/SHA    the file table of each recent publication
    NAME/.storygen/publishing      present while the visible files may differ from the manifest

Readers follow the manifest to content-addressed files, so replacing the manifest replaces the whole book at once.
The visible files are copies. There is no lock: each publisher ends by matching them to whichever manifest won.
"""

from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError, StoreError
from .base import Store, is_key, sha256
from .folder import explained
from .manifest import (
    FORMAT_VERSION,
    MANIFEST,
    WORK,
    Json,
    decode,
    encode,
    is_book_file,
    is_file_table,
    read_manifest,
    remove_leftovers,
)

GRACE_SECONDS = 15 * 60
"""How long an edition is safe from pruning: far longer than another run takes to publish it."""


class Shelf:
    """Holds no state of its own, so threads, processes and machines may all use one book at once."""

    def __init__(self, store: Store, name: str) -> None:
        if "/" in name or not is_key(name):
            raise InputError(f"{name!r} cannot name a book: it must be a file name, without slashes, and not '..'.")
        self.store = store
        self.name = name
        self.location = store.locate(name)
        self._work = f"{name}/{WORK}"

    def put_blob(self, data: bytes) -> str:
        digest = sha256(data)
        self.store.put(f"{self._work}/blobs/{digest}", data)
        return digest

    def get_blob(self, digest: str) -> bytes:
        key = f"{self._work}/blobs/{digest}"
        data = self.store.get(key)
        if data is None or sha256(data) != digest:
            raise StoreError(f"{self.store.locate(key)} is missing or damaged. Render the book with --fresh.")
        return data

    def put_record(self, path: str, value: Json, *, replace: bool = True) -> Json:
        """Store a small JSON object. Without `replace` the first writer wins. Returns the value that stands."""
        key = f"{self._work}/records/{path}"
        if replace:
            self.store.put(key, encode(value))
            return value
        self.store.create(key, encode(value))
        winner = self.get_record(path)
        return self.put_record(path, value) if winner is None else winner

    def get_record(self, path: str) -> Json | None:
        """None if the record is absent, or damaged, so that its work is done again."""
        return decode(self.store.get(f"{self._work}/records/{path}") or b"")

    def records(self, prefix: str = "") -> list[str]:
        """The whole paths of the records that start with `prefix`, sorted."""
        return sorted(path for path in self.store.list(f"{self._work}/records") if path.startswith(prefix))

    def manifest(self) -> Json | None:
        return read_manifest(self.store, self.name)

    def is_whole(self, manifest: Json) -> bool:
        """Whether each file is in its place with its size, and no publication was cut short. One listing."""
        sizes = {path: entry.size for path, entry in self.store.list(self.name).items()}
        return f"{WORK}/publishing" not in sizes and all(
            sizes.get(path) == file["size"] for path, file in manifest["files"].items()
        )

    def read_published(self, path: str, digest: str) -> bytes | None:
        """A manifest's file, from any copy that has the right hash."""
        for key in (f"{self._work}/blobs/{digest}", f"{self._work}/outputs/{digest}", f"{self.name}/{path}"):
            data = self.store.get(key)
            if data is not None and sha256(data) == digest:
                return data
        return None

    def publish(self, files: Mapping[str, Path], manifest: Json) -> Json:
        """Make these local files the book, under their keys. Returns the manifest as written."""
        table = {path: _describe(path, source) for path, source in sorted(files.items())}
        manifest = {"format_version": FORMAT_VERSION, **manifest, "files": table}
        previous = self.manifest()

        self.store.put(f"{self._work}/editions/{sha256(encode(table))}", encode(table))
        for path, file in table.items():
            if self._source(file["sha256"]) is None:
                self.store.put(f"{self._work}/outputs/{file['sha256']}", files[path].read_bytes())

        self.store.put(f"{self._work}/publishing", b"")
        self._lay_out(table, [previous["files"]] if previous else [])
        self.store.put(f"{self.name}/{MANIFEST}", encode(manifest))
        standing = self._settle()
        self.store.delete(f"{self._work}/publishing")
        self._prune(standing)
        return manifest

    def _source(self, digest: str) -> str | None:
        keys = (f"{self._work}/{kind}/{digest}" for kind in ("blobs", "outputs"))
        return next((key for key in keys if self.store.digest(key) == digest), None)

    def _lay_out(self, table: Json, others: list[Json]) -> None:
        # Deleting comes first because, on a disk that ignores case, a renamed file is its own leftover.
        for other in others:
            remove_leftovers(self.store, self.name, other, table)
        for path, file in table.items():
            key, digest = f"{self.name}/{path}", file["sha256"]
            if self.store.digest(key) != digest:
                if (source := self._source(digest)) is None:
                    raise StoreError(f"The stored copy of {self.store.locate(key)} is gone. Render the book again.")
                self.store.copy(source, key, digest)

    def _settle(self) -> Json:
        """Match the visible files to the manifest until it stands still. Returns its file table."""
        settled: Json = {"files": {}}
        while (manifest := self.manifest()) and manifest != settled:
            editions = [self._edition(name) for name in self.store.list(f"{self._work}/editions")]
            self._lay_out(manifest["files"], editions)
            settled = manifest
        return dict(settled["files"])

    def _edition(self, name: str) -> Json:
        table = decode(self.store.get(f"{self._work}/editions/{name}") or b"")
        return table if table and is_file_table(table) else {}

    def _prune(self, standing: Json) -> None:
        # Outputs are listed first: a run stores its edition before them, so none is seen without its edition.
        outputs = set(self.store.list(f"{self._work}/outputs"))
        editions = self.store.list(f"{self._work}/editions")
        now = max((entry.modified for entry in editions.values()), default=0.0)  # By the store's own clock.
        kept = [standing]
        for name, entry in editions.items():
            table = self._edition(name)
            if table == standing or now - entry.modified < GRACE_SECONDS:
                kept.append(table)
            else:
                self.store.delete(f"{self._work}/editions/{name}")
        for digest in outputs - {file["sha256"] for table in kept for file in table.values()}:
            self.store.delete(f"{self._work}/outputs/{digest}")


def _describe(path: str, source: Path) -> Json:
    if not is_book_file(path):
        raise StoreError(f"{path!r} cannot be a file of a book: it must be a plain relative path.")
    with explained("read", source):
        data = source.read_bytes()
    return {"sha256": sha256(data), "size": len(data)}
