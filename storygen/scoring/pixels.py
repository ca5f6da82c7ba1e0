"""The measurement that needs no network: the picture's contrast, and each character's colours and outline."""

import numpy as np
from PIL import Image
from scipy import ndimage

from storygen.scoring.checkpoints import Checkpoints
from storygen.scoring.grids import depths
from storygen.scoring.palette import palette
from storygen.scoring.sample import Array, Measurement, Sample

SIDE = 96
OUTLINE_SIDE = 40
LEVELS = 12


class Pixels:
    name = ""

    def __init__(self, checkpoints: Checkpoints, device: str) -> None:
        """Takes what the other encoders take, and loads nothing."""

    def __call__(self, image: Image.Image, sample: Sample) -> Measurement:
        pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.NEAREST), np.float32) / 255
        measurement = {"contrast": np.array(np.asarray(image.resize((128, 128))).std((0, 1)).max() / 255)}
        for place, mask in sample.located().items():
            depth = depths(mask, SIDE)
            measurement |= {
                f"{place}.palette": palette(pixels, depth),
                f"{place}.light": pixels.mean((0, 1)) + 0.02,
                f"{place}.outline": outline(pixels, depth),
            }
        return measurement


def outline(pixels: Array, depth: Array) -> Array:
    """The character's filled outline from 0 to 1, centred and scaled to a fixed area.

    A coarse mask misses limbs and takes in sky, so the outline follows the colours that are rare far from the mask.
    """
    near = ndimage.distance_transform_edt(depth == 0) < 0.2 * np.sqrt((depth > 0).sum())
    bins = np.minimum((pixels * LEVELS).astype(int), LEVELS - 1) @ LEVELS ** np.arange(3)

    def shares(at: Array) -> Array:
        counts = np.bincount(bins[at], minlength=LEVELS**3).reshape((LEVELS,) * 3)
        return np.ravel(ndimage.gaussian_filter(counts / max(at.sum(), 1), 0.4))

    own = (shares(depth > 0.08) > 2 * shares(~near))[bins] & near | (depth > 0.2)
    parts, count = ndimage.label(ndimage.binary_opening(ndimage.binary_fill_holes(own)))
    body = parts == 1 + np.bincount(parts.ravel())[1:].argmax() if count else depth > 0
    steps = 1.3 * np.sqrt(body.sum()) * np.linspace(-1, 1, OUTLINE_SIDE)
    grid = np.meshgrid(*(centre + steps for centre in np.argwhere(body).mean(0)), indexing="ij")
    return np.asarray(ndimage.map_coordinates(body.astype(np.float32), grid, order=1))
