"""The networks that only the papers' metrics use. A render loads none of them."""

import contextlib
import io
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL.Image import Image

from storygen.errors import ModelError
from storygen.scoring.checkpoints import Checkpoints
from storygen.scoring.network import load_network, to_array
from storygen.scoring.sample import Array, Measurement, Sample
from storygen.scoring.vectors import unit


def _unit(tensor: torch.Tensor) -> Array:
    return unit(to_array(tensor))


class Clip:
    def __init__(self, checkpoints: Checkpoints, device: str) -> None:
        self.network = load_network(checkpoints.clip, "CLIPModel", "CLIPImageProcessorPil", device)
        self.tokenizer = transformers.CLIPTokenizer.from_pretrained(self.network.folder)
        self.name = self.network.name

    def __call__(self, image: Image, sample: Sample) -> Measurement:
        model = self.network.model
        features = {"clip": _unit(model.get_image_features(**self.network.inputs(image)).pooler_output[0])}
        limit = model.config.text_config.max_position_embeddings
        if sample.prompt.text:
            tokens = self.tokenizer(sample.prompt.text, truncation=True, max_length=limit, return_tensors="pt")
            features["clip_prompt"] = _unit(model.get_text_features(**tokens.to(model.device)).pooler_output[0])
        return features


class Pose:
    """ViTPose's keypoints for the likeliest person that RT-DETR finds, as shares of the picture's width and height."""

    PERSON = 0
    CONFIDENCE = 0.3

    def __init__(self, checkpoints: Checkpoints, device: str) -> None:
        self.network = load_network(checkpoints.pose, "VitPoseForPoseEstimation", "VitPoseImageProcessorPil", device)
        self.detector = load_network(
            checkpoints.detector, "RTDetrForObjectDetection", "RTDetrImageProcessorPil", device
        )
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
