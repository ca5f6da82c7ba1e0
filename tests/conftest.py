import os
from pathlib import Path

import pytest

os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1", "AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(scope="session")
def shared():
    """Find data that is kept beside the repository, or skip."""

    def find(name):
        path = Path(__file__).parents[2] / "shared" / name
        if not path.exists():
            pytest.skip(f"../shared/{name} is absent")
        return path

    return find


@pytest.fixture(scope="session")
def mini():
    """The bundled model on the CPU, in full precision."""
    import torch

    from storygen.drawing.loading import load_model
    from storygen.drawing.sources import ModelSource

    return load_model(ModelSource("mini"), device=torch.device("cpu"))
