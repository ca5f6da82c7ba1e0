"""Breaks text into lines that fit a box. Every format prints the lines that are set here."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from icu4py.breakers import CharacterBreaker, LineBreaker

from storygen.book.fonts import Face, writing_system
from storygen.book.shaping import Cluster, reads_right_to_left, shape

# Soft hyphens, byte order marks and explicit direction overrides: none is ever seen, and none is needed.
_UNPRINTED = re.compile("[\u00ad\ufeff\u202a-\u202e\u2066-\u2069]")
_COMPACT_SCRIPTS = {"Latn", "Cyrl", "Grek", "Zyyy", "Zinh"}
_TALL_LEADING = 1.4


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


@dataclass(frozen=True)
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
            ends = [n for n in range(count * 2 // 3 + 1, count + 1) if _closes(self.lines[n - 1])]
            count = max(ends, default=count)
        return replace(self, lines=self.lines[:count]), replace(self, lines=self.lines[count:]).text


@dataclass(frozen=True, eq=False)
class Style:
    """A typeface, with a font for every character of the book, and the sizes that it may take."""

    faces: Mapping[str, Face]
    size: float
    minimum: float
    leading: float
    language: str
    right_to_left: bool
    _widths: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if any(writing_system(character) not in _COMPACT_SCRIPTS or _stacked(character) for character in self.faces):
            object.__setattr__(self, "leading", max(self.leading, _TALL_LEADING))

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
                return self.balance(block)
        return None

    def wrap(self, text: str, size: float, width: float) -> Block | None:
        """Fill lines. A word wider than a line is broken at the smallest size, and gives None at any other."""
        lines = self._lines(text, width / size, break_words=size <= self.minimum)
        return None if lines is None else Block(self, size, lines)

    def balance(self, block: Block) -> Block:
        """The narrowest setting with as few lines, so that no last line is a stray word."""
        text, best = block.text, block.lines
        if len(best) == text.count("\n") + 1 or len(best) > 8:
            return block
        narrow, wide = block.width / block.size / 2, block.width / block.size
        for _ in range(5):
            lines = self._lines(text, (narrow + wide) / 2, break_words=False)
            if lines is not None and len(lines) <= len(best):
                best, wide = lines, (narrow + wide) / 2
            else:
                narrow = (narrow + wide) / 2
        return replace(block, lines=best)

    def _measure(self, text: str) -> float:
        if text not in self._widths:
            self._widths[text] = sum(cluster.advance for cluster in shape(text, self.faces, self.language))
        return self._widths[text]

    def _lines(self, text: str, width: float, break_words: bool) -> tuple[Line, ...] | None:
        lines, space = [], self._measure(" ")
        for paragraph in text.split("\n") if text else ():
            backwards = reads_right_to_left(paragraph, self.right_to_left)
            line, used, gap = "", 0.0, ""
            pieces = list(LineBreaker(paragraph, "und"))[::-1]
            while pieces:
                piece = pieces.pop()
                word = piece.rstrip(" ")
                length = self._measure(word)
                if length > width:
                    letters = list(CharacterBreaker(word, "und"))
                    if not break_words or len(letters) == 1:
                        return None
                    pieces += [letters[-1] + piece[len(word) :], *letters[-2::-1]]
                    continue
                if line and used + space * len(gap) + length > width:
                    lines.append(Line(line, used, backwards, gap))
                    line, used, gap = "", 0.0, ""
                line, used, gap = line + gap + word, used + space * len(gap) + length, piece[len(word) :]
            lines.append(Line(line, used, backwards, "\n"))
        return tuple(lines)


def _closes(line: Line) -> bool:
    return line.joint == "\n" or line.text.rstrip("\"'”’»」)").endswith(tuple(".!?。！？؟।"))


def _stacked(character: str) -> bool:
    """Whether a letter carries two accents, as in Vietnamese."""
    return len(unicodedata.normalize("NFD", character)) > 2
