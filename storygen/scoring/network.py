"""Loading a transformers model, and remembering what it gave for the last few pictures."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import transformers
from PIL.Image import Image

from storygen.scoring.checkpoints import failure, fetch, label
from storygen.scoring.sample import Array

REMEMBERED_PICTURES = 24


class Network:
    """A transformers model with its image processor."""

    def __init__(self, checkpoint: str, model: str, processor: str, device: str, **options: str) -> None:
        self.name, self.folder = label(checkpoint), fetch(checkpoint)
        logging = transformers.utils.logging
        logging.disable_progress_bar()
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # SigLIP's own config draws warnings about tokens that it never uses.
        try:
            self.processor = getattr(transformers, processor).from_pretrained(self.folder)
            self.model = getattr(transformers, model).from_pretrained(
                self.folder, use_safetensors=True, dtype=torch.float32, **options
            )
            self.model.to(device)
        except Exception as error:
            raise failure(checkpoint, f"{self.name} could not be loaded ({type(error).__name__})") from error
        finally:
            logging.set_verbosity(verbosity)

    def inputs(self, image: Image, **options: Any) -> Any:
        return self.processor(image, return_tensors="pt", **options).to(self.model.device)


load_network = cache(Network)
"""Loads each network once in a process."""


def to_array(tensor: torch.Tensor) -> Array:
    return tensor.float().cpu().numpy()


def picture_digest(image: Image) -> str:
    return hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()


class RecentPictures:
    """Runs `encode` once for a picture that is first searched and then measured, or that is a reference."""

    def __init__(self, encode: Callable[[Image], dict[str, Array]]) -> None:
        self.encode = encode
        self._outputs: OrderedDict[str, dict[str, Array]] = OrderedDict()

    def __call__(self, image: Image) -> dict[str, Array]:
        digest = picture_digest(image)
        self._outputs[digest] = outputs = self._outputs.pop(digest, None) or self.encode(image)
        if len(self._outputs) > REMEMBERED_PICTURES:
            self._outputs.popitem(last=False)
        return outputs
