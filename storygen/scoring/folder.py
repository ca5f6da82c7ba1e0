"""Scoring a folder of pictures, made by storygen or by anything else."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL.Image import Image

from storygen.errors import InputError
from storygen.pictures import open_picture
from storygen.scoring.gate import review
from storygen.scoring.listing import contents, split_prompts
from storygen.scoring.metrics import METRIC_ENCODERS
from storygen.scoring.sample import VERSIONS
from storygen.scoring.summary import book_scores, metric_lines

if TYPE_CHECKING:
    from storygen.scoring.scorer import Scorer

PEERS = 48


def score_folder(folder: Path, scorer: Scorer | None = None) -> dict[str, Any]:
    """The gate's verdicts and every metric, under the keys of scores.json. Nothing is written."""
    try:
        entries, references = contents(folder)
        from storygen.scoring.scorer import Scorer
        from storygen.scoring.set_reader import EXAMPLES, UNNAMED, SetReader

        scorer = scorer or Scorer()
        titles = {name: UNNAMED if name.lower() == "reference" else name for name in references}
        reader = SetReader(
            scorer,
            {titles[name]: _open(path) for name, path in references.items()},
            [_open(entry.path) for entry in entries[:EXAMPLES]],
            list(dict.fromkeys([*VERSIONS, *METRIC_ENCODERS])),
        )
        readings = [
            reader.read(_open(entry.path), prompt, entry.cast)
            for entry, prompt in zip(entries, split_prompts(entries), strict=True)
        ]
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}.") from None
    verdicts = review(readings, reader.references, readings[:PEERS])
    pages = {entry.number: page for entry, page in zip(entries, zip(readings, verdicts, strict=True), strict=True)}
    scores = book_scores(pages, reader.references)
    files = {entry.number: entry.path.name for entry in entries}
    for row in scores["pages"]:
        row["file"] = files[row["page"]]
        row["dinov2"] = {name: row["dinov2"][title] for name, title in titles.items() if title in row["dinov2"]}
    return scores


def score_table(scores: Mapping[str, Any]) -> str:
    """The result of `score_folder`, as plain text."""
    count, flagged = len(scores["pages"]), len(scores["flagged"])
    lines = [f"{count} picture{'s' * (count != 1)}, {flagged or 'none'} flagged", ""]
    lines += [f"{title:<18}{value:<14}{meaning}" for title, value, meaning in metric_lines(scores)]
    lines.append("")
    width = max(len(row["file"]) for row in scores["pages"]) + 2
    for row in scores["pages"]:
        figures = [("score", row["score"]), ("CLIP-T", row["clip_t"])]
        figures += [(f"DINOv2 to {name}", value) for name, value in row["dinov2"].items()]
        found = ", ".join(f"{title} {value:.3f}" for title, value in figures if value is not None)
        lines += [f"{row['file']:<{width}}{found}", *(f"{'':<{width}}Fault: {fault}." for fault in row["faults"])]
    notes = [f"Not checked for {faults}: {reason}." for faults, reason in scores["not_checked"].items()]
    if scores["checkpoints"]:
        notes.append(f"Measured with {', '.join(scores['checkpoints'].values())}.")
    return "\n".join([*lines, "", *notes]).rstrip()


def _open(path: Path) -> Image:
    return open_picture(path.read_bytes(), str(path))
