"""Turns the visible part of a photo into a JPEG, at the resolution that a format wants."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from storygen.book.framing import cut
from storygen.book.geometry import INCH, Box, bled
from storygen.book.plan import Page, Photo


class Jpeg(NamedTuple):
    data: bytes
    size: tuple[int, int]
    box: Box


def true_dpi(photo: Photo, image: Image.Image) -> float:
    return image.width * photo.window.width / photo.box.width * INCH


@dataclass(frozen=True)
class Developer:
    """Pictures keep their own pixels if those are between `least` and `most` to the inch, and are resampled if not."""

    open: Callable[[Path], Image.Image]
    least: float = 110
    most: float = 220
    quality: int = 85
    full_colour: bool = False

    def develop(self, photo: Photo, page: Page, paper: Box) -> Jpeg:
        """`paper` is the page with any bleed. A photo that touches the trim runs on to the paper's edge."""
        box = bled(photo.box, page.box, paper)
        image = self.open(photo.path)
        dpi = min(max(true_dpi(photo, image), self.least), self.most)
        width, height = (max(1, int(length / INCH * dpi + 0.999)) for length in (box.width, box.height))
        pixels = cut(image, photo.window.part(*box.share_of(photo.box)), (width, height))
        data = io.BytesIO()
        pixels.save(data, "JPEG", quality=self.quality, subsampling=0 if self.full_colour else 2)
        return Jpeg(data.getvalue(), (width, height), box)
