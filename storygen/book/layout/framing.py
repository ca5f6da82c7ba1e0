"""Chooses the part of a picture that a frame shows, and cuts it out."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageFilter

from storygen.book.geometry import Box
from storygen.records import Mask

WHOLE = Box(0, 0, 1, 1)
_PADDING = Box(-0.04, -0.085, 0.04, 0.04)
"""The room wanted round the characters, in fractions of the picture, since masks miss the tips of ears and tails."""
_MOST_MIRRORED = 0.1
"""The share of a picture's width that may be added at each side, as a reflection of its background."""


def cleaned_mask(mask: Mask) -> Mask | None:
    """A mask without its specks, or None if it is too empty or too full to say where anyone is."""
    if not 0 < mask.mean() < 0.85:
        return None
    bordered = np.pad(mask, 1).astype(np.uint8)
    rows, columns = mask.shape
    neighbours = sum(bordered[y : y + rows, x : x + columns] for y in range(3) for x in range(3))
    solid: Mask = mask & (np.asarray(neighbours) >= 3)
    return solid if solid.any() else mask


def bounds(masks: Iterable[Mask]) -> Box | None:
    """The box round all the characters, in fractions of the picture."""
    found = []
    for mask in masks:
        rows, columns = np.nonzero(mask)
        cells = Box(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)
        found.append(cells.share_of(Box(0, 0, mask.shape[1], mask.shape[0])))
    if not found:
        return None
    lefts, tops, rights, bottoms = zip(*found, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def padded(keep: Box, share: float = 1) -> Box:
    """The box with this share of the usual padding round it, clipped to the picture."""
    return Box(*(side + share * pad for side, pad in zip(keep, _PADDING, strict=True))).within(WHOLE)


def choose_window(size: tuple[int, int], frame: Box, keep: Box | None, headroom: bool, lean: float) -> tuple[Box, Box]:
    """The largest part of a picture that has the frame's shape and holds `keep`, and the part of that to show.

    Both are in fractions of the picture. Where no part holds `keep`, the window reaches past the picture's edges
    rather than cut a character. A little of that is filled in; if more is needed at the sides, only the picture is
    shown, and `lean` is the share of the gap that lies on its left. `headroom` leaves space above for bubbles.
    """
    ratio = frame.width / frame.height * size[1] / size[0]
    subjects = keep or Box(0.5, 0.45, 0.5, 0.45)
    before, after = min(_MOST_MIRRORED, padded(subjects).left), min(_MOST_MIRRORED, 1 - padded(subjects).right)
    for share in (1, 0.75, 0.5, 1):  # Try less padding to fill the frame; if none does, use the full padding.
        room = padded(subjects, share)
        height = max(min(1, 1 / ratio), room.height, room.width / ratio)
        width = height * ratio
        if filled := width - 1 <= before + after + 1e-9:
            break
    left = _start(width, room.left, room.right, 0.5, before / max(before + after, 1e-9) if filled else lean)
    top = _start(height, room.top, room.bottom, 0.9 if headroom and keep else 0.65, 0.85)
    window = Box(left, top, left + width, top + height)
    return window, window if filled else window._replace(left=0, right=1)


def _start(length: float, low: float, high: float, before: float, excess_before: float) -> float:
    if length > 1:
        return (1 - length) * excess_before
    return min(max(low - (length - (high - low)) * before, 0), 1 - length)


def cut(image: Image.Image, window: Box, size: tuple[int, int]) -> Image.Image:
    """The window's pixels at this size. Past its edges a picture is mirrored sideways and blurred vertically."""
    pixels = Box(0, 0, *image.size).part(*window)
    beyond = [-pixels.left, -pixels.top, pixels.right - image.width, pixels.bottom - image.height]
    left, top, right, bottom = (max(0, int(np.ceil(reach - 1e-6))) for reach in beyond)
    if left or top or right or bottom:
        image = _extended(image, left, top, right, bottom)
    box = pixels.moved(left, top).within(Box(0, 0, *image.size))
    if abs(box.width - size[0]) < 1 and abs(box.height - size[1]) < 1:
        x, y = min(round(box.left), image.width - size[0]), min(round(box.top), image.height - size[1])
        return image.crop((x, y, x + size[0], y + size[1]))
    return image.resize(size, Image.Resampling.LANCZOS, box)


def _extended(image: Image.Image, left: int, top: int, right: int, bottom: int) -> Image.Image:
    # A VAE leaves a faint line along a picture's edge, which a reflection would double.
    first, last = (image.width // 128 if pad else 0 for pad in (left, right))
    inner = np.asarray(image)[:, first : image.width - last]
    pixels = np.pad(inner, ((0, 0), (left + first, right + last), (0, 0)), "symmetric")
    sharp = Image.fromarray(np.pad(pixels, ((top, bottom), (0, 0), (0, 0)), "edge"))
    reach = max(1, image.height // 24)
    if max(top, bottom) <= reach:
        return sharp
    small = sharp.resize((8, max(1, sharp.height * 48 // image.height)))
    wash = small.filter(ImageFilter.GaussianBlur(1.5)).resize(sharp.size, Image.Resampling.BICUBIC)
    rows = np.arange(-top, image.height + bottom)
    outside = np.maximum(-rows if top > reach else -np.inf, rows - image.height if bottom > reach else -np.inf)
    ramp = (255 * np.clip(outside / reach + 0.8, 0, 1)).astype(np.uint8)
    return Image.composite(wash, sharp, Image.fromarray(ramp[:, None]).resize(sharp.size))
