"""Which weights a story may name."""

import os

import pytest
import yaml

from storygen import InputError
from storygen.pipeline import Options, plan
from storygen.store import find_stories


def plan_confined(author, **options):
    author.path.write_text(yaml.safe_dump(author.story))
    return plan(find_stories([str(author.path)], confine=True)[0], Options(**options))[0]


def naming(author, key, path):
    (author.story["generation"] if key == "loras" else author.story)[key] = str(path)


@pytest.fixture
def weights(author, tmp_path):
    (tmp_path / "stories").mkdir()
    author.path = tmp_path / "stories/tale.yaml"
    (folder := tmp_path / "weights").mkdir()
    (folder / "a.safetensors").write_bytes(b"weights")
    return folder


@pytest.mark.parametrize("key", ["model", "loras", "upscaler"])
def test_a_batch_story_opens_only_folders_that_the_operator_names(author, weights, key, monkeypatch):
    present = weights if key == "upscaler" else weights / "a.safetensors"
    author.path.with_name("link").symlink_to(present)
    messages = set()
    for path in (present, weights / "absent", "../weights/a.safetensors", "link", "~/a.safetensors"):
        naming(author, key, path)
        with pytest.raises(InputError, match="STORYGEN_MODEL_FOLDERS") as refusal:
            plan_confined(author)
        messages.add(str(refusal.value).partition(f" {path} ")[2])
    assert len(messages) == 1

    monkeypatch.setenv("STORYGEN_MODEL_FOLDERS", os.pathsep.join(["/elsewhere", str(weights)]))
    naming(author, key, present)
    job = plan_confined(author)
    assert str(present) in (job.upscaler, job.recipe.source.name, *dict(job.recipe.source.loras))
    naming(author, key, weights / "../stories/link")
    with pytest.raises(InputError, match="STORYGEN_MODEL_FOLDERS"):
        plan_confined(author)


def test_hub_ids_the_storys_own_folder_and_the_operators_model_need_no_leave(author, weights):
    author.path.with_name("own.safetensors").write_bytes(b"weights")
    author.story |= {"model": "owner/name", "upscaler": "owner/upscaler"}
    author.story["generation"]["loras"] = ["own.safetensors", "owner/repo/a.safetensors"]
    assert plan_confined(author).recipe.source.name == "owner/name"
    assert plan_confined(author, model=str(weights / "a.safetensors")).recipe.source.name.endswith("a.safetensors")
