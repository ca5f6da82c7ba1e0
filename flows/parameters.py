"""The parameters that the flows share, typed for Prefect's form."""

from typing import Annotated, Literal

from pydantic import Field

from storygen.errors import InputError
from storygen.store import is_absolute

Out = Annotated[str, Field(description="s3://bucket/prefix, or the absolute path of a folder that all workers share.")]
Model = Annotated[str | None, Field(description="Replaces each story's model: a hub id, or a path on the workers.")]
Preset = Annotated[Literal["draft", "balanced", "paper"] | None, Field(description="Replaces each story's preset.")]
Formats = Annotated[tuple[Literal["pdf", "print", "cbz", "epub"], ...], Field(min_length=1)]
Fresh = Annotated[bool, Field(description="Draw everything again, even what the store holds.")]


def require_shared(location: str) -> None:
    """A worker runs each flow in a temporary folder and then deletes it, with any book written there."""
    if not is_absolute(location):
        raise InputError(
            f"{location!r} is a relative path, which a worker cannot follow. Use an absolute one or s3://."
        )
