"""The flow for one story in one process."""

from functools import partial
from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from pydantic import Field, PositiveInt

from storygen.pipeline import LoadedModels, Options, render_job
from storygen.store import open_store, using

from .intake import find_jobs, store_requests
from .parameters import Device, DropFormats, Formats, Fresh, Model, Out, Preset, Replace
from .report import Bar, Report, explain
from .runs import step
from .watchdog import watchdog


@flow(name="storygen-book", persist_result=False)
def render_book(
    story: Annotated[str, Field(description="A story file: s3://bucket/key.yaml, or an absolute path.")],
    out: Out,
    model: Model = None,
    preset: Preset = None,
    formats: Formats = ("pdf",),
    redraw: Annotated[tuple[PositiveInt, ...], Field(description="Pages to draw anew, counted from 1.")] = (),
    fresh: Fresh = False,
    drop_formats: DropFormats = (),
    replace: Replace = False,
    device: Device = None,
) -> State[Any]:
    """Draws, scores, assembles and stores one book on one worker."""
    options = Options(out, model, preset, formats, drop_formats, replace, redraw=redraw, fresh=fresh, device=device)
    report, models = Report(), LoadedModels()
    with watchdog() as progressed:
        bar = Bar(progressed)
        if jobs := find_jobs([story], options, report):
            with using(open_store(out), [job.name for job in jobs]) as run:
                for job in store_requests(jobs, report):
                    try:
                        report.made.append(step("render", job.name, partial(render_job, job, models, run, bar.follow)))
                    except Exception as error:
                        report.fail(job.name, explain(error))
    bar.show(1, 1, "Finished")
    return report.finish()
