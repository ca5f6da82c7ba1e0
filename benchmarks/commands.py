"""Whole processes on mini: each command on small and large stories, and a 12-page book beside stock diffusers."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import yaml

from benchmarks.stories import STYLE, random_story
from storygen.drawing.sources import ModelSource

STOCK = """
import sys, torch
from diffusers import StableDiffusionXLPipeline
pipe = StableDiffusionXLPipeline.from_pretrained(sys.argv[1], dtype=torch.float32)
for number, prompt in enumerate(sys.argv[2:]):
    pipe(prompt, num_inference_steps=50).images[0].save(f"stock-{number}.png")
"""


def write_story(path: Path, pages: int, title: str = "Timing", **generation: object) -> list[str]:
    """Returns its prompts."""
    scenes = [scene.text for scene in random_story(random.Random(7000), pages)[1]]
    story = {"title": title, "style": STYLE, "model": "mini", "characters": {"pip": {"look": "a fox"}}}
    leaves = [{"scene": scene, "text": f"Day {n}: Pip was {scene}.", "seed": n} for n, scene in enumerate(scenes)]
    path.write_text(yaml.safe_dump(story | {"pages": leaves, "generation": {"redraws": 0, **generation}}))
    return [f"{STYLE} a fox {scene}" for scene in scenes]


def run(label: str, *arguments: str, repeats: int = 1) -> float:
    """Print and return the median seconds of a Python process."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - began)
        if status:
            sys.exit(f"{label} failed")
    print(f"| {label} | {median(seconds):.2f} | {usage.ru_maxrss / 1024:.0f} |", flush=True)
    return median(seconds)


def storygen(label: str, command: str, repeats: int = 1) -> float:
    return run(label, "-m", "storygen", *command.split(), repeats=repeats)


def edits(name: str, pages: int, **generation: object) -> None:
    storygen(f"{pages} pages: `check`", f"check {name}.yaml", 5)
    storygen(f"{pages} pages: `render`, up to date", f"render {name}.yaml", 5)
    run(f"{pages} pages: the same from Python", "-c", f"import storygen; storygen.render('{name}.yaml')", repeats=5)
    for formats in ("pdf", "epub", "cbz", "print-lulu"):
        write_story(Path(f"{name}.yaml"), pages, title=formats, **generation)
        storygen(f"{pages} pages: new title, `--format {formats}`", f"render {name}.yaml --format {formats}")
    storygen(f"{pages} pages: `score`", f"score books/{name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, metavar="PAGES", help="instead, this many pages and 12, at 2 steps")
    args = parser.parse_args()
    print("| Process | Seconds | Peak MiB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        if args.large:
            for pages in (12, args.large):
                write_story(Path(f"book{pages}.yaml"), pages, steps=2)
                storygen(f"{pages} pages: `render` at 2 steps", f"render book{pages}.yaml")
            edits(f"book{args.large}", args.large, steps=2)
            return
        prompts = write_story(Path("book.yaml"), 12)
        storygen("`--help`", "--help", 5)
        ours = storygen("12 pages: `render`", "render book.yaml")
        stock = run("stock diffusers, 12 pictures", "-c", STOCK, ModelSource("mini").location, *prompts)
        edits("book", 12)
        print(f"The book took {ours / stock:.2f} of stock's time.")


if __name__ == "__main__":
    main()
