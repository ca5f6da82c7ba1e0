"""report.html: the review sheet, as one self-contained file."""

import base64
import io
import shlex
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from storygen.records import Mask
from storygen.scoring.sheet import Sheet
from storygen.scoring.summary import metric_lines


def _thumbnail(path: Path, side: int) -> str:
    with Image.open(path) as image:
        image.thumbnail((side, side), Image.Resampling.BICUBIC, reducing_gap=1.0)
        data = io.BytesIO()
        image.convert("RGB").save(data, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()


def _outline(mask: Mask) -> str:
    """An SVG path that covers the mask, with one rectangle for each run of cells in a row."""
    edges = np.argwhere(np.diff(mask, axis=1, prepend=False, append=False)).reshape(-1, 4)
    return "".join(f"M{start} {row}H{end}v1H{start}z" for row, start, _, end in edges)


def write_report(sheet: Sheet, path: Path) -> None:
    """The same sheet and pictures always give the same bytes."""
    environment = Environment(
        loader=PackageLoader("storygen.scoring", "web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(thumbnail=_thumbnail, outline=_outline)
    html = environment.get_template("report.html").render(
        sheet=sheet,
        command=shlex.join(sheet.command),
        metrics=metric_lines(sheet.scores),
        rows={row["page"]: row for row in sheet.scores["pages"]},
        colours={character.name: index % 5 for index, character in enumerate(sheet.references)},
    )
    path.write_bytes(html.encode())
