"""Measures the book stage, which needs no model.

python -m benchmarks.book speed             time, size and memory for 32 and 320 pages
python -m benchmarks.book layouts           time and memory to lay out and hold 1,000 short stories
python -m benchmarks.book bubbles FOLDER    how much of the characters speech bubbles hide

FOLDER holds drawn pages with CoDi's masks, as `python -m benchmarks.quality --save FOLDER` writes them.
"""

import argparse
import random
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from storygen.book import Art, Layout, Leaf, Manuscript, lay_out, write_book
from storygen.book.layout.compose import Composer, PictureFiles
from storygen.book.layout.elements import Photo, Shape

WORDS = "the a little fox ran home over hill under moon where is my red umbrella wait for me look stars tonight".split()  # noqa: SIM905


def sentence(rng: random.Random, fewest: int, most: int) -> str:
    return " ".join(rng.choices(WORDS, k=rng.randint(fewest, most))).capitalize() + "."


def layout_of(leaves: Sequence[Leaf], template: str, formats: Sequence[str]) -> Layout:
    manuscript = Manuscript("A Benchmark", "", "en", "", "", None, (), tuple(leaves), "benchmark")
    return lay_out(manuscript, template, lambda name: Path(name).read_bytes(), formats)


def grainy_pictures(folder: Path, count: int) -> list[Art]:
    """Different 1024-pixel pictures from mini's world, with grain added so that they compress as paintings do."""
    from mini import world

    art = []
    for seed in range(count):
        rng = random.Random(seed)
        pixels, masks = world.draw(world.random_scene(rng), rng)
        large = np.asarray(Image.fromarray(pixels).resize((1024, 1024), Image.Resampling.LANCZOS))
        grain = np.random.default_rng(seed).normal(0, 8, (1024, 1024, 1))
        Image.fromarray(np.clip(large + grain, 0, 255).astype(np.uint8)).save(folder / f"{seed}.png", compress_level=1)
        art.append(Art(folder / f"{seed}.png", {"hero": masks[0] > 127}))
    return art


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def layouts(count: int) -> None:
    rng = random.Random(0)
    stories = [
        [Leaf(sentence(rng, 8, 20), (), None, "", ("hero",), "benchmark") for _ in range(6)] for _ in range(count)
    ]
    cpu = time.process_time()
    held = [layout_of(leaves, "picture-book", ["pdf"]) for leaves in stories]
    each = 1000 * (time.process_time() - cpu) / count
    print("| Six-page stories | CPU ms each | Peak memory, MB |")
    print(f"| {len(held)} | {each:.1f} | {peak_megabytes():.0f} |")


def assemble(art: Sequence[Art], name: str, folder: Path) -> str:
    rng = random.Random(0)
    leaves = [Leaf(sentence(rng, 10, 30), (), None, "", ("hero",), "benchmark") for _ in art]
    wall, cpu = time.perf_counter(), time.process_time()
    layout = layout_of(leaves, "picture-book", [name])
    laid_out = time.process_time() - cpu
    write_book(layout, art, {}, [name], folder)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    size = max(file.stat().st_size for file in folder.iterdir()) / 1e6
    return f"| {name} | {len(art)} | {laid_out:.2f} | {cpu:.1f} | {wall:.1f} | {size:.1f} | {peak_megabytes():.0f} |"


def speed(formats: Sequence[str]) -> None:
    print("| Format | Pictures | Layout, CPU s | In all, CPU s | Wall s | File, MB | Peak memory, MB |")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        art = fresh.submit(grainy_pictures, Path(scratch), 320).result()
        for name in formats:
            for count in (32, 320):
                print(fresh.submit(assemble, art[:count], name, Path(scratch, f"{name}-{count}")).result(), flush=True)


def hidden_shares(layout: Layout, art: Sequence[Art], truth: Sequence[Art]) -> list[float]:
    """For each panel laid out with `art`, the share of the characters in `truth` that is under a bubble or its tail."""
    masks = {picture.path: np.any(list(picture.masks.values()), 0) for picture in truth}
    white, shares = layout.screen.design.template.colours.bubble, []
    for page in Composer(layout.screen, PictureFiles(art, {})).pages(layout.screen.interior):
        for photo in (item for item in page.items if isinstance(item, Photo)):
            covered = Image.new("1", (768, 768))
            for bubble in (item for item in page.items if isinstance(item, Shape) and item.fill == white):
                shown = (np.array(bubble.outline) - photo.box[:2]) / (photo.box.width, photo.box.height)
                if shown.mean(0).min() >= 0 and shown.mean(0).max() <= 1:
                    points = 768 * (photo.window[:2] + shown * (photo.window.width, photo.window.height))
                    ImageDraw.Draw(covered).polygon(points.ravel().tolist(), fill=1)
            subject = np.asarray(Image.fromarray(masks[photo.path]).resize((768, 768), Image.Resampling.NEAREST))
            shares.append(float((subject & np.asarray(covered)).sum() / subject.sum()))
    return shares


def bubbles(folder: Path, panels: int) -> None:
    art = []
    for path in sorted(folder.rglob("page-*.npz"))[:panels]:
        with np.load(path) as arrays:
            masks = {key.removeprefix("mask_"): arrays[key] for key in arrays if key.startswith("mask_")}
        art.append(Art(path.with_suffix(".png"), masks))
    if len(art) < panels:
        raise SystemExit(f"{folder} has {len(art)} drawn pages, and {panels} are needed")
    rng, leaves = random.Random(0), []
    for picture in art:
        cast = tuple(picture.masks)
        speech = tuple((cast[turn % len(cast)], sentence(rng, 2, 9)) for turn in range(rng.randint(1, 2)))
        leaves.append(Leaf(sentence(rng, 3, 10) if rng.random() < 0.4 else "", speech, None, "", cast, "benchmark"))
    print("| Template | Panels | Mean hidden | Worst panel | Mean, placed without masks |")
    for template in ("comic", "strip"):
        layout = layout_of(leaves, template, ["pdf"])
        shares = hidden_shares(layout, art, art)
        blind = statistics.mean(hidden_shares(layout, [replace(picture, masks={}) for picture in art], art))
        print(f"| {template} | {len(shares)} | {statistics.mean(shares):.1%} | {max(shares):.1%} | {blind:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("speed").add_argument("--format", default="pdf", help="formats, with commas between")
    commands.add_parser("layouts").add_argument("--stories", type=int, default=1000)
    command = commands.add_parser("bubbles")
    command.add_argument("folder", type=Path)
    command.add_argument("--panels", type=int, default=50)
    arguments = parser.parse_args()
    if arguments.command == "speed":
        speed(arguments.format.split(","))
    elif arguments.command == "layouts":
        layouts(arguments.stories)
    else:
        bubbles(arguments.folder, arguments.panels)


if __name__ == "__main__":
    main()
