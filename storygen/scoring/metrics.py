"""The papers' metrics for one set of pictures, and layout diversity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from storygen.records import Mask
from storygen.scoring.pose import THRESHOLD, pose_distance
from storygen.scoring.reading import Reading
from storygen.scoring.sample import Array

LAYOUT_SIDE = 48


@dataclass(frozen=True)
class Metric:
    title: str
    meaning: str
    encoder: str | None
    needs: str = "two pictures of one character"


METRICS = {
    "clip_i": Metric("CLIP-I", "how alike the pages look; higher is more alike", "clip"),
    "dinov2": Metric("DINOv2", "how alike the pages look; higher is more alike", "dinov2"),
    "dreamsim": Metric("DreamSim", "how unlike the pages look; lower is more alike", "dreamsim"),
    "pose_diversity": Metric(
        "Pose diversity",
        "how much people's poses vary; higher is more varied",
        "pose",
        f"two pictures of a person, with keypoints of confidence {THRESHOLD}",
    ),
    "layout_diversity": Metric(
        "Layout diversity",
        "how much characters move and change shape; higher is more varied",
        None,
        "two pictures in which one character was found",
    ),
    "clip_t": Metric("CLIP-T", "how well pictures match their prompts; higher is better", "clip", "prompts"),
}
METRIC_ENCODERS = ("dinov2", "clip", "pose", "dreamsim")


def similarity(a: Reading, b: Reading, feature: str) -> float | None:
    if feature not in a.features or feature not in b.features:
        return None
    return min(1.0, float(a.features[feature] @ b.features[feature]))


def clip_score(reading: Reading) -> float | None:
    """CLIPScore (arXiv 2104.08718): 2.5 times the cosine between picture and prompt, and at least 0."""
    if "clip_prompt" not in reading.features:
        return None
    return 2.5 * max(0.0, float(reading.features["clip"] @ reading.features["clip_prompt"]))


def _pairs(pages: Sequence[Reading]) -> Mask:
    """The upper triangle of pages that share a character, or of all pages where no cast is known."""
    names = sorted({name for page in pages for name in page.figures})
    casts = np.array([[name in page.figures for name in names] for page in pages], dtype=bool)
    return np.triu(casts @ casts.T if names else np.ones((len(pages),) * 2, dtype=bool), 1)


def _cosines(pages: Sequence[Reading], pairs: Mask, feature: str) -> Array:
    have = [i for i, page in enumerate(pages) if feature in page.features]
    if not have:
        return np.empty(0)
    vectors = np.stack([pages[i].features[feature] for i in have])
    cosines: Array = np.minimum(vectors @ vectors.T, 1)[pairs[np.ix_(have, have)]]
    return cosines


def _poses(pages: Sequence[Reading], pairs: Mask) -> list[float]:
    posed = np.array(["pose" in page.features for page in pages], dtype=bool)
    distances = (
        pose_distance(pages[i].features["pose"], pages[j].features["pose"])
        for i, j in np.argwhere(pairs & posed & posed[:, None])
    )
    return [distance for distance in distances if distance is not None]


def _resampled(mask: Mask) -> Mask:
    rows, columns = (((np.arange(LAYOUT_SIDE) + 0.5) * side / LAYOUT_SIDE).astype(int) for side in mask.shape)
    return np.ravel(mask[np.ix_(rows, columns)])


def _layouts(pages: Sequence[Reading]) -> list[float]:
    """One minus intersection over union, for every two masks of one character."""
    by_name: dict[str, list[Mask]] = {}
    for page in pages:
        for name, figure in page.figures.items():
            if figure.mask.any() and not figure.mask.all():
                by_name.setdefault(name, []).append(_resampled(figure.mask))
    distances: list[float] = []
    for group in by_name.values():
        masks = np.array(group, dtype=np.float32)
        shared, areas = masks @ masks.T, masks.sum(1)
        distances.extend((1 - shared / np.maximum(areas + areas[:, None] - shared, 1))[np.triu_indices(len(masks), 1)])
    return distances


def set_metrics(pages: Sequence[Reading]) -> dict[str, Any]:
    """`metrics` holds what was measured, `not_measured` the reason for each of the rest."""
    pairs = _pairs(pages)
    poses = _poses(pages, pairs)
    samples: dict[str, Array | list[float]] = {
        "clip_i": _cosines(pages, pairs, "clip"),
        "dinov2": _cosines(pages, pairs, "dinov2"),
        "dreamsim": 1 - _cosines(pages, pairs, "dreamsim"),
        "pose_diversity": poses,
        "layout_diversity": _layouts(pages),
        "clip_t": [score for page in pages if (score := clip_score(page)) is not None],
    }
    measured = {key: round(float(np.mean(values)), 4) for key, values in samples.items() if len(values)}
    checkpoints = {encoder: name for page in pages for encoder, name in page.checkpoints.items()}
    if poses or ("pose" in checkpoints and pairs.any()):
        measured["pose_coverage"] = round(len(poses) / int(pairs.sum()), 4)
    reasons = {
        name: "a render leaves it to `storygen score`" for name in METRIC_ENCODERS if pages and name not in checkpoints
    }
    reasons |= {encoder: reason for page in pages for encoder, reason in page.unmeasured.items()}
    not_measured = {
        key: reasons.get(metric.encoder or "", f"it needs {metric.needs}")
        for key, metric in METRICS.items()
        if key not in measured
    }
    return {"metrics": measured, "not_measured": not_measured, "checkpoints": checkpoints}
