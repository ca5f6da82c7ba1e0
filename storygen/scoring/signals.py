"""The distances that the gate judges. Each is 0 for a perfect match, and None where it was not measured."""

from collections.abc import Mapping, Sequence

import numpy as np

from storygen.scoring.palette import palette_distance
from storygen.scoring.reading import Reading
from storygen.scoring.sample import Array
from storygen.scoring.vectors import unit

Features = Mapping[str, Array]

INTERIOR = (0.18, 0.28)
"""Between these depths a patch begins to count. Nearer the outline it shows pose and background."""
POSE_ALLOWANCE = 0.7


def colours(page: Features, reference: Features) -> float | None:
    if "palette" not in page or "palette" not in reference:
        return None
    return palette_distance(page["palette"], reference["palette"], page["light"] / reference["light"])


def shape(page: Features, reference: Features) -> float | None:
    """The cosine distance between the cut-outs."""
    if "cutout" not in page or "cutout" not in reference:
        return None
    return max(0.0, 1 - float((reference["cutout"] @ page["cutout"][0]).max()))


def details(page: Features, reference: Features) -> float | None:
    """How far the two worst-matched inner patches, of either cut-out, stand out from the median patch.

    Spots in place of stripes change a few patches. A new pose, or a thing held in front, changes many.
    """
    if "patches" not in page or "patches" not in reference:
        return None
    views = 1 - unit(reference["patches"].astype(np.float32)) @ unit(page["patches"][0].astype(np.float32)).T
    lost, gained = views.min(2), views.min(1)
    worst = [
        np.sort(gaps * np.interp(depths, INTERIOR, (0, 1)))[:, -2:].mean(1)
        for gaps, depths in ((lost, reference["depths"]), (gained, page["depths"][0]))
    ]
    typical = (np.median(lost, 1) + np.median(gained, 1)) / 2
    return max(0.0, float((np.maximum(*worst) - POSE_ALLOWANCE * typical).min()))


def scene_miss(page: Reading, peers: Sequence[Reading]) -> float:
    """The share of the peers' other scenes that CLIP prefers for the page. 0 if there are under three.

    Each scene's mean over the pictures is taken off first, as CLIP favours some wordings whatever the picture.
    """
    if "clip_scene" not in page.features:
        return 0.0
    book = [page, *(peer for peer in peers if peer is not page and "clip_scene" in peer.features)]
    pictures, texts = (np.stack([one.features[key] for one in book]) for key in ("clip", "clip_scene"))
    scenes, own = np.unique(texts.round(3), axis=0, return_inverse=True)
    if len(scenes) <= 3:
        return 0.0
    fits = pictures @ scenes.T
    row = fits[0] - fits.mean(0)
    return float((row > row[own.ravel()[0]]).sum() / (len(scenes) - 1))
