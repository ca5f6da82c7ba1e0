"""SDXL's architecture, tokenizers and scheduler from its config files, with random weights."""

from typing import Any

from diffusers import AutoencoderKL, EulerDiscreteScheduler, StableDiffusionXLPipeline, UNet2DConditionModel
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTextModelWithProjection, CLIPTokenizer


def random_sdxl(configs: str, *, narrow: bool = False) -> Any:
    """`configs` is a hub id or a folder. `narrow` keeps every grid and token count, but few channels and layers."""
    text, text_2, unet, vae = {}, {}, {}, {}
    if narrow:
        text = {"hidden_size": 32, "intermediate_size": 128, "num_attention_heads": 2, "num_hidden_layers": 2}
        text_2 = text | {"hidden_size": 48, "projection_dim": 48}
        unet = {"block_out_channels": [8, 16, 32], "attention_head_dim": [1, 1, 2], "norm_num_groups": 4}
        unet |= {"transformer_layers_per_block": [1, 1, 2], "cross_attention_dim": 80, "addition_time_embed_dim": 8}
        unet |= {"projection_class_embeddings_input_dim": 48 + 6 * 8}
        vae = {"block_out_channels": [4, 4, 8, 8], "norm_num_groups": 2, "layers_per_block": 1}
    return StableDiffusionXLPipeline(
        vae=AutoencoderKL.from_config(AutoencoderKL.load_config(configs, subfolder="vae") | vae),
        unet=UNet2DConditionModel.from_config(UNet2DConditionModel.load_config(configs, subfolder="unet") | unet),
        text_encoder=CLIPTextModel(CLIPTextConfig.from_pretrained(configs, subfolder="text_encoder", **text)).eval(),
        text_encoder_2=CLIPTextModelWithProjection(
            CLIPTextConfig.from_pretrained(configs, subfolder="text_encoder_2", **text_2)
        ).eval(),
        tokenizer=CLIPTokenizer.from_pretrained(configs, subfolder="tokenizer"),
        tokenizer_2=CLIPTokenizer.from_pretrained(configs, subfolder="tokenizer_2"),
        scheduler=EulerDiscreteScheduler.from_pretrained(configs, subfolder="scheduler"),
        add_watermarker=False,
    )
