"""The networks that one process holds. Nothing is imported or loaded until it is needed."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from storygen.drawing.interface import Loader
    from storygen.scoring.scorer import Scorer


class LoadedModels:
    """Reuse one across books. Any thread may measure, and one at a time may draw."""

    def __init__(self) -> None:
        self._measuring = threading.Lock()
        self._scorer: Scorer | None = None

    @cached_property
    def loader(self) -> Loader:
        from storygen.drawing.sdxl import SdxlLoader

        return SdxlLoader()

    @contextmanager
    def scorer(self) -> Iterator[Scorer]:
        with self._measuring:
            if self._scorer is None:
                from storygen.scoring.scorer import Scorer

                self._scorer = Scorer()
            yield self._scorer
