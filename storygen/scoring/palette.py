"""A character's colours, and a distance between palettes that forgives the scene's light."""

import numpy as np

from storygen.scoring.sample import Array
from storygen.scoring.vectors import cluster, squared_distances

COLOURS = 12
LEVELS = 8
RIM = (0.12, 0.24)
TOLERANCE = 0.08
"""Colours this far apart, in RGB from 0 to 1, count as mostly the same."""


def palette(pixels: Array, depth: Array) -> Array:
    """Rows of red, green, blue and share. `depth` is how far inside a coarse mask each pixel lies, and 0 outside.

    The mask's rim takes in some background, so a pixel there counts only if its colour is rare outside the mask.
    """
    inside = depth > 0
    bins = np.minimum((pixels * LEVELS).astype(int), LEVELS - 1) @ LEVELS ** np.arange(3)
    within, without = (np.bincount(bins[at], minlength=LEVELS**3) / max(at.sum(), 1) for at in (inside, ~inside))
    own = (within / np.maximum(within + without, 1e-9))[bins[inside]]
    weights = np.maximum(own**4, np.interp(depth[inside], RIM, (0, 1)))
    return np.column_stack(cluster(pixels[inside], weights, COLOURS))


def palette_distance(page: Array, reference: Array, light: Array, shading: float = 0) -> float:
    """One minus the Bhattacharyya coefficient of two smoothed palettes, under the most favourable light.

    `light` is the ratio of the two pictures' mean colours. The reference may be tinted and dimmed by any part of that
    ratio but no further, so a dark coat is excused at night and not at noon. `shading` is the share of any
    difference in brightness that is put down to shadows and highlights.
    """
    exposure = light.mean()
    amounts = np.linspace(0, 1, 5)
    gains = (exposure ** amounts[:, None, None] * (light / exposure) ** amounts[None, :, None]).reshape(-1, 1, 3)
    lit = np.minimum(reference[:, :3] * gains, 1)
    seen = np.broadcast_to(page[:, :3], (len(lit), len(page), 3))
    colours = np.concatenate([seen, lit], 1)
    colours = colours - shading * colours.mean(-1, keepdims=True)
    near = np.exp(-squared_distances(colours, colours) / (2 * TOLERANCE**2))
    near /= near.sum(1, keepdims=True)
    p, q = near[..., : len(page)] @ page[:, 3], near[..., len(page) :] @ reference[:, 3]
    return max(0.0, 1 - float(np.sqrt(p * q).sum(1).max()))
