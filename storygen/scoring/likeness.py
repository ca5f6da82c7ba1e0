"""Distances between two pictures of a character. Each is 0 for a perfect match, and None if it was not measured."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from storygen.scoring.palette import palette_distance
from storygen.scoring.reading import Figure
from storygen.scoring.sample import Array
from storygen.scoring.vectors import unit

INTERIOR = (0.17, 0.27)
"""Between these depths a patch begins to count for markings. Nearer the outline it shows pose and background."""
NOISE = 0.02
"""Added to each part of the identity distance, so that one perfect part cannot cancel the others."""


@dataclass(frozen=True)
class Match:
    """How the DINOv2 patches of two figures pair up."""

    identity: float
    """The geometric mean of three distances: of the patches, of their hues, and of SigLIP's view of the figures."""
    shape: float
    """The distance that the best quarter of the patches reach. It is blind to colour, clothes and most poses."""


@lru_cache(64)
def _tokens(figure: Figure, feature: str) -> Array:
    return unit(figure.features[feature].astype(np.float32))


def _gaps(a: Figure, b: Figure, feature: str) -> Array:
    gaps: Array = np.maximum(1 - _tokens(a, feature) @ _tokens(b, feature).T, 0)
    return gaps


@lru_cache(1024)
def match(a: Figure, b: Figure) -> Match | None:
    if "patches" not in a.features or "patches" not in b.features:
        return None
    gaps = _gaps(a, b, "patches")
    nearest, nearest_back = gaps.argmin(1), gaps.argmin(0)
    sides = np.sort(gaps.min(1)), np.sort(gaps.min(0))
    mutual = nearest_back[nearest] == np.arange(len(nearest))
    ratios = np.log((a.features["colours"][mutual] + 0.05) / (b.features["colours"][nearest[mutual]] + 0.05))
    hues = np.linalg.norm(ratios - ratios.mean(1, keepdims=True), axis=1)  # Brightness is left out.
    parts = [sum(side[: (len(side) + 1) // 2].mean() for side in sides) / 2, np.median(hues)]
    if "appearance" in a.features and "appearance" in b.features:
        parts.append(max(0, 1 - a.features["appearance"] @ b.features["appearance"]))
    identity = np.exp(np.log(np.array(parts) + NOISE).mean())
    return Match(float(identity), float(sum(side[len(side) // 4] for side in sides) / 2))


@lru_cache(1024)
def colours(page: Figure, model: Figure, shading: float) -> float | None:
    a, b = page.features, model.features
    if "palette" not in a or "palette" not in b:
        return None
    return palette_distance(a["palette"], b["palette"], a["light"] / b["light"], shading)


@lru_cache(1024)
def markings(page: Figure, model: Figure) -> float | None:
    """How far the two worst-matched inner patches stand out from the median patch.

    Spots in place of stripes change a few patches. A new pose, or a thing held in front, changes many.
    """
    if "textures" not in page.features or "textures" not in model.features:
        return None
    gaps, excess = _gaps(page, model, "textures"), []
    for figure, best in ((page, gaps.min(1)), (model, gaps.min(0))):
        inner = best * np.interp(figure.features["depths"], INTERIOR, (0, 1))
        excess.append(np.sort(inner)[-2:].mean() - np.median(best))
    return max(0.0, float(np.mean(excess)))


def pose(page: Figure, model: Figure) -> float | None:
    """One minus the intersection over union of the two outlines, at the best of a few shifts."""
    if "outline" not in page.features or "outline" not in model.features:
        return None
    fixed, padded = model.features["outline"], np.pad(page.features["outline"], 1)
    shifted = np.lib.stride_tricks.sliding_window_view(padded, fixed.shape)
    shared, either = np.minimum(shifted, fixed).sum((2, 3)), np.maximum(shifted, fixed).sum((2, 3))
    return 1 - float((shared / np.maximum(either, 1)).max())
