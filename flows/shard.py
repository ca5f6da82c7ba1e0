"""The flow that a GPU worker runs for a batch: one model load, and some pages of one or more books."""

from functools import partial
from typing import Any

from prefect import flow, get_run_logger
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed

from storygen.errors import InputError, ModelError
from storygen.pipeline import LoadedModels, Options, open_part
from storygen.store import open_store, using

from .intake import Planner, fingerprint
from .parameters import Device, Model, Out, Preset
from .report import Bar, explain
from .runs import label, step
from .splitting import Piece
from .watchdog import watchdog

HOPELESS = "storygen.failed."
"""With a book's name, the label by which a shard tells its batch why that book is not worth another attempt."""


@flow(name="storygen-shard", persist_result=False)
def draw_shard(
    pieces: list[Piece], out: Out, model: Model = None, preset: Preset = None, device: Device = None
) -> State[Any]:
    """Draws and scores pages for a batch, which submits it. Pictures that the store holds are not drawn again."""
    from storygen.pipeline.settling import draw

    planner = Planner(Options(out=out, model=model, preset=preset, device=device))
    models, logger = LoadedModels(), get_run_logger()
    drawn, failures = 0, []
    with watchdog() as progressed, using(open_store(out), [piece.book for piece in pieces]):
        bar = Bar(progressed)
        for piece in pieces:
            progressed()
            try:
                job = planner.job(piece.story, piece.book)
                if fingerprint(job) != piece.fingerprint:
                    # Its page numbers may have moved, and every shard of the book would draw the new references.
                    logger.warning("%s or its model is not as the batch saw it, so it will plan again.", piece.story)
                    continue
                drawn += step("draw", job.name, partial(draw, open_part(job), models, piece.pages, bar.follow))
            except Exception as error:
                failures.append(f"{piece.book}: {explain(error)}")
                if isinstance(error, InputError | ModelError):
                    label(HOPELESS + piece.book, str(error))
    return Failed(message="\n".join(failures)) if failures else Completed(message=f"Pictures drawn: {drawn}.")
