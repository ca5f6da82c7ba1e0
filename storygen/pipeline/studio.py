"""The loaded models of one process. Nothing is imported or loaded until a picture must be drawn."""

from __future__ import annotations

import gc
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from storygen.drawing.settings import PRESETS
from storygen.drawing.sources import ModelSource
from storygen.pipeline.job import Job

if TYPE_CHECKING:
    from storygen.drawing.model import Model
    from storygen.drawing.painter import Painter
    from storygen.scoring.scorer import Scorer


class Studio:
    """Reuse one across books: it holds the last model that was asked for."""

    def __init__(self) -> None:
        self._models: dict[tuple[ModelSource, bool], Model] = {}
        self._pixel_steps = 0  # Asked of that model so far.

    def painter(self, job: Job, pictures: int, on_progress: Callable[[float], None]) -> Painter:
        from storygen.drawing.hardware import best_device, repays_compiling
        from storygen.drawing.loading import load_model
        from storygen.drawing.painter import Painter

        key = source, half = job.source, PRESETS[job.preset].bfloat16_on_cpu and best_device().type == "cpu"
        if key not in self._models:
            self._models.clear()
            gc.collect()
            self._models[key] = load_model(source, bfloat16_on_cpu=half)
            self._pixel_steps = 0
        model = self._models[key]
        settings, (width, height) = (
            model.settings(job.preset, **job.overrides),
            job.story.generation.size or model.sizes[0],
        )
        self._pixel_steps += pictures * settings.steps * width * height
        if not model.compiled and repays_compiling(model.device, self._pixel_steps):
            model.compile()
        return Painter(model, settings, on_progress=on_progress)

    @cached_property
    def scorer(self) -> Scorer:
        from storygen.drawing.hardware import best_device
        from storygen.scoring.scorer import Scorer

        return Scorer(best_device().type)
