"""A book's manifest: the one file that says which bytes make up the book."""

import json
import re
from typing import Any, TypeAlias

from ..errors import StoreError
from .base import Store, folded, is_key

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
WORK = ".storygen"

Json: TypeAlias = dict[str, Any]


def encode(value: Json) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def decode(data: bytes) -> Json | None:
    """The JSON object in these bytes, or None if they hold anything else."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def is_book_file(path: str) -> bool:
    """Whether a manifest may name this path: inside the book, and not one of the store's own files."""
    return is_key(path) and ":" not in path[:2] and folded(path.split("/")[0]) not in (WORK, MANIFEST)


def is_file_table(files: object) -> bool:
    return isinstance(files, dict) and all(
        is_book_file(path)
        and isinstance(file, dict)
        and isinstance(file.get("size"), int)
        and re.fullmatch("[0-9a-f]{64}", str(file.get("sha256")))
        for path, file in files.items()
    )


def read_manifest(store: Store, name: str) -> Json | None:
    """The book's manifest, with its paths and hashes checked for form. None if it has none."""
    key = f"{name}/{MANIFEST}"
    if (data := store.get(key)) is None:
        return None
    manifest = decode(data) or {}
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise StoreError(
            f"{store.locate(key)} has format version {version}, and this storygen reads {FORMAT_VERSION}. "
            "Upgrade storygen."
        )
    if version != FORMAT_VERSION or not is_file_table(manifest.get("files")):
        raise StoreError(
            f"{store.locate(key)} is damaged, names a file outside the book, or is not storygen's. "
            "Move it away and render again: stored pictures are kept."
        )
    return manifest


def remove_leftovers(store: Store, name: str, old: Json, new: Json) -> None:
    """Delete the files that the table `old` has and `new` lacks, except any that a person has since changed."""
    for path in old.keys() - new.keys():
        if store.digest(f"{name}/{path}") == old[path]["sha256"]:
            store.delete(f"{name}/{path}")
