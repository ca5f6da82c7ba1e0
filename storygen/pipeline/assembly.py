"""From stored pictures to a published book. No model is loaded."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

from storygen.book import Art, lay_out, write_book
from storygen.errors import StorygenError
from storygen.pipeline.job import Job
from storygen.pipeline.values import Book


def published(job: Job, drawn: int = 0) -> Book:
    """The book that is in the store now."""
    shelf = job.ledger.shelf
    if (manifest := shelf.manifest()) is None:
        raise StorygenError(f"{shelf.location} has not been published. Render its story.")
    return Book(
        name=job.name,
        title=manifest["title"],
        location=shelf.location,
        files=(*manifest["files"], "manifest.json"),
        pages=len(manifest["pages"]),
        score=manifest["score"],
        flagged=tuple(manifest["flagged"]),
        notes=tuple(manifest["notes"]),
        drawn=drawn,
    )


def assemble(job: Job, drawn: int = 0) -> Book:
    from storygen.pipeline.gathering import Gathered
    from storygen.scoring import write_report

    if missing := [*job.missing_references(), *(f"page {page}" for page in job.missing_pages())]:
        raise StorygenError(f"{job.name} has no picture yet for {', '.join(missing[:10])}. Render it again.")
    story, shelf, inputs, formats, layout = job.story, job.ledger.shelf, job.inputs(), job.formats, job.layout
    previous = shelf.manifest()
    if previous and previous["inputs"] == inputs and not formats >= set(previous["formats"]):
        formats |= set(previous["formats"])  # They are still true of the story, so they stay.
        layout = lay_out(job.manuscript, story.template, job.file.read_beside, sorted(formats))

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "book")
        gathered = Gathered(job, folder, Path(scratch, "tries"))
        art = [Art(page.kept.picture, page.kept.masks) if page.kept else None for page in gathered.sheet.pages]
        references = {one.name: Art(one.kept.picture, one.kept.masks) for one in gathered.sheet.references}
        notes = write_book(layout, art, references, sorted(formats), folder, job.upscaler)
        scores = gathered.sheet.scores
        (folder / "scores.json").write_text(json.dumps(scores, indent=2, ensure_ascii=False) + "\n", "utf-8")
        write_report(gathered.sheet, folder / "report.html")
        manifest: dict[str, Any] = {
            "title": story.title,
            "inputs": inputs,
            "formats": sorted(formats),
            "score": scores["score"],
            "flagged": scores["flagged"],
            "notes": notes + gathered.notes(),
            "model": job.options.model or story.model or job.source.name,
            "preset": job.preset,
            "generation": story.generation.model_dump(mode="json", exclude={"preset"}),
            **gathered.provenance(),
        }
        files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
        shelf.publish(files, manifest)
    return published(job, drawn)
