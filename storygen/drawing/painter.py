"""Drawing references and pages: probe, match, and draw again from the same noise, a batch at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import torch
from PIL import Image, ImageOps, ImageStat
from torch import Tensor

from storygen.drawing import hardware
from storygen.drawing.attention import Step
from storygen.drawing.identity import Identity, find_identity, probe_picture, record_missing
from storygen.drawing.interface import Reference, Request, Size
from storygen.drawing.model import Model
from storygen.drawing.probe import read_picture, read_tokens
from storygen.drawing.sampler import Denoised, Sampler
from storygen.drawing.settings import Settings, count_steps
from storygen.drawing.steering import Matches, Steering
from storygen.drawing.text import Text
from storygen.drawing.transport import match
from storygen.memory import is_out_of_memory, no_room
from storygen.records import MAX_CAST, Picture, Prompt

T = TypeVar("T")


@dataclass(frozen=True)
class Drawing:
    request: Request
    picture: Picture
    latent: Tensor
    window: list[str]  # The scenes that were encoded together.
    settings: Settings  # With the request's levers applied.


@dataclass(frozen=True)
class _Encoded:
    own: Text
    projected: Text
    window: list[str]


class Painter:
    """`on_progress` is told of each part of a picture as it is done: a picture's parts add up to 1."""

    @torch.inference_mode()
    def __init__(
        self,
        model: Model,
        settings: Settings,
        batch_size: int | None = None,
        on_progress: Callable[[float], None] = lambda done: None,
    ) -> None:
        self.model, self.settings, self._on_progress = model, settings, on_progress
        self.batch_size = batch_size or hardware.batch_size(model.device, max(w * h for w, h in model.sizes))
        self._sampler = Sampler(model, settings)
        self._identities: dict[tuple[Reference, tuple[float, ...]], Identity] = {}
        self._trajectories: dict[tuple[Prompt, int, Size], list[Tensor]] = {}

    def draw(self, requests: Sequence[Request]) -> Iterator[Drawing]:
        return chain.from_iterable(self.draw_batches(requests))

    @torch.inference_mode()
    def draw_batches(self, requests: Sequence[Request]) -> Iterator[list[Drawing]]:
        """A batch has one size, cast and position of the levers, so the order may change."""
        positions = defaultdict(list)
        for request in requests:
            positions[(request.likeness, request.freedom) if self._steered(request) else (0, 0)].append(request)
        samplers = {position: self._sampler.adjusted(*position) for position in sorted(positions)}
        for position, sampler in samplers.items():
            yield from self._draw_alike(sampler, positions[position])

    def _draw_alike(self, sampler: Sampler, requests: list[Request]) -> Iterator[list[Drawing]]:
        matches: dict[Request, Matches] = {}
        if self.settings.shared_saliency:
            steered = [request for request in requests if self._steered(request)]
            matches = _share_saliency(
                dict(chain(*self._in_batches(steered, lambda batch: self._probe(sampler, batch, self._encode(batch)))))
            )
        yield from self._in_batches(requests, lambda batch: self._draw(sampler, batch, matches))

    @torch.inference_mode()
    def locate(self, prompt: Prompt, image: Image.Image, seed: int) -> Picture:
        """Fit an author's picture, uncut, inside the nearest of the model's sizes, and find its character."""
        edge = tuple(ImageStat.Stat(image.crop((0, 0, image.width, 1))).median)
        image = ImageOps.pad(image, self.model.size_for(image.width / image.height), Image.Resampling.LANCZOS, edge)
        observation, latents = probe_picture(self._sampler, Reference(prompt, image, seed))
        return read_picture(observation, 0, prompt, latents[0], image)

    def _steered(self, request: Request) -> bool:
        return self.settings.codi and bool(request.references)

    def _in_batches(self, requests: Sequence[Request], work: Callable[[list[Request]], T]) -> Iterator[T]:
        groups = defaultdict(list)
        for request in requests:
            groups[request.size, request.references, request.prompt.identity, request.prompt.subjects].append(request)
        for waiting in groups.values():
            while batch := waiting[: self.batch_size]:
                try:
                    results = work(batch)
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    if self.batch_size == 1:
                        raise no_room("on a single page") from None
                    self.batch_size = max(1, len(batch) // 2)
                    continue
                del waiting[: len(batch)]
                yield results

    def _encode(self, batch: list[Request]) -> list[_Encoded]:
        settings, encoder, encoded = self.settings, self._sampler.encoder, []
        for request in batch:
            prompt, own = request.prompt, encoder.encode(request.prompt)
            window = encoder.window(prompt, request.before, request.after) if settings.single_prompt else []
            projected = encoder.projected(prompt, own, window, settings.suppression, settings.rescale_projection)
            encoded.append(_Encoded(own, projected, window))
        return encoded

    def _denoise(
        self,
        sampler: Sampler,
        batch: list[Request],
        texts: list[_Encoded],
        steps: int,
        own_steps: int,
        steering: Steering | None = None,
    ) -> Denoised:
        picture_steps = self.settings.steps + self._sampler.probe_steps * self._steered(batch[0])

        def condition(index: int) -> tuple[list[Text], Step]:
            self._on_progress(len(batch) / picture_steps)
            rows = [text.own if index < own_steps else text.projected for text in texts]
            return rows, steering.step(index) if steering else Step(len(batch))

        return sampler.denoise([request.seed for request in batch], batch[0].size, steps, condition)

    def _probe(self, sampler: Sampler, batch: list[Request], texts: list[_Encoded]) -> list[tuple[Request, Matches]]:
        cast = [self._identity(sampler, reference) for reference in batch[0].references]
        steps = sampler.probe_steps
        probe = self._denoise(sampler, batch, texts, steps, own_steps=steps if self.settings.own_prompt_share else 0)

        def match_row(row: int) -> tuple[Request, Matches]:
            found = read_tokens(probe.observation, row, batch[row].prompt, probe.latents)
            return batch[row], [
                {level: match(tokens, identity.tokens[level]) for level, tokens in character.items()}
                for character, identity in zip(found, cast, strict=True)
            ]

        with ThreadPoolExecutor() as pool:  # POT releases the GIL.
            return list(pool.map(match_row, range(len(batch))))

    def _draw(self, sampler: Sampler, batch: list[Request], matches: dict[Request, Matches]) -> list[Drawing]:
        settings, texts, steering = sampler.settings, self._encode(batch), None
        if self._steered(batch[0]):
            matches = matches or dict(self._probe(sampler, batch, texts))
            cast = [self._identity(sampler, reference) for reference in batch[0].references]
            steering = Steering(
                self.model, settings, cast, [matches[one] for one in batch], [text.own for text in texts], batch[0].size
            )
        own_steps = count_steps(settings.own_prompt_share, settings.steps)
        denoised = self._denoise(sampler, batch, texts, settings.steps, own_steps, steering)
        drawings = []
        for row, (request, latent) in enumerate(zip(batch, denoised.latents.split(1), strict=True)):
            if settings.replay_reference and request.is_reference:
                trajectory = [step[row : row + 1] for step in denoised.trajectory]
                self._trajectories[request.prompt, request.seed, request.size] = trajectory
            picture = read_picture(denoised.observation, row, request.prompt, latent, self.model.decode(latent))
            drawings.append(Drawing(request, picture, latent.cpu(), texts[row].window, settings))
        return drawings

    def _identity(self, sampler: Sampler, reference: Reference) -> Identity:
        """The most recently used identities are kept, so memory does not grow with the cast or the levers."""
        key = reference, tuple(sampler.settings.freeu or ())  # Nothing else that a lever moves changes a recording.
        identity = self._identities.pop(key, None)
        if identity is None:
            if len(self._identities) == MAX_CAST:
                del self._identities[next(iter(self._identities))]
            replayed = self.settings.replay_reference and reference.drawn
            trajectory = self._trajectory(reference) if replayed else None
            identity = find_identity(sampler, reference, trajectory, self.settings.transport_cross_attention)
        self._identities[key] = identity
        record_missing(sampler, identity, 2 * self.batch_size)
        return identity

    def _trajectory(self, reference: Reference) -> list[Tensor]:
        key = reference.prompt, reference.seed, reference.image.size
        if key not in self._trajectories:  # Another process drew it.
            row = [self._sampler.encoder.encode(reference.prompt)], Step(1)
            replay = self._sampler.denoise([reference.seed], reference.image.size, self.settings.steps, lambda _: row)
            self._trajectories[key] = replay.trajectory
        return self._trajectories[key]


def _share_saliency(pages: dict[Request, Matches]) -> dict[Request, Matches]:
    """Give every page the sum of all pages' saliency for each reference, as the authors do."""
    totals: dict[tuple[Reference, int], Tensor] = {}
    for request, matches in pages.items():
        for reference, levels in zip(request.references, matches, strict=True):
            for level, found in levels.items():
                totals[reference, level] = totals.get((reference, level), 0) + found.saliency
    return {
        request: [
            {level: replace(found, saliency=totals[reference, level]) for level, found in levels.items()}
            for reference, levels in zip(request.references, matches, strict=True)
        ]
        for request, matches in pages.items()
    }
