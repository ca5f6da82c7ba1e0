"""Whether a character's patches occur twice in one picture."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import binary_dilation

from storygen.records import Mask
from storygen.scoring.sample import Array
from storygen.scoring.vectors import squared_distances

GAP = 0.3
"""How far the cosine must fall between a patch and its twin."""


def repetition(patches: Array, inside: Mask, others: Sequence[Mask]) -> float:
    """The cosine at which nine tenths of the character's patches have a twin, outside the other characters.

    A twin lies some way off, with something else in between. Eyes and arms have twins, but a nose has one only if
    the character is doubled, or if the mask lies on a background that repeats.
    """
    places = np.argwhere(np.ones(inside.shape))
    own = places[inside.ravel()]
    cosines = patches[inside.ravel()] @ patches.T
    twins = np.sqrt(squared_distances(own, places)) > max(3, 0.3 * np.sqrt(len(own)))
    between = []
    for share in (0.3, 0.5, 0.7):
        stops = np.rint(own[:, None] * (1 - share) + places * share).astype(int) @ (inside.shape[1], 1)
        between.append(np.take_along_axis(cosines, stops, 1))
    twins &= cosines - np.min(between, 0) > GAP
    for other in others:
        twins &= ~binary_dilation(other).ravel()
    return float(np.percentile(np.where(twins, cosines, 0).max(1), 10))
