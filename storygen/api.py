"""The Python API, which `import storygen` offers."""

import os
from collections.abc import Mapping, Sequence

from storygen.errors import InputError
from storygen.pipeline import Book, Job, OnProgress, Options, Progress, Studio, plan, render_job
from storygen.store import download, find_stories, link, list_books, name_clashes

__all__ = ["Book", "Progress", "check", "download", "link", "list_books", "render"]

Location = str | os.PathLike[str]


def check(*stories: Location, options: Options | None = None) -> list[Job]:
    """Validate story files or folders without loading a model. Raises InputError with every problem, one a line."""
    jobs, problems = [], []
    for file in find_stories([os.fspath(story) for story in stories]):
        try:
            jobs += plan(file, options or Options())
        except InputError as error:
            problems.append(str(error))
    problems += name_clashes([(job.name, job.file) for job in jobs]).values()
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
    return jobs


def render(
    *stories: Location,
    out: Location = "books",
    model: Location | None = None,
    preset: str | None = None,
    formats: Sequence[str] = ("pdf",),
    redraw: Sequence[int] = (),
    keep: Mapping[int, int] | None = None,
    fresh: bool = False,
    progress: OnProgress | None = None,
) -> list[Book]:
    """Make a book from each story, as `storygen render` does. All are checked before any is drawn."""
    options = Options(
        out=os.fspath(out),
        model=None if model is None else os.fspath(model),
        preset=preset,
        formats=tuple(formats.split(",") if isinstance(formats, str) else formats),
        redraw=tuple(redraw),
        keep=tuple((keep or {}).items()),
        fresh=fresh,
    )
    studio = Studio()
    return [render_job(job, studio, progress) for job in check(*stories, options=options)]
