"""Fetching a book's pictures from its store, with their verdicts and how they were drawn."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from storygen import scoring
from storygen.pictures import open_picture, to_png
from storygen.pipeline.job import Job
from storygen.pipeline.ledger import Try, in_parallel
from storygen.pipeline.slots import Slot


class Gathered:
    """Writes the kept pictures into `folder` under their published names, and all other tries into `spare`."""

    def __init__(self, job: Job, folder: Path, spare: Path) -> None:
        self._job, self._slots, self._fetches = job, job.page_slots(), dict[Path, str]()
        self._kept = job.ledger.kept([*job.character_slots.values(), *self._slots.values()])
        references = {name: self._kept[slot].reading(slot) for name, slot in job.character_slots.items()}
        readings = {number: self._kept[slot].reading(slot) for number, slot in self._slots.items()}
        self._verdicts = dict(zip(readings, scoring.review(list(readings.values()), references), strict=True))

        tries = job.ledger.tries(self._slots.values())
        passed_over = [
            (number, one, one.reading(slot))
            for number, slot in self._slots.items()
            for one in tries[slot].values()
            if one.number != self._kept[slot].number
        ]
        verdicts = scoring.review([*(reading for *_, reading in passed_over), *readings.values()], references)
        others = defaultdict(list)
        for (number, one, reading), verdict in zip(passed_over, verdicts, strict=False):
            others[number].append(self._shown(spare / f"{one.picture}.png", one, reading, verdict))

        pages = []
        for number, page in enumerate(job.story.pages, 1):
            path, kept = folder / "pictures" / f"{number:03}.png", None
            if page.drawn:
                kept = self._shown(path, self._kept[self._slots[number]], readings[number], self._verdicts[number])
            elif page.picture:
                _write(path, to_png(open_picture(job.file.read_beside(page.picture), page.picture)))
                kept = scoring.Try(path)
            pages.append(scoring.SheetPage(number, page.scene, page.text, kept, others[number]))
        characters = []
        for name, slot in job.character_slots.items():
            path, reading = folder / "characters" / f"{name}.png", references[name]
            kept = self._shown(path, self._kept[slot], reading, scoring.review_reference(reading))
            character = job.story.characters[name]
            kept = replace(kept, seed=None) if character.picture else kept
            characters.append(scoring.SheetCharacter(name, character.look, kept))

        in_parallel(lambda path: _write(path, job.ledger.shelf.get_blob(self._fetches[path])), self._fetches)
        scores = scoring.book_scores({n: (readings[n], self._verdicts[n]) for n in readings}, references)
        self.sheet = scoring.Sheet(job.title, characters, pages, scores, _command(job))
        self._unmeasured = {name: why for reading in readings.values() for name, why in reading.unmeasured.items()}

    def _shown(self, path: Path, one: Try, reading: scoring.Reading, verdict: scoring.Verdict) -> scoring.Try:
        self._fetches[path] = one.picture
        masks = {name: figure.mask for name, figure in reading.figures.items()}
        return scoring.Try(path, one.number, one.seed, masks, verdict)

    def notes(self) -> list[str]:
        """For the closing summary: what failed the gate, and which of the gate's encoders could not be had."""
        judged = [(f"The reference of {one.name}", one.kept.verdict) for one in self.sheet.references]
        judged += [(f"Page {number}", verdict) for number, verdict in self._verdicts.items()]
        notes = [f"{what} needs a look: {'; '.join(found.faults)}." for what, found in judged if found and found.faults]
        encoders = {"dinov2": "DINOv2", "clip": "CLIP"}
        return notes + [
            f"Not measured with {encoders[n]}: {why}." for n, why in self._unmeasured.items() if n in encoders
        ]

    def provenance(self) -> dict[str, Any]:
        """For the manifest: what each picture was drawn from."""
        settings = next((kept.settings for kept in reversed(self._kept.values())), None)

        def describe(slot: Slot) -> dict[str, Any]:
            kept = self._kept[slot]
            found = {"prompt": slot.prompt.text, "seed": kept.seed, "try": kept.number, "sha256": kept.picture}
            return found | {"key": slot.key, "context": kept.context}

        story = self._job.story
        return {
            "settings": settings,
            "characters": {
                name: {"supplied": story.characters[name].picture, **describe(slot)}
                for name, slot in self._job.character_slots.items()
            },
            "pages": [
                {
                    "page": n,
                    "cast": page.cast,
                    "supplied": page.picture,
                    **(describe(self._slots[n]) if page.drawn else {}),
                }
                for n, page in enumerate(story.pages, 1)
            ],
        }


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _command(job: Job) -> list[str]:
    options = job.options
    flags = {
        "--out": options.out if options.out != "books" else None,
        "--model": options.model,
        "--preset": options.preset,
        "--format": ",".join(options.formats) if job.formats != {"pdf"} else None,
    }
    return [
        "storygen",
        "render",
        job.file.origin,
        *(word for pair in flags.items() if pair[1] for word in map(str, pair)),
    ]
