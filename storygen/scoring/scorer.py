"""Measures pictures into Readings. This is the part of scoring that needs torch."""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import numpy as np
import torch
from PIL.Image import Image

from storygen.errors import ModelError
from storygen.records import Picture, Prompt
from storygen.scoring.encoders import Checkpoints, Clip, Dino, DreamSim, Pose
from storygen.scoring.figure import measure_figures
from storygen.scoring.reading import Array, Reading


class Encoder(Protocol):
    name: str

    def __call__(self, image: Image, prompt: Prompt) -> dict[str, Array]: ...


ENCODERS: dict[str, Callable[[Checkpoints, str], Encoder]] = {
    "dinov2": Dino,
    "clip": Clip,
    "pose": Pose,
    "dreamsim": DreamSim,
}
GATE_ENCODERS = ("dinov2", "clip")


class Scorer:
    """Loads its encoders at the first picture. `thorough` adds pose and DreamSim, which the gate does not use."""

    def __init__(self, device: str = "", *, thorough: bool = False, checkpoints: Checkpoints | None = None) -> None:
        self.device = device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        self.thorough, self.checkpoints = thorough, checkpoints or Checkpoints()

    @cached_property
    def _encoders(self) -> tuple[dict[str, Encoder], dict[str, str]]:
        """The encoders that loaded, and why the others did not."""
        loaded, reasons = {}, {}
        for name, load in ENCODERS.items():
            if not self.thorough and name not in GATE_ENCODERS:
                reasons[name] = "a render leaves it to `storygen score`"
                continue
            try:
                loaded[name] = load(self.checkpoints, self.device)
            except ModelError as error:
                reasons[name] = str(error)
            except Exception as error:  # A metric never costs a book. A library's own message may hold local paths.
                reasons[name] = f"it could not be loaded ({type(error).__name__})"
        return loaded, reasons

    def loaded(self) -> dict[str, str]:
        """The checkpoint of each encoder that could be loaded."""
        return {name: encoder.name for name, encoder in self._encoders[0].items()}

    def measure(self, picture: Picture, prompt: Prompt) -> Reading:
        encoders, reasons = self._encoders
        dino = next((encoder for encoder in encoders.values() if isinstance(encoder, Dino)), None)
        features: dict[str, Array] = {}
        with torch.inference_mode():
            for encoder in encoders.values():
                features |= encoder(picture.image, prompt)
            figures = measure_figures(picture, dino, features.pop("grid", None), is_reference=not prompt.scene)
        contrast = float(np.asarray(picture.image.resize((128, 128))).std((0, 1)).max() / 255)
        reading = Reading(round(contrast, 4), figures, features, self.loaded(), reasons)
        # Rounded as it will be stored, so that a resumed book gets the same verdicts.
        return Reading.from_json(reading.to_json())
