"""Turning a batch's matches into what attention does at each step."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from storygen.drawing.attention import Refinement, Step, Transport
from storygen.drawing.identity import Identity
from storygen.drawing.model import Model
from storygen.drawing.settings import Settings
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
    ) -> None:
        self._cast, self._device, self._cross = cast, model.device, settings.transport_cross_attention
        self._plans: dict[int, tuple[Tensor, Tensor]] = {}
        self._keys: dict[int, tuple[Tensor, Tensor | None]] = {}
        text_bias = {}
        for level in model.levels:
            matches = [[character[level] for character in page] for page in pages]
            plans = torch.stack([_whole_plan(page).to(model.device, model.dtype) for page in matches])
            if settings.transport_coarsest or level != model.levels[-1]:
                self._plans[level] = plans, plans.any(2, keepdim=True)
            salient = [_salient(page, settings.salient_share) for page in matches]
            key_bias = None
            if len(cast) > 1:
                masks = torch.stack([torch.stack([match.mask for match in page], 1) for page in matches]).to(plans)
                owners = torch.cat([torch.full_like(kept, owner) for owner, kept in enumerate(salient[0])])
                key_bias = _hide(F.pad(masks[:, :, owners] == 0, (masks.shape[1], 0)), model.dtype)
                looks = pad_sequence([text.looks.T for text in texts], batch_first=True).mT.to(plans)
                text_bias[level] = _hide((masks.sum(2, keepdim=True) - masks) @ looks > 0, model.dtype)
            self._keys[level] = torch.stack([torch.cat(page) for page in salient]).to(model.device), key_bias
        self._plain = Step(len(pages), text_bias=text_bias or None)

    def step(self, index: int) -> Step:
        if index in self._cast[0].outputs:
            outputs = self._joined([identity.outputs[index] for identity in self._cast])
            transport = {level: Transport(*plans, outputs[level], self._cross) for level, plans in self._plans.items()}
            return replace(self._plain, transport=transport)
        if index in self._cast[0].inputs:
            inputs = self._joined([identity.inputs[index] for identity in self._cast])
            return replace(self._plain, refinement={k: Refinement(*self._keys[k], held) for k, held in inputs.items()})
        return self._plain

    def _joined(self, cast: list[dict[int, Tensor]]) -> dict[int, Tensor]:
        return {level: torch.cat([held[level].to(self._device) for held in cast], -2) for level in cast[0]}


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
