"""The one denoising loop, on diffusers' stock UNet and schedulers."""

import inspect
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from diffusers import DDIMScheduler, EulerAncestralDiscreteScheduler, EulerDiscreteScheduler, LCMScheduler
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from storygen.drawing.attention import Observation, Step
from storygen.drawing.interface import Size
from storygen.drawing.model import Model
from storygen.drawing.settings import Settings, adjusted, count_steps
from storygen.drawing.text import Text, TextEncoder
from storygen.errors import ModelError

_SCHEDULERS = {
    "ddim": DDIMScheduler,
    "euler": EulerDiscreteScheduler,
    "euler-ancestral": EulerAncestralDiscreteScheduler,
    "lcm": LCMScheduler,
}
_STOCHASTIC = ("euler-ancestral", "lcm")


@dataclass(frozen=True)
class Denoised:
    latents: Tensor
    observation: Observation  # Of the last step.
    trajectory: list[Tensor]  # What the UNet was given at each step.


class Sampler:
    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self.encoder = TextEncoder(model.pipe)
        self._negative = self.encoder.negative(settings.negative)
        self._name = settings.sampler or ("lcm" if isinstance(model.pipe.scheduler, LCMScheduler) else "ddim")
        self._embeds_guidance = model.unet.config.time_cond_proj_dim is not None
        # A short probe foretells the full drawing's layout only where steps add no noise of their own.
        short = settings.probe_steps is not None and self._name not in _STOCHASTIC
        self.probe_steps = min(settings.steps, settings.probe_steps or 0) if short else settings.steps
        if settings.negative and not self.guided_steps(settings.steps):
            raise ModelError("This model is not guided, so `negative` would do nothing. Remove it from the story.")

    def adjusted(self, likeness: int, freedom: int) -> "Sampler":
        """The same schedule and encoder, at another position of the levers."""
        moved = copy(self)
        moved.settings = adjusted(self.settings, likeness, freedom)
        return moved

    def scheduler(self, steps: int) -> Any:
        """A probe's steps trail, so that however few they are they start from pure noise."""
        spacing = {} if steps == self.settings.steps else {"timestep_spacing": "trailing"}
        config = {**self.model.pipe.scheduler.config, "_use_default_values": [], "clip_sample": False, **spacing}
        scheduler = _SCHEDULERS[self._name].from_config(config)
        scheduler.set_timesteps(steps)
        return scheduler

    def guided_steps(self, steps: int) -> int:
        guided = self.settings.guidance > 1 and not self._embeds_guidance
        return count_steps(self.settings.guided_share, steps) if guided else 0

    def noised(self, latent: Tensor, noise: Tensor, steps: int) -> list[Tensor]:
        """What the UNet would be given at each step on its way to a finished latent."""
        schedule = self.scheduler(steps)
        # A copy each time, because Euler's scheduler remembers the first timestep that it scales for.
        return [
            copy(schedule).scale_model_input(schedule.add_noise(latent, noise, t[None]), t) for t in schedule.timesteps
        ]

    def denoise(
        self,
        seeds: Sequence[int],
        size: Size,
        steps: int,
        condition: Callable[[int], tuple[Sequence[Text], Step]],
    ) -> Denoised:
        """Draw one latent for each seed. `condition` gives each step's texts and what attention does at it."""
        scheduler = self.scheduler(steps)
        generators = [torch.Generator().manual_seed(seed) for seed in seeds]
        latents = (
            torch.cat([self.model.noise(generator, size) for generator in generators]) * scheduler.init_noise_sigma
        )
        accepted = inspect.signature(scheduler.step).parameters
        trajectory = []
        for index, timestep in enumerate(scheduler.timesteps):
            texts, step = condition(index)
            if index == steps - 1:
                observation = observe(texts)
                step = replace(step, observation=observation)
            trajectory.append(scheduler.scale_model_input(latents, timestep))
            prediction = self.predict(trajectory[-1], timestep, texts, step, guided=index < self.guided_steps(steps))
            offered = {"generator": generators, "eta": self.settings.refinement_eta if step.refinement else 0.0}
            extra = {name: value for name, value in offered.items() if name in accepted}
            latents = scheduler.step(prediction, timestep, latents, **extra).prev_sample
        return Denoised(latents, observation, trajectory)

    def predict(
        self, latents: Tensor, timestep: Tensor, texts: Sequence[Text], step: Step, guided: bool = False
    ) -> Tensor:
        """One call of the UNet, with classifier-free guidance if asked."""
        model, settings = self.model, self.settings
        if guided:
            latents = torch.cat([latents, latents])
            texts = [*texts, *([self._negative] * len(texts) if self._negative else [])]
        with model.running(settings.freeu, eager=bool(step.observation or step.recording)):
            prediction: Tensor = model.unet(
                latents.to(model.dtype, memory_format=torch.channels_last),
                timestep.to(model.device),
                cross_attention_kwargs={"step": step},
                **self._conditioning(latents, texts),
            ).sample.float()
        if not guided:
            return prediction
        conditional, unconditional = prediction.chunk(2)
        return unconditional + settings.guidance * (conditional - unconditional)

    def _conditioning(self, latents: Tensor, texts: Sequence[Text]) -> dict[str, Any]:
        """The UNet's other arguments. Rows beyond `texts` get an all-zero text."""
        model, rows = self.model, len(latents)
        height, width = (side * model.pipe.vae_scale_factor for side in latents.shape[2:])
        tokens = pad_sequence([text.tokens for text in texts], batch_first=True)
        pooled = F.pad(torch.stack([text.pooled for text in texts]), (0, 0, 0, rows - len(texts)))
        sizes = torch.tensor([[height, width, 0, 0, height, width]] * rows, device=model.device)
        arguments = {
            "encoder_hidden_states": tokens.to(model.dtype),
            "added_cond_kwargs": {"text_embeds": pooled.to(model.dtype), "time_ids": sizes},
        }
        if any(len(text.tokens) < tokens.shape[1] for text in texts):
            present = [text.tokens.new_ones(len(text.tokens)) for text in texts]
            arguments["encoder_attention_mask"] = pad_sequence(present, batch_first=True)
        if self._embeds_guidance:
            scale = torch.full((rows,), self.settings.guidance - 1)
            embedded = model.pipe.get_guidance_scale_embedding(scale, model.unet.config.time_cond_proj_dim)
            arguments["timestep_cond"] = embedded.to(model.device, model.dtype)
        return arguments


def observe(texts: Sequence[Text]) -> Observation:
    """An empty observation for rows that have the same nouns."""
    return Observation(pad_sequence([text.words.T for text in texts], batch_first=True).mT)
