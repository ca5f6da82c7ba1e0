"""One job's view of its book's tries and choices."""

from collections.abc import Iterable
from functools import cache, cached_property

from storygen.errors import StoreError
from storygen.parallel import in_parallel
from storygen.pipeline.job import Job
from storygen.pipeline.ownership import story_exists
from storygen.pipeline.recovery import Past, recover
from storygen.pipeline.slots import Slot, derive_seed, page_slots, reference_slots
from storygen.store import BookStore
from storygen.store.book_store import BookRecord, Listing
from storygen.store.manifest import MANIFEST, Manifest
from storygen.store.migration import is_old_key
from storygen.store.shared import Index
from storygen.store.tries import Choice, SlotState, Try


class PictureMissingError(StoreError):
    """A picture is lost, or another run has asked for a new one. Its slot is open, so drawing puts that right."""


class History:
    """Reads each slot once. With a `listing` it reads the whole book at the start, through its cache.

    Without one it reads only the slots that it is asked about, as a shard of a long book must.
    """

    def __init__(
        self, job: Job, book: BookStore, record: BookRecord, manifest: Manifest | None, listing: Listing | None = None
    ) -> None:
        self.job, self.book = job, book
        self.cache, self.references = book.cache(), reference_slots(job)
        self._is_in_use = cache(lambda name: story_exists(BookStore(book.store, name).record()))
        if listing is not None:
            self.cache.load()
        self._begin(record, manifest, listing)

    def _begin(self, record: BookRecord, manifest: Manifest | None, listing: Listing | None) -> None:
        self.record, self.manifest, self.listing = record, manifest, listing
        self._stored = {} if listing is None else self.book.slots(listing, self.cache)
        self._states: dict[Slot, SlotState] = {}
        self.past = Past(self.job, self.book, manifest, self.stored, any(map(is_old_key, self._stored)))

    @cached_property
    def original(self) -> Past | None:
        """The book that this one began as a copy of."""
        if self.record.copy_of is None:
            return None
        book = BookStore(self.book.store, self.record.copy_of)
        return Past(self.job, book, Manifest.read(book.store, book.key(MANIFEST)), book.slot)

    def reread(self) -> None:
        """Catch up with the whole book. Only the records that have changed are fetched."""
        listing = self.book.listing()  # First, so that its tags are never newer than what is read.
        self._begin(self.book.record() or self.record, self.book.manifest(), listing)

    def stored(self, key: str) -> SlotState:
        return self.book.slot(key) if self.listing is None else self._stored.get(key, SlotState())

    def states(self, slots: Iterable[Slot]) -> dict[Slot, SlotState]:
        wanted = list(dict.fromkeys(slots))
        unread = [slot for slot in wanted if slot not in self._states]
        references = self.reference_hashes() if any(not slot.is_reference for slot in unread) else {}
        self._states |= zip(unread, in_parallel(lambda slot: self._read(slot, references), unread), strict=True)
        return {slot: self._states[slot] for slot in wanted}

    def state(self, slot: Slot) -> SlotState:
        return self.states([slot])[slot]

    def _read(self, slot: Slot, references: dict[str, str]) -> SlotState:
        state = self.stored(slot.key)
        if state.choice is None or (state.choice.kept and not state.kept):
            found = recover(slot, references, self.past, self.original)
            # Tries without a choice are a drawing that was cut short, or a copy of `found` that was.
            if found and all((found.get(one.number) or one).picture == one.picture for one in state.tries):
                self.book.put_slot(slot.key, found)
                tries = {one.number: one for one in (*found.tries, *state.tries)}
                state = SlotState(tries=tuple(tries[n] for n in sorted(tries)), choice=found.choice or Choice())
                if state.kept and self.manifest:  # It may be this book's own picture, under a key that is new.
                    self._share(slot, state)
        return state

    def _share(self, slot: Slot, state: SlotState) -> None:
        """The index follows the first book that had a slot, while that has a story. A copy's changes stay its own."""
        index = Index(self.book.store)
        owner = (index.slot(slot.key) or SlotState()).book
        if owner in (None, self.book.name) or not self._is_in_use(owner):
            index.put_slot(slot.key, state.changed(book=self.book.name))

    def earlier_seed(self, slot: Slot) -> int | None:
        past = self.original if self.manifest is None and self.original else self.past
        return past.seed(slot)

    def choice(self, slot: Slot) -> Choice:
        """The slot's choice, with the book's standing requests applied. It is stored when it is next changed."""
        state, fresh = self.state(slot), self.record.fresh
        if fresh and (state.choice is None or state.choice.fresh != fresh):
            number = state.next_number
            return Choice(first=number, seeded=number, fresh=fresh, edit=(state.choice or Choice()).edit)
        if state.choice:
            return state.choice if state.kept else state.choice.changed(kept=None, picked=False, approved=False)
        seed = self.earlier_seed(slot)
        if slot.subject in self.record.rejected:
            seed = derive_seed(slot.seed if seed is None else seed, "rejected")
        return Choice(seed=seed)

    def kept(self, slot: Slot) -> Try | None:
        return self.state(slot).get(self.choice(slot).kept)

    def is_settled(self, slot: Slot) -> bool:
        """Whether it has its picture. The gate's choice is reopened when the author raises `redraws`."""
        choice = self.choice(slot)
        enough = choice.picked or slot.is_reference or self.job.redraws_for(choice.redraws) >= self.job.redraws
        return choice.kept is not None and enough

    def reference_hashes(self) -> dict[str, str]:
        self.states(self.references.values())
        return {name: kept.picture for name, slot in self.references.items() if (kept := self.kept(slot))}

    def pages(self, numbers: Iterable[int] | None = None) -> dict[int, Slot]:
        """The slots of these drawn pages, or of all. A page has none until its cast's references are drawn."""
        slots = page_slots(self.job, self.reference_hashes(), self.job.prompts if numbers is None else numbers)
        self.states(slots.values())
        return slots

    def slots(self) -> list[Slot]:
        return [*self.references.values(), *self.pages().values()]

    def missing_references(self) -> list[str]:
        drawn = self.reference_hashes()
        return [name for name in self.references if name not in drawn]

    def missing_pages(self, numbers: Iterable[int] | None = None) -> list[int]:
        """Of pages that share a slot, only the first."""
        wanted = list(self.job.prompts if numbers is None else numbers)
        slots = self.pages(wanted)
        first = {slot: number for number, slot in reversed(slots.items())}
        return [n for n in wanted if n not in slots or (first[slots[n]] == n and not self.is_settled(slots[n]))]

    def add(self, slot: Slot, attempt: Try) -> Try:
        """Returns the try that stands, which is another run's if that one stored this number first."""
        stored, state = self.book.add_try(slot.key, attempt), self.state(slot)
        self._states[slot] = state.changed(tries=(*state.tries, stored))
        return stored

    def choose(self, slot: Slot, choice: Choice, *, unless_changed: bool = False) -> None:
        """With `unless_changed`, a choice that someone else has stored since this slot was read stands instead."""
        state = self.state(slot)
        if unless_changed and self.book.choice(slot.key) != state.choice:
            self._states[slot] = self.book.slot(slot.key)
            return
        if not slot.is_reference:
            references = self.reference_hashes()
            choice = choice.changed(references=tuple(references[name] for name in slot.cast if name in references))
        state = state.changed(choice=choice)
        if state.kept:
            self._share(slot, state)
        self.book.put_choice(slot.key, choice)
        self._states[slot] = state

    def picture(self, digest: str) -> bytes | None:
        return self.book.pictures.get(digest) or self.past.restore(digest)

    def kept_picture(self, slot: Slot) -> bytes:
        if (kept := self.kept(slot)) and (data := self.picture(kept.picture)) is not None:
            return data
        raise self.reopen_lost([slot])

    def reopen_lost(self, slots: Iterable[Slot]) -> PictureMissingError:
        """Ask for these slots' kept pictures to be drawn again from their seeds. Returns the error to raise."""
        for slot in slots:
            if kept := self.kept(slot):
                number = self.state(slot).next_number
                self.choose(slot, Choice(first=number, seeded=number, seed=kept.seed, fresh=self.record.fresh))
        return PictureMissingError(f"A picture of {self.book.location} is lost. Render its story to draw it again.")
