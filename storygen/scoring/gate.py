"""Decides which pages are wrong, by comparing each with its references and with the rest of its book."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from storygen.scoring.palette import palette_distance
from storygen.scoring.reading import Figure, Reading

BLANK = 0.01


@dataclass(frozen=True)
class Verdict:
    score: float
    """0 to 1, higher is better. Among the pages of one review, a try that passed is above every try that did not."""
    faults: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.faults


def _distances(figure: Figure, reference: Figure) -> dict[str, float]:
    page, model = figure.features, reference.features
    if not page or not model:
        return {}
    found = {"colours": palette_distance(page["palette"], model["palette"], page["light"] / model["light"])}
    if "cutout" in page and "cutout" in model:
        found["looks"] = 1 - float(page["cutout"] @ model["cutout"])
    return found


def review_reference(reading: Reading) -> Verdict:
    """Judge a picture by itself."""
    if reading.contrast < BLANK:
        return Verdict(0.0, ("the picture is blank",))
    faults = tuple(f"{name} is missing" for name, figure in reading.figures.items() if not figure.features)
    return Verdict(0.0 if faults else 1.0, faults)


def review(pages: Sequence[Reading], references: Mapping[str, Reading]) -> list[Verdict]:
    """One verdict for each reading, in order."""
    distances = [
        {
            (name, signal): distance
            for name, figure in page.figures.items()
            if name in references and name in references[name].figures
            for signal, distance in _distances(figure, references[name].figures[name]).items()
        }
        for page in pages
    ]
    usual = {key: np.median([d[key] for d in distances if key in d]) for key in set().union(*distances)}
    verdicts = []
    for page, found in zip(pages, distances, strict=True):
        faults = review_reference(page).faults + tuple(
            f"{name}'s {signal} differ from the reference"
            for (name, signal), distance in found.items()
            if distance > 2 * usual[name, signal] + 0.05
        )
        verdicts.append(Verdict((1 - max(found.values(), default=0.0) / 2) / (1 + len(faults)), faults))
    return verdicts


def worst(verdicts: Sequence[Verdict], candidates: Sequence[int], budget: int) -> list[int]:
    """Of `candidates`, which index `verdicts`, up to `budget` that are worth another try, the worst first."""
    return sorted((i for i in candidates if not verdicts[i].passed), key=lambda i: verdicts[i].score)[: max(budget, 0)]
