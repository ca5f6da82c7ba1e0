"""What the review sheet shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from storygen.records import Mask
from storygen.scoring.verdict import Verdict


@dataclass(frozen=True)
class Try:
    """One picture. The author's own has only a path."""

    picture: Path
    number: int | None = None
    """As `--keep PAGE=NUMBER` takes it."""
    seed: int | None = None
    masks: Mapping[str, Mask] = field(default_factory=dict)
    verdict: Verdict | None = None


@dataclass(frozen=True)
class SheetCharacter:
    name: str
    look: str
    kept: Try


@dataclass(frozen=True)
class SheetPage:
    number: int
    scene: str
    text: str
    kept: Try | None
    """None for a page with only text."""
    others: Sequence[Try] = ()
    """Rejected and earlier tries."""


@dataclass(frozen=True)
class Sheet:
    title: str
    references: Sequence[SheetCharacter]
    pages: Sequence[SheetPage]
    scores: Mapping[str, Any]
    """From `book_scores`."""
    command: Sequence[str]
    """The command that renders this book, such as `["storygen", "render", "pip.yaml"]`."""
