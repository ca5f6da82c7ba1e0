"""The gate against mini's judge (model-labelled): the wrong pages it catches, the right ones it flags, and why.

python -m benchmarks.quality --save runs/pages
python -m benchmarks.gate runs/pages
"""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.network_cache import gate_scorer
from benchmarks.real import share
from storygen.records import Prompt, Subject
from storygen.scoring import Reading, Sample, measurement_ids
from storygen.scoring.gate import examine
from storygen.scoring.scorer import Scorer
from storygen.scoring.verdict import KINDS, Finding, verdict

PEERS = 8
LOOKS, SCENE = {"looks", "missing", "doubled"}, {"scene", "pose"}
FACTS = dict.fromkeys(("count", "species", "fur", "shirt", "pattern"), LOOKS) | dict.fromkeys(
    ("action", "place", "time"), SCENE
)
"""What the judge reads, and the kinds of fault that would name it rightly."""


@dataclass(frozen=True)
class Page:
    path: Path
    findings: list[Finding]
    mistakes: list[str]
    in_mostly_wrong_book: bool


def measure(scorer: Scorer, path: Path, is_reference: bool) -> Reading:
    saved = json.loads(path.read_bytes())["prompt"]
    subjects = tuple(Subject(s["name"], s["start"], s["end"]) for s in saved.get("subjects", ()))
    with np.load(path.with_suffix(".npz")) as maps, Image.open(path.with_suffix(".png")) as image:
        masks = {key.removeprefix("mask_"): maps[key] for key in maps if key.startswith("mask_")}
        sample = Sample(Prompt(saved["identity"], saved["scene"], subjects), masks, is_reference)
        return Reading.of(sample, scorer.measure(image.convert("RGB"), sample, measurement_ids(sample)), {})


def read_story(scorer: Scorer, folder: Path) -> tuple[dict[str, Reading], dict[Path, Reading]]:
    references = {p.stem.removeprefix("reference-"): measure(scorer, p, True) for p in folder.glob("reference-*.json")}
    return references, {path: measure(scorer, path, False) for path in sorted(folder.glob("page-*.json"))}


def judge_story(references: Mapping[str, Reading], pages: Mapping[Path, Reading]) -> Iterator[Page]:
    agreements = {path: json.loads(path.read_bytes())["agrees"] for path in pages}
    mistakes = {path: [fact for fact in FACTS if not agrees[fact]] for path, agrees in agreements.items()}
    mostly_wrong, peers = 2 * sum(map(bool, mistakes.values())) > len(pages), list(pages.values())[:PEERS]
    for path, reading in pages.items():
        yield Page(path, list(examine(reading, references, peers)), mistakes[path], mostly_wrong)


def auc(pages: Sequence[Page]) -> str:
    """The chance that a wrong page scores below a right one."""
    scores, wrong = np.array([verdict(p.findings).score for p in pages]), np.array([bool(p.mistakes) for p in pages])
    gaps = scores[~wrong][:, None] - scores[wrong]
    return f"{(np.sign(gaps).mean() + 1) / 2:.2f}" if gaps.size else "not measured"


def report(pages: Sequence[Page]) -> None:
    right, wrong = ([page for page in pages if bool(page.mistakes) == is_wrong] for is_wrong in (False, True))
    groups = {
        "Right": right,
        "Wrong": wrong,
        "Right, in a mostly wrong book": [page for page in right if page.in_mostly_wrong_book],
        "Wrong, in a mostly wrong book": [page for page in wrong if page.in_mostly_wrong_book],
    } | {f"Wrong {fact}": [page for page in wrong if fact in page.mistakes] for fact in FACTS}
    print("| Pages | Flagged | For the right kind of fault |\n|---|---|---|")
    for title, group in groups.items():
        kinds = [(verdict(page.findings).kinds, page.mistakes) for page in group]
        named = [any(found & FACTS[fact] for fact in mistakes) for found, mistakes in kinds if mistakes]
        if group:
            print(f"| {title} | {share([bool(found) for found, _ in kinds])} | {share(named)} |")
    print(f"\nThe chance that a wrong page scores below a right one: {auc(pages)}\n")
    print("| Check | Wrong pages it flags | That no other check flags | Right pages it flags |\n|---|---|---|---|")
    failed = {page.path: {finding.check for finding in page.findings if finding.severity > 1} for page in pages}
    for check in KINDS:
        caught, alarms = (sum(check in failed[page.path] for page in group) for group in (wrong, right))
        print(f"| {check} | {caught} | {sum(failed[page.path] == {check} for page in wrong)} | {alarms} |")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="saved by benchmarks.quality")
    parser.add_argument("--cache", type=Path, help="a folder for the networks' outputs")
    args = parser.parse_args(argv)
    stories = [
        story for folder in args.folders for story in sorted(folder.glob("*/")) if any(story.glob("page-*.json"))
    ]
    if not stories:
        parser.error("these folders hold no pages")
    scorer = gate_scorer(args.cache)
    report([page for story in stories for page in judge_story(*read_story(scorer, story))])


if __name__ == "__main__":
    main()
