"""What callers give the pipeline, and what they get back."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """`model` and `preset` replace the story's. `keep` pairs a page number with the stored try to go back to."""

    out: str = "books"
    model: str | None = None
    preset: str | None = None
    formats: tuple[str, ...] = ("pdf",)
    redraw: tuple[int, ...] = ()
    keep: tuple[tuple[int, int], ...] = ()
    fresh: bool = False


@dataclass(frozen=True)
class Progress:
    """`done` and `total` count pictures. The total grows when pages are redrawn."""

    book: str
    stage: str  # loading, references, pages, redraws or assembling
    done: float
    total: int


OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Book:
    """A published book. `files` are relative to `location`, a folder or an s3:// URL."""

    name: str
    title: str
    location: str
    files: tuple[str, ...]
    pages: int
    score: float | None
    flagged: tuple[int, ...]  # The pages that failed the gate, for a person to look at.
    notes: tuple[str, ...]
    drawn: int  # Pictures drawn by this call.
