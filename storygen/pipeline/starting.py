"""Opening a job's book in its store: migrating it, checking that it is this story's, and recalling its formats."""

from storygen.errors import InputError, StorygenError
from storygen.pipeline.choices import apply_requests, take_edits
from storygen.pipeline.history import History
from storygen.pipeline.job import Job
from storygen.pipeline.planning import with_formats
from storygen.store import BookStore, StoryFile, open_store
from storygen.store.book_store import SLOTS, BookRecord, below, slot_of
from storygen.store.manifest import Manifest
from storygen.store.migration import is_old_key, migrate, old_paths
from storygen.store.receipt import Receipt
from storygen.store.shared import Index
from storygen.store.stories import checksum
from storygen.store.visible import VisibleFiles
from storygen.story import MAX_BYTES

_NAMESAKES = 8


def book_of(job: Job) -> BookStore:
    return BookStore(open_store(job.options.out), job.name)


def open_part(job: Job) -> History:
    """For drawing some pages of a book that `open_book` has been called on. Reads nothing that grows in number."""
    book = book_of(job)
    return History(job, book, book.record() or _new_record(job), book.manifest())


def open_book(job: Job) -> tuple[History, VisibleFiles]:
    """Read the whole book, take in the author's edits, and store the options' requests. Call it inside a run."""
    book = book_of(job)
    manifest, record = book.manifest(), book.record()
    replacing = _check_story(job, book, record, manifest)
    job = _with_earlier_formats(job, None if replacing else manifest)
    if old_paths(listing := book.listing()):
        migrate(book, listing)
        listing = book.listing()
    history = History(job, book, _claim(job, book, record, manifest), manifest, listing)
    _drop_claimed_slots(history)
    visible = VisibleFiles(book, receipt.files if (receipt := Receipt.of(book)) else {})
    take_edits(history, visible)
    apply_requests(history)
    return history, visible


def _new_record(job: Job) -> BookRecord:
    return BookRecord(story=job.file.url, checksum=job.sources[job.file.file_name], title=job.story.title)


def _read_checksum(url: str) -> str | None:
    """Of the story that is there now, or None if it is gone or out of reach."""
    try:
        return checksum(StoryFile(url, url).read(MAX_BYTES))
    except StorygenError:
        return None


def _check_story(job: Job, book: BookStore, record: BookRecord | None, manifest: Manifest | None) -> bool:
    """Refuse to replace another story's book unasked. Returns whether that is what this job does."""
    mine = _new_record(job)
    if manifest is None or (record and (record.story == mine.story or record.checksum == mine.checksum)):
        return False
    if record and (still_there := _read_checksum(record.story)):
        same = still_there == mine.checksum
    else:  # The story may have moved, and been edited too.
        prompts, pages = {prompt.text for prompt in job.prompts.values()}, job.story.pages
        pictures = {page.picture for page in pages if page.picture}
        pictured = [page for page in manifest.pages if page.key or page.supplied]
        shared = sum(page.prompt in prompts or page.supplied in pictures for page in pictured)
        same_title = manifest.title == job.story.title
        same = 2 * shared > len(pictured) or (same_title and bool(shared or not pictured or not record))
    if not (same or job.options.replace):
        other = record.story if record else "another story"
        raise InputError(
            f'{book.location} is "{manifest.title}", made from {other}, and {job.file.origin} would replace it. '
            "Rename one of the stories, choose another --out, or add --replace."
        )
    return not same


def _with_earlier_formats(job: Job, manifest: Manifest | None) -> Job:
    """A format lasts until it is dropped: by the option, or by taking it off the story's list."""
    earlier = set(manifest.formats) - {*manifest.story_formats, *job.options.drop_formats} if manifest else set()
    try:
        return with_formats(job, job.formats | earlier)
    except InputError as error:
        names = ",".join(sorted(earlier - job.formats))
        raise InputError(
            f"{error}\n{job.name} was made as {names} before. To go without, add --drop-format {names}."
        ) from None


def _claim(job: Job, book: BookStore, record: BookRecord | None, manifest: Manifest | None) -> BookRecord:
    new, index = _new_record(job), Index(book.store)
    if record:
        new = record.changed(story=new.story, checksum=new.checksum, title=new.title)
    elif manifest is None:
        new = new.changed(copy_of=_original(book, new, index))
    if record is None or record.title != new.title:
        index.put_title(new.title, book.name)
    if new != record:
        book.put_record(new)
    return new


def _original(book: BookStore, new: BookRecord, index: Index) -> str | None:
    """Of the books with this title, the likeliest source: one whose story is gone, as after a renaming, or the same."""
    names = [name for name in index.books_titled(new.title)[:_NAMESAKES] if name != book.name]
    records = {name: record for name in names if (record := BookStore(book.store, name).record())}

    def likelihood(name: str) -> tuple[bool, bool]:
        return records[name].checksum == new.checksum, _read_checksum(records[name].story) is None

    return max(records, key=likelihood, default=None)


def _drop_claimed_slots(history: History) -> None:
    """An old key does not notice every change to a model, so it is used only once."""
    if old := [path for path in below(history.listing or {}, SLOTS) if is_old_key(slot_of(path))]:
        slots, references = [*history.references.values(), *history.pages().values()], history.reference_hashes()
        claimed = {history.recovery.old_key(slot, references) for slot in slots}
        history.book.delete(path for path in old if slot_of(path) in claimed)
