"""Finding the past of a slot of which a book has no record, so that nothing is drawn twice and no pick is lost."""

from collections.abc import Callable, Mapping
from functools import cached_property

from storygen.pipeline.job import Job
from storygen.pipeline.old_keys import OldKeys
from storygen.pipeline.slots import Slot
from storygen.store import BookStore
from storygen.store.book_store import BookRecord
from storygen.store.manifest import Manifest, Provenance
from storygen.store.migration import old_key
from storygen.store.shared import Index
from storygen.store.tries import Choice, SlotState, Try


class Recovery:
    """Looks in turn at the book's migrated slots, its published pictures, the book it copies, and the store's index.

    `own` reads another of the book's slots. `has_old_slots` says that some are still under their version 1 keys.
    """

    def __init__(
        self,
        job: Job,
        book: BookStore,
        record: BookRecord,
        manifest: Manifest | None,
        own: Callable[[str], SlotState],
        has_old_slots: bool,
    ) -> None:
        self._job, self._book, self._record, self._own = job, book, record, own
        self._index, self._published = Index(book.store), manifest.slots() if manifest else {}
        self._version_1 = bool(manifest and manifest.format_version == 1)
        self._uses_old_keys = has_old_slots or self._version_1
        self._by_key = {self.key_of(one): path for path, one in self._published.items()}
        self._by_alias = {alias: path for path, one in self._published.items() for alias in one.aliases}
        self._seeds = {one.subject: one.seed for one in self._published.values()}

    @cached_property
    def _old_keys(self) -> OldKeys:
        return OldKeys(self._job)

    def key_of(self, published: Provenance) -> str:
        return old_key(str(published.key)) if self._version_1 else str(published.key)

    def old_key(self, slot: Slot, references: Mapping[str, str]) -> str | None:
        return self._old_keys.of(slot, references) if self._uses_old_keys else None

    def published_as(self, slot: Slot, references: Mapping[str, str]) -> Provenance | None:
        """The manifest's entry for this slot, under its key or an earlier one."""
        paths = [self._by_key.get(key or "") for key in (slot.key, self.old_key(slot, references))]
        paths += map(self._by_alias.get, slot.aliases)
        return next((self._published[path] for path in paths if path), None)

    def find(self, slot: Slot, references: Mapping[str, str]) -> SlotState | None:
        published = self.published_as(slot, references)
        for key in (self.old_key(slot, references), published and self.key_of(published)):
            if key and key != slot.key and not (state := self._own(key)).is_empty:
                return state
        if published and published.sha256:
            return self._from_manifest(slot, published)
        if self._record.copy_of and (state := BookStore(self._book.store, self._record.copy_of).slot(slot.key)).kept:
            return self._still_stored(state)
        return self._still_stored(self._index.slot(slot.key))

    def earlier_seed(self, slot: Slot) -> int | None:
        """The seed of the picture that this subject was published with, under another model or settings."""
        return self._seeds.get(slot.subject)

    def _still_stored(self, state: SlotState | None) -> SlotState | None:
        """Another book's slot, without the pictures that have been deleted since."""
        if state is None:
            return None
        state = state.changed(tries=tuple(one for one in state.tries if self._book.pictures.has(one.picture)))
        return state if state.kept else None

    def _from_manifest(self, slot: Slot, published: Provenance) -> SlotState:
        """The index may still know the other tries. The picture itself is fetched from the book when it is needed."""
        indexed = self._still_stored(self._index.slot(slot.key)) or SlotState()
        shared = {name: getattr(published, name) for name in ("number", "source", "seed", "prompt", "context", "masks")}
        kept = Try(picture=str(published.sha256), settings=published.settings, **shared)
        same = indexed.get(kept.number)
        choice = Choice(kept=kept.number, picked=True, approved=published.approved, upgraded=self._version_1)
        if not (published.picked or self._version_1):
            choice = choice.changed(picked=False, redraws=published.settings.get("redraws"))
        return SlotState(tries=indexed.tries if same and same.picture == kept.picture else (kept,), choice=choice)
