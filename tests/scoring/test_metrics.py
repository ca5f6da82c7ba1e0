from itertools import combinations

import numpy as np
import pytest
from scipy.spatial import distance, procrustes

from storygen.scoring import Reading, Verdict, book_scores
from storygen.scoring.metrics import clip_score, set_metrics
from storygen.scoring.palette import palette_distance
from storygen.scoring.pose import align, pose_distance
from storygen.scoring.reading import Figure
from storygen.scoring.vectors import unit


def reading(masks=(), **features):
    figures = {name: Figure(np.array(mask, bool), {}) for name, mask in dict(masks).items()}
    return Reading(figures, {name: np.array(value, float) for name, value in features.items()})


@pytest.mark.parametrize("seed", range(10))
def test_alignment_equals_scipys_procrustes(seed):
    points, target = np.random.default_rng(seed).random((2, 17, 2))
    _, standardised, _ = procrustes(target, points)
    expected = standardised * np.linalg.norm(target - target.mean(0)) + target.mean(0)
    np.testing.assert_allclose(align(points, target), expected, atol=1e-12)


def test_pose_distance_ignores_placement_and_unsure_keypoints():
    pose = np.column_stack([np.random.default_rng(0).random((17, 2)), np.ones(17)])
    moved = pose.copy()
    moved[:, :2] = pose[:, :2] @ [[0.3, 0.4], [-0.4, 0.3]] + 0.2
    moved[0] = 5, 5, 0.69
    assert pose_distance(pose, moved) == pytest.approx(0, abs=1e-12)
    moved[0, 2] = 0.7
    assert pose_distance(pose, moved) > 0.1
    moved[2:, 2] = 0
    assert pose_distance(pose, moved) is None
    assert set_metrics([reading(pose=p) for p in (pose, pose, moved)])["metrics"]["pose_coverage"] == 0.3333


def test_pairwise_means_equal_scipys():
    vectors = unit(np.random.default_rng(0).random((7, 9)))
    metrics = set_metrics([reading(dinov2=v, clip=v, dreamsim=v) for v in vectors])["metrics"]
    mean = distance.pdist(vectors, "cosine").mean()
    assert metrics == pytest.approx({"dinov2": 1 - mean, "clip_i": 1 - mean, "dreamsim": mean}, abs=1e-4)


def test_layout_diversity_is_the_mean_jaccard_distance():
    masks = np.random.default_rng(0).random((5, 12, 12)) < 0.4
    expected = np.mean([distance.jaccard(a.ravel(), b.ravel()) for a, b in combinations(masks, 2)])
    pages = [reading({"pip": mask.repeat(1 + i % 2, 0)}) for i, mask in enumerate(masks)]
    assert set_metrics(pages)["metrics"]["layout_diversity"] == pytest.approx(expected, abs=1e-4)


def test_only_pages_that_share_a_character_are_compared():
    casts = [{"pip": [[1, 0]]}, {"pip": [[1, 0]], "bo": [[0, 1]]}, {"cat": [[0, 1]]}, {}]
    pages = [reading(cast, dinov2=v) for cast, v in zip(casts, [(1, 0), (0.6, 0.8), (0, 1), (0, 1)], strict=True)]
    assert set_metrics(pages)["metrics"] == {"dinov2": 0.6, "layout_diversity": 0}


def test_clip_score_is_scaled_and_never_negative():
    assert clip_score(reading(clip=(1, 0), clip_prompt=(0.28, 0.96))) == pytest.approx(0.7)
    assert clip_score(reading(clip=(1, 0), clip_prompt=(-1, 0))) == 0


@pytest.mark.parametrize("seed", range(5))
def test_palette_distance_is_zero_under_the_scenes_light_only(seed):
    rng = np.random.default_rng(seed)
    palette, light = np.column_stack([rng.random((6, 3)), rng.dirichlet(np.ones(6))]), rng.uniform(0.3, 0.6, 3)
    lit = palette * [*light, 1]
    assert palette_distance(lit, palette, light) == pytest.approx(0, abs=1e-9)
    assert 0.2 < palette_distance(lit, palette, np.ones(3)) <= 1


def test_book_scores():
    page = reading({"pip": [[1, 0]]}, dinov2=(1, 0))
    references = {"pip": reading(dinov2=(0.6, 0.8)), "bo": reading(dinov2=(0, 1))}
    scores = book_scores({7: (page, Verdict(0.2, ("pip is missing",))), 2: (page, Verdict(0.8))}, references)
    assert (scores["score"], scores["flagged"]) == (0.5, [7])
    first = {"page": 2, "score": 0.8, "passed": True, "faults": [], "kinds": [], "dinov2": {"pip": 0.6}, "clip_t": None}
    assert scores["pages"][0] == first


def test_a_book_with_no_drawn_page_has_no_figures():
    scores = book_scores({}, {})
    assert (scores["score"], scores["flagged"], scores["metrics"]) == (None, [], {})
    assert len(scores["not_measured"]) == 6
