"""The flow for many stories: it plans and assembles on a CPU worker, and has GPU workers draw.

The store is the only record of progress. Each round asks it what is still missing and submits shards for that, so a
crashed shard, an edited story and a resumed batch all need the same thing: another round.
"""

import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from typing import Annotated, Any
from uuid import UUID, uuid4

import httpx
from prefect import flow, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.deployments import run_deployment
from pydantic import Field

from storygen.errors import NewerFormatError, StoreError
from storygen.parallel import in_parallel
from storygen.pipeline import Book, History, Job, LoadedModels, Options, finish, open_book, open_part
from storygen.pipeline.rendering import BOOKS_AT_ONCE
from storygen.store import Run, open_store, using

from .automations import ATTEMPTS
from .intake import Planner, find_jobs, fingerprint, store_requests
from .parameters import Device, DropFormats, Formats, Fresh, Model, Out, Preset, Replace
from .report import Bar, Report, explain
from .runs import has_live_children, read_runs, step
from .shard import HOPELESS, draw_shard
from .splitting import Need, Piece, make_shards

POLL_SECONDS = 2.0
_NO_TRACE = "its pictures are not in the store. Does the story keep changing, or a worker see another store or model?"


@flow(name="storygen-batch", persist_result=False)
def render_batch(
    stories: Annotated[list[str], Field(min_length=1, description="Story files or folders: s3:// or absolute paths.")],
    out: Out,
    model: Model = None,
    preset: Preset = None,
    formats: Formats = ("pdf",),
    fresh: Fresh = False,
    shard_pages: Annotated[int, Field(ge=1, description="The fewest pictures that repay loading the model.")] = 16,
    drop_formats: DropFormats = (),
    replace: Replace = False,
    device: Device = None,
) -> State[Any]:
    """Makes a book of every story that is new or has changed. A bad story fails alone."""
    while has_live_children():  # This run crashed and has resumed, while its shards went on drawing.
        time.sleep(POLL_SECONDS)
    options, report = Options(out, model, preset, formats, drop_formats, replace, fresh=fresh), Report()
    bar = Bar()
    if jobs := find_jobs(stories, options, report):
        with using(open_store(out), [job.name for job in jobs]) as run:
            pool = ThreadPoolExecutor(BOOKS_AT_ONCE)
            try:
                Batch(store_requests(jobs, report), options.without_requests(), device, run, pool, report, bar).make(
                    shard_pages
                )
            finally:
                pool.shutdown(cancel_futures=True)
    bar.show(1, 1, "Finished")
    return report.finish()


