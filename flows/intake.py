"""From the locations that a run was given to the books that it must make."""

from collections.abc import Sequence
from dataclasses import replace

from prefect import get_run_logger

from storygen.errors import InputError, StorygenError
from storygen.parallel import in_parallel
from storygen.pipeline import Current, Job, Options, open_book, plan, survey_file
from storygen.pipeline.rendering import BOOKS_AT_ONCE, STORIES_AT_ONCE
from storygen.pipeline.slots import digest, page_slots, reference_slots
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
    references = {name: slot.key for name, slot in reference_slots(job).items()}
    return digest(
        list(references.values()), {n: slot.key for n, slot in page_slots(job, references, job.prompts).items()}
    )


def _find(locations: Sequence[str], report: Report) -> list[StoryFile]:
    files: dict[str, StoryFile] = {}
    for location in locations:
        try:
            require_shared(location)
            files |= {file.url: file for file in stories_at(location, confine=True)}
        except StorygenError as error:
            report.fail("Stories", str(error))
    return list(files.values())


def _clashing(books: list[tuple[str, StoryFile]], report: Report) -> set[str]:
    clashes = name_clashes(books)
    for name, _ in books:
        if name in clashes:
            report.fail(name, clashes[name])
    return set(clashes)


def find_jobs(locations: Sequence[str], options: Options, report: Report) -> list[Job]:
    """The job of each sound book that is not up to date. The rest are reported, and do not stop these."""
    try:
        require_shared(options.out)
        open_store(options.out).check()
    except StorygenError as error:
        report.fail("Store", str(error))
        return []

    def survey(file: StoryFile) -> list[Job | Current]:
        try:
            return survey_file(file, options)
        except Exception as error:
            report.fail(file.name, explain(error))
            return []

    files = _find(locations, report)
    clashing = _clashing([(file.name, file) for file in files], report)
    found = in_parallel(survey, (file for file in files if file.name not in clashing), STORIES_AT_ONCE)
    books = [book for some in found for book in some]
    clashing = _clashing([(book.name, book.file) for book in books], report)
    books = [book for book in books if book.name not in clashing]
    report.unchanged += [book.book for book in books if isinstance(book, Current)]
    jobs = [book for book in books if isinstance(book, Job)]
    for notice in (notice for job in jobs for notice in job.notices):
        get_run_logger().warning("%s", notice)
    return jobs


def store_requests(jobs: list[Job], report: Report) -> list[Job]:
    """Store requests to redraw, once: a run that resumes after a crash must not repeat them. Call it inside a run."""
    repeated = _STARTED in this_run().labels

    def start(job: Job) -> Job | None:
        try:
            if job.options.has_requests and not repeated:
                open_book(job)
        except Exception as error:
            report.fail(job.name, explain(error))
            return None
        return replace(job, options=job.options.without_requests())

    started = in_parallel(start, jobs, BOOKS_AT_ONCE)
    label(_STARTED, "yes")
    return [job for job in started if job]
