"""Turns a line of text into positioned glyphs, in any script and direction. Lengths are in ems."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import uharfbuzz as hb

from storygen.book.text.fonts import SHARED_SCRIPTS, Face, writing_system


class Cluster(NamedTuple):
    """Characters that are drawn as one unit, and their glyphs as (id, x, y) in the font's own units."""

    face: Face
    text: str
    glyphs: tuple[tuple[int, int, int], ...]
    advance: float


@lru_cache(1024)
def has_right_to_left(text: str) -> bool:
    return not text.isascii() and any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)


def reads_right_to_left(paragraph: str, in_such_a_book: bool) -> bool:
    """A paragraph's direction: its first letter's, except that in an Arabic book a Latin name may come first."""
    if not has_right_to_left(paragraph):
        return in_such_a_book and not any(character.isalpha() for character in paragraph)
    kinds = (unicodedata.bidirectional(character) for character in paragraph)
    return in_such_a_book or next(kind for kind in kinds if kind in ("L", "R", "AL")) != "L"


def shape(text: str, faces: Mapping[str, Face], language: str, right_to_left: bool = False) -> list[Cluster]:
    """The clusters of one line, from left to right."""
    levels = _levels(text, right_to_left) if right_to_left or has_right_to_left(text) else [0] * len(text)
    face, system = faces[" "], ""
    keys = []
    for character, level in zip(text, levels, strict=True):
        own = "Latn" if character.isascii() else writing_system(character)
        if own != "Zinh" or not face.has(character):
            face = faces.get(character, face)
        system = system if own in SHARED_SCRIPTS else own
        keys.append((level, face, system))
    runs, start = [], 0
    for (level, face, _), members in groupby(keys):
        end = start + len(list(members))
        runs.append((level, _shape_run(text[start:end], face, language, level)))
        start = end
    for depth in range(max(levels, default=0), 0, -1):  # Rule L2 of the Unicode bidirectional algorithm.
        stretches = groupby(runs, lambda run, depth=depth: run[0] >= depth)  # type: ignore[misc]
        runs = [run for deep, stretch in stretches for run in list(stretch)[:: -1 if deep else 1]]
    return [cluster for _, clusters in runs for cluster in clusters]


def _shape_run(text: str, face: Face, language: str, level: int) -> list[Cluster]:
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character) for character in text])
    buffer.direction, buffer.language = "rtl" if level % 2 else "ltr", language
    buffer.guess_segment_properties()
    hb.shape(face.font, buffer)
    placed = list(zip(buffer.glyph_infos, buffer.glyph_positions, strict=True))
    starts = sorted({info.cluster for info, _ in placed})
    ends = dict(zip(starts, [*starts[1:], len(text)], strict=True))
    clusters = []
    for start, members in groupby(placed, lambda pair: pair[0].cluster):
        pen, glyphs = 0, []
        for info, position in members:
            glyphs.append((info.codepoint, pen + position.x_offset, position.y_offset))
            pen += position.x_advance
        clusters.append(Cluster(face, text[start : ends[start]], tuple(glyphs), pen / face.em))
    return clusters


def _levels(text: str, right_to_left: bool) -> list[int]:
    """Each character's embedding level. Joiners, which the algorithm leaves out, stay with what precedes them."""
    from bidi import algorithm

    storage = algorithm.get_empty_storage() | {"base_level": int(right_to_left), "base_dir": "LR"[right_to_left]}
    algorithm.get_embedding_levels(text, storage)
    for index, entry in enumerate(storage["chars"]):
        entry["index"] = index
    algorithm.explicit_embed_and_overrides(storage, False)
    algorithm.resolve_weak_types(storage, False)
    algorithm.resolve_neutral_types(storage, False)
    algorithm.resolve_implicit_levels(storage, False)
    resolved = {entry["index"]: entry["level"] for entry in storage["chars"]}
    levels = [int(right_to_left)]
    for index in range(len(text)):
        levels.append(resolved.get(index, levels[-1]))
    return levels[1:]
