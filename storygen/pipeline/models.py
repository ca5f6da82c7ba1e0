"""The networks that one process holds. Nothing is imported or loaded until it is needed."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from storygen.memory import explaining_memory
from storygen.pipeline.job import Job
from storygen.pipeline.values import OnProgress, Progress

if TYPE_CHECKING:
    from storygen.drawing.interface import Drawer, Loader
    from storygen.scoring.scorer import Scorer


class LoadedModels:
    """Reuse one across books. Any thread may measure, and one at a time may draw."""

    def __init__(self) -> None:
        self._measuring = threading.Lock()
        self._scorers: dict[str | None, Scorer] = {}

    @cached_property
    def loader(self) -> Loader:
        from storygen.drawing.sdxl import SdxlLoader

        return SdxlLoader()

    def drawer(self, job: Job, pictures: int, progress: OnProgress | None, advance: Callable[[float], None]) -> Drawer:
        """Loading is announced before the slow imports, and again once the device is known."""
        tell = progress or (lambda _: None)
        tell(Progress(job.name, "loading", 0, pictures))
        tell(Progress(job.name, "loading", 0, pictures, self.loader.device(job.recipe)))
        return self.loader.drawer(job.recipe, pictures, advance)

    @contextmanager
    def scorer(self, device: str | None) -> Iterator[Scorer]:
        with self._measuring, explaining_memory("while scoring a picture"):
            if device not in self._scorers:
                from storygen.scoring.scorer import Scorer

                self._scorers[device] = Scorer(device or "")
            yield self._scorers[device]
