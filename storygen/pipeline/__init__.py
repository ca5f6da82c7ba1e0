"""The stages in order: plan, draw, assemble. The CLI and the flows both call these. Only drawing imports torch."""

from storygen.pipeline.assembly import assemble, published
from storygen.pipeline.draw import draw, draw_candidates
from storygen.pipeline.job import Job
from storygen.pipeline.planning import plan
from storygen.pipeline.studio import Studio
from storygen.pipeline.values import Book, OnProgress, Options, Progress

__all__ = [
    "Book",
    "Job",
    "OnProgress",
    "Options",
    "Progress",
    "Studio",
    "assemble",
    "draw",
    "draw_candidates",
    "plan",
    "published",
    "render_job",
]


def render_job(job: Job, studio: Studio, progress: OnProgress | None = None) -> Book:
    """Make one book in this process, doing only what its store lacks."""
    if job.up_to_date():
        return published(job)
    job.start()
    drawn = draw(job, studio, progress=progress)
    if progress:
        progress(Progress(job.name, "assembling", drawn, drawn))
    return assemble(job, drawn)
