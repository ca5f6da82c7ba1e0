"""The Python API, which `import storygen` offers."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from typing import Any

from storygen.errors import InputError
from storygen.pipeline import (
    Book,
    Current,
    Job,
    OnProgress,
    Options,
    Progress,
    Target,
    check_all,
    open_book,
    plan,
    render_all,
    survey_file,
)
from storygen.store import Freed, Location, download, find_stories, link, list_books, open_store, prune, remove, using

__all__ = [
    "Book",
    "Freed",
    "Progress",
    "approve",
    "check",
    "download",
    "link",
    "list_books",
    "pick",
    "prune",
    "redraw",
    "remove",
    "render",
]


def check(*stories: Location, options: Options | None = None) -> list[Job]:
    """Validate story files or folders without loading a model. Raises InputError with every problem, one a line."""
    return check_all(
        find_stories([os.fspath(story) for story in stories]), lambda file: plan(file, options or Options())
    )


def survey(stories: Sequence[Location], options: Options) -> list[Job | Current]:
    """As `check`, but a story whose book is up to date is not read again."""
    return check_all(find_stories([os.fspath(story) for story in stories]), lambda file: survey_file(file, options))


def render(
    *stories: Location,
    out: Location = "books",
    model: Location | None = None,
    preset: str | None = None,
    formats: Sequence[str] = (),
    drop_formats: Sequence[str] = (),
    redraw: Sequence[Target] = (),
    keep: Mapping[Any, int] | None = None,
    approve: Sequence[Target] = (),
    fresh: bool = False,
    replace: bool = False,
    device: str | None = None,
    progress: OnProgress | None = None,
) -> list[Book]:
    """Make a book from each story, as `storygen render` does. All are checked before any is drawn."""
    options = _options(
        out,
        model,
        preset,
        formats=_listed(formats),
        drop_formats=_listed(drop_formats),
        redraw=_listed(redraw),
        keep=tuple((keep or {}).items()),
        approve=_listed(approve),
        fresh=fresh,
        replace=replace,
        device=device,
    )
    books = []
    with closing(render_all(survey(stories, options), options.out, lambda: nullcontext(progress))) as results:
        for _, result in results:
            if not isinstance(result, Book):
                raise result
            books.append(result)
    return books


def pick(
    story: Location,
    target: Target,
    number: int,
    *,
    out: Location = "books",
    model: Location | None = None,
    preset: str | None = None,
) -> None:
    """Keep a stored try of a page, or of a character's reference. The next render publishes it."""
    _decide(story, _options(out, model, preset, keep=((target, number),)))


def approve(
    story: Location,
    target: Target,
    *,
    out: Location = "books",
    model: Location | None = None,
    preset: str | None = None,
) -> None:
    """Accept the kept picture, whatever the gate says. From the next render it is not flagged or left out."""
    _decide(story, _options(out, model, preset, approve=(target,)))


def redraw(
    story: Location,
    target: Target,
    *,
    out: Location = "books",
    model: Location | None = None,
    preset: str | None = None,
) -> None:
    """Ask for a new picture, which the next render draws."""
    _decide(story, _options(out, model, preset, redraw=(target,)))


def _decide(story: Location, options: Options) -> None:
    jobs = check(story, options=options)
    if len(jobs) > 1:
        raise InputError(f"{os.fspath(story)} holds {len(jobs)} stories. Name a file that holds one.")
    with using(open_store(options.out), [jobs[0].name]):
        open_book(jobs[0])


def _options(out: Location, model: Location | None, preset: str | None, **others: Any) -> Options:
    return Options(os.fspath(out), None if model is None else os.fspath(model), preset, **others)


def _listed(values: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(values.split(",") if isinstance(values, str) else values)
