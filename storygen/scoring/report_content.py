"""What report.html shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from storygen.records import Mask
from storygen.scoring.verdict import Verdict


@dataclass(frozen=True)
class ShownPicture:
    """One picture. The author's own has only a path and masks."""

    picture: Path
    number: int | None = None
    """As `--keep PAGE=NUMBER` takes it."""
    seed: int | None = None
    masks: Mapping[str, Mask] = field(default_factory=dict)
    verdict: Verdict | None = None


@dataclass(frozen=True)
class ReportCharacter:
    name: str
    look: str
    kept: ShownPicture | None
    """None if it is left out of the book."""


@dataclass(frozen=True)
class ReportPage:
    number: int
    scene: str
    text: str
    kept: ShownPicture | None
    """None for a page with only text, or whose picture is left out of the book."""
    others: Sequence[ShownPicture] = ()
    """Rejected and earlier tries."""


@dataclass(frozen=True)
class Report:
    title: str
    references: Sequence[ReportCharacter]
    pages: Sequence[ReportPage]
    scores: Mapping[str, Any]
    """From `book_scores`."""
    command: Sequence[str]
    """The command that renders this book, such as `["storygen", "render", "pip.yaml"]`."""
