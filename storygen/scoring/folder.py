"""Scoring a folder of pictures, made by storygen or by anything else."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from storygen.errors import InputError
from storygen.pictures import open_picture
from storygen.records import Prompt
from storygen.scoring.metrics import METRIC_ENCODERS, set_metrics
from storygen.scoring.reading import Reading
from storygen.scoring.sample import Sample
from storygen.scoring.summary import FORMAT, metric_lines, page_metrics

if TYPE_CHECKING:
    from storygen.scoring.scorer import Scorer

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
MAX_PICTURES = 2000  # Every two pictures are compared.


@dataclass(frozen=True)
class Entry:
    number: int
    path: Path
    prompt: str = ""
    cast: tuple[str, ...] = ()


def score_folder(folder: Path, scorer: Scorer | None = None) -> dict[str, Any]:
    """Every metric that needs no masks, under the keys of scores.json. Nothing is written."""
    try:
        entries, references = _contents(folder)
        if scorer is None:
            from storygen.scoring.scorer import Scorer

            scorer = Scorer()
        models = {name: _measure(scorer, Entry(0, path)) for name, path in references.items()}
        readings = [_measure(scorer, entry) for entry in entries]
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}.") from None
    rows = [
        {
            "page": entry.number,
            "file": entry.path.name,
            **page_metrics(reading, {name: models[name] for name in entry.cast if name in models}),
        }
        for entry, reading in zip(entries, readings, strict=True)
    ]
    return {"format": FORMAT, **set_metrics(readings), "pages": rows}


def score_table(scores: Mapping[str, Any]) -> str:
    """The result of `score_folder`, as plain text."""
    count = len(scores["pages"])
    lines = [f"{count} picture{'s' * (count != 1)}", ""]
    lines += [f"{title:<18}{value:<14}{meaning}" for title, value, meaning in metric_lines(scores)]
    figures = {
        row["file"]: [
            f"{title} {value:.3f}"
            for title, value in [("CLIP-T", row["clip_t"]), *((f"DINOv2 to {n}", v) for n, v in row["dinov2"].items())]
            if value is not None
        ]
        for row in scores["pages"]
    }
    if any(figures.values()):
        width = max(map(len, figures)) + 2
        lines += ["", *(f"{file:<{width}}{', '.join(found)}" for file, found in figures.items() if found)]
    if scores["checkpoints"]:
        lines += ["", f"Measured with {', '.join(scores['checkpoints'].values())}."]
    return "\n".join(lines)


def _measure(scorer: Scorer, entry: Entry) -> Reading:
    anywhere = {name: np.ones((1, 1), bool) for name in entry.cast}
    image = open_picture(entry.path.read_bytes(), str(entry.path))
    sample = Sample(Prompt(entry.prompt), anywhere, is_reference=entry.number == 0)
    return Reading.of(sample, scorer.measure(image, sample, METRIC_ENCODERS), scorer.unmeasured)


def _pictures(folder: Path) -> list[Path]:
    """In the order in which a person counts: 2.png comes before 10.png."""
    paths = (p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] != "." and p.is_file())
    return sorted(paths, key=lambda p: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), p.name.lower()), p.name))


def _contents(folder: Path) -> tuple[list[Entry], dict[str, Path]]:
    """The pictures to score, and the references by name."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give a book's folder, or any folder of pictures.")
    home = folder.resolve().parent if folder.resolve().name == "pictures" else folder
    paths = _pictures(home / "pictures" if (home / "pictures").is_dir() else folder)
    references = {path.stem: path for path in _pictures(home / "characters")} if (home / "characters").is_dir() else {}
    references |= {path.stem: path for path in paths if path.stem.lower() == "reference"}
    paths = [path for path in paths if path.stem.lower() != "reference"]
    if not paths:
        raise InputError(f"{folder} has no PNG, JPEG or WebP pictures to score.")
    if len(paths) > MAX_PICTURES:
        raise InputError(f"{folder} has {len(paths):,} pictures, and at most {MAX_PICTURES:,} are scored as one set.")
    if (entries := _drawn_pages(home / "manifest.json", paths)) is None:
        prompts = _prompts(folder, paths)
        entries = [Entry(i + 1, path, prompts[i], tuple(references)) for i, path in enumerate(paths)]
    return entries, references


def _drawn_pages(manifest: Path, paths: list[Path]) -> list[Entry] | None:
    """The pages that storygen drew, with their prompts. None if this is not one of its books."""
    try:
        pages = {f"{page['page']:03}": page for page in json.loads(manifest.read_bytes())["pages"] if "prompt" in page}
        drawn = [(path, pages[path.stem]) for path in paths if path.stem in pages]
        return [Entry(page["page"], path, str(page["prompt"]), tuple(page["cast"])) for path, page in drawn] or None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _prompts(folder: Path, paths: list[Path]) -> list[str]:
    """From prompts.txt, a line for each picture, or else from a .txt file named like each picture."""
    if not (listed := folder / "prompts.txt").is_file():
        return [_text(beside).strip() if (beside := path.with_suffix(".txt")).is_file() else "" for path in paths]
    lines = [line.strip() for line in _text(listed).splitlines() if line.strip()]
    if len(lines) != len(paths):
        raise InputError(f"{listed} has {len(lines)} prompts for {len(paths)} pictures. Give one line for each.")
    return lines


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
