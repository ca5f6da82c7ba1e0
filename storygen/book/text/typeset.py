"""Breaks text into lines that fit a box. Every format prints the lines that are set here."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from icu4py.breakers import CharacterBreaker, LineBreaker

from storygen.book.text.breaks import Word, ends_sentence, fill, phrase
from storygen.book.text.fonts import Face, writing_system
from storygen.book.text.shaping import Cluster, reads_right_to_left, shape

# Soft hyphens, byte order marks and explicit direction overrides: none is ever seen, and none is needed.
_UNPRINTED = re.compile("[\u00ad\ufeff\u202a-\u202e\u2066-\u2069]")
_COMPACT_SCRIPTS = {"Latn", "Cyrl", "Grek", "Zyyy", "Zinh"}
_TALL_LEADING = 1.4
_MOST_BALANCED_LINES = 8
_MOST_CACHED_WORDS, _LONGEST_CACHED_WORD = 20_000, 40
_WORDS: dict[tuple[str | int | None, ...], Word] = {}
"""Measured words by text, language and fonts. It needs no lock: at worst two threads measure the same word."""


def tidy(text: str) -> str:
    """Text as it is printed: composed accents, single spaces, and at most one empty line between paragraphs."""
    lines = unicodedata.normalize("NFC", _UNPRINTED.sub("", text)).splitlines()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(re.sub(r"[ \t]+", " ", line).strip() for line in lines)).strip()


class Line(NamedTuple):
    """`width` is in ems, and `joint` is what followed the text where the line was broken."""

    text: str
    width: float
    right_to_left: bool
    joint: str


@dataclass(frozen=True, slots=True)
class Block:
    """Lines at one size, in points."""

    style: Style
    size: float
    lines: tuple[Line, ...]

    @property
    def pitch(self) -> float:
        return self.size * self.style.leading

    @property
    def width(self) -> float:
        return self.size * max((line.width for line in self.lines), default=0)

    @property
    def height(self) -> float:
        return self.pitch * len(self.lines)

    @property
    def text(self) -> str:
        return "".join(line.text + line.joint for line in self.lines).strip()

    def split(self, height: float) -> tuple[Block, str]:
        """The lines that fit a height, ending with a sentence if one ends near there, and the text left over."""
        count = int(height / self.pitch + 1e-6)
        if count < len(self.lines):
            late = list(enumerate(self.lines[:count], 1))[count * 2 // 3 :]
            ends = [number for number, line in late if line.joint == "\n" or ends_sentence(line.text)]
            count = max(ends, default=count)
        return replace(self, lines=self.lines[:count]), replace(self, lines=self.lines[count:]).text


@dataclass(frozen=True, eq=False, slots=True)
class Style:
    """A typeface, with a font for every character of the book, and the sizes that it may take."""

    faces: Mapping[str, Face]
    size: float
    minimum: float
    leading: float
    language: str
    right_to_left: bool
    _paragraphs: dict[str, tuple[Word, ...]] = field(default_factory=dict)
    """The paragraphs measured so far, shared with this style's other sizes. Entries are only ever added."""

    def sized(self, size: float, minimum: float | None = None) -> Style:
        return replace(self, size=size, minimum=min(size, minimum or self.minimum))

    def sizes(self) -> Iterator[float]:
        size = self.size
        while size > self.minimum:
            yield size
            size = round(size * 0.94, 1)
        yield self.minimum

    def shape(self, line: Line) -> list[Cluster]:
        return shape(line.text, self.faces, self.language, line.right_to_left)

    def fit(self, text: str, width: float, height: float) -> Block | None:
        """The text at the largest size that fits, in lines of even length; None if even the smallest is too large."""
        for size in self.sizes():
            block = self.wrap(text, size, width)
            if block and block.height <= height:
                return self.balance(block, width)
        return None

    def wrap(self, text: str, size: float, width: float) -> Block | None:
        """Fill lines. A word wider than a line is broken at the smallest size, and gives None at any other."""
        return self._set(text, size, width, fill)

    def balance(self, block: Block, width: float) -> Block:
        """The same few lines, broken again within this width so that they are even and follow the sense."""
        text = block.text
        if len(block.lines) == text.count("\n") + 1 or len(block.lines) > _MOST_BALANCED_LINES:
            return block
        even = self._set(text, block.size, width + 1e-6, phrase)
        return even if even and len(even.lines) <= len(block.lines) else block

    def _word(self, piece: str) -> Word:
        """Measure a word and the spaces after it, unless any book has already done so in the same fonts."""
        fonts = [face.serial if face else None for face in map(self.faces.get, " " + piece)]
        key = (piece, self.language, *fonts)
        word = _WORDS.get(key)
        if word is None:
            text = piece.rstrip(" ")
            gap = piece[len(text) :]
            width, space = (sum(c.advance for c in shape(part, self.faces, self.language)) for part in (text, gap))
            word = Word(text, gap, width, width + space)
            if len(_WORDS) >= _MOST_CACHED_WORDS:
                _WORDS.clear()
            if len(piece) <= _LONGEST_CACHED_WORD:
                _WORDS[key] = word
        return word

    def _set(
        self, text: str, size: float, width: float, breaker: Callable[[Sequence[Word], float], list[int]]
    ) -> Block | None:
        lines = []
        for paragraph in text.split("\n") if text else ():
            words = self._words(paragraph, width / size if size <= self.minimum else math.inf)
            if any(word.width > width / size for word in words):
                return None
            backwards = reads_right_to_left(paragraph, self.right_to_left)
            for start, end in pairwise([*breaker(words, width / size), len(words)]):
                *others, last = words[start:end]
                line = "".join(word.text + word.gap for word in others) + last.text
                length = sum(word.stride for word in others) + last.width
                lines.append(Line(line, length, backwards, last.gap if end < len(words) else "\n"))
        return Block(self, size, tuple(lines))

    def _words(self, paragraph: str, widest: float) -> list[Word]:
        """Split a paragraph wherever Unicode allows a line break. Split any wider than `widest` into letters."""
        whole = self._paragraphs.get(paragraph)
        if whole is None:
            whole = self._paragraphs[paragraph] = tuple(map(self._word, list(LineBreaker(paragraph, "und")) or [""]))
        words = []
        for word in whole:
            if word.width <= widest:
                words.append(word)
            else:
                *letters, last = CharacterBreaker(word.text, "und")
                words += map(self._word, [*letters, last + word.gap])
        return words


def leading_for(characters: Iterable[str], leading: float) -> float:
    """The leading, raised if any of these characters needs more room between lines than Latin letters do."""
    return max(leading, _TALL_LEADING) if any(map(_is_tall, characters)) else leading


def _is_tall(character: str) -> bool:
    if character.isascii():
        return False
    two_accents = len(unicodedata.normalize("NFD", character)) > 2  # As in Vietnamese.
    return two_accents or writing_system(character) not in _COMPACT_SCRIPTS
