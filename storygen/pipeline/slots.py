"""A slot is a place for one picture, named by the inputs that make it and never by its position in the story."""

import hashlib
import json
from dataclasses import dataclass

from storygen.records import Prompt


def digest(*inputs: object) -> str:
    """Stored pictures are found by this, so what callers pass to it is part of the storage format."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]


def derive_seed(*inputs: object) -> int:
    return int(digest(*inputs)[:8], 16)


@dataclass(frozen=True)
class Slot:
    key: str
    prompt: Prompt
    seed: int

    @classmethod
    def of(cls, prompt: Prompt, seed: int, *inputs: object) -> "Slot":
        """Characters' names stay out of the key, so that renaming one keeps the pictures."""
        nouns = [(subject.start, subject.end) for subject in prompt.subjects]
        return cls(digest(prompt.identity, prompt.scene, nouns, seed, *inputs), prompt, seed)

    @property
    def cast(self) -> list[str]:
        return [subject.name for subject in self.prompt.subjects]

    def seed_for(self, attempt: int) -> int:
        return derive_seed(self.seed, attempt) if attempt else self.seed
