"""Train one stage for a number of seconds on one GPU: python -m mini.train vae|judge|unet WORKDIR SECONDS"""

import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from mini import nets, world

STAGE, WORK, SECONDS = sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])
GPU = torch.cuda.is_available()  # Without one, every stage runs as a tiny dry run.
DEVICE = "cuda" if GPU else "cpu"
EOS = nets.VOCAB - 1
torch.backends.cudnn.benchmark = True
torch.set_float32_matmul_precision("high")


class Scenes(torch.utils.data.IterableDataset):
    def __iter__(self) -> Iterator[tuple[np.ndarray, ...]]:
        cv2.setNumThreads(1)
        rng = random.Random(torch.initial_seed())
        tokenizer = Tokenizer.from_file(str(WORK / "tokenizer/tokenizer.json"))
        while True:
            scene = world.random_scene(rng)
            picture, masks = world.draw(scene, rng)
            ids = tokenizer.encode(world.caption(scene, rng)).ids
            if len(ids) > nets.TOKENS:
                continue
            words = [ids.index(tokenizer.token_to_id(c.species + "</w>")) for c in scene.cast]
            facts = {
                **(vars(scene.cast[0]) if len(scene.cast) == 1 else {}),
                "place": scene.place,
                "time": scene.time,
                "count": len(scene.cast),
                **({"action": scene.action} if scene.cast else {}),
            }
            labels = [values.index(facts[name]) if name in facts else -100 for name, values in nets.LABELS.items()]
            yield (
                picture,
                masks,
                np.array(ids + [EOS] * (nets.TOKENS - len(ids))),
                np.array(([*words, 0, 0])[:2]),
                np.array(labels),
            )


def batches(size: int) -> Iterator[list[Tensor]]:
    return iter(torch.utils.data.DataLoader(Scenes(), size, num_workers=14 if GPU else 0, pin_memory=GPU))


def to_float(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 3, 1, 2).float() / 127.5 - 1


def save(name: str, state: dict[str, Tensor]) -> None:
    """Write fp16 weights in shards of under 15 MB."""
    shards, size = defaultdict(dict), 0
    for key, value in state.items():
        size += 2 * value.numel()
        shards[size // 14_000_000][key] = (value.half() if value.is_floating_point() else value).cpu().contiguous()
    for index, shard in shards.items():
        save_file(shard, WORK / f"{name}-{index}.tmp")
        (WORK / f"{name}-{index}.tmp").replace(WORK / f"{name}-{index}.safetensors")


def load(name: str, model: nn.Module) -> nn.Module:
    shards = sorted(WORK.glob(f"{name}-*.safetensors"))
    if shards:
        model.load_state_dict({k: v for shard in shards for k, v in load_file(shard).items()})
    return model.to(DEVICE)


def fit(
    name: str,
    model: nn.Module,
    loss_of: Callable[[], Tensor],
    feed: Callable[[], object],
    rate: float,
    compiled: bool = True,
) -> None:
    """Muon on matrices and AdamW on the rest, the whole step replayed as one CUDA graph."""
    groups, rest = defaultdict(list), []
    for key, p in model.named_parameters():
        matrix = p.ndim > 1 and min(p.shape[:2]) >= 16 and "embeddings" not in key
        (groups[p.flatten(1).shape] if matrix else rest).append(p)
    momenta = {shape: torch.zeros(len(ps), *shape, device=DEVICE) for shape, ps in groups.items()}
    lr = torch.tensor(1e-6, device=DEVICE)
    adam = torch.optim.AdamW(rest, lr=lr, betas=(0.9, 0.99), weight_decay=0, fused=GPU, capturable=GPU)
    loss_of = torch.compile(loss_of) if GPU and compiled else loss_of

    def step() -> Tensor:
        with torch.autocast(DEVICE, torch.bfloat16, cache_enabled=False):
            losses = loss_of()
        losses.sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        adam.step()
        with torch.no_grad():
            for shape, ps in groups.items():
                grads = torch.stack([(torch.zeros_like(p) if p.grad is None else p.grad).flatten(1) for p in ps])
                x = grads.lerp(momenta[shape].lerp_(grads, 0.05), 0.95).bfloat16()
                x = x.mT if shape[0] > shape[1] else x
                x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
                for _ in range(5):
                    gram = x @ x.mT
                    x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
                x = (x.mT if shape[0] > shape[1] else x).float() * (lr * 0.2 * max(shape) ** 0.5)
                torch._foreach_mul_(ps, 1 - lr * 0.03)
                torch._foreach_sub_(ps, [u.reshape(p.shape) for u, p in zip(x.contiguous(), ps, strict=True)])
        return losses.detach()

    began, graph = time.time(), None
    if GPU:
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):
                feed(), model.zero_grad(), step()
        torch.cuda.synchronize()
        model.zero_grad()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):
            losses = step()
    print(f"{name}: warm after {time.time() - began:.0f} s", flush=True)
    began, steps, shown, saved, total = time.time(), 0, 0.0, 0.0, []
    while (spent := time.time() - began) < SECONDS:
        lr.fill_(rate * min(1, (steps + 1) / 200) * min(1, (1 - spent / SECONDS) / 0.7 + 0.005))
        feed()
        if graph:
            graph.replay()
        else:
            model.zero_grad()
            losses = step()
        steps += 1
        if steps % 10 == 1:
            total.append(losses.cpu())
            assert total[-1].isfinite().all(), "the loss diverged"
        if spent - shown > min(30, SECONDS / 6) and total:
            print(f"{name} {spent:.0f} s step {steps}", torch.stack(total).mean(0).numpy().round(4), flush=True)
            shown, total = spent, []
        if spent - saved > 60:
            save(name, model.state_dict())
            saved = spent
    save(name, model.state_dict())
    print(f"{name}: done, {steps} steps", flush=True)


