"""Measuring one character: its colours, and DINOv2's view of it cut out of the scene."""

import numpy as np
from PIL import Image

from storygen.records import Mask
from storygen.scoring.encoders import Dino
from storygen.scoring.palette import foreground, palette
from storygen.scoring.reading import Figure
from storygen.scoring.vectors import cluster, unit

COLOUR_SIDE = 96
CUTOUT_SIDE = 12
PARTS = 8


def measure_figure(image: Image.Image, mask: Mask, dino: Dino | None) -> Figure:
    size = (COLOUR_SIDE, COLOUR_SIDE)
    inside = np.asarray(Image.fromarray(mask).resize(size))
    if not inside.any():
        return Figure(mask, 0.0, {})
    pixels = np.asarray(image.resize(size, Image.Resampling.NEAREST)) / 255
    weights, distinct = foreground(pixels, inside)
    features = {"palette": palette(pixels, weights), "light": pixels.mean((0, 1)) + 0.02}
    if dino is not None:
        stencil = Image.fromarray(mask).convert("L").resize(image.size, Image.Resampling.BILINEAR)
        box = stencil.getbbox()
        cutout = Image.composite(image, Image.new("RGB", image.size, "gray"), stencil).crop(box)
        features["cutout"], patches = dino.tokens(cutout, CUTOUT_SIDE)
        cover = np.asarray(stencil.crop(box).resize(patches.shape[:2], Image.Resampling.BOX)) / 255
        features["parts"] = unit(cluster(patches[cover > 0], cover[cover > 0], PARTS)[0])
    return Figure(mask, round(distinct, 4), features)
