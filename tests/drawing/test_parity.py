"""Against independent implementations.

data/codi.safetensors is the output of the CoDi authors' code (github.com/NJU-PCALab/CoDi at 6547429, its grids changed
to 12 and 24) on the mini model, in fp32 on a CPU, for the story below. Row 0 is the reference.
"""

from pathlib import Path

import pytest
import torch
from diffusers import DDIMScheduler, EulerAncestralDiscreteScheduler, EulerDiscreteScheduler, StableDiffusionXLPipeline
from safetensors.torch import load_file

from storygen.drawing import painter as painter_module
from storygen.drawing.interface import Reference
from storygen.drawing.painter import Painter, Request
from storygen.drawing.sources import ModelSource
from storygen.drawing.transport import most_salient
from tests.drawing.helpers import SIZE, prompt, relative_error

SCENES = ["running in a forest", "reading a book at home", "holding a balloon in the city at night"]


def test_paper_preset_gives_the_authors_masks_plans_and_latents(mini, monkeypatch):
    theirs = load_file(Path(__file__).parent / "data/codi.safetensors")
    steered, steering = [], painter_module.Steering
    monkeypatch.setattr(painter_module, "Steering", lambda *args: steered.append(args[2:4]) or steering(*args))
    painter = Painter(mini, mini.settings("paper", single_prompt=False), batch_size=3)
    (first,) = painter.draw([Request(prompt(), 11, SIZE, is_reference=True)])
    reference = Reference(prompt(), first.picture.image, 11)
    pages = list(painter.draw([Request(prompt(s), 12 + i, SIZE, (reference,)) for i, s in enumerate(SCENES)]))

    (((identity,), matches),) = steered
    for level, grid in ((1, 24), (2, 12)):
        found = [page[0][level] for page in matches]
        masks = torch.stack([identity.tokens[level].mask, *(match.mask for match in found)])
        assert torch.equal(masks, theirs[f"masks_{grid}"])
        for number, match in enumerate(found, 1):
            assert relative_error(match.plan.to_dense(), theirs[f"plan_{grid}_{number}"]) < 1e-3
        salient = masks[0].nonzero()[most_salient(found[0].saliency, 0.5)]
        assert torch.equal(salient, theirs[f"salient_{grid}"].nonzero())
    errors = [relative_error(d.latent[0], row) for d, row in zip([first, *pages], theirs["final_latents"], strict=True)]
    print("relative errors", errors)
    assert max(errors) < 1e-3


@pytest.mark.parametrize(
    ("sampler", "scheduler", "negative", "guidance"),
    [
        ("ddim", DDIMScheduler, None, 5.0),
        ("euler", EulerDiscreteScheduler, "a forest at night", 3.0),
        ("euler-ancestral", EulerAncestralDiscreteScheduler, None, 1.0),
    ],
)
def test_plain_loop_equals_the_stock_pipeline(mini, sampler, scheduler, negative, guidance):
    stock = StableDiffusionXLPipeline.from_pretrained(ModelSource("mini").location, dtype=torch.float32)
    stock.scheduler = scheduler.from_config(stock.scheduler.config)
    stock.enable_freeu(0.6, 0.4, 1.1, 1.2)
    options = {"negative_prompt": negative, "guidance_scale": guidance, "num_inference_steps": 5}
    generator = torch.Generator().manual_seed(3)
    theirs = stock(prompt(SCENES[0]).text, generator=generator, output_type="latent", **options).images

    settings = mini.settings(
        "paper", codi=False, single_prompt=False, steps=5, sampler=sampler, negative=negative, guidance=guidance
    )
    (ours,) = Painter(mini, settings).draw([Request(prompt(SCENES[0]), 3, SIZE)])
    assert relative_error(ours.latent, theirs) < 1e-4
