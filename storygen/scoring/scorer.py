"""Measures pictures. This is the part of scoring that needs torch."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np
import torch
from PIL.Image import Image

from storygen.errors import ModelError
from storygen.scoring.checkpoints import Checkpoints
from storygen.scoring.encoders import Clip, Dino, DreamSim, Pixels, Pose
from storygen.scoring.sample import Measurement, Sample


class Encoder(Protocol):
    name: str

    def __call__(self, image: Image, sample: Sample) -> Measurement: ...


ENCODERS: dict[str, Callable[[Checkpoints, str], Encoder]] = {
    "pixels": Pixels,
    "dinov2": Dino,
    "clip": Clip,
    "pose": Pose,
    "dreamsim": DreamSim,
}


class Scorer:
    """Loads each encoder when it is first asked for. All Scorers of a process share their networks."""

    def __init__(self, device: str = "", *, checkpoints: Checkpoints | None = None) -> None:
        self.device = device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        self.checkpoints = checkpoints or Checkpoints()
        self.unmeasured: dict[str, str] = {}
        """Why each encoder that was asked for, and has not loaded since, could not be loaded."""
        self._encoders: dict[str, Encoder] = {}

    def load(self, encoder: str) -> Encoder | None:
        """None if it cannot be loaded. A checkpoint that failed is tried again after a minute."""
        if encoder not in self._encoders:
            make = ENCODERS[encoder]
            try:
                self._encoders[encoder] = make(self.checkpoints, self.device)
                self.unmeasured.pop(encoder, None)
            except ModelError as error:
                self.unmeasured[encoder] = str(error)
            except Exception as error:  # A metric never costs a book. A library's own message may hold local paths.
                self.unmeasured[encoder] = f"it could not be loaded ({type(error).__name__})"
        return self._encoders.get(encoder)

    def measure(self, image: Image, sample: Sample, encoders: Iterable[str]) -> dict[str, Measurement]:
        """A measurement by each of `encoders` that can be loaded. `unmeasured` explains the rest."""
        measurements = {}
        for name in encoders:
            if (encoder := self.load(name)) is not None:
                with torch.inference_mode():
                    arrays = encoder(image, sample)
                compact = {key: a.astype(np.float16) if a.dtype.kind == "f" else a for key, a in arrays.items()}
                measurements[name] = compact | ({"checkpoint": np.array(encoder.name)} if encoder.name else {})
        return measurements
