"""Captions and speech bubbles: how large each is, and whether a picture has room for them all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from storygen.book.geometry import BUBBLE_POWER, Box
from storygen.book.text.typeset import Block, Style

_CAPTION_PAD = (0.65, 0.4)
_BUBBLE_PAD = (0.5, 0.36)
_BUBBLE_MEASURE = 12
"""The widest, in ems, that a short speech is set."""


@dataclass(frozen=True)
class Balloon:
    """Words set over a picture: a speaker's bubble or, without a speaker, a caption."""

    block: Block
    speaker: str | None

    @property
    def extent(self) -> tuple[float, float]:
        """The width and height of an outline that clears every line."""
        block = self.block
        across, down = (pad * block.size for pad in (_CAPTION_PAD if self.speaker is None else _BUBBLE_PAD))
        half_width, half_height = block.width / 2 + across, block.height / 2 + down
        if self.speaker is None:
            return 2 * half_width, 2 * half_height
        reach = 1.0
        for row, line in enumerate(block.lines):
            x = line.width * block.size / 2 + across
            y = abs((row + 0.5) * block.pitch - block.height / 2) + block.size / 2
            reach = max(reach, (x / half_width) ** BUBBLE_POWER + (y / half_height) ** BUBBLE_POWER)
        scale = 2 * reach ** (1 / BUBBLE_POWER)
        return max(scale * half_width, 3 * block.size), scale * half_height

    @property
    def gap(self) -> float:
        """The space that other balloons leave round this one."""
        return 0.35 * self.block.size

    def variants(self, width: float) -> list[Balloon]:
        """This balloon, and the same words in other shapes no wider than `width`, to get round a character."""
        style, size = self.block.style, self.block.size
        found = {self.block.lines: self}
        whole_words = style.sized(size, size / 2)
        for share in (1.6, 0.75, 0.55, 0.38):
            block = whole_words.wrap(self.block.text, size, self.block.width * share)
            if block and block.width > (3.5 if self.speaker else 6.5) * size:
                lines = whole_words.balance(block, block.width).lines
                found.setdefault(lines, replace(self, block=replace(self.block, lines=lines)))
        return [balloon for balloon in found.values() if balloon is self or balloon.extent[0] <= width]


def fit_balloons(
    caption: str, speech: Sequence[tuple[str, str]], body: Style, lettering: Style, zone: Box, share: float
) -> tuple[Balloon, ...] | None:
    """The largest balloons that, one below another, take at most this share of the zone's height."""
    for body_size, speech_size in zip_longest(body.sizes(), lettering.sizes()):
        balloons = [_balloon(caption, None, body, body_size or body.minimum, zone.width)] if caption else []
        balloons += [
            _balloon(words, who, lettering, speech_size or lettering.minimum, zone.width) for who, words in speech
        ]
        fitted = [balloon for balloon in balloons if balloon]
        if len(fitted) == len(balloons) and sum(b.extent[1] + b.gap for b in fitted) <= share * zone.height:
            return tuple(replace(balloon, block=_evened(balloon, zone.width)) for balloon in fitted)
    return None


def _balloon(text: str, speaker: str | None, style: Style, size: float, width: float) -> Balloon | None:
    if speaker is None:
        measures = [width - 2 * _CAPTION_PAD[0] * size]
    else:
        widest = width / 2 ** (1 / BUBBLE_POWER) - 2 * _BUBBLE_PAD[0] * size
        measures = [min(widest, size * max(_BUBBLE_MEASURE, 1.6 * len(text) ** 0.5)), widest]
    block = next(filter(None, (style.wrap(text, size, measure) for measure in measures)), None)
    balloon = Balloon(block, speaker) if block else None
    return balloon if balloon and balloon.extent[0] <= width + 1e-6 else None


def _evened(balloon: Balloon, width: float) -> Block:
    """The balloon's text in lines of even length, or unchanged if that would make the balloon too large."""
    even = replace(balloon, block=balloon.block.style.balance(balloon.block, balloon.block.width))
    fits = even.extent[0] <= width and even.extent[1] <= balloon.extent[1] + balloon.gap / 2
    return even.block if fits else balloon.block
