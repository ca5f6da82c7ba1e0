"""The flow that a GPU worker runs for a batch: one model load, and some pages of one or more books."""

from functools import partial
from typing import Any

from prefect import flow, get_run_logger
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed

from storygen.errors import InputError, ModelError
from storygen.pipeline import Options, Studio, draw

from .orders import Planner, fingerprint
from .parameters import Formats, Model, Out, Preset
from .report import Bar, explain
from .runs import label, step
from .shards import Piece

HOPELESS = "storygen.failed."
"""With a book's name, the label by which a shard tells its batch why that book is not worth another attempt."""


@flow(name="storygen-shard", persist_result=False)
def draw_shard(
    pieces: list[Piece], out: Out, model: Model = None, preset: Preset = None, formats: Formats = ("pdf",)
) -> State[Any]:
    """Draws and scores pages for a batch, which submits it. Pictures that the store holds are not drawn again."""
    planner = Planner(Options(out=out, model=model, preset=preset, formats=formats))
    studio, bar, logger = Studio(), Bar(), get_run_logger()
    drawn, failures = 0, []
    for piece in pieces:
        try:
            job = planner.job(piece.story, piece.book)
            if fingerprint(job) != piece.fingerprint:
                # Its page numbers may have moved, and every shard of the book would draw the new references.
                logger.warning("%s or its model is not as the batch saw it, so the batch will plan again.", piece.story)
                continue
            drawn += step("draw", job.name, partial(draw, job, studio, piece.pages, bar.follow))
        except Exception as error:
            failures.append(f"{piece.book}: {explain(error)}")
            if isinstance(error, InputError | ModelError):
                label(HOPELESS + piece.book, str(error))
    return Failed(message="\n".join(failures)) if failures else Completed(message=f"Pictures drawn: {drawn}.")
