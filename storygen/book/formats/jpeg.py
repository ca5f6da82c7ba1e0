"""Turns the visible part of a photo into a JPEG, at the resolution that a format wants."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from storygen.book.geometry import INCH, Box, bled
from storygen.book.layout.elements import Page, Photo
from storygen.book.layout.framing import cut


class Jpeg(NamedTuple):
    data: bytes
    size: tuple[int, int]
    box: Box


def true_dpi(photo: Photo, image: Image.Image) -> float:
    return image.width * photo.window.width / photo.box.width * INCH


@dataclass(frozen=True)
class JpegEncoder:
    """Encodes photos. One whose resolution on the page is outside `min_dpi` to `max_dpi` is resampled into it."""

    open: Callable[[Path], Image.Image]
    min_dpi: float = 110
    max_dpi: float = 220
    quality: int = 85
    full_colour: bool = False

    def encode(self, photo: Photo, page: Page, paper: Box) -> Jpeg:
        """`paper` is the page with any bleed. A photo that touches the trim runs on to the paper's edge."""
        box = bled(photo.box, page.box, paper)
        image = self.open(photo.path)
        dpi = min(max(true_dpi(photo, image), self.min_dpi), self.max_dpi)
        width, height = (max(1, int(length / INCH * dpi + 0.999)) for length in (box.width, box.height))
        pixels = cut(image, photo.window.part(*box.share_of(photo.box)), (width, height))
        data = io.BytesIO()
        pixels.save(data, "JPEG", quality=self.quality, subsampling=0 if self.full_colour else 2)
        return Jpeg(data.getvalue(), (width, height), box)
