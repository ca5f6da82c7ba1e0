"""Which runs are using a store now, so that cleaning up harms none of them.

Each run keeps a record in `.storygen/runs/` and rewrites it every minute. It writes its own before it reads the
others, so of two that start together at least one sees the other.
"""

import platform
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import StoreError
from ..parallel import in_parallel
from ..scratch import clear_abandoned, is_abandoned, scratch_folder
from .base import WORK, Store
from .versioned import Record

RUNS = f"{WORK}/runs"
HEARTBEAT_SECONDS = 60
SILENCE_SECONDS = 10 * 60
"""A run on another machine that has not rewritten its record for this long is taken to be dead."""


class RunRecord(Record):
    books: tuple[str, ...]
    cleaning: bool
    scratch: str
    machine: str

    @property
    def has_ended_here(self) -> bool:
        """A run on this machine is known to be dead as soon as it lets go of its scratch folder."""
        folder = Path(self.scratch)
        return self.machine == _machine(folder.parent) and (is_abandoned(folder) or not folder.exists())


def _machine(temporary: Path) -> str:
    """Containers may share a host name and not their temporary files, so the folder itself is part of this."""
    with suppress(OSError):
        stat = temporary.stat()
        return f"{platform.node()} {uuid.getnode():x} {stat.st_dev} {stat.st_ino}"
    return ""


@dataclass(frozen=True)
class Run:
    store: Store
    id: str
    scratch: Path

    def now(self) -> float:
        """About the present time by the store's own clock."""
        return max((entry.modified for entry in self.store.list(RUNS).values()), default=0.0)

    def others(self) -> dict[str, RunRecord]:
        """The other runs that are alive, by id. What dead ones left behind is cleared."""
        entries = self.store.list(RUNS)
        now = max((entry.modified for entry in entries.values()), default=0.0)
        ids, live, dead = [name for name in entries if name != self.id], {}, {}
        records = in_parallel(lambda name: RunRecord.read(self.store, f"{RUNS}/{name}"), ids)
        for name, record in zip(ids, records, strict=True):
            if now - entries[name].modified > SILENCE_SECONDS or (record and record.has_ended_here):
                dead[name] = record
            elif record:
                live[name] = record
        if dead and not live:
            for folder in {WORK, *(book for record in dead.values() if record for book in record.books)}:
                self.store.tidy(folder, now)
        in_parallel(lambda name: self.store.delete(f"{RUNS}/{name}"), dead)
        return live


@contextmanager
def using(store: Store, books: Iterable[str], *, cleaning: bool = False) -> Iterator[Run]:
    """Check the store and announce a run on these books. One that is not cleaning waits for any that is."""
    store.check()
    with scratch_folder() as scratch:
        run, ended = Run(store, uuid.uuid4().hex, scratch), threading.Event()
        record = RunRecord(
            books=tuple(books), cleaning=cleaning, scratch=str(scratch), machine=_machine(scratch.parent)
        )
        key, data = f"{RUNS}/{run.id}", record.encode()

        def beat() -> None:
            while not ended.wait(HEARTBEAT_SECONDS):
                with suppress(StoreError):
                    store.put(key, data)

        store.put(key, data)
        heartbeat = threading.Thread(target=beat, daemon=True)
        heartbeat.start()
        try:
            while any(other.cleaning for other in run.others().values()) and not cleaning:
                time.sleep(0.5)
            clear_abandoned()
            yield run
        finally:
            ended.set()
            heartbeat.join()
            with suppress(StoreError):
                store.delete(key)
