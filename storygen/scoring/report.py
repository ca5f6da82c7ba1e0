"""report.html: the review sheet, as one self-contained file."""

import base64
import io
import shlex
from functools import cache
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from PIL import Image

from storygen.records import Mask
from storygen.scoring.report_content import Report
from storygen.scoring.summary import metric_lines

TRY_SIDE = 256
"""The size at which a try that is not in the book is shown."""


def thumbnail(picture: bytes, side: int) -> bytes:
    with Image.open(io.BytesIO(picture)) as image:
        if image.format == "JPEG" and max(image.size) <= side:
            return picture
        image.thumbnail((side, side), Image.Resampling.BICUBIC, reducing_gap=1.0)
        data = io.BytesIO()
        image.convert("RGB").save(data, "JPEG", quality=80)
    return data.getvalue()


def _thumbnail(path: Path, side: int) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(thumbnail(path.read_bytes(), side)).decode()


def _outline(mask: Mask) -> str:
    """An SVG path that covers the mask, with one rectangle for each run of cells in a row."""
    edges = np.argwhere(np.diff(mask, axis=1, prepend=False, append=False)).reshape(-1, 4)
    return "".join(f"M{start} {row}H{end}v1H{start}z" for row, start, _, end in edges)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("storygen.scoring", "web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(thumbnail=_thumbnail, outline=_outline)
    return environment.get_template("report.html")


def write_report(report: Report, path: Path) -> None:
    """The same report and pictures always give the same bytes."""
    html = _template().render(
        report=report,
        try_side=TRY_SIDE,
        command=shlex.join(report.command),
        metrics=metric_lines(report.scores),
        rows={row["page"]: row for row in report.scores["pages"]},
        colours={character.name: index % 5 for index, character in enumerate(report.references)},
    )
    path.write_bytes(html.encode())
