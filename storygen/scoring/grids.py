"""Masks and pictures on square grids of any size."""

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from storygen.records import Mask
from storygen.scoring.sample import Array


def resized(grid: Array, side: int) -> Array:
    return np.asarray(Image.fromarray(grid.astype(np.float32)).resize((side, side), Image.Resampling.BILINEAR))


def cells(mask: Mask, side: int) -> Mask:
    """The cells that a mask mostly covers. One that is not empty always gives a cell."""
    cover = resized(mask, side)
    inside: Mask = cover > 0.5 * cover.max()
    return inside


def depths(mask: Mask, side: int) -> Array:
    """Each cell's distance from the mask's edge, over the square root of the mask's area."""
    inside = cells(mask, side)
    found: Array = distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1] / np.sqrt(max(inside.sum(), 1))
    return found


def cell_colours(image: Image.Image, side: int) -> Array:
    """Each cell's mean colour from 0 to 1, row by row."""
    return np.asarray(image.resize((side, side), Image.Resampling.BOX), np.float32).reshape(-1, 3) / 255