class Batch:
    """Books are assembled in `pool`, so that submitting shards never waits for them."""

    def __init__(
        self,
        jobs: list[Job],
        options: Options,
        device: str | None,
        run: Run,
        pool: ThreadPoolExecutor,
        report: Report,
        bar: Bar,
    ) -> None:
        self._open = {job.name: job for job in jobs}
        self._options, self._run, self._pool, self._report, self._bar = options, run, pool, report, bar
        self._device = device  # The shards' device. This worker may have none of that kind.
        self._models = LoadedModels()  # Only for measurements that are missing.
        self._assembling: dict[str, Future[Book]] = {}
        self._setbacks: dict[str, str] = {}

    def make(self, shard_pages: int) -> None:
        for attempt in range(1, ATTEMPTS + 1):
            needs, drawn = self._survey(self._open, reread=attempt > 1)
            self._start_assembling(drawn)
            # At the last attempt each book is alone, so one that kills its process takes no other with it.
            self._draw(make_shards(needs, shard_pages, share=attempt < ATTEMPTS))
            self._await_assembly()
        for name in list(self._open):
            self._fail(name, f"Gave up after {ATTEMPTS} attempts: {self._setbacks.get(name, _NO_TRACE)}")

    def _fail(self, name: str, message: str) -> None:
        if self._open.pop(name, None):
            self._report.fail(name, message)

    def _blame(self, name: str, error: Exception) -> None:
        """Trouble with the store may pass, so that book stays open for another attempt."""
        if isinstance(error, StoreError) and not isinstance(error, NewerFormatError):
            self._setbacks[name] = str(error)
        else:
            self._fail(name, explain(error))

    def _survey(self, names: Iterable[str], *, reread: bool) -> tuple[list[Need], list[Job]]:
        """What these books lack, from their stories as they are now, and the jobs of those that lack nothing."""
        planner = Planner(self._options)

        def look(name: str) -> Need | Job | None:
            try:
                if reread:
                    self._open[name] = planner.job(self._open[name].file.url, name)
                return _need(open_book(self._open[name])[0]) or self._open[name]
            except Exception as error:
                self._blame(name, error)
                return None

        found = in_parallel(look, [name for name in names if name in self._open], 2 * BOOKS_AT_ONCE)
        return [one for one in found if isinstance(one, Need)], [one for one in found if isinstance(one, Job)]

    def _start_assembling(self, jobs: list[Job]) -> None:
        def assemble(job: Job) -> Book:
            return step("assemble", job.name, lambda: finish(*open_book(job), self._models, self._run))

        self._assembling |= {job.name: self._pool.submit(copy_context().run, partial(assemble, job)) for job in jobs}

    def _await_assembly(self) -> None:
        for name in list(self._assembling):
            try:
                self._report.made.append(self._assembling.pop(name).result())
                del self._open[name]
            except Exception as error:
                self._blame(name, error)

    def _draw(self, shards: list[list[Piece]]) -> None:
        """Run one round of shards, finishing each book as soon as its last shard ends."""
        waiting, running = {uuid4(): shard for shard in shards}, dict[UUID, list[Piece]]()
        busy, total = _books(shards), sum(map(_size, shards))
        while busy:
            try:
                self._collect(running)
                self._release(waiting, running)
            except httpx.HTTPError as error:
                if isinstance(error, httpx.HTTPStatusError) and not error.response.is_server_error:
                    raise
                get_run_logger().warning("The Prefect server is not answering. Trying again.")
            left = [*waiting.values(), *running.values()]
            if ended := sorted(busy - _books(left)):
                self._start_assembling(self._survey(ended, reread=True)[1])
            busy, done = _books(left), total - sum(map(_size, left))
            self._bar.show(done, total, f"{done} of {total} pages")
            if busy:
                time.sleep(POLL_SECONDS)

    def _release(self, waiting: dict[UUID, list[Piece]], running: dict[UUID, list[Piece]]) -> None:
        """Submit the shards that can start, and drop those whose references or opening are not coming in this round."""
        has_opening = cache(self._has_opening)
        for key, shard in list(waiting.items()):
            if not shard[0].follows or has_opening(shard[0].book):
                running[self._submit(shard, key)] = shard
                del waiting[key]
            elif shard[0].book not in _books(running.values()):
                del waiting[key]

    def _has_opening(self, name: str) -> bool:
        with suppress(StoreError):
            if job := self._open.get(name):
                history = open_part(job)
                return not (history.missing_references() or (job.learns and history.missing_pages(job.opening)))
        return False

    def _submit(self, shard: list[Piece], key: UUID) -> UUID:
        shared = {name: getattr(self._options, name) for name in ("out", "model", "preset")}
        run: Any = run_deployment(
            f"{draw_shard.name}/gpu",
            parameters={"pieces": [piece.model_dump() for piece in shard], "device": self._device, **shared},
            timeout=0,
            idempotency_key=str(key),
        )
        get_run_logger().info("Shard %s will draw %d pages of %s.", run.name, _size(shard), ", ".join(_books([shard])))
        return UUID(str(run.id))

    def _collect(self, running: dict[UUID, list[Piece]]) -> None:
        """Take the shards that have ended out of `running`, and note what went wrong in them."""
        runs = read_runs(list(running))
        for run_id in list(running):
            run = runs.get(run_id)
            if run is None or (run.state and run.state.is_final()):
                for piece in running.pop(run_id):
                    self._note(piece.book, run)

    def _note(self, name: str, run: FlowRun | None) -> None:
        if run is None or run.state is None or run.state.is_cancelled():
            self._fail(name, "Its shard was cancelled or deleted. Run the batch again to finish it.")
        elif cause := run.labels.get(HOPELESS + name):
            self._fail(name, str(cause))
        elif not run.state.is_completed():
            self._setbacks[name] = f"shard {run.name} {str(run.state.name).lower()}: {run.state.message}"
            get_run_logger().warning("%s: %s", name, self._setbacks[name])


def _need(history: History) -> Need | None:
    job, pages, references = history.job, history.missing_pages(), history.missing_references()
    if not (pages or references):
        return None
    piece = Piece(story=job.file.url, book=job.name, fingerprint=fingerprint(job), pages=pages)
    opening = frozenset(pages).intersection(job.opening if job.learns else ())
    return Need(piece, len(references), job.recipe.source, job.divisible, opening)


def _books(shards: Iterable[list[Piece]]) -> set[str]:
    return {piece.book for shard in shards for piece in shard}


def _size(shard: list[Piece]) -> int:
    return sum(len(piece.pages) for piece in shard)
