"""Measuring each character of a picture: its colours, and DINOv2's view of it with and without the scene."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from PIL import Image
from scipy.ndimage import binary_dilation, distance_transform_edt

from storygen.records import Mask
from storygen.scoring.palette import palette
from storygen.scoring.sample import Array, Measurement, Sample
from storygen.scoring.vectors import squared_distances

COLOUR_SIDE = 96
CUTOUT_SIDE = 12
PATCHES, PATCH_WIDTH = 64, 96  # A slice of each token tells patches apart nearly as well as all of it.
REFERENCE_TURNS = (0, 90, -90)  # DINOv2 sees a character who lies down as another character.


Tokens = Callable[[Image.Image, int], tuple[Array, Array]]


def _measurable(sample: Sample) -> Iterator[tuple[int, Mask, Array]]:
    for place, name in enumerate(sample.cast):
        mask = sample.masks[name]
        if not mask.all() and (depth := _depth(_stencil(mask, (COLOUR_SIDE, COLOUR_SIDE)))).any():
            yield place, mask, depth


def colour_features(image: Image.Image, sample: Sample) -> Measurement:
    pixels = np.asarray(image.resize((COLOUR_SIDE, COLOUR_SIDE), Image.Resampling.NEAREST)) / 255
    features = {}
    for place, _, depth in _measurable(sample):
        features |= {f"{place}.palette": palette(pixels, depth), f"{place}.light": pixels.mean((0, 1)) + 0.02}
    return features


def shape_features(image: Image.Image, sample: Sample, grid: Array, tokens: Tokens) -> Measurement:
    """`grid` is DINOv2's patch tokens for the whole picture."""
    features = {}
    for place, mask, _ in _measurable(sample):
        others = [sample.masks[name] for i, name in enumerate(sample.cast) if i != place]
        found = _cutouts(image, mask, tokens, REFERENCE_TURNS if sample.is_reference else (0,))
        found["echo"] = np.array(_echo(grid, mask, others))
        features |= {f"{place}.{key}": array for key, array in found.items()}
    return features


def _stencil(mask: Mask, size: tuple[int, int]) -> Image.Image:
    return Image.fromarray(mask).convert("L").resize(size, Image.Resampling.BILINEAR)


def _depth(stencil: Image.Image) -> Array:
    """Each pixel's distance from the stencil's edge, over the square root of the stencil's area."""
    inside = np.asarray(stencil) > 127
    depth: Array = distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1] / np.sqrt(max(inside.sum(), 1))
    return depth


def _cutouts(image: Image.Image, mask: Mask, tokens: Tokens, turns: Sequence[int]) -> dict[str, Array]:
    """For each turn of the character on grey: the class token, and the innermost patch tokens with their depths."""
    stencil = _stencil(mask, image.size)
    left, top, right, bottom = stencil.getbbox() or (0, 0, *image.size)
    side = max(right - left, bottom - top)
    x, y = (left + right - side) // 2, (top + bottom - side) // 2
    image, stencil = (whole.crop((x, y, x + side, y + side)) for whole in (image, stencil))
    cutout = Image.composite(image, Image.new("RGB", image.size, "gray"), stencil)
    views = []
    for turn in turns:
        token, patches = tokens(cutout.rotate(turn), CUTOUT_SIDE)
        depths = _depth(stencil.rotate(turn).resize((8 * CUTOUT_SIDE,) * 2))
        depths = depths.reshape(CUTOUT_SIDE, 8, CUTOUT_SIDE, 8).mean((1, 3)).ravel()
        innermost = np.argsort(-depths, kind="stable")[:PATCHES]
        kept = patches.reshape(len(depths), -1)[innermost, :PATCH_WIDTH]
        views.append((token, np.rint(127 * kept / np.abs(kept).max()).astype(np.int8), depths[innermost]))
    return dict(zip(("cutout", "patches", "depths"), map(np.stack, zip(*views, strict=True)), strict=True))


def _echo(grid: Array, mask: Mask, others: Sequence[Mask]) -> float:
    """The cosine at which three quarters of the character's patches recur far away, outside the other characters.

    A face occurs once in a picture. The echo is high if the character is doubled, or the mask lies on background.
    """
    size = grid.shape[1], grid.shape[0]
    cover = np.asarray(_stencil(mask, size)).ravel() / 255
    inner = cover >= 0.85 * cover.max()
    places = np.argwhere(np.ones(grid.shape[:2]))
    far = np.sqrt(squared_distances(places[inner], places)) > max(3, 0.7 * np.sqrt(cover.sum()))
    for other in others:
        far &= ~binary_dilation(np.asarray(_stencil(other, size)) > 32).ravel()
    tokens = grid.reshape(len(cover), -1)
    return float(np.percentile(np.where(far, tokens[inner] @ tokens.T, 0).max(1), 25))
