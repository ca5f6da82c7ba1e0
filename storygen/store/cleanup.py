"""Deleting a book, and freeing what no book uses, while other runs go on."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import StoreError
from ..parallel import in_parallel
from .activity import SILENCE_SECONDS, Run, using
from .base import WORK, Store, folded
from .book_store import CACHE, RECEIPT, RECORD, SLOTS, BookStore, Listing, below, book_names, slot_of
from .library import Location, find_book, is_book, open_location
from .manifest import MANIFEST, Manifest, is_picture_path
from .migration import OLD_PICTURES
from .publishing import clear_outputs
from .receipt import Receipt
from .shared import ALL_TITLES, INDEX, MEASUREMENTS, PICTURES, TITLES, Index, index_key
from .tries import Choice, SlotState
from .visible import SET_ASIDE, read_pending

CANDIDATES = "candidates"
_UNRECORDED_SECONDS = 3600
"""While other runs are alive, a picture this new may be one whose record is yet to be written."""


@dataclass(frozen=True)
class Freed:
    """`size` is in bytes. `notes` say what was left, and why."""

    pictures: int
    size: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Contents:
    book: BookStore
    listing: Listing
    manifest: Manifest | None
    slots: dict[str, SlotState]

    @property
    def pictures(self) -> set[str]:
        files = self.manifest.files if self.manifest else {}
        published = {file.sha256 for path, file in files.items() if is_picture_path(path)}
        return published | {one.picture for state in self.slots.values() for one in state.tries}


def _read(book: BookStore) -> _Contents:
    listing, cache = book.listing(), book.cache()
    if CACHE in listing:
        cache.load()
    manifest = Manifest.read(book.store, book.key(MANIFEST))  # A damaged one must not stop a deletion.
    return _Contents(book, listing, manifest, book.slots(listing, cache))


def _read_books(store: Store, names: Iterable[str]) -> dict[str, _Contents]:
    found = in_parallel(lambda name: _read(BookStore(store, name)) if is_book(store, name) else None, names, 8)
    return {one.book.name: one for one in found if one}


def _busy(run: Run) -> set[str]:
    return {folded(book) for other in run.others().values() for book in other.books}


def remove(name: str, url: Location = "books") -> Freed:
    """Delete a book, and every picture that no other book uses. Files that storygen did not write are left."""
    store = open_location(url)
    book = find_book(store, name)
    with using(store, [book.name], cleaning=True) as run:
        if folded(book.name) in _busy(run):
            raise StoreError(
                f"A run is making {book.location}, so nothing was removed. Stop it or let it end, then remove the "
                f"book. A run that was killed on another machine counts for {SILENCE_SECONDS // 60} minutes more."
            )
        others = _read_books(store, book_names(store))
        gone = others.pop(book.name, None) or _read(book)
        # The book's own files go last, so that a removal that is cut short can be asked for again.
        count, size = _free_shared(run, others, gone)
        ours, left = _own_files(gone)
        last = [path for path in (RECORD, MANIFEST) if path in ours]
        book.delete(path for path in ours if path not in last)
        book.delete(last)
        store.tidy(book.name, float("inf"))
    pictures = gone.pictures
    users = sorted(name for name, other in others.items() if other.pictures & pictures)
    notes = [f"Some of its pictures stay, because these books use them: {', '.join(users)}."] if users else []
    notes += [f"{book.location}/{path} stays, because storygen did not write it." for path in left]
    count += len(below(gone.listing, OLD_PICTURES))
    return Freed(count, size + sum(gone.listing[path].size for path in ours), tuple(notes))


def _own_files(contents: _Contents) -> tuple[list[str], list[str]]:
    """The book's paths, as those that storygen wrote and the rest."""
    named = {MANIFEST, *(contents.manifest.files if contents.manifest else ())}
    named |= {path for one in read_pending(contents.book, contents.listing).values() for path in one.files}
    named |= set(receipt.files) if (receipt := Receipt.of(contents.book)) else set()
    ours = [
        path
        for path in contents.listing
        if path in named or path.startswith((f"{WORK}/", f"{CANDIDATES}/")) or SET_ASIDE.search(path)
    ]
    return ours, sorted(contents.listing.keys() - set(ours))


