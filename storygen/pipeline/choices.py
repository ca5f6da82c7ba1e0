"""What an author can decide about a picture. Each decision is stored at once, and the next render follows it."""

import uuid

from storygen.errors import InputError
from storygen.pictures import open_picture, to_png
from storygen.pipeline.history import History
from storygen.pipeline.slots import Slot, page_slots
from storygen.pipeline.values import Target, describe
from storygen.store.base import sha256
from storygen.store.manifest import page_path
from storygen.store.tries import Choice, Try
from storygen.store.visible import VisibleFiles


def apply_requests(history: History) -> None:
    """Store what the job's options ask for. Pages come before references, on which their slots depend."""
    options = history.job.options
    if options.fresh:
        history.record = history.record.changed(fresh=uuid.uuid4().hex)
        history.book.put_record(history.record)
    for kind in (int, str):
        for target, number in options.keep:
            if isinstance(target, kind):
                pick(history, target, number)
        for target in options.approve:
            if isinstance(target, kind):
                approve(history, target)
        for target in options.redraw:
            if isinstance(target, kind):
                redraw(history, target)


def _slot(history: History, target: Target) -> Slot | None:
    return history.references[target] if isinstance(target, str) else history.pages([target]).get(target)


def pick(history: History, target: Target, number: int) -> None:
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
    history.choose(slot, choice.changed(kept=number, picked=True))


def approve(history: History, target: Target) -> None:
    """Accept the kept picture. It is no longer flagged, left out or redrawn unasked."""
    slot = _slot(history, target)
    if slot is None or history.kept(slot) is None:
        raise InputError(
            f"There is no picture to approve for {describe(target)} of {history.job.name}. Render it first."
        )
    history.choose(slot, history.choice(slot).changed(picked=True, approved=True))


def redraw(history: History, target: Target) -> None:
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
    if slot and history.recovery.earlier_seed(slot) is not None:
        history.record = history.record.changed(rejected=(*history.record.rejected, slot.subject))
        history.book.put_record(history.record)


def take_edits(history: History, visible: VisibleFiles) -> bool:
    """Make each published picture that the author has painted on the kept try of its page. Returns whether any was.

    A changed file that cannot be taken, as when its scene has changed too, is set aside by the next publication.
    """
    manifest, listing, taken = history.manifest, history.listing or {}, False
    if manifest is None:
        return False
    published = {
        page_path(page.page): page for page in manifest.pages if page.key and page_path(page.page) in manifest.files
    }
    changed = visible.changed(published, listing, [manifest.files])
    references = history.reference_hashes()
    slots = {
        entry.key: slot
        for slot in (history.pages().values() if changed else ())
        if (entry := history.recovery.published_as(slot, references))
    }
    for path in sorted(changed):
        slot, edit = slots.get(published[path].key), f"{path} {listing[path].tag} {listing[path].modified}"
        if slot and (data := history.book.store.get(history.book.key(path))) is not None:
            if history.choice(slot).edit != edit:
                try:
                    picture = history.book.pictures.put(to_png(open_picture(data, path)))
                except InputError:
                    continue
                number, taken = _as_try(history, slot, picture, published[path].masks), True
                history.choose(slot, history.choice(slot).changed(kept=number, picked=True, approved=True, edit=edit))
            visible.taken.add((path, sha256(data)))
    return taken


def _as_try(history: History, slot: Slot, picture: str, masks: tuple[str, ...]) -> int:
    while not (same := [one.number for one in history.state(slot).tries if one.picture == picture]):
        history.add(slot, Try(number=history.state(slot).next_number, picture=picture, source="edited", masks=masks))
    return same[0]
