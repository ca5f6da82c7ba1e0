"""Puts the pictures into a plan, which gives the finished pages that every format draws."""

from __future__ import annotations

import colorsys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from PIL import Image

from storygen.book.framing import WHOLE, bounds, choose_window, figure
from storygen.book.geometry import Box, star
from storygen.book.lettering import letter
from storygen.book.manuscript import Art
from storygen.book.matter import blend, endpaper
from storygen.book.plan import Frame, Item, Page, Photo, Plan, Shape, Sheet
from storygen.errors import StorygenError


class Studio:
    """A book's pictures. Only the last few are held in memory."""

    def __init__(self, art: Sequence[Art | None], references: Mapping[str, Art]) -> None:
        self.art, self.references = art, references
        self.open = lru_cache(8)(_open)


def _open(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            return image.convert("RGB")
    except OSError as error:
        raise StorygenError(f"cannot read the picture {path}: {error}") from error


@dataclass(frozen=True)
class Composer:
    plan: Plan
    studio: Studio

    def screen_pages(self) -> Iterator[Page]:
        """The book from cover to cover. Endpapers keep each pair of pages side by side in a two-page view."""
        design = self.plan.design
        lining = [] if design.template.panels else [endpaper(design)]
        closing = lining if self.plan.page_count % 2 == 0 else []
        return self.pages([self.plan.front, *lining, *self.plan.interior, *closing, self.plan.back])

    def pages(self, sheets: Iterable[Sheet]) -> Iterator[Page]:
        """Pages in reading order."""
        design = self.plan.design
        for sheet in sheets:
            items: list[Item] = []
            for item in sheet.items:
                items += self._fill(item) if isinstance(item, Frame) else [item]
            ground = sheet.ground if sheet.tint is None else self._tinted(sheet.ground, sheet.tint)
            boxes = [design.page.moved(side * design.page.width) for side in range(sheet.pages)]
            for turn, box in enumerate(boxes[::-1] if design.manuscript.right_to_left else boxes):
                shown = tuple(item for item in items if isinstance(item, Shape) or item.box.overlaps(box))
                yield Page(box, ground, shown, "" if turn else sheet.bookmark)

    def _fill(self, frame: Frame) -> list[Item]:
        design = self.plan.design
        if frame.leaf is None:
            return self._portrait(frame)
        art, leaf = self._art(frame.leaf), design.manuscript.leaves[frame.leaf]
        image = self.studio.open(art.path)
        masks = {name: solid for name, mask in art.masks.items() if (solid := figure(mask)) is not None}
        crosses_fold = frame.box.left < design.page.width - 1 < frame.box.right - 2
        lean = float(not design.manuscript.right_to_left) if crosses_fold else 0.5
        window = choose_window(image.size, frame.box, bounds(masks.values()), bool(frame.balloons), lean)
        photo = Photo(art.path, frame.box, window, frame.clip, leaf.alt)
        if not frame.balloons:
            return [photo]
        preview = image.reduce(max(1, min(image.size) // 128))
        return [photo, *letter(design, frame, window, preview, masks, leaf.cast)]

    def _art(self, index: int) -> Art:
        art = self.studio.art[index]
        if art is None:
            raise StorygenError(f"page {index + 1} has no picture")
        return art

    def _portrait(self, frame: Frame) -> list[Item]:
        """The hero's reference or, in a book without one, its first picture or a star."""
        design, references = self.plan.design, self.studio.references
        cast = (name for leaf in design.manuscript.leaves for name in leaf.cast if name in references)
        name = next(cast, "")
        art = references[name] if name else next(filter(None, self.studio.art), None)
        if art is None:
            return [Shape(star(frame.box.centre, frame.box.width / 3), design.template.colours.cover)]
        size = self.studio.open(art.path).size
        keep = bounds(solid for mask in art.masks.values() if (solid := figure(mask)) is not None) or WHOLE
        side = min(1.12 * max(keep.width * size[0], keep.height * size[1]), *size)
        width, height = side / size[0], side / size[1]
        x, y = keep.centre
        centre = min(max(x, width / 2), 1 - width / 2), min(max(y, height / 2), 1 - height / 2)
        return [Photo(art.path, frame.box, Box.around(centre, width, height), frame.clip, name)]

    def _tinted(self, paper: str, index: int) -> str:
        """The paper, washed with the hue of the upper part of a picture, which is most often its sky."""
        image = self.studio.open(self._art(index).path)
        sample = image.resize((16, 16), Image.Resampling.NEAREST).resize((1, 3), Image.Resampling.BOX).tobytes()
        hue, saturation, _ = colorsys.rgb_to_hsv(*(channel / 255 for channel in sample[:3]))
        vivid = colorsys.hsv_to_rgb(hue, min(0.8, 3 * saturation), 0.95)
        return blend(
            paper, "#" + bytes(round(255 * channel) for channel in vivid).hex(), self.plan.design.template.tint
        )