def prune(url: Location = "books") -> Freed:
    """Free the pictures of scenes and settings that no book has any more, unless an author picked them."""
    store = open_location(url)
    names = book_names(store)
    with using(store, [], cleaning=True) as run:
        books, busy = _read_books(store, names), _busy(run)
        idle = [name for name in books if folded(name) not in busy]
        before = sum(entry.size for one in books.values() for entry in one.listing.values())
        books |= zip(idle, in_parallel(lambda name: _prune_book(books[name], run), idle, 8), strict=True)
        after = sum(entry.size for one in books.values() for entry in one.listing.values())
        count, size = _free_shared(run, books, None)
    notes = [f"{name} was left as it is, because a run is making it." for name in books if name not in idle]
    return Freed(count, size + max(0, before - after), tuple(notes))


def _prune_book(contents: _Contents, run: Run) -> _Contents:
    """Delete the slots that the last publication passed over. Anything done since then is unfinished work."""
    book, manifest, listing = contents.book, contents.manifest, contents.listing
    if manifest and (receipt := Receipt.of(book)) and receipt.records.get(MANIFEST) == listing[MANIFEST].tag:
        needed = {one.key for one in manifest.slots().values()}
        needed |= {slot_of(path) for path in below(listing, SLOTS) if receipt.records.get(path) != listing[path].tag}
        needed |= {key for key, state in contents.slots.items() if _is_authors(state)}
        cast = {
            one
            for key, state in contents.slots.items()
            if key in needed and state.choice
            for one in state.choice.references
        }
        needed |= {key for key, state in contents.slots.items() if any(one.picture in cast for one in state.tries)}
        if unused := {path for path in below(listing, SLOTS) if slot_of(path) not in needed}:
            book.delete([*unused, CACHE])
            records = {path: tag for path, tag in receipt.records.items() if path not in unused}
            book.store.put(book.key(RECEIPT), receipt.changed(records=records).encode())
    if manifest:
        clear_outputs(book, run, published=False)
    book.store.tidy(book.key(WORK), run.now())
    return _read(book)


def _is_authors(state: SlotState) -> bool:
    """Version 1 did not record who chose, but an author can have picked only where there were several tries."""
    choice = state.choice or Choice()
    picked = choice.picked and (len(state.tries) > 1 or not choice.upgraded)
    asked_again = choice.first > choice.seeded
    return picked or asked_again or any(one.source == "edited" for one in state.tries)


def _free_shared(run: Run, books: dict[str, _Contents], gone: _Contents | None) -> tuple[int, int]:
    """Delete the shared files that none of `books` uses. Returns how many pictures those were, and the bytes."""
    store, now = run.store, run.now()
    shared = {folder: store.list(folder) for folder in (INDEX, TITLES, MEASUREMENTS, PICTURES)}
    live = run.others()

    def delete(folder: str, paths: Iterable[str], asked: Iterable[str] = ()) -> list[int]:
        sure = set(asked)
        old = [p for p in paths if p in sure or not live or now - shared[folder][p].modified > _UNRECORDED_SECONDS]
        in_parallel(lambda path: store.delete(f"{folder}/{path}"), old)
        return [shared[folder][path].size for path in old]

    # The index goes first, so that no run newly finds a picture that is about to be deleted.
    slots = {key: state.changed(book=name) for name, one in books.items() for key, state in one.slots.items()}
    for key in gone.slots if gone else ():
        if key not in slots:
            store.delete(index_key(key))
        elif (Index(store).slot(key) or SlotState()).book not in books:
            Index(store).put_slot(key, slots[key])
    if not books:
        store.delete(ALL_TITLES)
    sizes = delete(INDEX, (path for path in shared[INDEX] if path.removesuffix(".json") not in slots))
    titles = {path: path.partition("/")[2] for path in shared[TITLES]}
    removed = [path for path, name in titles.items() if gone and name == gone.book.name]
    sizes += delete(TITLES, (path for path, name in titles.items() if name not in books), removed)

    # Runs have gone on meanwhile, so their books are read again.
    moving = {name for other in (*live.values(), *run.others().values()) for name in other.books}
    moving = (moving & set(book_names(store))) - {gone.book.name if gone else ""}
    used = {picture for one in (*books.values(), *_read_books(store, moving).values()) for picture in one.pictures}
    asked = gone.pictures if gone else set()
    freed = {}
    for folder in (MEASUREMENTS, PICTURES):
        unused = [path for path in shared[folder] if path[:64] not in used]
        freed[folder] = delete(folder, unused, (path for path in unused if path[:64] in asked))
    store.tidy(WORK, now - (_UNRECORDED_SECONDS if live else 0))
    return len(freed[PICTURES]), sum(sizes + freed[MEASUREMENTS] + freed[PICTURES])
