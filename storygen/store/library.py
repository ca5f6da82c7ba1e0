"""The reader's side of a store: list its books, download one, or link to one."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..errors import StoreError
from .base import SCRATCH, Store, folded, is_key
from .folder import FolderStore, explained
from .manifest import MANIFEST, WORK, Json, decode, encode, read_manifest, remove_leftovers
from .shelf import Shelf
from .urls import open_store

_REQUESTS_AT_ONCE = 8


@dataclass(frozen=True)
class BookEntry:
    """`state` is "done", "needs review", "unfinished" (never published) or "unreadable" (damaged, or too new)."""

    name: str
    title: str
    state: str
    pages: int
    score: float | None


def _names(store: Store) -> list[str]:
    return sorted(child[:-1] for child in store.children() if child.endswith("/") and is_key(child[:-1]))


def _entry(store: Store, name: str) -> BookEntry | None:
    try:
        manifest = read_manifest(store, name)
    except StoreError:
        manifest = None
    if manifest is not None:
        state = "needs review" if manifest.get("flagged") else "done"
        return BookEntry(name, manifest.get("title", ""), state, len(manifest.get("pages", ())), manifest.get("score"))
    try:
        children = store.children(name)
    except StoreError as error:
        if isinstance(error.__cause__, PermissionError):  # Such as lost+found.
            return None
        raise
    ours = f"{WORK}/" in children
    if MANIFEST in children and (ours or "format_version" in (decode(store.get(f"{name}/{MANIFEST}") or b"") or {})):
        return BookEntry(name, "", "unreadable", 0, None)
    return BookEntry(name, "", "unfinished", 0, None) if ours else None


def list_books(url: str) -> list[BookEntry]:
    """The books in a store, by name. Folders that are not storygen's are passed over."""
    store = open_store(url)
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return [entry for entry in pool.map(partial(_entry, store), _names(store)) if entry]


def _published(name: str, url: str) -> tuple[Shelf, Json]:
    store = open_store(url)
    shelf = Shelf(store, name.rstrip("/"))
    if manifest := shelf.manifest():
        return shelf, manifest
    # A name that came from a Mac's disk has its accents in another normal form than the same name typed.
    for other in _names(store):
        if folded(other) == folded(shelf.name):
            if manifest := read_manifest(store, other):
                return Shelf(store, other), manifest
            raise StoreError(f"{store.locate(other)} is not finished. Render its story to finish it.")
    raise StoreError(f"{store.url} has no book named {name!r}. `storygen list` shows the books that it has.")


def _fetch(shelf: Shelf, manifest: Json, staging: Store) -> list[str]:
    """Copy the book's files to `staging`. Returns the paths of which no sound copy was found."""

    def fetch(path: str) -> bool:
        data = shelf.read_published(path, manifest["files"][path]["sha256"])
        if data is not None:
            staging.put(path, data)
        return data is not None

    paths = list(manifest["files"])
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return [path for path, found in zip(paths, pool.map(fetch, paths), strict=True) if not found]


def download(name: str, url: str, out: Path) -> Path:
    """Fetch a book into `out/name`, which is left alone until every file has arrived with the right hash."""
    shelf, manifest = _published(name, url)
    local, target = FolderStore(out), out / shelf.name
    earlier = read_manifest(local, shelf.name)
    with explained("write", target):
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=out) as staging:
            while lost := _fetch(shelf, manifest, FolderStore(Path(staging))):
                latest = shelf.manifest()
                if latest is None or latest == manifest:
                    raise StoreError(
                        f"{shelf.location}/{lost[0]} is missing or does not match its hash. "
                        f"Delete {MANIFEST} there and render the book again: stored pictures are kept."
                    )
                manifest = latest  # It was published anew meanwhile.
            remove_leftovers(local, shelf.name, earlier["files"] if earlier else {}, manifest["files"])
            for path in manifest["files"]:
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, path).replace(target / path)
    local.put(f"{shelf.name}/{MANIFEST}", encode(manifest))
    return target


def link(name: str, url: str, file: str = "book.pdf") -> str:
    """A URL for one file of a book. A bucket's is presigned for 7 days: whoever has it can read the file."""
    shelf, manifest = _published(name, url)
    if file not in manifest["files"]:
        choices = ", ".join(path for path in manifest["files"] if "/" not in path)
        raise StoreError(f"{shelf.location} has no {file}. It has {choices}.")
    if file not in shelf.store.list(shelf.name):
        raise StoreError(f"{shelf.location}/{file} was deleted. Render the book again, or download it.")
    return shelf.store.link(f"{shelf.name}/{file}")
