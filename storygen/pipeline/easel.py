"""Drawing tries for one book's slots: each is measured and stored before the next batch begins."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING

from storygen.pictures import open_picture, to_png
from storygen.pipeline.job import Job
from storygen.pipeline.ledger import Try
from storygen.pipeline.slots import Slot
from storygen.pipeline.studio import Studio
from storygen.pipeline.values import OnProgress, Progress

if TYPE_CHECKING:
    from storygen.drawing.identity import Reference
    from storygen.drawing.painter import Painter, Request
    from storygen.records import Picture

_NEIGHBOURS = 12  # On each side: more scenes than fit in a prompt.


class Easel:
    def __init__(self, job: Job, studio: Studio, progress: OnProgress | None, expected: int) -> None:
        self.job, self._studio, self._progress = job, studio, progress
        self.drawn, self._done, self._total, self.stage = 0, 0.0, expected, "references"
        self._references: dict[str, Reference] = {}

    @cached_property
    def painter(self) -> Painter:
        if self._progress:
            self._progress(Progress(self.job.name, "loading", 0, self._total))
        return self._studio.painter(self.job, self._total, self._advance)

    def _advance(self, done: float) -> None:
        self._done += done
        if self._progress:
            self._progress(Progress(self.job.name, self.stage, min(self._done, self._total), self._total))

    def request(self, slot: Slot, seed: int, page: int | None) -> Request:
        """For a page or, without one, a reference."""
        job, model = self.job, self.painter.model  # First, so that progress is told before the slow imports.
        from storygen.drawing.painter import Request

        aspect = (page and job.layout.aspects[page - 1]) or 1.0
        size = job.story.generation.size or model.size_for(aspect)
        if page is None:
            return Request(slot.prompt, seed, size)
        # Scenes of another cast would bring its characters into the prompt.
        alike = {n: prompt.scene for n, prompt in job.prompts.items() if prompt.subjects == slot.prompt.subjects}
        before = tuple(scene for n, scene in alike.items() if n < page)[-_NEIGHBOURS:]
        after = tuple(scene for n, scene in alike.items() if n > page)[:_NEIGHBOURS]
        return Request(slot.prompt, seed, size, tuple(map(self._reference, slot.cast)), before, after)

    def draw(self, stage: str, orders: Mapping[Request, tuple[Slot, int]], extra: int = 0) -> list[tuple[Slot, Try]]:
        """Draw each request as its slot's try of that number. `extra` of them were not expected."""
        self.stage, self._total, stored = stage, self._total + extra, []
        with ThreadPoolExecutor() as pool:
            for batch in self.painter.draw_batches(list(orders)):
                storing = []
                for drawing in batch:
                    slot, number = orders[drawing.request]
                    store = self._measured(slot, number, drawing.request.seed, drawing.picture, drawing.window)
                    storing.append((slot, pool.submit(store)))
                stored += [(slot, future.result()) for slot, future in storing]
                self.drawn += len(batch)
        return stored

    def adopt(self, slot: Slot, number: int, name: str) -> Try:
        """Store the author's own picture as a reference, with the character found in it."""
        picture = self.painter.locate(slot.prompt, open_picture(self.job.file.read_beside(name), name), slot.seed)
        return self._measured(slot, number, slot.seed, picture, [])()

    def _measured(self, slot: Slot, number: int, seed: int, picture: Picture, window: list[str]) -> Callable[[], Try]:
        """Measure a picture on the device now. The result stores it, and may run beside the next measurement."""
        ledger, settings = self.job.ledger, asdict(self.painter.settings)
        reading = self._studio.scorer.measure(picture, slot.prompt).to_json()

        def store() -> Try:
            blob = ledger.shelf.put_blob(to_png(picture.image))
            return ledger.add(slot, Try(number, blob, seed, slot.cast, window, settings, reading))

        return store

    def _reference(self, name: str) -> Reference:
        from storygen.drawing.identity import Reference

        if name not in self._references:
            job = self.job
            ((slot, kept),) = job.ledger.kept([job.character_slots[name]]).items()
            image = open_picture(job.ledger.shelf.get_blob(kept.picture), name)
            self._references[name] = Reference(slot.prompt, image, kept.seed, not job.story.characters[name].picture)
        return self._references[name]
