import json
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import load_file

from storygen.errors import StorygenError
from storygen.records import Picture, Prompt
from storygen.scoring import Reading, book_scores, review
from storygen.scoring.metrics import clip_score, set_metrics
from storygen.scoring.scorer import Scorer
from tests.scoring.pictures import SCENES, page, picture


def test_reviewing_needs_no_heavy_library():
    code = "import sys, storygen.scoring; sys.exit(bool({'torch', 'scipy', 'transformers'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_clip_t_is_the_models_own_cosine(thorough, tiny):
    drawn, prompt = picture(), Prompt("a fox", "running")
    model = hf.CLIPModel.from_pretrained(tiny.clip)
    text = hf.CLIPTokenizer.from_pretrained(tiny.clip)(prompt.text, return_tensors="pt")
    output = model(**text, **hf.CLIPImageProcessorPil()(drawn.image, return_tensors="pt"))
    cosine = (output.logits_per_image / model.logit_scale.exp()).item()
    reading = thorough.measure(drawn, prompt)
    assert reading.features["clip"] @ reading.features["clip_prompt"] == pytest.approx(cosine, abs=2e-3)
    assert clip_score(reading) == pytest.approx(2.5 * max(cosine, 0), abs=5e-3)


def test_every_encoder_reaches_the_metrics_and_is_named(thorough):
    readings = [thorough.measure(picture(scene=scene), Prompt("a fox " * 60, "running")) for scene in SCENES[:3]]
    scores = set_metrics(readings)
    assert readings[0].features["pose"].shape == (17, 3)
    assert scores["metrics"]["pose_coverage"] == 1
    assert scores["checkpoints"] == {"dinov2": "dinov2", "clip": "clip", "pose": "pose, detector"}
    assert scores["not_measured"] == {"dreamsim": "the optional extra storygen[dreamsim] is not installed"}


def test_a_picture_without_a_person_has_no_pose(thorough, monkeypatch):
    monkeypatch.setattr("storygen.scoring.metric_encoders.Pose.PERSON", 1)
    scores = set_metrics([page(thorough, picture())] * 2)
    assert scores["metrics"]["pose_coverage"] == 0
    assert "person" in scores["not_measured"]["pose_diversity"]


def test_dreamsim_is_a_cosine_distance_and_prints_nothing(absent, monkeypatch, tmp_path, capsys):
    def load(device, cache_dir):
        print("Using cached")
        return SimpleNamespace(embed=lambda x: x), lambda image: torch.tensor([image.getpixel((0, 0))])

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "dreamsim", SimpleNamespace(dreamsim=load, __spec__=ModuleSpec("dreamsim", None)))
    scorer = Scorer("cpu", thorough=True, checkpoints=absent)
    readings = [page(scorer, Picture(Image.new("RGB", (8, 8), colour), {})) for colour in ("red", "yellow")]
    assert set_metrics(readings)["metrics"] == {"dreamsim": pytest.approx(1 - 0.5**0.5, abs=1e-3)}
    assert not capsys.readouterr().out


def test_pickled_weights_are_refused_without_naming_a_path(tiny, absent, tmp_path):
    folder = shutil.copytree(tiny.dinov2, tmp_path / "pickled")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    reading = page(Scorer("cpu", checkpoints=replace(absent, dinov2=str(folder))), picture())
    assert reading.unmeasured["dinov2"] == "pickled could not be loaded (OSError)"


def test_an_unreachable_hub_is_asked_once_and_quietly(absent, monkeypatch, capfd):
    asked = []

    def refuse(repo, **options):
        asked.append(repo)
        raise ConnectionError("/home/someone/.cache")

    monkeypatch.setattr("storygen.scoring.metric_encoders.model_info", refuse)
    scorer = Scorer("cpu", checkpoints=replace(absent, clip="nobody/nothing"))
    readings = [page(scorer, picture()) for _ in range(2)]
    scores = book_scores(dict(enumerate(zip(readings, review(readings, {}), strict=True), 1)), {})
    assert asked == ["nobody/nothing"]
    assert scores["not_measured"]["clip_t"] == "nobody/nothing could not be downloaded (ConnectionError)"
    assert "storygen score" in scores["not_measured"]["pose_diversity"]
    assert scores["pages"][0]["clip_t"] is None
    assert not capfd.readouterr().err


@pytest.mark.parametrize("seed", range(12))
def test_any_mask_on_any_picture_gives_finite_scores(tiny, absent, seed):
    rng = np.random.default_rng(seed)
    scorer = Scorer("cpu", checkpoints=replace(absent, dinov2=tiny.dinov2))
    image = Image.fromarray(rng.integers(0, 256, (*rng.integers(40, 300, 2), 3), np.uint8))
    grid = rng.integers(2, 90, 2)
    masks = {str(share): rng.random(grid) < share for share in (0, 0.02, 0.5, 0.999, 1)}
    masks["one cell"] = np.arange(grid.prod()).reshape(grid) == seed % grid.prod()
    reference, reading = (scorer.measure(Picture(image, masks), Prompt("x", scene)) for scene in ("", "y"))
    references = dict.fromkeys(masks, reference)
    (verdict,) = review([reading], references)
    assert all(np.isfinite(array).all() for figure in reading.figures.values() for array in figure.features.values())
    assert all((reading.figures[name].mask == mask).all() for name, mask in masks.items())
    assert "0 is missing" in verdict.faults
    json.dumps(book_scores({1: (reading, verdict), 2: (reading, verdict)}, references), allow_nan=False)


def test_a_later_format_is_refused():
    with pytest.raises(StorygenError, match="Upgrade storygen"):
        Reading.from_json(Reading(0.1).to_json() | {"format": 2})
