"""Turning a batch's matches into what attention does at each step."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from storygen.drawing.attention import Refinement, Step, Transport
from storygen.drawing.identity import Identity, phases
from storygen.drawing.interface import Size
from storygen.drawing.masks import grid_at, shrink
from storygen.drawing.model import Model
from storygen.drawing.settings import Settings, count_steps
from storygen.drawing.text import Text
from storygen.drawing.transport import Match, most_salient

Matches = list[dict[int, Match]]  # One page's: by character, then level.


class Steering:
    """The cast's reference tokens stand end to end, and each page's plan and keys index into that row.

    With several characters, a region sees only its own character's reference, and not the words of the others' looks.
    """

    def __init__(
        self,
        model: Model,
        settings: Settings,
        cast: Sequence[Identity],
        pages: Sequence[Matches],
        texts: Sequence[Text],
        size: Size,
    ) -> None:
        self._cast, self._model, self._settings = cast, model, settings
        self._plans: dict[int, tuple[Tensor, Tensor]] = {}
        self._keys: dict[int, tuple[Tensor, Tensor | None]] = {}
        text_bias = {}
        width, height = (side // model.pipe.vae_scale_factor for side in size)
        for level in model.levels:
            matches = [[character[level] for character in page] for page in pages]
            plans = torch.stack([_whole_plan(page).to(model.device, model.dtype) for page in matches])
            matched = plans.any(2).unflatten(1, grid_at(level, height, width))
            self._plans[level] = plans, shrink(matched, settings.transport_margin).flatten(1)[..., None]
            salient = [_salient(page, settings.salient_share) for page in matches]
            key_bias = None
            if len(cast) > 1:
                masks = torch.stack([torch.stack([match.mask for match in page], 1) for page in matches]).to(plans)
                owners = torch.cat([torch.full_like(kept, owner) for owner, kept in enumerate(salient[0])])
                key_bias = _hide(F.pad(masks[:, :, owners] == 0, (masks.shape[1], 0)), model.dtype)
                looks = pad_sequence([text.looks.T for text in texts], batch_first=True).mT.to(plans)
                text_bias[level] = _hide((masks.sum(2, keepdim=True) - masks) @ looks > 0, model.dtype)
            keys = torch.stack([torch.cat(page) for page in salient]).to(model.device)
            if settings.reference_weight != 1 and level != model.levels[-1]:
                weights = plans.new_full((1, 1, 1, keys.shape[1]), math.log(settings.reference_weight))
                key_bias = F.pad(weights, (plans.shape[1], 0)) + (0 if key_bias is None else key_bias)
            self._keys[level] = keys, key_bias
        self._plain = Step(len(pages), text_bias=text_bias or None)

    def step(self, index: int) -> Step:
        transport, refinement = phases(self._settings)
        if index in transport:
            return replace(self._plain, transport=self._transport(index))
        if index in refinement:
            return replace(self._plain, refinement=self._refinement(index))
        return self._plain

    def _transport(self, index: int) -> dict[int, Transport]:
        settings, levels = self._settings, self._model.levels
        fine_only = index >= count_steps(settings.transport_share, settings.steps)
        if fine_only or not settings.transport_coarsest:
            levels = levels[:-1]
        kinds = 2 if settings.transport_cross_attention and not fine_only else 1
        outputs = self._joined([{k: identity.outputs[index][k][:, :kinds] for k in levels} for identity in self._cast])
        return {level: Transport(*self._plans[level], held) for level, held in outputs.items()}

    def _refinement(self, index: int) -> dict[int, Refinement]:
        settings, levels = self._settings, self._model.levels
        if index < round(settings.coarse_refine_from * settings.steps):
            levels = levels[:-1]
        inputs = self._joined([{k: identity.inputs[index][k] for k in levels} for identity in self._cast])
        return {level: Refinement(*self._keys[level], held) for level, held in inputs.items()}

    def _joined(self, cast: list[dict[int, Tensor]]) -> dict[int, Tensor]:
        return {level: torch.cat([held[level].to(self._model.device) for held in cast], -2) for level in cast[0]}


def _whole_plan(page: Sequence[Match]) -> Tensor:
    """All the page's tokens x the cast's reference tokens."""
    blocks = [torch.zeros(len(match.mask), len(match.saliency)) for match in page]
    for block, match in zip(blocks, page, strict=True):
        block[match.mask] = match.plan.to_dense()
    return torch.cat(blocks, 1)


def _salient(page: Sequence[Match], share: float) -> list[Tensor]:
    starts = accumulate((len(match.saliency) for match in page), initial=0)
    return [most_salient(match.saliency, share) + start for match, start in zip(page, starts, strict=False)]


def _hide(hidden: Tensor, dtype: torch.dtype) -> Tensor:
    """Flags, pages x queries x keys, as a bias for attention."""
    return torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, -torch.inf)[:, None]
