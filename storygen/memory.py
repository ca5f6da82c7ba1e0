"""The one explanation of a GPU that runs out of memory. Nothing here imports torch."""

from collections.abc import Iterator
from contextlib import contextmanager

from storygen.errors import ModelError


def is_out_of_memory(error: BaseException) -> bool:
    """CUDA's error has a class of its own. MPS raises a plain RuntimeError."""
    return type(error).__name__ == "OutOfMemoryError" or (
        isinstance(error, RuntimeError) and "out of memory" in str(error)
    )


def no_room(doing: str) -> ModelError:
    return ModelError(
        f"The GPU ran out of memory {doing}. Close other programs that use it, or set a smaller `size` under "
        "`generation`. The pictures drawn so far are kept."
    )


@contextmanager
def explaining_memory(doing: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise no_room(doing) from None
        raise
