"""Reads a set of pictures that come with no masks and no nouns, by finding their characters first."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from PIL.Image import Image

from storygen.records import Mask, Prompt
from storygen.scoring.finder import Example, find
from storygen.scoring.network import picture_digest
from storygen.scoring.reading import NO_PROMPT, Reading
from storygen.scoring.sample import Sample
from storygen.scoring.scorer import Scorer

EXAMPLES = 8
ANY_NOUN = ""
UNNAMED = "the character"
ANYWHERE = np.ones((1, 1), bool)


class SetReader:
    """With one reference or none, the set has one character, and its `opening` pictures show what recurs."""

    def __init__(
        self, scorer: Scorer, references: Mapping[str, Image], opening: Sequence[Image], encoders: Sequence[str]
    ) -> None:
        self._scorer, self._encoders = scorer, encoders
        self._examples: dict[str, dict[str, Example]] = {}
        """For each name, by the digest of the picture that it comes from."""
        shown = {name: [image] for name, image in references.items()} or {UNNAMED: []}
        for name, images in shown.items():
            self._examples[name] = {
                picture_digest(image): view.example(ANY_NOUN)
                for image in [*images, *(opening if len(shown) == 1 else ())]
                if (view := scorer.view(image, [ANY_NOUN]))
            }
        self.references: dict[str, Reading] = {}
        for name, image in references.items():
            # A reference shows its character by definition, whatever the pages show.
            mask = self._find(image, [name])[name]
            if not mask.any() and (view := scorer.view(image, [ANY_NOUN])):
                mask = find(view, {name: (ANY_NOUN, [])})[name]
            self.references[name] = self.measure(image, Sample(NO_PROMPT, {name: mask}, is_reference=True))

    def read(self, image: Image, prompt: Prompt, cast: Sequence[str] | None = None) -> Reading:
        """If `cast` is not known, it is whoever the prompt names, or else whoever is found."""
        known = list(self._examples)
        if cast is None:
            cast = [name for name in known if re.search(rf"\b{re.escape(name)}\b", prompt.text, re.IGNORECASE)] or None
        if cast is None:
            masks = self._find(image, known)
            masks = {name: mask for name, mask in masks.items() if mask.any()} or masks
        else:
            masks = dict.fromkeys(cast, ANYWHERE) | self._find(image, [name for name in cast if name in known])
        return self.measure(image, Sample(prompt, masks, is_reference=False))

    def measure(self, image: Image, sample: Sample) -> Reading:
        return Reading.of(sample, self._scorer.measure(image, sample, self._encoders), self._scorer.unmeasured)

    def _find(self, image: Image, names: Sequence[str]) -> dict[str, Mask]:
        if not names or (view := self._scorer.view(image, [ANY_NOUN])) is None:
            return dict.fromkeys(names, ANYWHERE)
        own = picture_digest(image)
        others = {name: [found for digest, found in self._examples[name].items() if digest != own] for name in names}
        return find(view, {name: (ANY_NOUN, examples) for name, examples in others.items()})