def streamed(size: int) -> tuple[list[Tensor], Callable[[], object]]:
    """Device tensors, and a function that refills them with a fresh batch."""
    stream = batches(size)
    held = [t.to(DEVICE) for t in next(stream)]
    return held, lambda: [h.copy_(t, non_blocking=True) for h, t in zip(held, next(stream), strict=True)]


def train_vae() -> None:
    vae = load("vae", nets.make_vae())
    (pictures, masks, *_), feed = streamed(8 if GPU else 1)

    def loss_of() -> Tensor:
        x = to_float(pictures)
        mean, logvar = vae.quant_conv(vae.encoder(x)).float().chunk(2, 1)
        jitter = torch.randn_like(mean) * torch.rand_like(mean[:, :1, :1, :1]) * 0.2
        error = vae.decoder(vae.post_quant_conv(mean + jitter)).float() - x
        weight = 1 + 2 * F.interpolate(masks.amax(1, keepdim=True) / 255, scale_factor=8)
        edges = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
        # The first three channels track colour, and every channel stays near unit scale.
        colour = F.mse_loss(mean[:, :3], 2 * F.avg_pool2d(x, 8))
        scale = (mean[:, 3:].square().mean((0, 2, 3)) - 0.6).square().mean() + mean[:, 3:].mean(
            (0, 2, 3)
        ).square().mean()
        return torch.stack(
            [
                (error.abs() * weight).mean(),
                2 * (error.square() * weight).mean(),
                edges,
                0.05 * colour,
                0.02 * scale,
                1e-3 * (logvar + 8).square().mean(),
            ]
        )

    fit("vae", vae, loss_of, feed, 2e-3)


def train_judge() -> None:
    judge = load("judge", nets.Judge())
    (pictures, masks, _, _, labels), feed = streamed(48 if GPU else 4)

    def loss_of() -> Tensor:
        x = to_float(pictures)
        amount = torch.rand(3, len(x), 1, 1, 1, device=DEVICE)
        x = (
            x.lerp(F.avg_pool2d(x, 7, 1, 3), amount[0])
            + 0.1 * amount[1] * torch.randn_like(x)
            + 0.16 * (amount[2] - 0.5)
        )
        logits, mask = judge(x)
        terms = [
            F.cross_entropy(v.float(), labels[:, i], reduction="sum") / len(x) for i, v in enumerate(logits.values())
        ]
        truth = F.avg_pool2d(masks.amax(1, keepdim=True) / 255, 2)
        return torch.stack([*terms, 4 * F.binary_cross_entropy_with_logits(mask.float(), truth)])

    fit("judge", judge, loss_of, feed, 3e-3, compiled=False)


class RecordingAttention:
    """Cross-attention that also reports its head-averaged probabilities."""

    def __init__(self, maps: list[Tensor]) -> None:
        self.maps = maps

    def __call__(
        self,
        attn: nn.Module,
        x: Tensor,
        encoder_hidden_states: Tensor | None = None,
        attention_mask: Tensor | None = None,
    ) -> Tensor:
        q, k, v = (
            t.unflatten(-1, (attn.heads, -1)).transpose(1, 2)
            for t in (attn.to_q(x), attn.to_k(encoder_hidden_states), attn.to_v(encoder_hidden_states))
        )
        probabilities = (q @ k.mT * attn.scale).softmax(-1)
        self.maps.append(probabilities.mean(1))
        return attn.to_out[0]((probabilities @ v).transpose(1, 2).flatten(2))


