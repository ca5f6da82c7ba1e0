"""Turning a batch's matches into what attention does at each step."""

from collections.abc import Sequence

import torch
from torch import Tensor

from storygen.drawing.attention import Refinement, Step, Transport
from storygen.drawing.identity import Identity
from storygen.drawing.model import Model
from storygen.drawing.settings import Settings
from storygen.drawing.transport import Match, most_salient

Matches = list[dict[int, Match]]  # One page's: by character, then level.


class Steering:
    """The cast's reference tokens stand end to end, and each page's plan and keys index into that row."""

    def __init__(self, model: Model, settings: Settings, cast: Sequence[Identity], pages: Sequence[Matches]) -> None:
        self._cast, self._rows, self._device = cast, len(pages), model.device
        self._cross = settings.transport_cross_attention
        self._plans: dict[int, tuple[Tensor, Tensor]] = {}
        self._keys: dict[int, tuple[Tensor, Tensor | None]] = {}
        for level in model.levels:
            matches = [[character[level] for character in page] for page in pages]
            plans = torch.stack([_whole_plan(page).to(model.device, model.dtype) for page in matches])
            self._plans[level] = plans, plans.any(2, keepdim=True)
            salient = [[most_salient(match.saliency, settings.salient_share) for match in page] for page in matches]
            starts = torch.tensor([0, *(len(match.saliency) for match in matches[0][:-1])]).cumsum(0)
            indices = torch.stack(
                [torch.cat([kept + start for kept, start in zip(page, starts, strict=True)]) for page in salient]
            )
            bias = None
            if len(cast) > 1:
                allowed = torch.stack([_allowed(*page) for page in zip(matches, salient, strict=True)]).to(model.device)
                bias = plans.new_zeros(allowed.shape).masked_fill_(~allowed, -torch.inf)[:, None]
            self._keys[level] = indices.to(model.device), bias

    def step(self, index: int) -> Step:
        if index in self._cast[0].outputs:
            outputs = self._joined([identity.outputs[index] for identity in self._cast])
            return Step(
                self._rows, transport={k: Transport(*self._plans[k], held, self._cross) for k, held in outputs.items()}
            )
        if index in self._cast[0].inputs:
            inputs = self._joined([identity.inputs[index] for identity in self._cast])
            return Step(self._rows, refinement={k: Refinement(*self._keys[k], held) for k, held in inputs.items()})
        return Step(self._rows)

    def _joined(self, cast: list[dict[int, Tensor]]) -> dict[int, Tensor]:
        return {level: torch.cat([held[level].to(self._device) for held in cast], -2) for level in cast[0]}


def _whole_plan(page: Sequence[Match]) -> Tensor:
    """All the page's tokens x the cast's reference tokens."""
    blocks = [torch.zeros(len(match.mask), len(match.saliency)) for match in page]
    for block, match in zip(blocks, page, strict=True):
        block[match.mask] = match.plan.to_dense()
    return torch.cat(blocks, 1)


def _allowed(page: Sequence[Match], salient: Sequence[Tensor]) -> Tensor:
    """Queries x keys: every token sees the page, and a character's tokens also see that character's reference."""
    tokens = len(page[0].mask)
    references = [match.mask[:, None].expand(-1, len(kept)) for match, kept in zip(page, salient, strict=True)]
    return torch.cat([torch.ones(tokens, tokens, dtype=torch.bool), *references], 1)
