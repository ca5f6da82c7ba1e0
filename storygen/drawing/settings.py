"""How pictures are drawn. Presets are values of one dataclass, and take no code path of their own."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Settings:
    """The defaults are the CoDi authors' recipe. A share is a fraction of `steps`, counted from the noisiest."""

    sampler: str | None = "ddim"  # None: DDIM, unless the model ships LCM's sampler.
    steps: int = 50
    guidance: float = 5.0
    guided_share: float = 1.0
    negative: str | None = None
    freeu: tuple[float, float, float, float] | None = (0.6, 0.4, 1.1, 1.2)  # s1, s2, b1, b2
    bfloat16_on_cpu: bool = False  # Where the CPU has instructions for it. A GPU always uses half precision.

    single_prompt: bool = True
    suppression: float = 1.0  # The projection's `a`.
    own_prompt_share: float = 0.0  # The probe and these first steps see the page's own prompt, not the projected one.

    codi: bool = True
    probe_steps: int | None = None  # None: as many as `steps`.
    replay_reference: bool = True  # False: noise the finished reference to each step.
    transport_share: float = 0.2
    transport_cross_attention: bool = True
    transport_coarsest: bool = True  # False spares the coarsest grid, where pose is decided.
    refine_from: float = 0.22
    salient_share: float = 0.5  # Of the reference's masked tokens.
    shared_saliency: bool = True  # False: each page ranks the reference's tokens by its own plan.

    redraws: int = 0

    def __post_init__(self) -> None:
        for name in ("guided_share", "own_prompt_share", "transport_share", "refine_from", "salient_share"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {getattr(self, name)}")
        for name in ("steps", "probe_steps"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1, not {getattr(self, name)}")


def count_steps(share: float, steps: int) -> int:
    """A share as a number of steps. A few-step model still gets one step of whatever is switched on."""
    return max(1, round(share * steps)) if share else 0


_BALANCED = Settings(
    sampler=None,
    steps=25,
    guided_share=0.7,
    bfloat16_on_cpu=True,
    own_prompt_share=0.3,
    probe_steps=6,
    replay_reference=False,
    refine_from=0.2,
    shared_saliency=False,
    redraws=2,
)

PRESETS = {
    "draft": replace(_BALANCED, steps=12, guided_share=0.5, own_prompt_share=0.5, probe_steps=4, redraws=0),
    "balanced": _BALANCED,
    "paper": Settings(),
}
