"""The gate on real pictures: how many right ones it flags, and how many wrong ones it catches.

    python -m benchmarks.real ../shared/real/pictures --cache runs/networks

Each SOURCE/CHARACTER folder is read as `storygen score` reads it, with no nouns and no masks: once as it is, and once
with its first picture as the reference. Wrong pages are made by moving pictures and prompts between pages and sets.
"""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, permutations
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.network_cache import gate_scorer
from storygen.pictures import open_picture
from storygen.records import Mask, Prompt
from storygen.scoring import Reading, Sample, Verdict, review
from storygen.scoring.folder import PEERS
from storygen.scoring.listing import contents, split_prompts
from storygen.scoring.reading import NO_PROMPT
from storygen.scoring.sample import VERSIONS
from storygen.scoring.scorer import Scorer
from storygen.scoring.set_reader import EXAMPLES, UNNAMED, SetReader

OWLS = ("consistory/owl_seed0", "consistory/owl_seed1", "consistory/owl_seed2")
SAME_KIND = (
    OWLS,
    ("1prompt1story/hedgehog", "codi/hedgehog", "consistory/hedgehog", "consistory/origami"),
    (
        "1prompt1story/ginger_boy",
        "1prompt1story/teen_boy",
        "consistory/boy_ball",
        "bookdash/boy_red_shirt",
        "bookdash/sizwe",
    ),
    (
        "dreambooth/dog",
        "dreambooth/dog2",
        "dreambooth/dog3",
        "dreambooth/dog5",
        "consistory/dog_hat",
        "consistory/puppy",
    ),
    ("codi/miller", "codi/hobbit"),
    ("codi/princess", "codi/porcelain"),
    ("codi/barista", "baselines/barista_vanilla"),
    ("codi/porcelain", "baselines/porcelain_vanilla"),
)
STRANGERS_A_SET = 5
DRESSED = (
    *("1prompt1story/ginger_boy", "1prompt1story/teen_boy", "bookdash/boy_red_shirt", "bookdash/nita"),
    *("codi/hobbit", "codi/miller", "codi/porcelain", "codi/princess"),
    *("consistory/baby_hamster", "consistory/boy_ball", "consistory/chef", "consistory/panda"),
)
THINGS = ("with a red umbrella", "beside a wooden ladder", "holding a violin", "with a birthday cake", "near a tractor")
# The collection's own notes. None of these pictures counts as right.
WRONG = {
    "Doubled": (
        "consistory/bunny/03",
        "consistory/girl_owl/02",
        "1prompt1story/teen_boy/11",
        "baselines/origami_textinv/00",
    ),
    "Missing": ("consistory/girl_owl/03",),
    "Missed scene": ("baselines/origami_ipadapter/", "baselines/origami_dblora/"),
}
DRIFT = ("codi/miller/", "codi/hobbit/01", "codi/princess/", "codi/witch/")
"""A flag is fair on these, and they still count as right."""
APART = ("codi/", "1prompt1story/")
"""Reported apart. docs/scores.md says what part they had in choosing the checks."""

RIGHT = "Right pictures flagged"
LOOKS, SCENE = frozenset({"looks", "missing"}), frozenset({"scene"})
COUNTED_KINDS = {
    RIGHT: None,
    "Same-kind strangers caught": LOOKS,
    "Other owls caught": LOOKS,
    "Strangers caught where they are most of the book": LOOKS,
    "Recoloured clothes caught": LOOKS,
    "Swapped scenes caught": SCENE,
    "Scenes from outside the book caught": SCENE,
    "Missing things caught": SCENE,
}
"""Each row of the table, and the kinds of fault that count for it."""


@dataclass(frozen=True)
class Page:
    name: str
    image: Image.Image
    prompt: Prompt

    @property
    def right(self) -> bool:
        return not self.name.startswith(("baselines/", *(name for names in WRONG.values() for name in names)))


