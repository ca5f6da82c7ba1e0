"""Running work that mostly waits, such as requests to a store, side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(work: Callable[[T], R], items: Iterable[T], at_once: int = 16) -> list[R]:
    """The results in order. After an error or Ctrl-C, items that have not started are dropped."""
    waiting = list(items)
    if len(waiting) < 2:
        return list(map(work, waiting))
    context = copy_context()  # Prefect finds the current run through it.
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), waiting))
