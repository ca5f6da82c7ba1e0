"""What pages take from a reference: its masked tokens, at every attention layer and step.

The reference's latent at each step is known beforehand, so its steps run as rows of a batch, once for the whole book.
It may therefore have another shape than the pages, and a page's cost does not depend on the batch size.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from PIL import Image
from torch import Tensor

from storygen.drawing import hardware
from storygen.drawing.attention import Observation, Recording, Step
from storygen.drawing.probe import read_tokens
from storygen.drawing.sampler import Sampler, observe
from storygen.drawing.settings import Settings, count_steps
from storygen.drawing.transport import Tokens
from storygen.records import Prompt


@dataclass(frozen=True, eq=False)
class Reference:
    """A character's one picture. `drawn` says that these settings drew it from `seed`, so it can be replayed."""

    prompt: Prompt
    image: Image.Image
    seed: int
    drawn: bool = True


@dataclass(frozen=True)
class Identity:
    tokens: dict[int, Tokens]
    outputs: dict[int, dict[int, Tensor]]  # By transport step, then level: see Transport.
    inputs: dict[int, dict[int, Tensor]]  # By refinement step, then level: see Refinement.


def phases(settings: Settings) -> tuple[range, range]:
    """The steps of identity transport, and those of identity refinement."""
    transport = count_steps(settings.transport_share, settings.steps)
    return range(transport), range(max(transport, round(settings.refine_from * settings.steps)), settings.steps)


def probe_picture(sampler: Sampler, reference: Reference) -> tuple[Observation, list[Tensor]]:
    """Observe a finished picture at the noise of a probe's last step. Also returns it noised to each step."""
    latent = sampler.model.encode(reference.image)
    noise = sampler.model.noise(torch.Generator().manual_seed(reference.seed), reference.image.size)
    last = sampler.noised(latent, noise, sampler.probe_steps)[-1]
    return _observe(sampler, reference.prompt, last, sampler.probe_steps), sampler.noised(
        latent, noise, sampler.settings.steps
    )


def _observe(sampler: Sampler, prompt: Prompt, latent: Tensor, steps: int) -> Observation:
    texts = [sampler.encoder.encode(prompt)]
    observation = observe(texts)
    sampler.predict(latent, sampler.scheduler(steps).timesteps[-1], texts, Step(1, observation=observation))
    return observation


def learn_identity(sampler: Sampler, reference: Reference, trajectory: Sequence[Tensor] | None, rows: int) -> Identity:
    """Record a reference along its own trajectory or, without one, by noising its picture. `rows` is a batch's size."""
    model, settings = sampler.model, sampler.settings
    text = sampler.encoder.encode(reference.prompt)
    if trajectory is None:
        observation, trajectory = probe_picture(sampler, reference)
    else:
        observation = _observe(sampler, reference.prompt, trajectory[-1], settings.steps)
    (tokens,) = read_tokens(observation, 0, reference.prompt, trajectory[-1])

    identity = Identity(tokens, {}, {})
    masked = {level: found.mask.nonzero()[:, 0].to(model.device) for level, found in tokens.items()}
    timesteps = sampler.scheduler(settings.steps).timesteps
    transport, refinement = phases(settings)
    for phase, kept in ((transport, identity.outputs), (refinement, identity.inputs)):
        for start in range(0, len(phase), rows):
            steps = list(phase[start : start + rows])
            recording = Recording(masked, phase is transport, settings.transport_cross_attention)
            latents = torch.cat([trajectory[index] for index in steps])
            sampler.predict(latents, timesteps[steps], [text] * len(steps), Step(len(steps), recording=recording))
            stacked = {level: _put_away(torch.stack(layers, 1)) for level, layers in recording.layers.items()}
            kept |= {index: {level: held[row] for level, held in stacked.items()} for row, index in enumerate(steps)}
    return identity


def _put_away(recorded: Tensor) -> Tensor:
    """An identity holds tokens for every layer and step, so on a small card it waits in the host's memory."""
    free = hardware.free_bytes(recorded.device)
    return recorded if free is None or free > 12 * 2**30 else recorded.cpu()
