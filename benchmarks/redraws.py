"""Whole books on mini through `storygen.render` with default settings: pages right at first, and after redraws."""

import argparse
import json
import random
import shutil
import tempfile
from collections import Counter
from io import BytesIO
from pathlib import Path

import yaml
from PIL import Image

import storygen
from benchmarks.judging import Judge, print_shares
from benchmarks.stories import STYLE, Scene, look, random_story
from storygen.drawing.sources import ModelSource
from storygen.store import BookStore, open_store

STARTS = {"untuned": {}, "too-strong": {"balanced": {"transport_share": 0.6}}}
"""What replaces mini's own `presets`. With none, it gets the values that SDXL does."""


def retuned(start: str, folder: Path) -> str:
    if start == "tuned":
        return "mini"
    model = shutil.copytree(ModelSource("mini").location, folder / f".{start}", dirs_exist_ok=True)
    index = json.loads((model / "model_index.json").read_text())
    index["_storygen"]["presets"] = STARTS[start]
    (model / "model_index.json").write_text(json.dumps(index))
    return str(model.absolute())


def write_story(path: Path, seed: int, model: str, args: argparse.Namespace) -> list[Scene]:
    cast, scenes = random_story(random.Random(seed), args.pages, args.cast, args.synonyms)
    names = ["pip", "mo"][: args.cast]
    story = {"title": "Test", "style": STYLE, "model": model, "seed": seed}
    story["characters"] = {name: {"look": look(species)} for name, species in zip(names, cast, strict=True)}
    story["pages"] = [{"scene": scene.text, "cast": list(names)} for scene in scenes]
    path.write_text(yaml.safe_dump(story, sort_keys=False))
    return scenes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stories", type=int, default=4)
    parser.add_argument("--pages", type=int, default=15)
    parser.add_argument("--cast", type=int, choices=[1, 2], default=1)
    parser.add_argument("--start", choices=["tuned", *STARTS], default="tuned")
    parser.add_argument("--synonyms", action="store_true", help="word each scene in any of the ways that mini knows")
    parser.add_argument("--seed", type=int, default=5000, help="of the first story; nothing was tuned from 2000 up")
    parser.add_argument("--out", type=Path, help="keep the stories and books here, and resume from them")
    args = parser.parse_args()

    judge, first, kept, flagged, levers = Judge(), [], [], [], Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.out or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        model = retuned(args.start, folder)
        for seed in range(args.seed, args.seed + args.stories):
            scenes = write_story(folder / f"{seed}.yaml", seed, model, args)
            storygen.render(folder / f"{seed}.yaml", out=folder)
            book = BookStore(open_store(str(folder)), str(seed))
            manifest = book.manifest()

            def image(digest: str, book: BookStore = book) -> Image.Image:
                return Image.open(BytesIO(book.pictures.get(digest)))

            references = [judge.read(image(one.sha256)) for one in manifest.characters.values()]
            for page, scene in zip(manifest.pages, scenes, strict=True):
                tries = book.slot(page.key).tries
                first.append(judge.check(image(tries[0].picture), scene, references))
                kept.append(judge.check(image(page.sha256), scene, references))
                flagged += kept[-1:] * (page.page in manifest.flagged)
                levers.update((one.levers.likeness, one.levers.freedom) for one in tries)
            print_shares(f"book {seed}, kept", kept[-args.pages :])

    print_shares("first tries", first)
    print_shares("kept", kept)
    print(f"{levers.total() / len(kept):.2f} pictures drawn a page; by likeness and freedom: {dict(levers)}")
    wrong = sum(not page["right"] for page in flagged)
    print(f"{len(flagged)} pages still flagged, of which the judge calls {wrong} wrong")


if __name__ == "__main__":
    main()
