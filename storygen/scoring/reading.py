"""What was measured in one picture. It is stored with the picture, so that reviewing a book needs no model."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from storygen.errors import StorygenError
from storygen.records import Mask

Array: TypeAlias = NDArray[Any]

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Figure:
    """One character in one picture."""

    mask: Mask
    features: Mapping[str, Array]
    """`palette` and `light`; with DINOv2 also `cutout`, `patches`, `depths` and `echo`. See figure.py.

    Empty if the mask is empty or covers the whole picture.
    """


@dataclass(frozen=True, eq=False)
class Reading:
    """One picture's measurements. Each encoder is a key of either `checkpoints` or `unmeasured`."""

    contrast: float
    """The largest standard deviation of a colour channel, on a scale of 0 to 1."""
    figures: Mapping[str, Figure] = field(default_factory=dict)
    features: Mapping[str, Array] = field(default_factory=dict)
    """Unit vectors `dinov2`, `clip`, `dreamsim`, `clip_prompt`, `clip_scene`, and `pose` (rows of x, y, confidence)."""
    checkpoints: Mapping[str, str] = field(default_factory=dict)
    unmeasured: Mapping[str, str] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """Plain values for `json.dumps`."""
        return {
            "format": FORMAT,
            "contrast": self.contrast,
            "figures": {
                name: {
                    "mask": ["".join(map(str, row)) for row in figure.mask.astype(int)],
                    "features": _encode(figure.features),
                }
                for name, figure in self.figures.items()
            },
            "features": _encode(self.features),
            "checkpoints": dict(self.checkpoints),
            "unmeasured": dict(self.unmeasured),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Reading:
        if data["format"] != FORMAT:
            raise StorygenError(
                f"These scores are in format {data['format']}, and this storygen reads format {FORMAT}. "
                "Upgrade storygen, or render with --fresh."
            )
        figures = {
            name: Figure(np.array([list(row) for row in f["mask"]]) == "1", _decode(f["features"]))
            for name, f in data["figures"].items()
        }
        return cls(data["contrast"], figures, _decode(data["features"]), data["checkpoints"], data["unmeasured"])


def _encode(features: Mapping[str, Array]) -> dict[str, Any]:
    encoded = {}
    for name, array in features.items():
        dtype = "i1" if array.dtype == np.int8 else "<f2"
        data = base64.b64encode(array.astype(dtype).tobytes()).decode()
        encoded[name] = {"dtype": dtype, "shape": list(array.shape), "base64": data}
    return encoded


def _decode(features: Mapping[str, Any]) -> dict[str, Array]:
    decoded = {}
    for name, stored in features.items():
        array = np.frombuffer(base64.b64decode(stored["base64"]), stored["dtype"]).reshape(stored["shape"])
        decoded[name] = array if array.dtype == np.int8 else array.astype(np.float32)
    return decoded
