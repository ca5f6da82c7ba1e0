"""Whether a page shows its scene, by SigLIP's cosines between pictures and texts.

SigLIP favours some wordings whatever the picture, and some pictures whatever the wording. The peers show by how much.
"""

from collections.abc import Iterator, Sequence
from math import exp

import numpy as np

from storygen.scoring import wording
from storygen.scoring.reading import Reading
from storygen.scoring.verdict import Finding

FEWEST_PEERS = 2
SCENE_LEAD = 0.0
PHRASE_FIT = -0.006
TIME_LEAD = -0.012
SCALE = 0.03
"""A cosine this far under its limit has a severity of e."""


def check_scene(page: Reading, peers: Sequence[Reading]) -> Iterator[Finding]:
    if "prompt" not in page.features:
        return
    scene = page.prompt.scene
    peers = [peer for peer in peers if "prompt" in peer.features and peer.prompt.scene != scene]
    if len(peers) >= FEWEST_PEERS:
        fault = "the picture fits other pages' scenes as well as its own"
        yield Finding("scene", _severity(scene_lead(page, peers), SCENE_LEAD), fault)
        for phrase, fit in phrase_fits(page, peers).items():
            yield Finding("phrase", _severity(fit, PHRASE_FIT), f'the picture does not show "{phrase}"')
    if "times" in page.features and (time := wording.time_of_day(scene)):
        fault = f"the picture does not look as if it is {wording.TIMES[time]}"
        yield Finding("time", _severity(time_lead(page, time), TIME_LEAD), fault)


def _severity(value: float, limit: float) -> float:
    return exp((limit - value) / SCALE)


def scene_lead(page: Reading, peers: Sequence[Reading]) -> float:
    """How much better the picture fits its own prompt than the peers' prompts, each taken against its usual fit.

    To this is added half of what would be lost by trading prompts with the peer for whom that loses least.
    """
    pictures, prompts = (np.stack([one.features[key] for one in (page, *peers)]) for key in ("siglip", "prompt"))
    fits = pictures @ prompts.T
    above_usual = fits[0] - fits[1:].mean(0)
    trades = (fits[0, 0] + fits.diagonal() - fits[0] - fits[:, 0])[1:]
    return float(above_usual[0] - above_usual[1:].mean() + trades.min() / 2)


def phrase_fits(page: Reading, peers: Sequence[Reading]) -> dict[str, float]:
    """For each phrase of the scene, its cosine with the picture, plus its lead over its usual cosine."""
    if "phrases" not in page.features:
        return {}
    pictures = np.stack([one.features["siglip"] for one in (page, *peers)])
    own = page.features["phrases"]
    fits = pictures @ np.concatenate([own, *(p.features["phrases"] for p in peers if "phrases" in p.features)]).T
    above_usual = fits[0] - np.median(fits[1:], 0)
    found = (fits[0] + above_usual - np.median(above_usual))[: len(own)]
    return dict(zip(wording.phrases(page.prompt.scene), found.tolist(), strict=True))


def time_lead(page: Reading, time: str) -> float:
    """How much better the picture fits its time of day than the best of the others."""
    fits = dict(zip(wording.TIMES, page.features["times"].tolist(), strict=True))
    return float(fits.pop(time) - max(fits.values()))
