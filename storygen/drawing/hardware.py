"""What to run on, in which precision, and how much at once."""

import shutil
from importlib.util import find_spec

import torch

_MAX_BATCH = 8
_PAGE_BYTES_PER_PIXEL = 900  # An allowance for a guided SDXL page in half precision. Running out halves the batch.


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def unet_dtype(device: torch.device, bfloat16_on_cpu: bool) -> torch.dtype:
    if device.type != "cpu":
        return torch.float16
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if bfloat16_on_cpu and native else torch.float32


def vae_dtype(device: torch.device, unet: torch.dtype) -> torch.dtype:
    """Never float16, in which SDXL's VAE overflows."""
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    return torch.float32 if unet == torch.float16 else unet


def free_bytes(device: torch.device) -> int | None:
    """What this process may still allocate on an accelerator, under any cap set on it. None on a CPU."""
    if device.type == "cuda":
        free, total = torch.cuda.mem_get_info()
        allowed = min(free + torch.cuda.memory_reserved(), total * torch.cuda.get_per_process_memory_fraction())
        return int(allowed - torch.cuda.memory_allocated())
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    return None


def batch_size(device: torch.device, pixels: int) -> int:
    """A CPU gains nothing from batches, and without them a page comes out the same whatever is drawn beside it."""
    free = free_bytes(device)
    return 1 if free is None else max(1, min(_MAX_BATCH, free // (pixels * _PAGE_BYTES_PER_PIXEL)))


def repays_compiling(device: torch.device, pixel_steps: int) -> bool:
    """Only a long job repays compiling. The threshold, some 800 of SDXL's `balanced` pages, is an estimate."""
    able = device.type == "cuda" and torch.cuda.get_device_capability() >= (8, 0)
    return able and pixel_steps >= 20_000 * 2**20 and bool(find_spec("triton") and shutil.which("gcc"))
