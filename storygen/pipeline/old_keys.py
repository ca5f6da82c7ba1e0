"""The keys of format version 1, by which a story's pages claim the slots of a migrated book.

They hold the derived prompt. tests/pipeline/test_old_keys.py pins them, so a change to the grammar must leave this
module a way to derive the prompts of 0.1.0.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from storygen.pipeline.job import Job
from storygen.pipeline.slots import Slot, digest, prompt_parts, reference_overrides
from storygen.store.migration import old_key

_SAMPLES, _SAMPLE_BYTES = 64, 4096


class OldKeys:
    def __init__(self, job: Job) -> None:
        source, self._job = job.recipe.source, job
        loras = [[_sampled(name), weight] for name, weight in source.loras]
        self._recipe = [[_sampled(source.name), loras, source.prediction], job.recipe.preset, job.recipe.size]

    def of(self, slot: Slot, references: Mapping[str, str]) -> str:
        job = self._job
        inputs: tuple[object, ...]
        if slot.is_reference:
            inputs = reference_overrides(job), job.supplied.get(job.story.characters[slot.cast[0]].picture or "")
        else:
            likeness = [job.story.generation.likeness] if job.story.generation.likeness else []  # Matches no old key.
            inputs = job.recipe.overrides, [references[name] for name in slot.cast], *likeness
        return old_key(digest(*prompt_parts(slot.prompt), slot.seed, self._recipe, *inputs))


def _sampled(name: str) -> str:
    path = Path(name)
    if not path.is_absolute():
        return name
    files = [path] if path.is_file() else sorted([*path.glob("*.safetensors"), *path.glob("[!.]*/*.safetensors")])
    sample = hashlib.sha256()
    for file in files:
        size = file.stat().st_size
        with file.open("rb") as stream:
            for offset in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                stream.seek(offset)
                sample.update(stream.read(_SAMPLE_BYTES))
    return sample.hexdigest()
