"""One object that holds copies of a book's many small ones, so that a long book is read in a few requests."""

import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO

from .base import Store
from .versioned import FORMAT_VERSION

_TAGS = f"tags-{FORMAT_VERSION}.json"


class ReadCache:
    """Holds nothing until `load`. A copy is used only under the tag that it was made with, so none is ever stale."""

    def __init__(self, store: Store, key: str) -> None:
        self._store, self._key = store, key
        self._loaded: dict[str, tuple[str, bytes]] = {}
        self._used: dict[str, tuple[str, bytes]] = {}

    def load(self) -> None:
        data = self._store.get(self._key) or b""
        with suppress(zipfile.BadZipFile, KeyError, ValueError), zipfile.ZipFile(BytesIO(data)) as archive:
            self._loaded = {name: (tag, archive.read(name)) for name, tag in json.loads(archive.read(_TAGS)).items()}

    def get(self, name: str, fetch: Callable[[], bytes | None], tag: str = "") -> bytes | None:
        """Leave out `tag` for what never changes under its name."""
        held = self._used.get(name) or self._loaded.get(name)
        data = held[1] if held and held[0] == tag else fetch()
        if data is not None:
            self.put(name, data, tag)
        return data

    def holds(self, name: str) -> bool:
        return name in self._used or name in self._loaded

    def put(self, name: str, data: bytes, tag: str = "") -> None:
        self._used[name] = tag, data

    def save(self) -> None:
        """Keep what has been used since loading, and drop the rest."""
        if self._used != self._loaded:
            buffer = BytesIO()
            with zipfile.ZipFile(buffer, "w") as archive:
                archive.writestr(_TAGS, json.dumps({name: tag for name, (tag, _) in self._used.items()}))
                for name, (_, data) in self._used.items():
                    archive.writestr(name, data)
            self._store.put(self._key, buffer.getvalue())
