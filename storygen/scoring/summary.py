"""The content of scores.json."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from storygen.scoring.metrics import METRICS, clip_score, set_metrics, similarity
from storygen.scoring.reading import Reading
from storygen.scoring.verdict import Verdict

FORMAT = 1
CHECKED_BY = {"dinov2": "strangers, markings, doubles and copied poses", "siglip": "missed scenes and unfit pictures"}


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)


def page_metrics(reading: Reading, references: Mapping[str, Reading]) -> dict[str, Any]:
    return {
        "dinov2": {name: _rounded(similarity(reading, other, "dinov2")) for name, other in references.items()},
        "clip_t": _rounded(clip_score(reading)),
    }


def book_scores(pages: Mapping[int, tuple[Reading, Verdict]], references: Mapping[str, Reading]) -> dict[str, Any]:
    """Scores for the book, and for each page by its number. What was not measured is null or absent."""
    rows = []
    for number, (reading, verdict) in sorted(pages.items()):
        cast = {name: references[name] for name in reading.figures if name in references}
        gate = {
            "score": _rounded(verdict.score),
            "passed": verdict.passed,
            "faults": list(verdict.faults),
            "kinds": sorted(verdict.kinds),
        }
        rows.append({"page": number, **gate, **page_metrics(reading, cast)})
    reasons = {encoder: reason for reading, _ in pages.values() for encoder, reason in reading.unmeasured.items()}
    return {
        "format": FORMAT,
        "score": _rounded(fmean(verdict.score for _, verdict in pages.values())) if pages else None,
        "flagged": [row["page"] for row in rows if not row["passed"]],
        "not_checked": {faults: reasons[encoder] for encoder, faults in CHECKED_BY.items() if encoder in reasons},
        **set_metrics([pages[number][0] for number in sorted(pages)]),
        "pages": rows,
    }


def metric_lines(scores: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """Each metric's title, its value, and what that means or why there is none."""
    lines = []
    for key, metric in METRICS.items():
        if key in scores["metrics"]:
            covered = f" ({scores['metrics']['pose_coverage']:.0%} of pairs)" if key == "pose_diversity" else ""
            lines.append((metric.title, f"{scores['metrics'][key]:.4f}", metric.meaning + covered))
        else:
            lines.append((metric.title, "not measured", scores["not_measured"][key]))
    return lines
