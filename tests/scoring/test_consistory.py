import pytest
import yaml

from benchmarks import consistory


def test_every_story_of_the_benchmark_has_its_noun(shared):
    cases = consistory.read_cases(shared("benchmark/consistory+.yaml"))
    nouns = {s.name: c.prompt.identity[s.start : s.end] for c in cases for s in c.prompt.subjects}
    assert len({case.name for case in cases}) == 192
    assert (nouns["snow queen"], nouns["macaron"], nouns["loaf of bread"]) == ("snow queen", "macarons", "loaf")


def test_a_second_run_draws_only_what_changed(tmp_path, mini, colours_only, monkeypatch, capsys):
    story = {"style": "a cartoon of", "subject": "a fox", "concept_token": "fox", "settings": ["running", "sitting"]}
    (tmp_path / "stories.yaml").write_text(yaml.safe_dump({"animals": [story]}))
    monkeypatch.setattr(consistory, "load_model", lambda *args, **options: mini)
    monkeypatch.setattr(consistory, "Scorer", lambda *args, **options: colours_only)
    argv = [str(tmp_path / "stories.yaml"), "--out", str(tmp_path), "--model", "mini", "--steps", "1"]
    consistory.main([*argv, "--variants", "all"])
    first = capsys.readouterr()
    assert "drawing story 1 of 1" in first.err
    assert "| all | 1 | not measured |" in first.out

    monkeypatch.setattr(consistory, "draw_case", lambda *args: 1 / 0)
    consistory.main([*argv, "--variants", "all"])
    assert capsys.readouterr().out == first.out
    with pytest.raises(ZeroDivisionError):
        consistory.main([*argv, "--variants", "all", "--seed", "1"])
