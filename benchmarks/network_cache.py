"""Keeps DINOv2's and SigLIP's raw outputs in a folder, so that a second run of a benchmark repeats no network pass."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from PIL.Image import Image

from storygen.errors import ModelError
from storygen.scoring.network import picture_digest
from storygen.scoring.sample import VERSIONS, Array
from storygen.scoring.scorer import Scorer

Outputs = dict[str, Array]


def gate_scorer(folder: Path | None) -> Scorer:
    """A Scorer with both of the gate's networks loaded. With a folder, their outputs are kept there."""
    scorer = Scorer()
    dino, siglip = scorer.load("dinov2"), scorer.load("siglip")
    if dino is None or siglip is None:
        raise ModelError(f"This benchmark needs DINOv2 and SigLIP: {'; '.join(scorer.unmeasured.values())}.")
    if folder is None:
        return scorer
    folder.mkdir(parents=True, exist_ok=True)

    def stored(encoder: str, digest: str, compute: Callable[[], Outputs]) -> Outputs:
        path = folder / f"{encoder}-{VERSIONS[encoder]}-{digest}.npz"
        if not path.exists():
            partial = path.with_suffix(".part.npz")
            np.savez(partial, **compute())
            partial.replace(path)
        with np.load(path) as saved:
            return dict(saved)

    def pictures(encoder: str, encode: Callable[[Image], Outputs]) -> Callable[[Image], Outputs]:
        return lambda image: stored(encoder, picture_digest(image), lambda: encode(image))

    def text(words: str, encode: Callable[[str], Array] = siglip.text) -> Array:
        return stored("siglip", hashlib.sha256(words.encode()).hexdigest(), lambda: {"text": encode(words)})["text"]

    dino.outputs.encode = pictures("dinov2", dino.outputs.encode)
    siglip.outputs.encode = pictures("siglip", siglip.outputs.encode)
    siglip.text = cache(text)
    return scorer
