"""Which story a book is made from, and which book a new one is a copy of."""

from storygen.errors import InputError, StoreError, StorygenError
from storygen.parallel import in_parallel
from storygen.pipeline.job import Job
from storygen.pipeline.slots import digest
from storygen.store import BookStore, Store, StoryFile
from storygen.store.book_store import BookRecord, book_names
from storygen.store.manifest import Manifest
from storygen.store.shared import Index
from storygen.story import MAX_BYTES

_NAMESAKES = 8


def new_record(job: Job) -> BookRecord:
    return BookRecord(story=job.file.url, checksum=digest(sorted(job.sources.values())), title=job.story.title)


def story_exists(record: BookRecord | None) -> bool:
    """False also if it is out of this machine's reach."""
    try:
        return bool(record and StoryFile(record.story, record.story).read(MAX_BYTES))
    except StorygenError:
        return False


def replaces_another(job: Job, book: BookStore, record: BookRecord | None, manifest: Manifest | None) -> bool:
    """Whether the book was made from another story. Unless the job may replace it, that is an error."""
    mine = new_record(job)
    if manifest is None or (record and (record.story == mine.story or record.checksum == mine.checksum)):
        return False
    if record and story_exists(record):
        other, own = StoryFile(record.story, record.story), job.file.file_name
        same = all(
            other.is_unchanged(other.file_name if path == own else path, sum) for path, sum in job.sources.items()
        )
    else:  # The story may have moved, and been edited too.
        scenes = tuple(prompt.scene for prompt in job.prompts.values())
        pictured = [page for page in manifest.pages if page.key or page.supplied]
        shared = sum(page.prompt.endswith(scenes) or page.supplied in job.supplied for page in pictured)
        same_title = manifest.title == job.story.title
        same = 2 * shared > len(pictured) or (same_title and bool(shared or not pictured or not record))
    if not (same or job.options.replace):
        raise InputError(
            f'{book.location} is "{manifest.title}", made from {record.story if record else "another story"}, and '
            f"{job.file.origin} would replace it. Rename one of the stories, choose another --out, or add --replace."
        )
    return not same


def claim(job: Job, book: BookStore, record: BookRecord | None, manifest: Manifest | None) -> BookRecord:
    """Record that the book is this story's."""
    new = new_record(job)
    if record:
        new = record.changed(story=new.story, checksum=new.checksum, title=new.title)
    elif manifest is None:
        new = new.changed(copy_of=_original(book, new))
    if record is None or record.title != new.title:
        Index(book.store).put_title(new.title, book.name)
    if new != record:
        book.put_record(new)
    return new


def _original(book: BookStore, new: BookRecord) -> str | None:
    """Of the books with this title, the likeliest source: the same story, or one that is gone, as after a renaming."""
    _index_titles(book.store)
    names = [name for name in Index(book.store).books_titled(new.title) if name != book.name][:_NAMESAKES]

    def likelihood(name: str) -> tuple[bool, bool]:
        record = BookStore(book.store, name).record()
        return bool(record and record.checksum == new.checksum), not story_exists(record)

    return max(names, key=likelihood, default=None)


def _index_titles(store: Store) -> None:
    """Once for a store, whose books may be older than its index."""

    def add(name: str) -> None:
        try:
            manifest = BookStore(store, name).manifest()
        except StoreError:
            return
        if manifest:
            index.put_title(manifest.title, name)

    if not (index := Index(store)).has_all_titles():
        in_parallel(add, book_names(store))
        index.mark_all_titles()
