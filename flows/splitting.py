"""Splitting the pages that are missing into shards, each long enough to repay a model load."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from pydantic import BaseModel


class Piece(BaseModel):
    """Some pages of one book. By the fingerprint, a shard knows that the story was edited since."""

    story: str
    book: str
    fingerprint: str
    pages: list[int]
    follows: bool = False
    """Whether this piece must wait until another has stored the book's references and its opening."""


@dataclass(frozen=True)
class Need:
    """All that one book lacks."""

    piece: Piece
    references: int
    model: Hashable
    divisible: bool
    opening: frozenset[int] = frozenset()  # The missing pages that must be drawn before the others.


def _split(need: Need, size: int) -> list[list[Piece]]:
    pages = sorted(need.piece.pages, key=lambda page: page not in need.opening)
    parts = len(pages) // size
    ends = sorted({max(len(need.opening), part * len(pages) // parts) for part in range(1, parts + 1)})
    waits = bool(need.references or need.opening)
    return [
        [need.piece.model_copy(update={"pages": pages[start:end], "follows": waits and start > 0})]
        for start, end in pairwise([0, *ends])
    ]


def make_shards(needs: Iterable[Need], size: int, *, share: bool) -> list[list[Piece]]:
    """Split long books into runs of at least `size` pages, and gather short ones by model if they may `share`.

    The shards of long books come first, since the rest of each book waits for its first shard.
    """
    long: list[list[Piece]] = []
    short: list[list[Piece]] = []
    filling: dict[Hashable, tuple[list[Piece], int]] = {}
    for need in needs:
        if need.divisible and len(need.piece.pages) >= 2 * size:
            long += _split(need, size)
            continue
        shard, pictures = filling.pop(need.model, ([], 0))
        if not shard:
            short.append(shard)
        shard.append(need.piece)
        pictures += len(need.piece.pages) + need.references
        if share and pictures < size:
            filling[need.model] = shard, pictures
    return long + short
