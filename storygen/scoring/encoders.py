"""The networks behind the metrics. Each turns a picture into named arrays."""

import contextlib
import io
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL.Image import Image

from storygen.errors import ModelError
from storygen.scoring.checkpoints import Checkpoints, failure, fetch, label
from storygen.scoring.figure import colour_features, shape_features
from storygen.scoring.sample import Array, Measurement, Sample
from storygen.scoring.vectors import unit


class Network:
    """A transformers model with its image processor."""

    def __init__(self, checkpoint: str, model: str, processor: str, device: str) -> None:
        self.name, self.folder = label(checkpoint), fetch(checkpoint)
        transformers.utils.logging.disable_progress_bar()
        try:
            self.processor = getattr(transformers, processor).from_pretrained(self.folder)
            self.model = getattr(transformers, model).from_pretrained(
                self.folder, use_safetensors=True, dtype=torch.float32
            )
            self.model.to(device)
        except Exception as error:
            raise failure(checkpoint, f"{self.name} could not be loaded ({type(error).__name__})") from error

    def inputs(self, image: Image, **options: Any) -> Any:
        return self.processor(image, return_tensors="pt", **options).to(self.model.device)


network = cache(Network)
"""Loads each network once in a process."""


def _unit(tensor: torch.Tensor) -> Array:
    return unit(tensor.float().cpu().numpy())


class Pixels:
    """Needs no network."""

    name = ""

    def __init__(self, checkpoints: Checkpoints, device: str) -> None:
        pass

    def __call__(self, image: Image, sample: Sample) -> Measurement:
        contrast = np.asarray(image.resize((128, 128))).std((0, 1)).max() / 255
        return {"contrast": np.array(contrast)} | colour_features(image, sample)


class Dino:
    """Sees the whole picture, where the checkpoint's own processor would crop a character at the side."""

    def __init__(self, checkpoints: Checkpoints, device: str) -> None:
        self.network = network(checkpoints.dinov2, "Dinov2Model", "BitImageProcessorPil", device)
        self.name = self.network.name

    def __call__(self, image: Image, sample: Sample) -> Measurement:
        token, grid = self.tokens(image, 16)
        return {"dinov2": token} | shape_features(image, sample, grid, self.tokens)

    def tokens(self, image: Image, side: int) -> tuple[Array, Array]:
        """The class token, and the side x side grid of patch tokens."""
        pixels = side * self.network.model.config.patch_size
        inputs = self.network.inputs(image, size={"height": pixels, "width": pixels}, do_center_crop=False)
        tokens = _unit(self.network.model(**inputs).last_hidden_state[0])
        return tokens[0], tokens[1:].reshape(side, side, -1)


class Clip:
    def __init__(self, checkpoints: Checkpoints, device: str) -> None:
        self.network = network(checkpoints.clip, "CLIPModel", "CLIPImageProcessorPil", device)
        self.tokenizer = transformers.CLIPTokenizer.from_pretrained(self.network.folder)
        self.name = self.network.name

    def __call__(self, image: Image, sample: Sample) -> Measurement:
        model = self.network.model
        features = {"clip": _unit(model.get_image_features(**self.network.inputs(image)).pooler_output[0])}
        limit = model.config.text_config.max_position_embeddings
        for name, text in (("clip_prompt", sample.prompt.text), ("clip_scene", sample.prompt.scene)):
            if text:
                tokens = self.tokenizer(text, truncation=True, max_length=limit, return_tensors="pt")
                features[name] = _unit(model.get_text_features(**tokens.to(model.device)).pooler_output[0])
        return features


class Pose:
    """ViTPose's keypoints for the likeliest person that RT-DETR finds, as shares of the picture's width and height."""

    PERSON = 0
    CONFIDENCE = 0.3

    def __init__(self, checkpoints: Checkpoints, device: str) -> None:
        self.network = network(checkpoints.pose, "VitPoseForPoseEstimation", "VitPoseImageProcessorPil", device)
        self.detector = network(checkpoints.detector, "RTDetrForObjectDetection", "RTDetrImageProcessorPil", device)
        self.name = f"{self.network.name}, {self.detector.name}"

    def __call__(self, image: Image, sample: Sample) -> Measurement:
        (found,) = self.detector.processor.post_process_object_detection(
            self.detector.model(**self.detector.inputs(image)), self.CONFIDENCE, [(image.height, image.width)]
        )
        people = found["labels"] == self.PERSON
        if not people.any():
            return {}
        left, top, right, bottom = found["boxes"][people][found["scores"][people].argmax()].tolist()
        boxes = [[[left, top, right - left, bottom - top]]]
        heatmaps = self.network.model(**self.network.inputs(image, boxes=boxes))
        ((person,),) = self.network.processor.post_process_pose_estimation(heatmaps, boxes)
        return {"pose": np.column_stack([person["keypoints"].numpy() / image.size, person["scores"].numpy()])}


class DreamSim:
    """The `dreamsim` package's ensemble. That package, not storygen, fetches and loads its code and weights."""

    name = "dreamsim ensemble"

    def __init__(self, checkpoints: Checkpoints, device: str) -> None:
        if find_spec("dreamsim") is None:
            raise ModelError("the optional extra storygen[dreamsim] is not installed")
        from dreamsim import dreamsim

        cache = Path(torch.hub.get_dir(), "dreamsim")
        cache.mkdir(parents=True, exist_ok=True)
        with contextlib.redirect_stdout(io.StringIO()):
            self.model, self.prepare = dreamsim(device=device, cache_dir=str(cache))
        self.device = device

    def __call__(self, image: Image, sample: Sample) -> Measurement:
        return {"dreamsim": _unit(self.model.embed(self.prepare(image).to(self.device))[0])}
