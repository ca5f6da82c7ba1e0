"""Decides which pages are wrong, by comparing each with its references and with the rest of its book.

Every check gives a severity: a measurement over its limit, so that more than 1 is a fault.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from storygen.scoring import signals
from storygen.scoring.reading import Reading
from storygen.scoring.signals import Features

BLANK_CONTRAST = 0.01
SPREAD = 3
ECHO = 0.8
SCENE_MISS = 0.75
CERTAIN = 100.0
KINDS = {"colours": "looks", "shape": "looks", "details": "looks", "echo": "doubled"}


@dataclass(frozen=True)
class Comparison:
    """A distance to the reference, whose limit is a multiple of what the best fifth of the book reaches."""

    distance: Callable[[Features, Features], float | None]
    floor: float  # Below this a page is right, however well the rest of the book matches.
    ceiling: float  # Beyond this a page is wrong even if the whole book is like it.
    fault: str

    def limit(self, book: Sequence[float]) -> float:
        return min(self.ceiling, max(self.floor, SPREAD * float(np.quantile(book, 0.2, method="lower"))))


COMPARISONS = {
    "colours": Comparison(signals.colours, 0.07, 0.35, "{}'s colours differ from the reference"),
    "shape": Comparison(signals.shape, 0.16, 0.7, "{} looks like a different character"),
    "details": Comparison(signals.details, 0.21, 1, "{}'s clothes or markings differ from the reference"),
}


class Finding(NamedTuple):
    check: str
    severity: float
    fault: str


@dataclass(frozen=True)
class Verdict:
    score: float
    """0 to 1, and under 0.5 exactly when there is a fault. Of two tries of a page, the higher is the better."""
    faults: tuple[str, ...] = ()
    """Sentences for the author."""
    kinds: frozenset[str] = frozenset()
    """Of "looks", "scene", "pose", "doubled", "missing", "blank" and "unfit"."""

    @property
    def passed(self) -> bool:
        return not self.faults


def _score(severity: float) -> float:
    return 1 / (1 + severity**2)


def verdict(findings: Sequence[Finding]) -> Verdict:
    faults = dict.fromkeys(finding.fault for finding in findings if finding.severity > 1)
    kinds = frozenset(KINDS.get(finding.check, finding.check) for finding in findings if finding.severity > 1)
    return Verdict(_score(max((finding.severity for finding in findings), default=0.0)), tuple(faults), kinds)


def _echo(features: Features, reference: Features) -> float:
    """A reference that repeats itself, as a field of flowers does, raises the limit for its pages."""
    limit = max(ECHO, (1 + float(reference.get("echo", 0))) / 2)
    return (1 - limit) / max(1 - float(features.get("echo", 0)), 1e-3)


def _character(name: str, page: Reading, reference: Features, severities: Mapping[str, float]) -> Iterator[Finding]:
    figure = page.figures[name]
    if not figure.mask.any():
        yield Finding("missing", CERTAIN, f"{name} is missing")
        return
    echo = _echo(figure.features, reference)
    absent = echo > 1 and severities.get("shape", 0) > 2
    missing = f"{name} is missing, or was looked for in the background"
    doubled = f"{name} appears more than once" if "shape" in severities else f"{name} is doubled or missing"
    yield Finding("missing" if absent else "echo", echo, missing if absent else doubled)
    for check, severity in severities.items():
        fault = missing if absent else COMPARISONS[check].fault.format(name)
        yield Finding("missing" if absent else check, severity, fault)


def _distances(page: Reading, models: Mapping[str, Features]) -> dict[tuple[str, str], float]:
    return {
        (name, check): distance
        for name, figure in page.figures.items()
        for check, comparison in COMPARISONS.items()
        if (distance := comparison.distance(figure.features, models.get(name, {}))) is not None
    }


def examine(
    pages: Sequence[Reading], references: Mapping[str, Reading], peers: Sequence[Reading]
) -> list[list[Finding]]:
    """The result of every check on every page."""
    models = {name: reading.figures[name].features for name, reading in references.items() if name in reading.figures}
    usual = [_distances(peer, models) for peer in peers]
    findings = []
    for page in pages:
        if page.features.get("contrast", 1) < BLANK_CONTRAST:
            findings.append([Finding("blank", CERTAIN, "the picture is blank")])
            continue
        cast: dict[str, dict[str, float]] = {name: {} for name in page.figures}
        for key, distance in _distances(page, models).items():
            book = [known[key] for known in usual if key in known] or [distance]
            cast[key[0]][key[1]] = distance / COMPARISONS[key[1]].limit(book)
        found = [f for name in cast for f in _character(name, page, models.get(name, {}), cast[name])]
        miss = signals.scene_miss(page, peers) / SCENE_MISS
        findings.append([*found, Finding("scene", miss, "the picture fits other pages' scenes better than its own")])
    return findings


def review(pages: Sequence[Reading], references: Mapping[str, Reading], peers: Sequence[Reading]) -> list[Verdict]:
    """One verdict for each of `pages`, which depends only on that page, the references and the peers.

    `peers` are the kept pictures of the book's opening pages. There may be none, and a page may be one of them.
    """
    return [verdict(findings) for findings in examine(pages, references, peers)]


def review_reference(reading: Reading) -> Verdict:
    """Whether a picture is blank, or its character missing or doubled."""
    return review([reading], {}, [])[0]
