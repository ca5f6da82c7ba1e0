import json

import pytest

from storygen.errors import InputError
from storygen.scoring import score_folder, score_table
from tests.scoring.pictures import picture

PROMPTS = ["a fox runs", "a fox waves", "a fox naps"]


def fill(folder, *names):
    folder.mkdir(exist_ok=True)
    for seed, name in enumerate(names):
        picture(seed=seed).image.resize((96, 64)).save(folder / name)
    return folder


def test_another_tools_folder(tmp_path, thorough):
    fill(tmp_path, "frame10.JPG", "frame2.webp", "frame1.png", "reference.png")
    (tmp_path / "._frame1.png").write_bytes(b"left by a Mac")
    scores = score_folder(tmp_path, thorough)
    assert [row["file"] for row in scores["pages"]] == ["frame1.png", "frame2.webp", "frame10.JPG"]
    assert all(0 < row["dinov2"]["reference"] <= 1 for row in scores["pages"])
    assert set(scores["not_measured"]) == {"dreamsim", "layout_diversity", "clip_t"}
    table = score_table(scores)
    assert f"DINOv2            {scores['metrics']['dinov2']:.4f}" in table
    assert "CLIP-T            not measured  it needs prompts" in table
    assert "frame10.JPG  DINOv2 to reference" in table


def test_prompts_count_however_they_were_saved(tmp_path, thorough, monkeypatch):
    seen, measure = [], thorough.measure
    monkeypatch.setattr(thorough, "measure", lambda drawn, prompt: seen.append(prompt.text) or measure(drawn, prompt))
    listed, beside = (fill(tmp_path / name, "0.png", "1.png", "2.png") for name in ("listed", "beside"))
    (listed / "prompts.txt").write_bytes(("\r\n".join(PROMPTS) + "\r\n\r\n").encode("utf-8-sig"))
    for i, prompt in enumerate(PROMPTS):
        (beside / f"{i}.txt").write_text(prompt + "\n")
    assert score_folder(listed, thorough) == score_folder(beside, thorough)
    assert seen == PROMPTS * 2


def test_a_book_or_its_pictures_folder(tmp_path, thorough):
    fill(tmp_path / "pictures", "001.png", "003.png", "004.png")
    fill(tmp_path / "characters", "pip.png", "bo.png")
    pages = [
        {"page": 1, "cast": ["pip"], "prompt": "a fox"},
        {"page": 2, "cast": []},
        {"page": 3, "cast": ["pip", "bo"], "prompt": "a fox and a bear"},
        {"page": 4, "cast": [], "supplied": "mine.png"},
    ]
    (tmp_path / "manifest.json").write_text(json.dumps({"pages": pages}))
    scores = score_folder(tmp_path, thorough)
    assert [(row["page"], list(row["dinov2"])) for row in scores["pages"]] == [(1, ["pip"]), (3, ["pip", "bo"])]
    assert "clip_t" in scores["metrics"]
    assert scores == score_folder(tmp_path / "pictures", thorough)
    (tmp_path / "manifest.json").write_text('["another tool"]')
    assert len(score_folder(tmp_path, thorough)["pages"]) == 3


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("prompts.txt", b"one\ntwo\n", "2 prompts for 1 pictures"),
        ("prompts.txt", "one".encode("utf-16"), "not UTF-8"),
        ("2.png", b"cut short", "2.png: this is not a whole PNG"),
    ],
)
def test_a_bad_file_is_named(tmp_path, colours_only, name, data, message):
    (fill(tmp_path, "1.png") / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        score_folder(tmp_path, colours_only)


def test_no_pictures_or_too_many(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="is not a folder"):
        score_folder(tmp_path / "nowhere")
    with pytest.raises(InputError, match="has no PNG"):
        score_folder(tmp_path)
    monkeypatch.setattr("storygen.scoring.folder.MAX_PICTURES", 1)
    with pytest.raises(InputError, match="at most 1 "):
        score_folder(fill(tmp_path, "1.png", "2.png"))
