"""Opening a job's book in its store, and catching up with it before it is published."""

from storygen.errors import InputError
from storygen.parallel import in_parallel
from storygen.pipeline.choices import apply_requests, take_edits
from storygen.pipeline.history import History
from storygen.pipeline.job import Job
from storygen.pipeline.ownership import claim, new_record, replaces_another
from storygen.pipeline.planning import with_formats
from storygen.store import BookStore, open_store
from storygen.store.book_store import SLOTS, Listing, below, slot_of
from storygen.store.manifest import Manifest, Provenance
from storygen.store.migration import migrate, old_paths
from storygen.store.receipt import Receipt
from storygen.store.visible import VisibleFiles


def book_of(job: Job) -> BookStore:
    return BookStore(open_store(job.options.out), job.name)


def open_part(job: Job) -> History:
    """For drawing some pages of a book that `open_book` has been called on. Reads nothing that grows in number."""
    book = book_of(job)
    return History(job, book, book.record() or new_record(job), book.manifest())


def open_book(job: Job) -> tuple[History, VisibleFiles]:
    """Read the whole book, take in the author's edits, and store the options' requests. Call it inside a run."""
    book = book_of(job)
    manifest, record = book.manifest(), book.record()
    if not replaces_another(job, book, record, manifest):
        job = _with_earlier_formats(job, manifest)
    listing, visible = _migrated(book), _visible(book)
    history = History(job, book, claim(job, book, record, manifest), manifest, listing)
    if manifest is None and (original := history.original):  # A copy starts from the original as its author sees it.
        history.job = _with_earlier_formats(job, original.manifest)
        take_edits(history, original, _visible(original.book), _migrated(original.book))
    _drop_claimed_slots(history)
    take_edits(history, history.past, visible, listing)
    apply_requests(history)
    return history, visible


def catch_up(history: History, visible: VisibleFiles) -> None:
    """Read what has been picked, painted or published since the book was opened, leaving nothing unread."""
    earlier = history.manifest
    history.reread()
    if history.manifest != earlier:
        history.job = _with_earlier_formats(history.job, history.manifest)
    if take_edits(history, history.past, visible, history.listing or {}) | _keep_departing(history):
        history.reread()


def _migrated(book: BookStore) -> Listing:
    if old_paths(listing := book.listing()):
        migrate(book, listing)
        return book.listing()
    return listing


def _visible(book: BookStore) -> VisibleFiles:
    return VisibleFiles(book, receipt.files if (receipt := Receipt.of(book)) else {})


def _with_earlier_formats(job: Job, manifest: Manifest | None) -> Job:
    """A format lasts until it is dropped: by the option, or by taking it off the story's list."""
    earlier = set(manifest.formats) - {*manifest.story_formats, *job.options.drop_formats} if manifest else set()
    try:
        return with_formats(job, job.formats | earlier)
    except InputError as error:
        names = ",".join(sorted(earlier - job.formats))
        advice = f"{job.name} was made as {names} before. To go without, add --drop-format {names}."
        raise InputError(f"{error}\n{advice}") from None


def _drop_claimed_slots(history: History) -> None:
    """A slot that has moved to a new key leaves no copy under the old one, which would go stale."""
    slots, references = history.slots(), history.reference_hashes()
    claimed = {key for slot in slots for key in history.past.earlier_keys(slot, references)}
    claimed -= {slot.key for slot in slots}
    history.book.delete(path for path in below(history.listing or {}, SLOTS) if slot_of(path) in claimed)


def _keep_departing(history: History) -> bool:
    """A picture that leaves the book may have no other copy or record by now. Returns whether a slot was written."""
    past, book, references = history.past, history.book, history.reference_hashes()
    kept = {one.picture for slot in history.slots() if (one := history.kept(slot))}
    staying = {entry.key for slot in history.slots() if (entry := past.published_as(slot, references))}

    def keep(published: Provenance) -> bool:
        if not book.pictures.has(str(published.sha256)):
            past.restore(str(published.sha256))
        if lacks_record := published.key not in staying and history.stored(past.key_of(published)).is_empty:
            book.put_slot(past.key_of(published), past.from_manifest(published))
        return lacks_record

    return any(in_parallel(keep, [one for one in past.published if one.sha256 not in kept]))