@dataclass(frozen=True)
class Trial:
    """One page to judge, in the book that the set `host` makes."""

    row: str
    host: str
    name: str
    page: Reading
    references: Mapping[str, Reading]
    peers: Sequence[Reading]

    def verdict(self) -> Verdict:
        return review([self.page], self.references, self.peers)[0]


class Book:
    def __init__(self, scorer: Scorer, host: str, pages: Sequence[Page], with_reference: bool) -> None:
        references = {UNNAMED: pages[0].image} if with_reference else {}
        self.host, self.pages = host, pages[with_reference:]
        self.reader = SetReader(scorer, references, [page.image for page in self.pages[:EXAMPLES]], list(VERSIONS))
        self.readings = [self.reader.read(page.image, page.prompt) for page in self.pages]

    def trial(self, row: str, name: str, page: Reading, peers: Sequence[Reading] | None = None) -> Trial:
        return Trial(row, self.host, name, page, self.reader.references, (peers or self.readings)[:PEERS])

    def with_prompt(self, index: int, prompt: Prompt) -> Reading:
        masks = {name: figure.mask for name, figure in self.readings[index].figures.items()}
        return self.reader.measure(self.pages[index].image, Sample(prompt, masks, False))


def read_set(folder: Path, name: str) -> list[Page]:
    entries, _ = contents(folder)
    return [
        Page(f"{name}/{entry.path.stem}", open_picture(entry.path.read_bytes(), str(entry.path)), prompt)
        for entry, prompt in zip(entries, split_prompts(entries), strict=True)
    ]


def recoloured(image: Image.Image, mask: Mask) -> Image.Image:
    """The lower 55% of the character in another, strong hue."""
    rows = np.flatnonzero(mask.any(1))
    lower = mask & (np.arange(len(mask)) >= rows[0] + int(0.45 * len(rows)))[:, None]
    stencil = Image.fromarray(lower).convert("L").resize(image.size, Image.Resampling.BILINEAR)
    hue, saturation, value = image.convert("HSV").split()
    dyed = Image.merge("HSV", (hue.point(lambda h: (h + 110) % 256), saturation.point(lambda s: max(s, 140)), value))
    return Image.composite(dyed.convert("RGB"), image, stencil.point(lambda cover: 255 * (cover > 170)))


def scene_trials(book: Book) -> Iterator[Trial]:
    """Neighbours trade prompts; then one of the two is left out, so that no page shows the other's scene."""
    for i in range(0, len(book.pages), 2):
        j = (i + 1) % len(book.pages)
        traded = {i: book.with_prompt(i, book.pages[j].prompt), j: book.with_prompt(j, book.pages[i].prompt)}
        peers = [traded.get(k, reading) for k, reading in enumerate(book.readings)]
        for k, other in ((i, j), (j, i)):
            yield book.trial("Swapped scenes caught", book.pages[k].name, traded[k], peers)
            if len(rest := [peer for peer in peers if peer is not traded[other]]) > 2:
                yield book.trial("Scenes from outside the book caught", book.pages[k].name, traded[k], rest)


def missing_thing(book: Book, thing: str) -> Trial:
    """The last page's scene names one more thing."""
    last = book.pages[-1]
    reading = book.with_prompt(-1, replace(last.prompt, scene=f"{last.prompt.scene.rstrip('.')}, {thing}"))
    return book.trial("Missing things caught", last.name, reading, book.readings[:-1])


