"""The flow for one story in one process."""

from functools import partial
from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from pydantic import Field, PositiveInt

from storygen.pipeline import Options, Studio, published, render_job

from .orders import take_orders
from .parameters import Formats, Fresh, Model, Out, Preset
from .report import Bar, Report, explain
from .runs import step


@flow(name="storygen-book", persist_result=False)
def render_book(
    story: Annotated[str, Field(description="A story file: s3://bucket/key.yaml, or an absolute path.")],
    out: Out,
    model: Model = None,
    preset: Preset = None,
    formats: Formats = ("pdf",),
    redraw: Annotated[tuple[PositiveInt, ...], Field(description="Pages to draw anew, counted from 1.")] = (),
    fresh: Fresh = False,
) -> State[Any]:
    """Draws, scores, assembles and stores one book on one worker."""
    options = Options(out=out, model=model, preset=preset, formats=formats, redraw=redraw, fresh=fresh)
    report, bar, studio = Report(), Bar(), Studio()
    for name, job in take_orders([story], options, report).items():
        try:
            if job.up_to_date():
                report.unchanged.append(published(job))
            else:
                report.made.append(step("render", name, partial(render_job, job, studio, bar.follow)))
        except Exception as error:
            report.fail(name, explain(error))
    bar.show(1, 1, "Finished")
    return report.finish()
