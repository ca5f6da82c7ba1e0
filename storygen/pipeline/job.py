"""One book to make: its checked inputs, its slots, and what its store still lacks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from storygen import __version__
from storygen.book import Layout, Manuscript
from storygen.drawing.settings import PRESETS
from storygen.drawing.sources import ModelSource
from storygen.errors import InputError
from storygen.pipeline.ledger import Ledger
from storygen.pipeline.slots import Slot, derive_seed, digest
from storygen.pipeline.values import Options
from storygen.records import Prompt
from storygen.store import Shelf, StoryFile, open_store
from storygen.story import Story, frame_prompt, identity_prompt


@dataclass(frozen=True)
class Job:
    file: StoryFile
    story: Story
    options: Options
    source: ModelSource
    manuscript: Manuscript
    layout: Layout
    supplied: Mapping[str, str]  # The hash of each picture that the story names.

    @property
    def name(self) -> str:
        return self.story.name

    @property
    def title(self) -> str:
        return self.story.title

    @property
    def preset(self) -> str:
        return self.options.preset or self.story.generation.preset

    @property
    def formats(self) -> set[str]:
        return {"pdf", *self.options.formats}

    @property
    def redraws(self) -> int:
        asked = self.story.generation.redraws
        return PRESETS[self.preset].redraws if asked is None else asked

    @property
    def divisible(self) -> bool:
        """Whether several workers may share the pages. Not where each page depends on all the others."""
        return not PRESETS[self.preset].shared_saliency

    @property
    def overrides(self) -> dict[str, Any]:
        """The story's changes to its preset."""
        names = {"negative", "steps", "guidance", "sampler", "single_prompt", "codi"}
        return self.story.generation.model_dump(include=names, exclude_defaults=True)

    @property
    def notices(self) -> list[str]:
        """Choices made for the author."""
        first: dict[tuple[Prompt, int | None], int] = {}
        repeats = [
            f"{self.story.where('pages', number - 1)}: page {number} repeats the scene of page {earlier}, "
            "so they share one picture; give it a seed for a picture of its own"
            for number, prompt in self.prompts.items()
            if (earlier := first.setdefault((prompt, self.story.pages[number - 1].seed), number)) != number
        ]
        return [*self.story.notices, *repeats]

    @property
    def upscaler(self) -> str | None:
        """A folder beside the story, or else a hub id."""
        name, folder = self.story.upscaler, self.file.folder
        return str(folder / name) if name and folder and (folder / name).is_dir() else name

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(Shelf(open_store(self.options.out), self.name))

    @cached_property
    def prompts(self) -> dict[int, Prompt]:
        """Of the pages that are drawn, by number."""
        return {n: frame_prompt(self.story, page) for n, page in enumerate(self.story.pages, 1) if page.drawn}

    @cached_property
    def _recipe(self) -> list[object]:
        return [self.source.fingerprint(), self.preset, self.story.generation.size]

    @cached_property
    def character_slots(self) -> dict[str, Slot]:
        overrides = {name: value for name, value in self.overrides.items() if name not in ("single_prompt", "codi")}
        slots: dict[str, Slot] = {}
        for name, character in self.story.characters.items():
            prompt, seed = identity_prompt(self.story, name), character.seed
            if seed is None:
                twins = sum(slot.prompt.text == prompt.text for slot in slots.values())
                seed = derive_seed(self.story.seed, prompt.text, twins)
            slots[name] = Slot.of(prompt, seed, self._recipe, overrides, self.supplied.get(character.picture or ""))
        return slots

    def reference_hashes(self) -> dict[str, str]:
        choices = self.ledger.choices(self.character_slots.values())
        return {name: kept for name, slot in self.character_slots.items() if (kept := choices[slot].picture)}

    def page_slots(self) -> dict[int, Slot]:
        """By page number. A page has none until its cast's references are drawn."""
        references, overrides, slots = self.reference_hashes(), self.overrides, {}
        for number, prompt in self.prompts.items():
            page = self.story.pages[number - 1]
            if all(name in references for name in page.cast):
                seed = derive_seed(self.story.seed, prompt.text) if page.seed is None else page.seed
                slots[number] = Slot.of(prompt, seed, self._recipe, overrides, [references[n] for n in page.cast])
        return slots

    def missing_references(self) -> list[str]:
        drawn = self.reference_hashes()
        return [name for name in self.character_slots if name not in drawn]

    def missing_pages(self) -> list[int]:
        """Of pages that share a picture, only the first."""
        slots = self.page_slots()
        choices = self.ledger.choices(slots.values())
        first = {slot: number for number, slot in reversed(slots.items())}
        return [
            n
            for n in self.prompts
            if n not in slots or (first[slots[n]] == n and not choices[slots[n]].settled(self.redraws))
        ]

    def inputs(self) -> str:
        """Changes whenever the book would."""
        choices = self.ledger.choices([*self.character_slots.values(), *self.page_slots().values()])
        pictures = [(slot.key, choice.kept, choice.settled(self.redraws)) for slot, choice in choices.items()]
        return digest(__version__, self.story.model_dump(mode="json"), self.layout.fingerprint, self.supplied, pictures)

    def up_to_date(self) -> bool:
        if self.options.fresh or self.options.redraw or self.options.keep:
            return False
        manifest = self.ledger.shelf.manifest()
        return (
            manifest is not None
            and manifest["inputs"] == self.inputs()
            and self.formats <= set(manifest["formats"])
            and self.ledger.shelf.is_whole(manifest)
        )

    def start(self) -> None:
        """Check the store, and record in it what the options ask to be drawn again or brought back."""
        ledger, options = self.ledger, self.options
        ledger.shelf.store.check()
        slots = self.page_slots()
        for page, number in options.keep:
            tries = ledger.tries([slots[page]])[slots[page]] if page in slots else {}
            if number not in tries:
                stored = ", ".join(map(str, tries)) or "none"
                raise InputError(f"Page {page} of {self.name} has no try {number} to keep. Its tries: {stored}.")
            choice = ledger.choices([slots[page]])[slots[page]]
            ledger.choose(slots[page], replace(choice, kept=number, picture=tries[number].picture, failed_with=None))
        if options.redraw:
            ledger.reopen([slots[page] for page in options.redraw if page in slots], same_seeds=False)
        if options.fresh:
            ledger.reopen([*slots.values(), *self.character_slots.values()], same_seeds=True)
