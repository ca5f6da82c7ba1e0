"""Write the trained weights as a diffusers SDXL pipeline: python -m mini.export WORKDIR OUT"""

import sys
from pathlib import Path

import torch
from diffusers import DDIMScheduler, StableDiffusionXLPipeline
from safetensors.torch import load_file
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTextModelWithProjection, CLIPTokenizer

from mini import nets


def weights(work: Path, stage: str, prefix: str = "") -> dict[str, torch.Tensor]:
    state = {k: v for shard in work.glob(f"{stage}-*.safetensors") for k, v in load_file(shard).items()}
    return {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}


def text_encoder(work: Path, kind: type[torch.nn.Module], name: str, width: int) -> torch.nn.Module:
    model = kind(
        CLIPTextConfig(
            vocab_size=nets.VOCAB,
            hidden_size=width,
            intermediate_size=2 * width,
            projection_dim=width,
            num_hidden_layers=nets.TEXT_LAYERS,
            num_attention_heads=width // 32,
            hidden_act="gelu",
            bos_token_id=0,
            eos_token_id=2,  # SDXL's own ids: 2 means "pool at the highest id".
            pad_token_id=1,
        )
    )
    trained = weights(work, "unet", name + ".")
    model.load_state_dict({key: trained[key.removeprefix("text_model.")] for key in model.state_dict()})
    return model


def main(work: Path, out: Path) -> None:
    vae, unet = nets.make_vae(), nets.make_unet()
    vae.load_state_dict(weights(work, "vae"))
    unet.load_state_dict(weights(work, "unet", "unet."))
    StableDiffusionXLPipeline(
        vae=vae,
        unet=unet,
        scheduler=DDIMScheduler(**nets.SCHEDULE),
        add_watermarker=False,
        text_encoder=text_encoder(work, CLIPTextModel, "text_encoder", nets.TEXT_WIDTHS[0]),
        text_encoder_2=text_encoder(work, CLIPTextModelWithProjection, "text_encoder_2", nets.TEXT_WIDTHS[1]),
        tokenizer=CLIPTokenizer.from_pretrained(work / "tokenizer"),
        tokenizer_2=CLIPTokenizer.from_pretrained(work / "tokenizer_2"),
    ).to(torch.float16).save_pretrained(out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
