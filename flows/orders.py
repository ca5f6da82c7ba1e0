"""From the locations that a run was given to the books that it must make."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from prefect import get_run_logger

from storygen.errors import InputError, StorygenError
from storygen.pipeline import Job, Options, plan
from storygen.store import StoryFile, find_stories, name_clashes, open_store, stories_at

from .parameters import require_shared
from .report import Report, explain
from .runs import label, this_run

_STARTED = "storygen.started"


class Planner:
    """Reads each story file once, however many books it holds. Make a new one to see later edits."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._jobs: dict[str, dict[str, Job]] = {}

    def job(self, story: str, book: str) -> Job:
        if story not in self._jobs:
            [file] = find_stories([story], confine=True)
            self._jobs[story] = {job.name: job for job in plan(file, self._options)}
        if book not in self._jobs[story]:
            raise InputError(f"{story} no longer holds this book.")
        return self._jobs[story][book]


def fingerprint(job: Job) -> str:
    """Changes with what a page number or a reference stands for, and not with the printed text."""
    return hashlib.sha256(repr((job.prompts, [slot.key for slot in job.character_slots.values()])).encode()).hexdigest()


def _find(locations: Sequence[str], report: Report) -> list[StoryFile]:
    files: dict[str, StoryFile] = {}
    for location in locations:
        try:
            require_shared(location)
            files |= {file.url: file for file in stories_at(location, confine=True)}
        except StorygenError as error:
            report.fail("Stories", str(error))
    return list(files.values())


def _without_clashes(books: list[tuple[str, StoryFile]], report: Report) -> list[tuple[str, StoryFile]]:
    clashes = name_clashes(books)
    for name, _ in books:
        if name in clashes:
            report.fail(name, clashes[name])
    return [(name, file) for name, file in books if name not in clashes]


def take_orders(locations: Sequence[str], options: Options, report: Report) -> dict[str, Job]:
    """The job of each sound book, by name. The rest are reported, and do not stop these.

    A request to redraw is recorded in the store here, once: a run that resumes after a crash must not repeat it.
    """
    try:
        require_shared(options.out)
        open_store(options.out).check()
    except StorygenError as error:
        report.fail("Store", str(error))
        return {}

    books, jobs = [], {}
    for _, file in _without_clashes([(file.name, file) for file in _find(locations, report)], report):
        try:
            for job in plan(file, options):
                books.append((job.name, file))
                jobs[job.name] = job
        except Exception as error:
            report.fail(file.name, explain(error))

    orders, requested = {}, options != without_requests(options) and _STARTED not in this_run().labels
    for name, _ in _without_clashes(books, report):
        try:
            for notice in jobs[name].notices:
                get_run_logger().warning("%s", notice)
            if requested:
                jobs[name].start()
            orders[name] = replace(jobs[name], options=without_requests(options))
        except Exception as error:
            report.fail(name, explain(error))
    label(_STARTED, "yes")
    return orders


def without_requests(options: Options) -> Options:
    return replace(options, redraw=(), fresh=False)