def train_unet() -> None:
    vae, stream, pool, began = load("vae", nets.make_vae()), batches(64 if GPU else 2), [], time.time()
    encoder = torch.compile(vae.encoder) if GPU else vae.encoder
    while len(pool) < (3000 if GPU else 2) and time.time() - began < 95:
        pictures, masks, ids, words, _ = (t.to(DEVICE, non_blocking=True) for t in next(stream))
        with torch.no_grad(), torch.autocast(DEVICE, torch.bfloat16):
            pool.append((vae.quant_conv(encoder(to_float(pictures)))[:, :8].half().contiguous(), masks, ids, words))
    del stream
    latents, masks, ids, words = (torch.cat(column) for column in zip(*pool, strict=True))
    print(f"{len(latents)} pictures in {time.time() - began:.0f} s", flush=True)
    model = load(
        "unet",
        nn.ModuleDict(
            {
                "unet": nets.make_unet(),
                "text_encoder": nets.TextEncoder(nets.TEXT_WIDTHS[0]),
                "text_encoder_2": nets.TextEncoder(nets.TEXT_WIDTHS[1]),
            }
        ),
    )
    maps, size = [], 128 if GPU else 2
    for name, module in model.unet.named_modules():
        if name.endswith("attn2"):
            module.set_processor(RecordingAttention(maps))
    betas = (
        torch.linspace(nets.SCHEDULE["beta_start"] ** 0.5, nets.SCHEDULE["beta_end"] ** 0.5, 1000, device=DEVICE) ** 2
    )
    signal = (1 - betas).cumprod(0)
    time_ids = torch.tensor([[384, 384, 0, 0, 384, 384.0]], device=DEVICE).repeat(size, 1)
    x0, mask, tokens, word = (t[:size].clone() for t in (latents, masks, ids, words))

    def feed() -> None:
        pick = torch.randint(len(latents), (size,), device=DEVICE)
        for held, column in zip((x0, mask, tokens, word), (latents, masks, ids, words), strict=True):
            held.copy_(column[pick])

    def loss_of() -> Tensor:
        chance = torch.rand(4, size, device=DEVICE)
        t = (chance[0] ** 0.8 * 1000).long().clamp(max=999)
        a, s = signal[t].sqrt()[:, None, None, None], (1 - signal[t]).sqrt()[:, None, None, None]
        clean = x0.float()
        noise = torch.randn_like(clean)
        padded = torch.arange(nets.TOKENS, device=DEVICE) > tokens.argmax(1, keepdim=True)
        first, _ = model.text_encoder(tokens)
        second, pooled = model.text_encoder_2(tokens.masked_fill(padded, 0))
        told = chance[1] > 0.1  # As in SDXL, the unconditional input is all zeros.
        text = torch.cat([first, second], -1)
        text = (
            text + 0.3 * chance[3, :, None, None] * text.detach().std(-1, keepdim=True) * torch.randn_like(text)
        ) * told[:, None, None]
        extra = {"text_embeds": pooled * (told & (chance[2] > 0.5))[:, None], "time_ids": time_ids}
        maps.clear()
        v = model.unet(a * clean + s * noise, t, text, added_cond_kwargs=extra, return_dict=False)[0].float()
        cover = mask / 255
        denoising = ((v - (a * noise - s * clean)).square() * (1 + 2 * cover.amax(1, keepdim=True))).mean()
        # Nudge attention on a character's noun onto the character, where SDXL's lies by itself.
        located, named = 0, ((word > 0) & told[:, None])[:, None]
        for side in (12, 24):
            attention = torch.stack([m for m in maps if m.shape[1] == side**2]).mean(0)
            attention = attention.gather(2, word[:, None].expand(-1, side**2, -1))
            located = (
                located + ((attention - 0.2 * F.avg_pool2d(cover, 48 // side).flatten(2).mT).square() * named).mean()
            )
        maps.clear()
        return torch.stack([denoising, located])

    fit("unet", model, loss_of, feed, 1.2e-3)


if __name__ == "__main__":
    {"vae": train_vae, "judge": train_judge, "unet": train_unet}[STAGE]()
