"""The mini model's networks: SDXL's classes at a small size, and a judge that reads its pictures."""

import torch
import torch.nn.functional as F
from diffusers import AutoencoderKL, UNet2DConditionModel
from torch import Tensor, nn

from mini import world

VOCAB, TOKENS, TEXT_WIDTHS, TEXT_LAYERS = 1280, 77, (128, 192), 3
SCHEDULE = {
    "beta_start": 0.00085,
    "beta_end": 0.016,
    "beta_schedule": "scaled_linear",
    "prediction_type": "v_prediction",
    "timestep_spacing": "trailing",
    "clip_sample": False,
    "set_alpha_to_one": False,
}
LABELS = {
    "species": world.SPECIES,
    "fur": list(world.COLOURS),
    "shirt": list(world.COLOURS)[:7],
    "pattern": world.PATTERNS,
    "extra": list(world.EXTRAS),
    "action": list(world.ACTIONS),
    "place": list(world.PLACES),
    "time": list(world.TIMES),
    "count": [0, 1, 2],
}


def make_vae() -> AutoencoderKL:
    return AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(16, 32, 64, 96),
        layers_per_block=1,
        latent_channels=8,
        norm_num_groups=8,
        sample_size=world.SIZE,
        scaling_factor=1.0,
        force_upcast=True,
        mid_block_add_attention=False,
    )


def make_unet() -> UNet2DConditionModel:
    return UNet2DConditionModel(
        sample_size=48,
        in_channels=8,
        out_channels=8,
        block_out_channels=(64, 128, 192),
        layers_per_block=1,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        transformer_layers_per_block=(1, 1, 2),
        attention_head_dim=(2, 4, 6),
        norm_num_groups=16,
        cross_attention_dim=sum(TEXT_WIDTHS),
        use_linear_projection=True,
        addition_embed_type="text_time",
        addition_time_embed_dim=8,
        projection_class_embeddings_input_dim=TEXT_WIDTHS[1] + 6 * 8,
    )


class TextEncoder(nn.Module):
    """CLIP's text tower under CLIP's parameter names, with no host syncs so that it can be graphed."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embeddings = nn.ModuleDict(
            {"token_embedding": nn.Embedding(VOCAB, width), "position_embedding": nn.Embedding(TOKENS, width)}
        )
        nn.init.normal_(self.embeddings.position_embedding.weight, std=0.2)
        self.encoder = nn.ModuleDict(
            {
                "layers": nn.ModuleList(
                    nn.ModuleDict(
                        {
                            "self_attn": nn.ModuleDict(
                                {f"{n}_proj": nn.Linear(width, width) for n in ("q", "k", "v", "out")}
                            ),
                            "mlp": nn.ModuleDict(
                                {"fc1": nn.Linear(width, 2 * width), "fc2": nn.Linear(2 * width, width)}
                            ),
                            "layer_norm1": nn.LayerNorm(width),
                            "layer_norm2": nn.LayerNorm(width),
                        }
                    )
                    for _ in range(TEXT_LAYERS)
                )
            }
        )
        self.final_layer_norm = nn.LayerNorm(width)
        self.text_projection = nn.Linear(width, width, bias=False)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        x = self.embeddings.token_embedding(ids) + self.embeddings.position_embedding.weight
        for layer in self.encoder.layers:
            penultimate, h = x, layer.layer_norm1(x)
            q, k, v = (layer.self_attn[f"{n}_proj"](h).unflatten(-1, (-1, 32)).transpose(1, 2) for n in "qkv")
            x = x + layer.self_attn.out_proj(
                F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
            )
            x = x + layer.mlp.fc2(F.gelu(layer.mlp.fc1(layer.layer_norm2(x))))
        end = x.gather(1, ids.argmax(1)[:, None, None].expand(-1, 1, x.shape[-1]))[:, 0]
        return penultimate, self.text_projection(self.final_layer_norm(end))


class Judge(nn.Module):
    """From a picture in [-1, 1]: logits for each of LABELS, and 24 x 24 logits of where characters are."""

    def __init__(self) -> None:
        super().__init__()

        def stage(a: int, b: int) -> nn.Sequential:
            return nn.Sequential(
                nn.Conv2d(a, b, 3, 2, 1),
                nn.BatchNorm2d(b),
                nn.SiLU(),
                nn.Conv2d(b, b, 3, 1, 1),
                nn.BatchNorm2d(b),
                nn.SiLU(),
            )

        self.near = nn.Sequential(stage(3, 24), stage(24, 48), stage(48, 96))
        self.far = nn.Sequential(stage(96, 128), stage(128, 160))
        self.mask = nn.Conv2d(96 + 160, 1, 3, padding=1)
        self.head = nn.Linear(320, sum(map(len, LABELS.values())))

    def forward(self, pictures: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        near = self.near(F.interpolate(pictures, size=192, mode="area"))
        far = self.far(near)
        logits = self.head(torch.cat([far.mean((2, 3)), far.amax((2, 3))], 1))
        mask = self.mask(torch.cat([near, F.interpolate(far, size=24)], 1))
        return dict(zip(LABELS, logits.split([len(v) for v in LABELS.values()], 1), strict=True)), mask
