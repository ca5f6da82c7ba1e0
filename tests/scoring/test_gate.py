import json
import random
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from storygen.records import Picture, Prompt
from storygen.scoring import Reading, Verdict, review, review_reference, worst
from storygen.scoring.vectors import unit
from tests.scoring.pictures import FOX, SCENES, fox, page, picture, reference


def good_book(scorer):
    pages = [page(scorer, picture(scene=scene, seed=seed)) for seed, scene in enumerate(SCENES)]
    return pages, {"pip": reference(scorer)}


@pytest.fixture(scope="module")
def book(dino):
    return good_book(dino)


@pytest.fixture(scope="module")
def plain_book(colours_only):
    return good_book(colours_only)


def last_verdict(scorer, book, drawn):
    pages, references = book
    *others, last = review([*pages, page(scorer, drawn)], references)
    assert all(verdict.passed and verdict.score >= 0.5 for verdict in others)
    assert last.passed == (last.score >= 0.5)
    return last


def nobody():
    return Picture(picture(cast=[]).image, picture().masks)


@pytest.mark.parametrize("length", [1, 3, 5])
def test_a_good_book_passes(book, length):
    pages, references = book
    assert [verdict.faults for verdict in review(pages[:length], references)] == [()] * length


@pytest.mark.parametrize(
    ("drawn", "fault"),
    [
        (lambda: picture([fox(fur="brown")]), "pip's colours differ"),
        (lambda: picture([fox(shirt="green")]), "pip's colours differ"),
        (lambda: picture([fox(pattern="spotted")]), "pip's clothes or markings differ"),
        (lambda: picture([fox(species="robot")]), "pip looks like a different character"),
        (lambda: picture([FOX, FOX]), "pip appears more than once"),
        (nobody, "pip is missing, or was looked for in the background"),
        (lambda: Picture(picture().image, {"pip": np.zeros((24, 24), bool)}), "pip is missing"),
        (lambda: Picture(Image.new("RGB", (384, 384), "navy"), picture().masks), "the picture is blank"),
    ],
)
def test_a_wrong_page_is_named(dino, book, drawn, fault):
    assert any(found.startswith(fault) for found in last_verdict(dino, book, drawn()).faults)


def test_only_the_wrong_one_of_two_characters_is_blamed(dino, book):
    bear = fox(species="bear", fur="brown", shirt="red", pattern="plain")
    references = book[1] | {"bo": reference(dino, bear, "bo")}
    pages = [
        page(dino, picture([FOX, second], names=["pip", "bo"], seed=seed))
        for seed, second in enumerate([bear, replace(bear, fur="green")])
    ]
    right, wrong = review([*book[0], *pages], references)[-2:]
    assert (right.faults, wrong.faults) == ((), ("bo's colours differ from the reference",))


def test_a_bad_reference_is_caught(dino, book):
    assert review_reference(book[1]["pip"]).passed
    for drawn in (picture([FOX, FOX]), nobody()):
        assert review_reference(dino.measure(drawn, Prompt("a fox"))).faults == ("pip is doubled or missing",)


@pytest.mark.parametrize("light", [(0.45, 0.5, 0.7), (1, 0.8, 0.6), (0.5, 0.5, 0.5)])
def test_the_scenes_light_is_forgiven_and_hides_no_wrong_colour(colours_only, plain_book, light):
    def lit(character):
        drawn = picture([character], ("waving", "room", "day"))
        return replace(drawn, image=Image.fromarray((np.asarray(drawn.image) * light).astype(np.uint8)))

    assert last_verdict(colours_only, plain_book, lit(FOX)).passed
    assert not last_verdict(colours_only, plain_book, lit(fox(fur="purple"))).passed


def test_a_book_that_is_wrong_throughout_does_not_excuse_itself(colours_only, plain_book):
    pages = [page(colours_only, picture([fox(fur="green", shirt="red")], scene)) for scene in SCENES[:3]]
    assert not any(verdict.passed for verdict in review(pages, plain_book[1]))


def test_limits_follow_a_model_that_matches_its_reference_loosely(colours_only, plain_book):
    pages = [page(colours_only, picture([fox(shirt="green")], scene)) for scene in SCENES]
    assert all(verdict.passed for verdict in review(pages, plain_book[1]))


def test_readings_with_and_without_an_encoder_mix(book, plain_book):
    assert all(verdict.passed for verdict in review(book[0] + plain_book[0], book[1]))
    assert all(verdict.passed for verdict in review(book[0], plain_book[1]))


def test_order_and_storage_change_no_verdict(dino, book):
    pages, references = [*book[0], page(dino, picture([fox(fur="red")]))], book[1]
    order = random.Random(0).sample(range(len(pages)), len(pages))
    stored = [Reading.from_json(json.loads(json.dumps(pages[i].to_json()))) for i in order]
    verdicts = review(pages, references)
    assert review(stored, references) == [verdicts[i] for i in order]
    assert len(json.dumps(pages[0].to_json())) < 14_000


def test_a_page_that_shows_another_scene_fails():
    rng = np.random.default_rng(0)
    scenes = unit(rng.normal(size=(6, 64)))
    pictures = unit(scenes + 0.05 * rng.normal(size=scenes.shape))
    pictures[2] = unit(scenes.sum(0) - 2 * scenes[2])
    pages = [Reading(0.2, features={"clip": a, "clip_scene": b}) for a, b in zip(pictures, scenes, strict=True)]
    assert [verdict.passed for verdict in review(pages, {})] == [True, True, False, True, True, True]
    assert all(verdict.passed for verdict in review(pages[:3], {}))
    assert all(verdict.passed for verdict in review([pages[2]] * 5, {}))


def test_worst_takes_failures_then_near_misses_within_the_budget():
    verdicts = [Verdict(0.9), Verdict(0.55), Verdict(0.4, ("a",)), Verdict(0.1, ("b",)), Verdict(0.0, ("c",))]
    assert worst(verdicts, range(4), 9) == [3, 2, 1]
    assert worst(verdicts, range(5), 2) == [4, 3]
    assert worst(verdicts, range(5), -1) == review([], {}) == []
