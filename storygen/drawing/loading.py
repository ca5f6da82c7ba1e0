"""Loading an SDXL-architecture model from the hub, a folder or one file. Only safetensors are ever opened."""

from pathlib import Path
from typing import Any

import torch
from diffusers import StableDiffusionXLPipeline
from huggingface_hub.errors import RepositoryNotFoundError
from safetensors import safe_open

from storygen.drawing import hardware
from storygen.drawing.hub import Repository, split_name
from storygen.drawing.loras import fuse_loras
from storygen.drawing.model import Model
from storygen.drawing.sources import SDXL, ModelSource
from storygen.errors import ModelError
from storygen.memory import is_out_of_memory, no_room

_INDEX = "model_index.json"
_TRY_MINI = "To try storygen without it, use the small bundled model: --model mini."


def load_model(source: ModelSource, *, bfloat16_on_cpu: bool = False, device: torch.device | None = None) -> Model:
    device = device or hardware.best_device()
    try:
        pipe, index = load_pipeline(source.location, torch.float32 if device.type == "cpu" else torch.float16)
        if source.prediction:
            pipe.scheduler.register_to_config(prediction_type=source.prediction)
        fuse_loras(pipe, source.loras)
        return Model(pipe, device, hardware.unet_dtype(device, bfloat16_on_cpu), index.get("_storygen", {}))
    except Exception as error:  # The hub client, diffusers and transformers share no base class of errors.
        if is_out_of_memory(error):
            raise no_room("while loading the model") from None
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"Could not load the model {source.name}: {reason}\n{_TRY_MINI}") from error


def load_pipeline(location: str, dtype: torch.dtype) -> tuple[Any, dict[str, Any]]:
    """The pipeline, and its model_index.json."""
    if (path := Path(location)).is_absolute():
        return (_load_file(path, dtype), {}) if path.is_file() else _load_folder(location, dtype)
    name, file = split_name(location)
    repository = Repository(name)
    if file or _INDEX not in repository.files:
        return _load_file(repository.weights(file), dtype), {}
    try:
        return _load_folder(str(repository.cached or name), dtype)
    except RepositoryNotFoundError as error:  # A gated repository lists its files, and refuses only their download.
        raise repository.explain(error) from error


def _load_folder(location: str, dtype: torch.dtype) -> tuple[Any, dict[str, Any]]:
    options = {"dtype": dtype, "use_safetensors": True, "add_watermarker": False}
    try:
        pipe = StableDiffusionXLPipeline.from_pretrained(location, variant="fp16", **options)
    except ValueError:  # Many fine-tunes have no files of that variant.
        pipe = StableDiffusionXLPipeline.from_pretrained(location, **options)
    return pipe, pipe.load_config(location)


def _load_file(path: Path, dtype: torch.dtype) -> Any:
    if path.suffix != ".safetensors":
        raise ValueError(f"{path.name} is not a .safetensors file, and other formats can run code when opened")
    with safe_open(path, "pt") as file:
        markers = set(file.keys())  # Trainers mark kinds of model with extra tensors, which diffusers does not read.
    if markers & {"edm_mean", "edm_vpred.sigma_max"}:
        raise ValueError("it has an EDM noise schedule, as Playground v2.5 does, and storygen needs SDXL's")
    configs = SDXL if Path(SDXL).is_absolute() else str(Repository(SDXL).cached or SDXL)
    pipe = StableDiffusionXLPipeline.from_single_file(str(path), config=configs, dtype=dtype, add_watermarker=False)
    if "v_pred" in markers:
        pipe.scheduler.register_to_config(prediction_type="v_prediction")
    if "ztsnr" in markers:
        pipe.scheduler.register_to_config(rescale_betas_zero_snr=True, timestep_spacing="trailing")
    return pipe
