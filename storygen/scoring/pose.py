"""Pose diversity, by Appendix B of CoDi (arXiv 2507.08396)."""

import numpy as np

from storygen.scoring.sample import Array

THRESHOLD = 0.7
FEWEST_KEYPOINTS = 3  # Any two points align exactly.


def align(points: Array, target: Array) -> Array:
    """Move, scale and turn or mirror `points` onto `target`, in the least-squares sense (orthogonal Procrustes)."""
    centred, centre = points - points.mean(0), target.mean(0)
    u, singular, vt = np.linalg.svd(centred.T @ (target - centre))
    aligned: Array = singular.sum() / max((centred**2).sum(), 1e-12) * centred @ u @ vt + centre
    return aligned


def pose_distance(a: Array, b: Array) -> float | None:
    """The mean distance between aligned keypoints that are confident in both poses, or None if too few are."""
    shared = (a[:, 2] >= THRESHOLD) & (b[:, 2] >= THRESHOLD)
    if shared.sum() < FEWEST_KEYPOINTS:
        return None
    return float(np.linalg.norm(align(a[shared, :2], b[shared, :2]) - b[shared, :2], axis=1).mean())
