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
DOUBT = 0.8
"""A page with a severity above this passes, and is still worth a spare try."""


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
    """0 to 1, and under 0.5 exactly when there is a fault. Scores from one `review` can be compared."""
    faults: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.faults


def _score(severity: float) -> float:
    return 1 / (1 + severity**2)


def verdict(findings: Sequence[Finding]) -> Verdict:
    faults = dict.fromkeys(finding.fault for finding in findings if finding.severity > 1)
    return Verdict(_score(max((finding.severity for finding in findings), default=0.0)), tuple(faults))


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
    yield Finding("echo", echo, missing if absent else doubled)
    for check, severity in severities.items():
        yield Finding(check, severity, missing if absent else COMPARISONS[check].fault.format(name))


def examine(pages: Sequence[Reading], references: Mapping[str, Reading]) -> list[list[Finding]]:
    """The result of every check on every page."""
    models = {name: reading.figures[name].features for name, reading in references.items() if name in reading.figures}
    severities: list[dict[str, dict[str, float]]] = [{name: {} for name in page.figures} for page in pages]
    for name, model in models.items():
        for check, comparison in COMPARISONS.items():
            distances = {
                i: distance
                for i, page in enumerate(pages)
                if name in page.figures
                and (distance := comparison.distance(page.figures[name].features, model)) is not None
            }
            if distances:
                limit = comparison.limit(list(distances.values()))
                for i, distance in distances.items():
                    severities[i][name][check] = distance / limit
    findings = []
    for page, cast, miss in zip(pages, severities, signals.scene_misses(pages), strict=True):
        found = [f for name in cast for f in _character(name, page, models.get(name, {}), cast[name])]
        found.append(Finding("scene", miss / SCENE_MISS, "the picture fits other pages' scenes better than its own"))
        findings.append(
            [Finding("blank", CERTAIN, "the picture is blank")] if page.contrast < BLANK_CONTRAST else found
        )
    return findings


def review(pages: Sequence[Reading], references: Mapping[str, Reading]) -> list[Verdict]:
    """One verdict for each reading, in order. Pass the whole book, with any new tries."""
    return [verdict(findings) for findings in examine(pages, references)]


def review_reference(reading: Reading) -> Verdict:
    """Whether a picture is blank, or its character missing or doubled."""
    return review([reading], {})[0]


def worst(verdicts: Sequence[Verdict], candidates: Sequence[int], budget: int) -> list[int]:
    """Of `candidates`, which index `verdicts`, up to `budget` that failed or nearly did, the worst first."""
    doubtful = (i for i in candidates if verdicts[i].score < _score(DOUBT))
    return sorted(doubtful, key=lambda i: verdicts[i].score)[: max(budget, 0)]
