"""Normalising and clustering rows of numbers."""

import numpy as np

from storygen.scoring.sample import Array


def unit(vectors: Array) -> Array:
    """Scale the last axis to length 1."""
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def squared_distances(a: Array, b: Array) -> Array:
    """From (..., m, d) and (..., n, d) to (..., m, n)."""
    products = a @ b.swapaxes(-1, -2)
    distances: Array = np.maximum((a**2).sum(-1)[..., :, None] + (b**2).sum(-1)[..., None, :] - 2 * products, 0)
    return distances


def cluster(points: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """Weighted k-means, with no randomness: up to `count` centres, and each one's share of the weight."""
    centres = points[[weights.argmax()]]
    for _ in range(count - 1):
        gap = squared_distances(points, centres).min(1)
        centres = np.vstack([centres, points[(gap * weights).argmax()]])
    for _ in range(8):
        members = np.eye(len(centres))[squared_distances(points, centres).argmin(1)].T * weights
        members = members[members.sum(1) > 0]
        centres = members @ points / members.sum(1, keepdims=True)
    return centres, members.sum(1) / members.sum()


def to_bytes(vectors: Array) -> Array:
    """Each row's direction as int8. `unit` gives it back."""
    rounded: Array = np.rint(127 * vectors / np.maximum(np.abs(vectors).max(-1, keepdims=True), 1e-12))
    return rounded.astype(np.int8)


def spread(indices: Array, most: int) -> Array:
    """Up to `most` of them, evenly spaced."""
    return np.take(indices, np.linspace(0, len(indices) - 1, min(len(indices), most)).round().astype(int))
