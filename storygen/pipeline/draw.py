"""Filling a book's open slots: a first try for each, more for those that fail the gate, and the best is kept."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from storygen.errors import InputError
from storygen.pictures import to_png
from storygen.pipeline.easel import Easel
from storygen.pipeline.job import Job
from storygen.pipeline.ledger import Try, in_parallel
from storygen.pipeline.slots import Slot
from storygen.pipeline.studio import Studio
from storygen.pipeline.values import OnProgress

if TYPE_CHECKING:
    from storygen.scoring import Reading, Verdict

REDRAW_SHARE = 0.3
"""Extra pictures for each page drawn, at most. A small job still gets `redraws` of them."""


def draw(job: Job, studio: Studio, pages: Sequence[int] | None = None, progress: OnProgress | None = None) -> int:
    """Draw the missing references, then the missing ones of `pages` (default: all). Returns the pictures drawn."""
    from storygen.scoring import review, review_reference

    def wanted() -> list[int]:
        return [page for page in job.missing_pages() if pages is None or page in pages]

    ledger, characters = job.ledger, job.story.characters
    names = job.missing_references()
    easel = Easel(job, studio, progress, sum(not characters[name].picture for name in names) + len(wanted()))
    for name in names:
        slot, character = job.character_slots[name], characters[name]
        if character.picture:
            choice = ledger.choices([slot])[slot]
            adopted = easel.adopt(slot, choice.first, character.picture)
            ledger.choose(slot, replace(choice, kept=adopted.number, picture=adopted.picture))
        else:
            redraws = job.redraws if character.seed is None else 0  # A seed is the author's pick.
            _settle(easel, "references", {slot: None}, lambda tries: list(map(review_reference, tries)), redraws)

    slots = job.page_slots()
    if unsettled := {slots[page]: page for page in wanted()}:
        references = {
            slot.cast[0]: kept.reading(slot) for slot, kept in ledger.kept(job.character_slots.values()).items()
        }
        others = [kept.reading(slot) for slot, kept in ledger.kept(slots.values()).items() if slot not in unsettled]
        _settle(easel, "pages", unsettled, lambda tries: review(tries + others, references)[: len(tries)], job.redraws)
    return easel.drawn


def _settle(
    easel: Easel,
    stage: str,
    pages: Mapping[Slot, int | None],
    review: Callable[[list[Reading]], list[Verdict]],
    redraws: int,
) -> None:
    """Stored tries count as made, so a run that was cut short goes on where it stopped."""
    from storygen.scoring import worst

    ledger, slots = easel.job.ledger, list(pages)
    choices = ledger.choices(slots)
    tries = {
        slot: [one for number, one in stored.items() if number >= choices[slot].first]
        for slot, stored in ledger.tries(slots).items()
    }

    def try_again(stage: str, chosen: list[Slot]) -> None:
        numbers = {slot: tries[slot][-1].number + 1 if tries[slot] else choices[slot].first for slot in chosen}
        orders = {
            easel.request(slot, slot.seed_for(number - choices[slot].origin), pages[slot]): (slot, number)
            for slot, number in numbers.items()
        }
        for slot, stored in easel.draw(stage, orders, extra=sum(bool(tries[slot]) for slot in chosen)):
            tries[slot].append(stored)

    def best_tries() -> list[tuple[Verdict, Try]]:
        verdicts = iter(review([one.reading(slot) for slot in slots for one in tries[slot]]))
        judged = [[(next(verdicts), one) for one in tries[slot]] for slot in slots]
        return [max(each, key=lambda pair: (pair[0].passed, pair[0].score)) for each in judged]

    if untried := [slot for slot in slots if not tries[slot]]:
        try_again(stage, untried)
    allowed = len(slots) + max(redraws, int(REDRAW_SHARE * len(slots)))
    while True:
        best = best_tries()
        eligible = [index for index, slot in enumerate(slots) if len(tries[slot]) <= redraws]
        again = worst([verdict for verdict, _ in best], eligible, allowed - sum(map(len, tries.values())))
        if not again:
            break
        try_again("redraws", [slots[index] for index in again])

    def keep(index: int) -> None:
        slot, (verdict, kept) = slots[index], best[index]
        failed_with = None if verdict.passed or pages[slot] is None else redraws
        ledger.choose(slot, replace(choices[slot], kept=kept.number, picture=kept.picture, failed_with=failed_with))

    in_parallel(keep, range(len(slots)))


def draw_candidates(job: Job, studio: Studio, count: int, progress: OnProgress | None = None) -> list[str]:
    """Draw `count` references for each character that has no picture. Returns where they are, named by their seeds."""
    slots = [slot for name, slot in job.character_slots.items() if not job.story.characters[name].picture]
    if not slots:
        raise InputError(f"{job.file.origin} has no character for the model to draw.")
    store = job.ledger.shelf.store
    store.check()
    easel, locations = Easel(job, studio, progress, count * len(slots)), []
    requests = [easel.request(slot, slot.seed_for(attempt), None) for slot in slots for attempt in range(count)]
    for drawing in easel.painter.draw(requests):
        key = f"{job.name}/candidates/{drawing.request.prompt.subjects[0].name}-seed-{drawing.request.seed}.png"
        store.put(key, to_png(drawing.picture.image))
        locations.append(store.locate(key))
    return locations
