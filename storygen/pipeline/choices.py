"""What an author can decide about a picture. Each decision is stored at once, and the next render follows it."""

import uuid

from storygen.errors import InputError
from storygen.pictures import open_picture, to_png
from storygen.pipeline.history import History
from storygen.pipeline.recovery import Past
from storygen.pipeline.slots import Slot, page_slots
from storygen.pipeline.values import Target, describe
from storygen.store.base import sha256
from storygen.store.book_store import Listing
from storygen.store.manifest import Provenance, page_path
from storygen.store.tries import Choice, Try
from storygen.store.visible import VisibleFiles, read_pending


def apply_requests(history: History) -> None:
    """Store what the job's options ask for. A redraw comes last, since it alone cannot be refused."""
    options = history.job.options
    for kind in (str, int):  # A page's slot depends on its references.
        picks = [_picked(history, target, number) for target, number in options.keep if isinstance(target, kind)]
        for slot, choice in picks:
            history.choose(slot, choice)
    for slot, choice in [_approved(history, target) for target in options.approve]:
        history.choose(slot, choice)
    for target in sorted(options.redraw, key=lambda target: isinstance(target, str)):
        _redraw(history, target)
    if options.fresh:
        history.record = history.record.changed(fresh=uuid.uuid4().hex)
        history.book.put_record(history.record)


def _slot(history: History, target: Target) -> Slot | None:
    return history.references[target] if isinstance(target, str) else history.pages([target]).get(target)


def _picked(history: History, target: Target, number: int) -> tuple[Slot, Choice]:
    """Keep a stored try, whatever the gate prefers."""
    slot, what = _slot(history, target), f"{describe(target)} of {history.job.name}"
    if slot is None or (attempt := history.state(slot).get(number)) is None:
        stored = ", ".join(str(one.number) for one in history.state(slot).tries) if slot else ""
        raise InputError(f"There is no try {number} to keep for {what}. Its tries: {stored or 'none'}.")
    if history.picture(attempt.picture) is None:
        raise InputError(f"Try {number} of {what} has been deleted from the store. Keep another, or redraw it.")
    choice = history.choice(slot)
    if choice.kept != number:
        choice = choice.changed(approved=False)
    return slot, choice.changed(kept=number, picked=True)


def _approved(history: History, target: Target) -> tuple[Slot, Choice]:
    """Accept the kept picture. It is no longer flagged, left out or redrawn unasked."""
    slot = _slot(history, target)
    if slot is None or history.kept(slot) is None:
        raise InputError(
            f"There is no picture to approve for {describe(target)} of {history.job.name}. Render it first."
        )
    return slot, history.choice(slot).changed(picked=True, approved=True)


def _redraw(history: History, target: Target) -> None:
    """Put every try so far out of the running. They can still be picked."""
    slot = _slot(history, target)
    if slot and history.state(slot).tries:
        old = history.choice(slot)
        kept = {name: getattr(old, name) for name in ("seed", "seeded", "fresh", "edit")}
        history.choose(slot, Choice(first=history.state(slot).next_number, **kept))
        return
    # Nothing is drawn under these settings yet, but the seed of an earlier picture would come back.
    if isinstance(target, int):
        slot = page_slots(history.job, dict.fromkeys(history.references, ""), [target])[target]
    if slot and history.earlier_seed(slot) is not None:
        history.record = history.record.changed(rejected=(*history.record.rejected, slot.subject))
        history.book.put_record(history.record)


def take_edits(history: History, past: Past, visible: VisibleFiles, listing: Listing) -> bool:
    """Make each published picture that the author has painted on the kept try of its page. Returns whether any was.

    A changed file that cannot be taken, as when its scene has changed too, is set aside by the next publication.
    """
    if (manifest := past.manifest) is None:
        return False
    published = {path: page for page in manifest.pages if page.key and (path := page_path(page.page)) in manifest.files}
    if not (changed := visible.changed(published, listing, [manifest.files])):
        return False
    unfinished = [pending.files for pending in read_pending(past.book, listing).values()]
    references, taken = history.reference_hashes(), False
    slots = {entry.key: slot for slot in history.pages().values() if (entry := past.published_as(slot, references))}
    for path in sorted(changed):
        slot, edit = slots.pop(published[path].key, None), f"{path} {listing[path].tag} {listing[path].modified}"
        if slot is None or (data := past.book.store.get(past.book.key(path))) is None:
            continue
        try:
            picture = to_png(open_picture(data, path))
        except InputError:
            continue
        if history.choice(slot).edit != edit:
            if any(files.get(path) not in (None, manifest.files[path]) for files in unfinished):
                continue  # That publication may have put another page's picture here before it was painted on.
            number, taken = _as_try(history, slot, picture, published[path]), True
            history.choose(slot, history.choice(slot).changed(kept=number, picked=True, approved=True, edit=edit))
        visible.taken[path, sha256(data)] = sha256(picture)
    return taken


def _as_try(history: History, slot: Slot, data: bytes, painted_on: Provenance) -> int:
    """It has no masks, since its characters may have moved. They are found again when it is measured."""
    picture = history.book.pictures.put(data)
    while not (same := [one.number for one in history.state(slot).tries if one.picture == picture]):
        number = history.state(slot).next_number
        history.add(slot, Try(number=number, picture=picture, source="edited", seed=painted_on.seed))
    return same[0]
