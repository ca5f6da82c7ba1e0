"""Crops and bubbles, which both answer to the characters' masks."""

import itertools
import math
import random

import numpy as np
import pytest
from PIL import Image

from benchmarks.book import hidden_shares
from storygen.book import Art
from storygen.book.geometry import Box
from storygen.book.layout.elements import Photo, Shape, Text
from storygen.book.layout.framing import bounds, choose_window, cleaned_mask, cut
from tests.book.making import FUR, items, layout_of, leaf, manuscript, page_texts, picture, story_pages, write


def bubbles(page):
    return [shape for shape in items(page, Shape) if shape.fill == "#ffffff"]


@pytest.mark.parametrize("seed", range(60))
def test_a_crop_keeps_the_whole_character_once_and_undistorted(seed, tmp_path):
    rng = random.Random(seed)
    size, frame = (24 * rng.randint(4, 12), 24 * rng.randint(4, 12)), Box(0, 0, rng.uniform(50, 250), 100)
    (left, right), (top, bottom) = sorted(rng.sample(range(25), 2)), sorted(rng.sample(range(3, 23), 2))
    art = picture(tmp_path, size, pip=(left, top, right, bottom))
    keep = bounds(art.masks.values())
    window, shown = choose_window(size, frame, keep, rng.random() < 0.5, 0.5)
    assert shown.within(keep) == pytest.approx(keep)
    assert window.width * size[0] / (window.height * size[1]) == pytest.approx(frame.width / frame.height)
    pixels = np.asarray(cut(Image.open(art.path), shown, (1000, 1000)))
    assert (pixels[..., 2] < 130).mean() * shown.width * shown.height == pytest.approx(
        keep.width * keep.height, rel=0.06
    )


def test_a_speck_in_a_mask_does_not_move_the_crop():
    mask = np.zeros((24, 24), bool)
    mask[12:18, 12:18] = mask[0, 0] = True
    assert bounds([cleaned_mask(mask)]) == (0.5, 0.5, 0.75, 0.75)


@pytest.mark.parametrize("masks", [{}, {"pip": np.zeros((24, 24), bool)}, {"pip": np.ones((52, 76), bool)}])
def test_masks_that_say_nothing_still_give_a_book(masks, tmp_path):
    write(tmp_path, manuscript(leaf("", [("pip", "Hello")])), "comic", art=Art(picture(tmp_path).path, masks))
    assert "Hello" in page_texts(tmp_path / "book.pdf")[1]


@pytest.mark.parametrize("speaker", ["pip", "owl"])
@pytest.mark.parametrize("template", ["comic", "picture-book"])
def test_a_tail_points_at_its_speaker(speaker, template, tmp_path):
    art = picture(tmp_path, pip=(3, 11, 9, 22), owl=(15, 11, 21, 22))
    page = story_pages(manuscript(leaf("", [(speaker, "Is it far?")], cast=("pip", "owl"))), art, template)[-1]
    (photo,), (bubble,) = items(page, Photo), bubbles(page)
    body = photo.box.part(*bounds([art.masks[speaker]]).share_of(photo.window))
    tip, centre = np.array(bubble.outline[0]), np.array(items(page, Text)[0].box.centre)
    ray = [tip + step * (tip - centre) for step in np.linspace(0, 6, 100)]
    assert any(body.overlaps(Box.around(point, 1, 1)) for point in ray)
    assert math.dist(tip, body.centre) < math.dist(centre, body.centre)


def test_a_voice_from_outside_points_away_from_the_characters(tmp_path):
    page = story_pages(manuscript(leaf("", [("mum", "Supper!")])), picture(tmp_path), "comic")[0]
    middle = items(page, Photo)[0].box.centre
    assert math.dist(bubbles(page)[0].outline[0], middle) > math.dist(items(page, Text)[0].box.centre, middle)


@pytest.mark.parametrize("language", ["en", "he"])
def test_bubbles_are_in_reading_order_even_if_the_speakers_are_not(language, tmp_path):
    art = picture(tmp_path, pip=(3, 11, 9, 22), owl=(15, 11, 21, 22))
    speech = [("owl", "One"), ("pip", "Two"), ("owl", "Three"), ("pip", "Four")]
    page = story_pages(manuscript(leaf("Zero", speech), language=language), art, "comic")[0]
    boxes = [text.box for text in items(page, Text)[:5]]
    for earlier, later in itertools.pairwise(boxes):
        onward = later.right < earlier.left if language == "he" else later.left > earlier.right
        assert later.top > earlier.bottom or (onward and later.top > earlier.top - 3)


def test_bubbles_keep_off_characters_wherever_they_stand(tmp_path):
    rng = random.Random(0)
    corners = [(rng.randint(0, 15), rng.randint(0, 10)) for _ in range(50)]
    art = [picture(tmp_path, pip=(x, y, x + 9, y + 14)) for x, y in corners]
    layout = layout_of(
        manuscript(*[leaf("", [("pip", "Have you seen the moon?"), ("pip", "No? Oh dear.")])] * 50), "comic"
    )
    shares = hidden_shares(layout, art, art)
    blind = hidden_shares(layout, [Art(picture.path, {}) for picture in art], art)
    assert len(shares) == 50
    assert np.mean(shares) < min(0.05, np.mean(blind) / 3)


def test_words_go_straight_on_a_calm_picture_and_on_a_plate_over_a_busy_one(tmp_path):
    calm = picture(tmp_path)
    noise = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "busy.png")
    Image.new("RGB", (24, 24), tuple(channel // 5 for channel in FUR)).save(tmp_path / "dark.png")
    book = manuscript(leaf(layout="full"))
    light, busy, dark = (
        story_pages(book, Art(path, calm.masks))[-1]
        for path in (calm.path, tmp_path / "busy.png", tmp_path / "dark.png")
    )
    assert [len(items(page, Shape)) for page in (light, busy, dark)] == [0, 1, 0]
    assert [items(page, Text)[0].colour for page in (light, busy, dark)] == ["#2e2838", "#2e2838", "#fffcf5"]