def trials(scorer: Scorer, sets: Mapping[str, list[Page]]) -> Iterator[Trial]:
    things = cycle(THINGS)
    for host, pages in sets.items():
        print(host, file=sys.stderr)
        kin = [b for group in SAME_KIND for a, b in permutations(group, 2) if a == host and b in sets]
        for with_reference in (False, True):
            book = Book(scorer, host, pages, with_reference)
            for page, reading in zip(book.pages, book.readings, strict=True):
                yield book.trial(RIGHT if page.right else "", page.name, reading)
            if host.startswith("baselines/"):
                continue
            for page in (page for other in kin for page in sets[other][:STRANGERS_A_SET]):
                reading = book.reader.read(page.image, NO_PROMPT)
                yield book.trial("Same-kind strangers caught", page.name, reading)
                if host in OWLS:
                    yield book.trial("Other owls caught", page.name, reading)
            if pages[0].prompt.scene and not with_reference:
                yield from scene_trials(book)
                yield missing_thing(book, next(things))
            if host in DRESSED:
                if not with_reference:
                    (figure,) = book.readings[-1].figures.values()
                    changed = recoloured(pages[-1].image, figure.mask)
                reading = book.reader.read(changed, NO_PROMPT)
                yield book.trial("Recoloured clothes caught", pages[-1].name, reading, book.readings[:-1])
        if kin and not host.startswith("baselines/"):
            strangers = [Page(page.name, page.image, NO_PROMPT) for page in sets[kin[0]][:STRANGERS_A_SET]]
            book = Book(scorer, host, [*pages[:2], *strangers], with_reference=True)
            for page, reading in zip(book.pages[1:], book.readings[1:], strict=True):
                yield book.trial("Strangers caught where they are most of the book", page.name, reading)


def share(hits: Sequence[bool]) -> str:
    return f"{np.mean(hits):.2f} ({sum(hits)}/{len(hits)})" if hits else ""


def report(judged: Sequence[tuple[Trial, Verdict]]) -> None:
    print("| | Reference | All sets | Other sets | codi and 1prompt1story |\n|---|---|---|---|---|")
    for row, kinds in COUNTED_KINDS.items():
        for with_reference in (False, True):
            hits = [
                (trial.host.startswith(APART), bool(verdict.kinds & (kinds or verdict.kinds)))
                for trial, verdict in judged
                if trial.row == row and bool(trial.references) == with_reference
            ]
            if hits:
                parts = ((False, True), (False,), (True,))
                cells = " | ".join(share([hit for apart, hit in hits if apart in part]) for part in parts)
                print(f"| {row} | {'yes' if with_reference else 'no'} | {cells} |")
    plain = {trial.name: verdict for trial, verdict in judged if trial.row in (RIGHT, "") and not trial.references}
    print(f"\nCalled unfit: {sum('unfit' in verdict.kinds for verdict in plain.values())} of {len(plain)} pictures.\n")
    print("| Listed as | Pictures | Flagged, with no reference | As |\n|---|---|---|---|")
    for title, names in (WRONG | {"Drift": DRIFT}).items():
        for prefix in names:
            verdicts = [verdict for name, verdict in plain.items() if name.startswith(prefix)]
            kinds = ", ".join(sorted({kind for verdict in verdicts for kind in verdict.kinds}))
            flagged = sum(not verdict.passed for verdict in verdicts)
            print(f"| {title} | {prefix.rstrip('/')} | {flagged} of {len(verdicts)} | {kinds} |")
    print("\nRight pictures that were flagged:")
    for trial, verdict in judged:
        if trial.row == RIGHT and not verdict.passed:
            print(f"- {trial.name}{', with a reference' * bool(trial.references)}: {'; '.join(verdict.faults)}")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pictures", type=Path, nargs="?", default=Path("../shared/real/pictures"))
    parser.add_argument("--cache", type=Path, help="a folder for the networks' outputs")
    args = parser.parse_args(argv)
    folders = {folder.relative_to(args.pictures).as_posix(): folder for folder in sorted(args.pictures.glob("*/*/"))}
    if not folders:
        parser.error(f"{args.pictures} has no SOURCE/CHARACTER folders")
    sets = {name: read_set(folder, name) for name, folder in folders.items()}
    report([(trial, trial.verdict()) for trial in trials(gate_scorer(args.cache), sets)])


if __name__ == "__main__":
    main()
