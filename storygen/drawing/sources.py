"""Where a model's weights come from, and how to tell without loading them whether they changed."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

SDXL = "stabilityai/stable-diffusion-xl-base-1.0"
MINI = "mini"
_SAMPLES, _SAMPLE_BYTES = 64, 4096


@dataclass(frozen=True)
class ModelSource:
    """`name` and each LoRA are a hub id or an absolute path; `name` may also be the bundled "mini"."""

    name: str = SDXL
    loras: tuple[tuple[str, float], ...] = ()
    prediction: str | None = None

    @property
    def location(self) -> str:
        return str(Path(__file__).parents[1] / "models" / MINI) if self.name == MINI else self.name

    def fingerprint(self) -> list[object]:
        """The same on every machine that has the same weights, wherever it keeps them."""
        loras = [[_fingerprint(source), weight] for source, weight in self.loras]
        return [_fingerprint(self.name), loras, self.prediction]


def _fingerprint(name: str) -> str:
    """A hub id stands for itself. Local weights are sampled evenly, since hashing 7 GB would take seconds."""
    path = Path(name)
    if not path.is_absolute():
        return name
    files = [path] if path.is_file() else sorted([*path.glob("*.safetensors"), *path.glob("[!.]*/*.safetensors")])
    digest = hashlib.sha256()
    for file in files:
        size = file.stat().st_size
        with file.open("rb") as stream:
            for offset in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                stream.seek(offset)
                digest.update(stream.read(_SAMPLE_BYTES))
    return digest.hexdigest()
