"""The gate's precision and recall against mini's judge (model-labelled), and what each of its checks adds.

python -m benchmarks.quality --save runs/pages
python -m benchmarks.gate runs/pages
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from storygen.records import Picture, Prompt
from storygen.scoring import Reading, worst
from storygen.scoring.gate import COMPARISONS, Finding, examine, verdict
from storygen.scoring.metrics import similarity
from storygen.scoring.scorer import Scorer

LOOKS = ("species", "fur", "shirt", "pattern", "count")
FACTS = (*LOOKS, "action", "place", "time")


@dataclass(frozen=True)
class Page:
    findings: list[Finding]
    agrees: dict[str, bool]
    whole: float  # DINOv2 against the references, as the papers measure.


def measure(scorer: Scorer, path: Path) -> Reading:
    prompt = json.loads(path.read_bytes())["prompt"]
    with np.load(path.with_suffix(".npz")) as maps, Image.open(path.with_suffix(".png")) as image:
        masks = {key.removeprefix("mask_"): maps[key] for key in maps if key.startswith("mask_")}
        return scorer.measure(Picture(image.convert("RGB"), masks), Prompt(prompt["identity"], prompt["scene"]))


def read_story(scorer: Scorer, folder: Path) -> list[Page]:
    references = {path.stem.removeprefix("reference-"): measure(scorer, path) for path in folder.glob("ref*.json")}
    paths = sorted(folder.glob("page-*.json"))
    readings = [measure(scorer, path) for path in paths]
    return [
        Page(
            findings,
            json.loads(path.read_bytes())["agrees"],
            min((similarity(reading, other, "dinov2") or 0 for other in references.values()), default=0),
        )
        for path, reading, findings in zip(paths, readings, examine(readings, references), strict=True)
    ]


def share(hits: np.ndarray) -> str:
    return f"{hits.mean():.2f} ({hits.sum()}/{len(hits)})" if len(hits) else "none"


def auc(scores: Sequence[float], wrong: np.ndarray) -> str:
    """The chance that a wrong page scores below a right one."""
    gaps = np.array(scores)[~wrong][:, None] - np.array(scores)[wrong]
    return f"{(np.sign(gaps).mean() + 1) / 2:.2f}" if gaps.size else "none"


def report(pages: Sequence[Page]) -> None:
    fails = {fact: np.array([not page.agrees[fact] for page in pages]) for fact in FACTS}
    wrong = np.any(list(fails.values()), 0)
    print(f"{len(pages)} pages; wrong by the judge: {share(wrong)}\n")
    print("| Checks | Precision | Recall | False alarms | AUC |\n|---|---|---|---|---|")

    def row(title: str, used: Callable[[str], bool]) -> None:
        verdicts = [verdict([f for f in page.findings if used(f.check)]) for page in pages]
        flagged = np.array([not v.passed for v in verdicts])
        cells = share(wrong[flagged]), share(flagged[wrong]), share(flagged[~wrong])
        print(f"| {title} | {' | '.join(cells)} | {auc([v.score for v in verdicts], wrong)} |")

    row("All", lambda check: True)
    for name in (*COMPARISONS, "echo"):
        row(f"Without {name}", name.__ne__)
    for name in (*COMPARISONS, "echo"):
        row(f"Only {name}", name.__eq__)
    print(f"| Whole-picture DINOv2 | | | | {auc([page.whole for page in pages], wrong)} |")

    verdicts = [verdict(page.findings) for page in pages]
    flagged = np.array([not v.passed for v in verdicts])
    doubted = np.isin(range(len(pages)), worst(verdicts, range(len(pages)), len(pages)))
    print("\n| Pages | Flagged | Worth another try |\n|---|---|---|")
    groups = {"Right": ~wrong, "Wrong": wrong} | {f"Wrong {fact}": at for fact, at in fails.items() if at.any()}
    for title, at in groups.items():
        print(f"| {title} | {share(flagged[at])} | {share(doubted[at])} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="saved by benchmarks.quality")
    stories = [story for folder in parser.parse_args().folders for story in sorted(folder.glob("*/"))]
    scorer = Scorer("cpu")
    print("Encoders:", ", ".join(scorer.loaded().values()) or "none")
    start = time.process_time()
    pages = [page for story in stories for page in read_story(scorer, story)]
    if not pages:
        parser.error("these folders hold no pages")
    print(f"CPU time a page, references included: {(time.process_time() - start) / len(pages):.2f} s")
    report(pages)


if __name__ == "__main__":
    main()
