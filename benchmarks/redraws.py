"""Whole books on mini through `storygen.render` with default settings: pages right at first, and after redraws."""

import argparse
import json
import random
import tempfile
from io import BytesIO
from pathlib import Path

import yaml
from PIL import Image

import storygen
from benchmarks.judging import Judge, print_shares
from benchmarks.stories import STYLE, look, random_story
from storygen.pipeline import Options


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stories", type=int, default=10)
    parser.add_argument("--pages", type=int, default=12)
    parser.add_argument("--seed", type=int, default=5000, help="of the first story; nothing was tuned from 2000 up")
    parser.add_argument("--out", type=Path, help="keep the stories and books here, and resume from them")
    args = parser.parse_args()

    judge, books, flagged, tries = Judge(), [], [], 0
    with tempfile.TemporaryDirectory() as scratch:
        folder, stories = args.out or Path(scratch), {}
        folder.mkdir(parents=True, exist_ok=True)
        for seed in range(args.seed, args.seed + args.stories):
            (species,), stories[folder / f"{seed}.yaml"] = _, scenes = random_story(random.Random(seed), args.pages)
            story = {"title": "Test", "style": STYLE, "model": "mini", "seed": seed}
            story |= {"characters": {"hero": {"look": look(species)}}, "pages": [{"scene": s.text} for s in scenes]}
            (folder / f"{seed}.yaml").write_text(yaml.safe_dump(story))
        storygen.render(*stories, out=folder)
        for job, scenes in zip(storygen.check(*stories, options=Options(str(folder))), stories.values(), strict=True):
            book, slots = folder / job.name, job.page_slots()
            reference, stored = [judge.read(Image.open(book / "characters/hero.png"))], job.ledger.tries(slots.values())
            first = [Image.open(BytesIO(job.ledger.shelf.get_blob(stored[slot][1].picture))) for slot in slots.values()]
            kept = [Image.open(book / f"pictures/{number:03}.png") for number in slots]
            books.append(
                [
                    [judge.check(image, scene, reference) for image in two]
                    for scene, *two in zip(scenes, first, kept, strict=True)
                ]
            )
            tries += sum(len(stored[slot]) for slot in slots.values())
            flagged += [books[-1][page - 1][1] for page in json.loads((book / "scores.json").read_text())["flagged"]]

    parts = {"all": slice(None)} | ({"first ten": slice(10), "last ten": slice(-10, None)} if args.pages >= 20 else {})
    for part, pages in parts.items():
        for index, label in enumerate(("first try", "kept")):
            print_shares(f"{label}, {part}", [page[index] for book in books for page in book[pages]])
    print(f"{tries / args.stories / args.pages:.2f} pictures drawn a page")
    wrong = sum(not page["right"] for page in flagged)
    print(f"{len(flagged)} pages still flagged, of which the judge calls {wrong} wrong")


if __name__ == "__main__":
    main()
