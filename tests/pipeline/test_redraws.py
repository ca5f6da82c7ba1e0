"""The redraw loop, under a gate whose verdicts are set here."""

import pytest

from storygen import scoring
from storygen.cli import main
from storygen.scoring import Verdict


@pytest.fixture
def gate(desk, monkeypatch):
    """Give the scores of pictures in the order that they are first reviewed. Under 0.5 fails; the rest get 0.9."""
    scores, seen = [], {}

    def review(readings, references):
        for reading in readings:
            seen.setdefault(str(reading.to_json()), scores[len(seen)] if len(seen) < len(scores) else 0.9)
        found = [seen[str(reading.to_json())] for reading in readings]
        return [Verdict(score, () if score >= 0.5 else ("wrong",)) for score in found]

    monkeypatch.setattr(scoring, "review", review)
    monkeypatch.setattr(scoring, "review_reference", lambda reading: Verdict(1.0))
    monkeypatch.setattr(scoring, "worst", lambda found, able, most: [i for i in able if not found[i].passed][:most])
    del desk.story["characters"]["mo"]
    desk.story["pages"] = [{"scene": f"{n} balloons"} for n in range(3)]
    desk.story["generation"]["redraws"] = 2
    return scores


def kept(desk):
    return [page["try"] for page in desk.manifest()["pages"]]


def test_a_failed_page_is_redrawn_until_it_passes(desk, gate):
    gate += [0.9, 0.1, 0.9]
    book = desk.render()
    assert (book.drawn, book.flagged, kept(desk)) == (5, (), [1, 2, 1])


def test_the_best_of_failed_tries_is_kept_named_and_strict_exits_1(desk, gate, capsys):
    gate += [0.9, 0.1, 0.9, 0.4, 0.2]
    book = desk.render()
    assert (book.drawn, book.flagged, kept(desk)) == (6, (2,), [1, 2, 1])
    command = ["render", str(desk.path), "--out", str(desk.book.parent)]
    assert (main(command), main([*command, "--strict"])) == (0, 1)
    assert "Page 2 needs a look: wrong" in capsys.readouterr().out
    desk.story["generation"]["redraws"] = 3
    assert (desk.render().drawn, kept(desk)) == (1, [1, 4, 1])


def test_redraws_are_bounded_when_everything_fails(desk, gate):
    gate += [0.1] * 99
    desk.story["pages"] = [{"scene": f"{n} balloons"} for n in range(10)]
    assert desk.render().drawn == 1 + 10 + 3
    assert desk.render().drawn == 0
