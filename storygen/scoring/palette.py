"""A character's colours, and a distance between palettes that forgives the scene's light."""

import numpy as np

from storygen.records import Mask
from storygen.scoring.reading import Array
from storygen.scoring.vectors import cluster, squared_distances

COLOURS = 12
LEVELS = 8
TOLERANCE = 0.1
"""Colours this far apart, in RGB from 0 to 1, count as mostly the same."""


def foreground(pixels: Array, inside: Mask) -> tuple[Array, float]:
    """Weigh each pixel of a coarse mask by how much rarer its colour is outside the mask.

    Also returns the total variation distance between the colours inside and outside.
    """
    if inside.all():
        return np.ones(inside.shape), 1.0
    bins = np.minimum((pixels * LEVELS).astype(int), LEVELS - 1) @ LEVELS ** np.arange(3)
    within, without = (np.bincount(bins[where], minlength=LEVELS**3) / where.sum() for where in (inside, ~inside))
    own = within / np.maximum(within + without, 1e-9)
    return inside * own[bins] ** 4, float(np.abs(within - without).sum() / 2)


def palette(pixels: Array, weights: Array) -> Array:
    """Rows of red, green, blue and share."""
    return np.column_stack(cluster(pixels[weights > 0], weights[weights > 0], COLOURS))


def palette_distance(page: Array, reference: Array, light: Array) -> float:
    """One minus the Bhattacharyya coefficient of two smoothed palettes, under the most favourable light.

    `light` is the ratio of the two pictures' mean colours. The reference may be tinted and dimmed by any part of that
    ratio but no further, so a dark coat is excused at night and not at noon.
    """
    exposure = light.mean()
    amounts = np.linspace(0, 1, 5)
    gains = (exposure ** amounts[:, None, None] * (light / exposure) ** amounts[None, :, None]).reshape(-1, 1, 3)
    lit = np.minimum(reference[:, :3] * gains, 1)
    seen = np.broadcast_to(page[:, :3], (len(lit), len(page), 3))
    colours = np.concatenate([seen, lit], 1)
    near = np.exp(-squared_distances(colours, colours) / (2 * TOLERANCE**2))
    near /= near.sum(1, keepdims=True)
    p, q = near[..., : len(page)] @ page[:, 3], near[..., len(page) :] @ reference[:, 3]
    return max(0.0, 1 - float(np.sqrt(p * q).sum(1).max()))
