import json
from pathlib import Path

import pytest
import yaml

from storygen.api import check
from storygen.pipeline import Options, Studio, render_job


class Desk:
    """An author's folder, with a story to edit and render. Its pictures are tiny: quick, and meaningless."""

    def __init__(self, folder, studio):
        self.path, self.book, self.studio = folder / "tale.yaml", folder / "books/tale", studio
        self.story = {
            "title": "A Tale",
            "model": "mini",
            "characters": {"pip": {"look": "a fox"}, "mo": {"look": "an owl"}},
            "pages": [
                {"scene": "running in a forest", "text": "One."},
                {"scene": "Mo reading at home", "text": "Two."},
                {"scene": "Pip and Mo dancing on the moon", "text": "Three."},
                {"scene": "on the beach", "cast": [], "text": "Four."},
                {"scene": "sleeping in the snow", "text": "Five."},
            ],
            "generation": {"steps": 3, "size": "64x64", "redraws": 0},
        }

    def job(self, **options):
        self.path.write_text(yaml.safe_dump(self.story, sort_keys=False))
        (job,) = check(self.path, options=Options(out=str(self.book.parent), **options))
        return job

    def render(self, progress=None, **options):
        return render_job(self.job(**options), self.studio, progress)

    def pictures(self):
        return [path.read_bytes() for path in sorted(Path(self.book, "pictures").iterdir())]

    def manifest(self):
        return json.loads((self.book / "manifest.json").read_text())


@pytest.fixture(scope="session")
def studio():
    return Studio()


@pytest.fixture
def desk(tmp_path, studio):
    return Desk(tmp_path, studio)
