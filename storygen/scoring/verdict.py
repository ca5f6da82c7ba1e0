"""What a check finds, and the verdict on a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

CERTAIN = 100.0
KINDS = {
    "stranger": "looks",
    "colours": "looks",
    "markings": "looks",
    "scene": "scene",
    "phrase": "scene",
    "time": "scene",
    "pose": "pose",
    "doubled": "doubled",
    "missing": "missing",
    "blank": "blank",
    "unfit": "unfit",
}
"""The kind of fault that each check finds."""


class Finding(NamedTuple):
    check: str
    severity: float
    """A measurement over its limit, so that more than 1 is a fault."""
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


def verdict(findings: Sequence[Finding]) -> Verdict:
    """A picture that passes is scored by its nearest miss, one that fails by all its faults, and an unfit one is 0."""
    faults = [finding for finding in findings if finding.severity > 1]
    kinds = frozenset(KINDS[finding.check] for finding in faults)
    if faults:
        severity = 1 + sum(finding.severity - 1 for finding in faults)
    else:
        severity = max((finding.severity for finding in findings), default=0.0)
    score = 0.0 if "unfit" in kinds else 1 / (1 + severity**2)
    return Verdict(score, tuple(dict.fromkeys(finding.fault for finding in faults)), kinds)
