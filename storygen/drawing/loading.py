"""Loading an SDXL-architecture model from the hub, a folder or one file. Only safetensors are ever opened."""

from pathlib import Path
from typing import Any

import torch
from diffusers import StableDiffusionXLPipeline
from huggingface_hub import hf_hub_download, list_repo_files
from safetensors import safe_open

from storygen.drawing import hardware
from storygen.drawing.model import Model
from storygen.drawing.sources import SDXL, ModelSource
from storygen.errors import ModelError


def load_model(source: ModelSource, *, bfloat16_on_cpu: bool = False, device: torch.device | None = None) -> Model:
    device = device or hardware.best_device()
    try:
        pipe = _load_pipeline(source.location, torch.float32 if device.type == "cpu" else torch.float16)
        if source.prediction:
            pipe.scheduler.register_to_config(prediction_type=source.prediction)
        _fuse_loras(pipe, source.loras)
        index = {} if Path(source.location).is_file() else pipe.load_config(source.location)
        return Model(pipe, device, hardware.unet_dtype(device, bfloat16_on_cpu), index.get("_storygen", {}))
    except Exception as error:  # The hub client, diffusers and transformers share no base class of errors.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"Could not load the model {source.name}: {reason}\n"
            "Check its name and the network, or try the small bundled model with --model mini."
        ) from error


def _load_pipeline(location: str, dtype: torch.dtype) -> Any:
    path = Path(location)
    if path.is_file():
        markers = _tensor_names(path)
        pipe = StableDiffusionXLPipeline.from_single_file(location, config=SDXL, dtype=dtype, add_watermarker=False)
        if "v_pred" in markers:  # Trainers mark these with empty tensors, which diffusers does not read.
            pipe.scheduler.register_to_config(prediction_type="v_prediction")
        if "ztsnr" in markers:
            pipe.scheduler.register_to_config(rescale_betas_zero_snr=True, timestep_spacing="trailing")
        return pipe
    options = {"dtype": dtype, "use_safetensors": True, "add_watermarker": False}
    try:
        return StableDiffusionXLPipeline.from_pretrained(location, variant="fp16", **options)
    except ValueError:  # Many fine-tunes have no files of that variant.
        return StableDiffusionXLPipeline.from_pretrained(location, **options)


def _tensor_names(path: Path) -> list[str]:
    if path.suffix != ".safetensors":
        raise ValueError(f"{path.name} is not a .safetensors file, and other formats can run code when opened")
    with safe_open(path, "pt") as file:
        return list(file.keys())


def _lora_file(source: str) -> Path:
    """A local file, `owner/repo` with one weights file in it, or `owner/repo/file.safetensors`."""
    if Path(source).is_absolute():
        return Path(source)
    parts = source.split("/", 2)
    repo = "/".join(parts[:2])
    names = parts[2:] or [name for name in list_repo_files(repo) if name.endswith(".safetensors")]
    if len(names) != 1:
        raise ValueError(f"the LoRA {repo} has {len(names)} .safetensors files; name one as {repo}/FILE.safetensors")
    return Path(hf_hub_download(repo, names[0]))


def _fuse_loras(pipe: Any, loras: tuple[tuple[str, float], ...]) -> None:
    """Merge LoRAs into the weights. diffusers only warns of layers that it leaves out, so they are counted."""
    networks = (pipe.unet, pipe.text_encoder, pipe.text_encoder_2)
    for source, weight in loras:
        path = _lora_file(source)
        names = _tensor_names(path)
        if any("dora_scale" in name for name in names):
            raise ValueError(f"{source} is a DoRA, which diffusers would apply only in part")
        pipe.load_lora_weights(str(path.parent), weight_name=path.name, adapter_name="lora", use_safetensors=True)
        given = sum(name.endswith(("down.weight", "lora_A.weight")) for name in names)
        applied = sum(name.endswith("lora_A.lora") for network in networks for name, _ in network.named_modules())
        if not applied or applied < given:
            raise ValueError(f"only {applied} of the {given} layers in the LoRA {source} fit this model")
        pipe.fuse_lora(lora_scale=weight, safe_fusing=True)
        pipe.unload_lora_weights()
