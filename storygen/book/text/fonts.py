"""Font files, and the choice of one for each character."""

from __future__ import annotations

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, count
from pathlib import Path
from weakref import WeakValueDictionary

import uharfbuzz as hb
from fontTools.unicodedata import script, script_name

from storygen.book.manuscript import is_text
from storygen.errors import InputError

SHARED_SCRIPTS = ("Zyyy", "Zinh", "Zzzz")
_INVISIBLE = re.compile("[\n\u034f\u061c\u180b-\u180f\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\U000e0000-\U000e0fff]")
_HAN_HINTS = {"ja": ("jp", "hiragino", "yu gothic"), "ko": ("kr", "gothic neo", "malgun")}
_TRADITIONAL_HINTS, _SIMPLIFIED_HINTS = ("tc", "jhenghei"), ("sc", "yahei", "gb")
_LOADING = threading.Lock()
"""Held while fonts are parsed, so that threads get the same `Face` for the same font. A PDF embeds each `Face` once."""
_SERIALS = count()
_IN_USE: WeakValueDictionary[bytes, Face] = WeakValueDictionary()


class Face:
    """One font. Books and threads share it, so it never changes. Lengths are in ems.

    `serial` identifies it in a cache's keys without keeping the font in memory.
    """

    def __init__(self, blob: hb.Blob, index: int = 0) -> None:
        self.face = hb.Face(blob, index)
        self.font = hb.Font(self.face)
        self.em: int = self.face.upem
        self.name: str = self.face.get_name(hb.OTNameIdPredefined.FULL_NAME) or "Font"
        self.serial = next(_SERIALS)
        self.flaw = self._find_flaw()

    def _find_flaw(self) -> str | None:
        """Why this font cannot be embedded in a book, or None if it can."""
        tables = set(self.face.table_tags)
        if tables & {"CBDT", "sbix"} or self.face.has_color_paint:
            return "colour fonts cannot be printed; use one with plain outlines, such as Noto Emoji"
        if not (self.face.glyph_count and tables & {"glyf", "CFF ", "CFF2"} and "cmap" in tables):
            return "this is not a TrueType or OpenType font (.ttf, .otf or .ttc)"
        if int.from_bytes(self.face.reference_table("OS/2").data[8:10]) & 0xF == 2:
            return "this font's licence forbids embedding it"
        return None

    def has(self, characters: Iterable[str]) -> bool:
        return all(self.font.get_nominal_glyph(ord(character)) for character in characters)


def load_face(data: bytes, name: str) -> Face:
    """The font in a file's contents. Equal contents give the same `Face`. `name` is only for the error."""
    with _LOADING:
        face = _parse(data)
    if face.flaw:
        raise InputError(f"{name}: {face.flaw}")
    return face


@lru_cache(12)
def _parse(data: bytes) -> Face:
    """The cache keeps the latest few fonts loaded, and `_IN_USE` finds any others that a book still holds."""
    face = _IN_USE.get(data)
    if face is None:
        face = _IN_USE[data] = Face(hb.Blob(data))
    return face


def invisible(character: str) -> bool:
    """Whether a character needs no glyph: a line end, a joiner, a direction mark or a variation selector."""
    return _INVISIBLE.fullmatch(character) is not None


@lru_cache(16384)
def writing_system(character: str) -> str:
    """The character's script, with those of Chinese and Japanese as one, since they share a font."""
    code: str = script(character)
    return "Hani" if code in ("Hira", "Kana", "Bopo") else code


def choose_faces(characters: set[str], faces: Sequence[Face], language: str, weight: int) -> dict[str, Face]:
    """A font for each character that any font has: from `faces` if possible, or else from the system.

    All of a script's letters take the first font that has them all, so that fonts do not change inside words.
    """
    groups = defaultdict(list)
    for character in sorted(characters):
        if not invisible(character) and is_text(character):
            groups[writing_system(character)].append(character)
    chosen: dict[str, Face] = {}
    for code, letters in groups.items():
        if code not in SHARED_SCRIPTS:
            whole = next(
                (face for face in chain(faces, _system_faces(code, language, weight)) if face.has(letters)), None
            )
            chosen |= dict.fromkeys(letters, whole) if whole else {}
    known = [*faces, *dict.fromkeys(chosen.values())]
    for code, letters in groups.items():
        for letter in (letter for letter in letters if letter not in chosen):
            found = (face for face in chain(known, _system_faces(code, language, weight)) if face.has(letter))
            if face := next(found, None):
                chosen[letter] = face
    return chosen


def font_folders() -> list[Path]:
    """Where Linux, macOS and Windows keep fonts."""
    shared = [
        "/usr/share/fonts",
        "/usr/local/share/fonts",
        "/System/Library/Fonts",
        "/Library/Fonts",
        "C:/Windows/Fonts",
    ]
    own = [".local/share/fonts", ".fonts", "Library/Fonts", "AppData/Local/Microsoft/Windows/Fonts"]
    return [*map(Path, shared), *(Path.home() / folder for folder in own)]


@cache
def _installed() -> list[Face]:
    paths = sorted(path for folder in font_folders() for path in folder.rglob("*.[tToO][tT][fFcC]"))
    blobs = [hb.Blob.from_file_path(str(path)) for path in paths if path.is_file() and os.access(path, os.R_OK)]
    faces = [Face(blob, index) for blob in blobs for index in range(hb.Face(blob).count)]
    return [face for face in faces if not face.flaw and "lastresort" not in face.name.lower().replace(" ", "")]


def _system_faces(code: str, language: str, weight: int) -> Iterator[Face]:
    """A generator, so that a book whose own fonts suffice never looks at the system's."""
    with _LOADING:
        ranked = _ranked(code, language, weight)
    yield from ranked


@lru_cache(256)
def _ranked(code: str, language: str, weight: int) -> list[Face]:
    """Upright sans-serif fonts of about this weight, made for this script and language, come first."""
    hints: tuple[str, ...] = (script_name(code).lower(),)
    if code in ("Hani", "Hang"):
        tags = language.lower().split("-")
        chinese = _TRADITIONAL_HINTS if {"hant", "tw", "hk"} & set(tags) else _SIMPLIFIED_HINTS
        hints = _HAN_HINTS.get(tags[0], chinese)

    def rank(face: Face) -> tuple[float, ...]:
        name, style = f" {face.name.lower()} ", face.font.get_style_value
        slanted = bool(style(hb.StyleTag.ITALIC) or style(hb.StyleTag.SLANT_ANGLE))
        unusual = abs(style(hb.StyleTag.WEIGHT) - weight) + abs(style(hb.StyleTag.WIDTH) - 100)
        suited = any(f" {hint} " in name for hint in hints)
        return slanted, unusual > 100, "mono" in name, not suited, "sans" not in name, unusual, len(name)

    return sorted(_installed(), key=rank)
