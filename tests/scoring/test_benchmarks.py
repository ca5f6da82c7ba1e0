import json

import numpy as np

from benchmarks import gate, network_cache, real
from tests.scoring.pictures import SCENES, fox, picture


def test_the_real_benchmark_counts_every_trial(tmp_path, thorough, monkeypatch, capsys):
    for name, character in zip(real.OWLS, [fox(), fox(fur="green")], strict=False):
        (folder := tmp_path / name).mkdir(parents=True)
        for i in range(2):
            picture([character], SCENES[i]).image.save(folder / f"{i:02}.png")
        (folder / "prompts.txt").write_text("a fox runs\na fox waves\n")
    monkeypatch.setattr(network_cache, "Scorer", lambda: thorough)
    real.main([str(tmp_path)])
    rows = {
        tuple(cells[1:3]): cells[3]
        for line in capsys.readouterr().out.splitlines()
        if len(cells := [cell.strip() for cell in line.split("|")]) > 3
    }
    assert rows[real.RIGHT, "no"].endswith("/4)")
    assert rows[real.RIGHT, "yes"].endswith("/2)")
    assert rows["Other owls caught", "no"].endswith("/4)")
    assert rows["Swapped scenes caught", "no"].endswith("/4)")


def test_the_mini_benchmark_holds_verdicts_against_the_judge(tmp_path, colours_only, monkeypatch, capsys):
    (story := tmp_path / "1").mkdir()
    wrong = fox(fur="green", shirt="red")
    for name, character in {"reference-pip": fox(), "page-001": fox(), "page-002": wrong}.items():
        drawn, agrees = picture([character]), dict.fromkeys(gate.FACTS, True) | {"fur": character is not wrong}
        drawn.image.save(story / f"{name}.png")
        np.savez(story / f"{name}.npz", mask_pip=drawn.masks["pip"])
        (story / f"{name}.json").write_text(
            json.dumps({"prompt": {"identity": "a fox", "scene": name}, "agrees": agrees})
        )
    monkeypatch.setattr(gate, "gate_scorer", lambda cache: colours_only)
    gate.main([str(tmp_path)])
    out = capsys.readouterr().out
    assert "| Right | 0.00 (0/1) |" in out
    assert "| Wrong fur | 1.00 (1/1) | 1.00 (1/1) |" in out
