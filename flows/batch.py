"""The flow for many stories: it plans and assembles on a CPU worker, and has GPU workers draw.

The store is the only record of progress. Each round asks it what is still missing and submits shards for that, so a
crashed shard, an edited story and a resumed batch all need the same thing: another round.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any
from uuid import UUID, uuid4

import httpx
from prefect import flow, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.deployments import run_deployment
from pydantic import Field

from storygen.errors import StoreError
from storygen.pipeline import Job, Options, assemble, published

from .automations import ATTEMPTS
from .orders import Planner, fingerprint, take_orders, without_requests
from .parameters import Formats, Fresh, Model, Out, Preset
from .report import Bar, Report, explain
from .runs import has_live_children, read_runs, step
from .shard import HOPELESS, draw_shard
from .shards import Need, Piece, make_shards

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
) -> State[Any]:
    """Makes a book of every story that is new or has changed. A bad story fails alone."""
    while has_live_children():  # This run crashed and has resumed, while its shards went on drawing.
        time.sleep(POLL_SECONDS)
    options, report = Options(out=out, model=model, preset=preset, formats=formats, fresh=fresh), Report()
    Batch(take_orders(stories, options, report), without_requests(options), report).run(shard_pages)
    return report.finish()


class Batch:
    def __init__(self, orders: dict[str, Job], options: Options, report: Report) -> None:
        self._open = dict(orders)
        self._options = options
        self._report = report
        self._setbacks: dict[str, str] = {}
        self._bar = Bar()

    def run(self, shard_pages: int) -> None:
        for attempt in range(1, ATTEMPTS + 1):
            needs = self._advance(self._open, reread=attempt > 1)
            # At the last attempt each book is alone, so one that kills its process takes no other with it.
            self._draw(make_shards(needs, shard_pages, share=attempt < ATTEMPTS))
        for name in list(self._open):
            self._fail(name, f"Gave up after {ATTEMPTS} attempts: {self._setbacks.get(name, _NO_TRACE)}")
        self._bar.show(1, 1, "Finished")

    def _fail(self, name: str, message: str) -> None:
        if self._open.pop(name, None):
            self._report.fail(name, message)

    def _advance(self, names: Iterable[str], *, reread: bool) -> list[Need]:
        """Finish each of these books that can be, from its story as it is now. Returns what the others lack."""
        planner, needs = Planner(self._options), []
        for name in [name for name in names if name in self._open]:
            try:
                if reread:
                    self._open[name] = planner.job(self._open[name].file.url, name)
                job = self._open[name]
                if job.up_to_date():
                    self._report.unchanged.append(published(job))
                elif need := _need(job):
                    needs.append(need)
                    continue
                else:
                    self._report.made.append(step("assemble", name, partial(assemble, job)))
                del self._open[name]
            except StoreError as error:
                self._setbacks[name] = str(error)
            except Exception as error:
                self._fail(name, explain(error))
        return needs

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
            self._advance(sorted(busy - _books(left)), reread=True)
            busy, done = _books(left), total - sum(map(_size, left))
            self._bar.show(done, total, f"{done} of {total} pages")
            if busy:
                time.sleep(POLL_SECONDS)

    def _release(self, waiting: dict[UUID, list[Piece]], running: dict[UUID, list[Piece]]) -> None:
        """Submit the shards that can start, and drop those whose references are not coming in this round."""
        for key, shard in list(waiting.items()):
            if self._may_start(shard[0]):
                running[self._submit(shard, key)] = shard
                del waiting[key]
            elif shard[0].book not in _books(running.values()):
                del waiting[key]

    def _may_start(self, piece: Piece) -> bool:
        with suppress(StoreError):
            return not piece.follows or (piece.book in self._open and not self._open[piece.book].missing_references())
        return False

    def _submit(self, shard: list[Piece], key: UUID) -> UUID:
        shared = {name: getattr(self._options, name) for name in ("out", "model", "preset", "formats")}
        run: Any = run_deployment(
            f"{draw_shard.name}/gpu",
            parameters={"pieces": [piece.model_dump() for piece in shard], **shared},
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


def _need(job: Job) -> Need | None:
    pages, references = job.missing_pages(), job.missing_references()
    piece = Piece(story=job.file.url, book=job.name, fingerprint=fingerprint(job), pages=pages)
    return Need(piece, len(references), job.source, job.divisible) if pages or references else None


def _books(shards: Iterable[list[Piece]]) -> set[str]:
    return {piece.book for shard in shards for piece in shard}


def _size(shard: list[Piece]) -> int:
    return sum(len(piece.pages) for piece in shard)
