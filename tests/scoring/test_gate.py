import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from storygen.records import Picture, Prompt
from storygen.scoring import Reading, Sample, measurement_ids, review, review_reference
from storygen.scoring.verdict import Finding, verdict
from tests.scoring.pictures import FOX, SCENES, fox, page, picture, read, reference


def good_book(scorer):
    pages = [page(scorer, picture(scene=scene, seed=seed), scene[0]) for seed, scene in enumerate(SCENES)]
    return pages, {"pip": reference(scorer)}


@pytest.fixture(scope="module")
def book(dino):
    return good_book(dino)


@pytest.fixture(scope="module")
def plain_book(colours_only):
    return good_book(colours_only)


def last_verdict(scorer, book, drawn, scene="somewhere"):
    pages, references = book
    *others, last = review([*pages, page(scorer, drawn, scene)], references, pages)
    assert all(verdict.passed and verdict.score >= 0.5 for verdict in others)
    assert last.passed == (last.score >= 0.5)
    return last


def nobody():
    return Picture(picture(cast=[]).image, picture().masks)


@pytest.mark.parametrize("length", [0, 1, 3, 5])
def test_a_good_book_passes(book, length):
    pages, references = book
    assert [verdict.faults for verdict in review(pages, references, pages[:length])] == [()] * len(pages)


@pytest.mark.parametrize(
    ("drawn", "kind", "fault"),
    [
        (lambda: picture([fox(fur="brown")]), "looks", "pip's colours differ"),
        (lambda: picture([fox(shirt="green")]), "looks", "pip's colours differ"),
        (lambda: picture([fox(pattern="spotted")]), "looks", "pip's clothes or markings differ"),
        (lambda: picture([fox(species="robot", fur="grey")]), "looks", "pip looks like a different character"),
        (lambda: picture([FOX, FOX]), "doubled", "pip appears more than once"),
        (nobody, "missing", "pip is missing"),
        (lambda: Picture(picture().image, {"pip": np.zeros((24, 24), bool)}), "missing", "pip is missing"),
        (lambda: Picture(Image.new("RGB", (384, 384), "navy"), picture().masks), "blank", "the picture is blank"),
    ],
)
def test_a_wrong_page_is_named(dino, book, drawn, kind, fault):
    found = last_verdict(dino, book, drawn())
    assert kind in found.kinds
    assert any(sentence.startswith(fault) for sentence in found.faults)


def test_the_references_pose_is_a_fault_only_where_the_scene_asks_for_another(dino, book):
    standing = picture(scene=("standing", "nowhere", "day"))
    assert last_verdict(dino, book, standing, "waiting").passed
    assert last_verdict(dino, book, standing, "leaping").kinds == {"pose"}


def test_only_the_wrong_one_of_two_characters_is_blamed(dino, book):
    bear = fox(species="bear", fur="brown", shirt="red", pattern="plain")
    references = book[1] | {"bo": reference(dino, bear, "bo")}
    pages = [
        page(dino, picture([FOX, second], names=["pip", "bo"], seed=seed))
        for seed, second in enumerate([bear, replace(bear, fur="green")])
    ]
    right, wrong = review(pages, references, book[0])
    assert (right.faults, wrong.faults) == ((), ("bo's colours differ from the reference",))


def test_a_bad_reference_is_caught(dino, book):
    assert review_reference(book[1]["pip"]).passed
    assert review_reference(read(dino, picture([FOX, FOX]), Prompt("a fox"), True)).kinds == {"doubled"}


@pytest.mark.parametrize("light", [(0.45, 0.5, 0.7), (1, 0.8, 0.6), (0.5, 0.5, 0.5)])
def test_the_scenes_light_is_forgiven_and_hides_no_wrong_colour(colours_only, plain_book, light):
    def lit(character):
        drawn = picture([character], ("waving", "room", "day"))
        return replace(drawn, image=Image.fromarray((np.asarray(drawn.image) * light).astype(np.uint8)))

    assert last_verdict(colours_only, plain_book, lit(FOX)).passed
    assert not last_verdict(colours_only, plain_book, lit(fox(fur="purple"))).passed


@pytest.mark.parametrize("wrong", [fox(shirt="green"), fox(pattern="spotted")])
def test_a_book_that_is_wrong_throughout_does_not_excuse_itself(dino, book, wrong):
    pages = [page(dino, picture([wrong], scene), scene[0]) for scene in SCENES[:2]]
    right, *verdicts = review([book[0][0], *pages], book[1], pages * 4)
    assert right.passed
    assert [found.kinds for found in verdicts] == [{"looks"}] * 2


def test_readings_with_and_without_an_encoder_mix(book, plain_book):
    pages = book[0] + plain_book[0]
    assert all(found.passed for found in review(pages, book[1], pages) + review(pages, plain_book[1], pages))


def test_a_verdict_depends_on_no_other_page_and_survives_storage(dino, book):
    pages, references = book
    drawn = picture([fox(fur="brown")])
    sample = Sample(Prompt("a fox", "running"), drawn.masks, False)
    measurements, stored, size = dino.measure(drawn.image, sample, measurement_ids(sample)), {}, 0
    for encoder, measurement in measurements.items():
        np.savez(file := io.BytesIO(), **measurement)
        stored[encoder], size = dict(np.load(io.BytesIO(file.getvalue()))), size + len(file.getvalue())
    alone = review([Reading.of(sample, stored, {})], references, pages)
    assert review([*pages, Reading.of(sample, measurements, {})], references, pages)[-1:] == alone
    assert size < 100_000


def test_tries_of_a_page_meet_the_same_peers(book):
    pages, references = book
    kept, again = review([pages[1], replace(pages[1])], references, pages)
    assert kept == again


def test_tries_rank_by_their_faults_and_an_unfit_one_comes_last():
    near, colours, pose = Finding("scene", 0.9, "a"), Finding("colours", 1.2, "b"), Finding("pose", 1.1, "c")
    tries = [[], [near], [near, colours], [colours, pose], [Finding("blank", 1000, "d")], [Finding("unfit", 1.01, "e")]]
    scores = [verdict(findings).score for findings in tries]
    assert scores == sorted(set(scores), reverse=True)
    assert [score < 0.5 for score in scores] == [False, False, True, True, True, True]
