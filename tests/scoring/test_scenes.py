from dataclasses import replace

import pytest

from storygen.records import Prompt
from storygen.scoring import review, review_reference, wording
from tests.scoring.pictures import SCENES, page, picture, read

WORDS = ["in a forest", "in the city at night", "on the beach", "in the snow"]


def drawn(index):
    return replace(picture(scene=SCENES[index], seed=index), masks={})


@pytest.fixture(scope="module")
def book(siglip):
    return [page(siglip, drawn(i), words) for i, words in enumerate(WORDS)]


def test_pages_that_show_their_scenes_pass(book):
    assert [verdict.faults for verdict in review(book, {}, book)] == [()] * 4


def test_only_the_pages_whose_scenes_were_swapped_fail(siglip, book):
    pages = [page(siglip, drawn(0), WORDS[2]), book[1], page(siglip, drawn(2), WORDS[0]), book[3]]
    assert [verdict.kinds for verdict in review(pages, {}, pages)] == [{"scene"}, set(), {"scene"}, set()]


def test_a_book_that_shows_the_wrong_scene_throughout_fails(siglip):
    pages = [page(siglip, drawn(i), WORDS[i - 1]) for i in range(4)]
    assert not any(verdict.passed for verdict in review(pages, {}, pages))


def test_a_missing_thing_is_quoted(siglip, book):
    (verdict,) = review([page(siglip, drawn(1), "holding a violin, in the city at night")], {}, book)
    assert 'the picture does not show "holding a violin"' in verdict.faults


def test_the_time_of_day_needs_no_peers(siglip):
    (verdict,) = review([page(siglip, drawn(1), "on a sunny day")], {}, [])
    assert verdict.faults == ("the picture does not look as if it is in bright daylight",)


def test_a_picture_that_fits_an_unfit_text_fails(siglip, monkeypatch):
    """A harmless concept stands in for the unfit ones."""
    monkeypatch.setattr(wording, "UNFIT", ("a fox holding a balloon in the snow",))
    forest, balloon = (review_reference(read(siglip, drawn(i), Prompt("a fox"), True)) for i in (1, 3))
    assert (forest.kinds, balloon.kinds, balloon.score) == (set(), {"unfit"}, 0)


@pytest.mark.parametrize(
    ("scene", "phrases", "time", "posture"),
    [
        ("Running on the beach at night.", ["on the beach"], "night", "moving"),
        ("asleep in a bedroom at night", ["in a bedroom"], None, "lying"),
        ("a knight, from morning to dusk", ["a knight"], None, None),
        ("...", [], None, None),
    ],
)
def test_what_is_read_in_a_scene(scene, phrases, time, posture):
    assert (wording.phrases(scene), wording.time_of_day(scene), wording.posture(scene)) == (phrases, time, posture)
