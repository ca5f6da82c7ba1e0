"""What each kind of edit draws."""

import shutil

import pytest
from PIL import Image

from storygen import InputError
from storygen.pipeline import Studio, draw, draw_candidates
from tests.pipeline.conftest import Desk


@pytest.fixture(scope="module")
def first_render(tmp_path_factory, studio):
    desk = Desk(tmp_path_factory.mktemp("first"), studio)
    assert desk.render().drawn == 7
    return desk


@pytest.fixture
def before(desk, first_render):
    """Puts a rendered book on the desk, and gives its pictures."""
    shutil.copytree(first_render.book, desk.book)
    return desk.pictures()


def changed(before, after):
    return [number for number, (old, new) in enumerate(zip(before, after, strict=True), 1) if old != new]


def rename(story):
    story["characters"] = {"fern": story["characters"]["pip"], "mo": story["characters"]["mo"]}
    story["pages"][2]["scene"] = "Fern and Mo dancing on the moon"


@pytest.mark.parametrize(
    "edit",
    [
        lambda story: story.update(title="Another Tale"),
        lambda story: story.update(template="comic"),
        lambda story: story["pages"][0].update(text="Once."),
        rename,
    ],
)
def test_words_and_templates_change_the_book_and_load_no_model(desk, before, monkeypatch, edit):
    monkeypatch.setattr(Studio, "painter", lambda *args: pytest.fail("a model was loaded"))
    report = (desk.book / "manifest.json").read_bytes()
    assert desk.job().up_to_date()
    edit(desk.story)
    assert desk.render().drawn == 0
    assert desk.pictures() == before
    assert (desk.book / "manifest.json").read_bytes() != report
    assert desk.job().up_to_date()


def test_a_changed_scene_draws_its_page_and_others_keep_the_context_they_had(desk, before):
    desk.story["pages"][0]["scene"] = "jumping in the desert"
    assert desk.render().drawn == 1
    assert changed(before, desk.pictures()) == [1]
    assert desk.manifest()["pages"][4]["context"] == ["running in a forest", "sleeping in the snow"]


def test_inserting_moving_and_removing_pages(desk, before):
    pages = desk.story["pages"]
    pages.insert(1, {"scene": "waving in the city"})
    assert desk.render().drawn == 1
    assert [desk.pictures()[0], *desk.pictures()[2:]] == before
    del pages[1]
    pages.reverse()
    assert desk.render().drawn == 0
    assert desk.pictures() == before[::-1]


def test_a_new_look_draws_that_characters_pages(desk, before):
    desk.story["characters"]["mo"]["look"] = "a green owl"
    assert desk.render().drawn == 3
    assert changed(before, desk.pictures()) == [2, 3]


def test_a_redraw_lasts_and_can_be_taken_back(desk, before):
    assert desk.render(redraw=(3, 5)).drawn == 2
    redrawn = desk.pictures()
    assert changed(before, redrawn) == [3, 5]
    desk.story["title"] = "Later"
    assert desk.render().drawn == 0
    assert desk.pictures() == redrawn
    assert desk.render(keep=((3, 1),)).drawn == 0
    assert changed(before, desk.pictures()) == [5]
    assert desk.render(redraw=(3,)).drawn == 1
    assert desk.pictures()[2] not in (before[2], redrawn[2])
    with pytest.raises(InputError, match="Its tries: 1, 2, 3"):
        desk.render(keep=((3, 9),))


def test_fresh_draws_everything_again_from_the_storys_seeds(desk, before):
    seeds = [page["seed"] for page in desk.manifest()["pages"]]
    desk.render(redraw=(1,))
    assert desk.render(fresh=True).drawn == 7
    assert [page["seed"] for page in desk.manifest()["pages"]] == seeds


def test_a_stopped_run_keeps_the_old_book_and_the_next_draws_only_the_rest(desk, before):
    def stop(progress):
        if progress.done > 2.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        desk.render(stop, redraw=(1, 2, 3, 4))
    assert desk.pictures() == before
    assert desk.render().drawn == 2
    assert changed(before, desk.pictures()) == [1, 2, 3, 4]


def test_shards_make_the_same_book(desk, first_render):
    job = desk.job()
    assert [draw(job, desk.studio, pages) for pages in ((), (4, 5), (1, 2, 3))] == [2, 2, 3]
    assert desk.render().drawn == 0
    assert desk.pictures() == first_render.pictures()


def test_formats_add_up_until_the_story_changes(desk, before):
    desk.render(formats=("cbz",))
    assert {"book.pdf", "book.cbz", "book.epub"} <= set(desk.render(formats=("epub",)).files)
    desk.story["title"] = "Changed"
    desk.render()
    assert not (desk.book / "book.cbz").exists()


def test_the_authors_own_pictures(desk, before):
    desk.story["characters"]["mo"]["picture"] = "mo.jpg"
    desk.story["pages"][0] = {"picture": "mo.jpg", "text": "Mine."}
    desk.story["pages"][3] = {"layout": "text", "text": "Only words."}
    Image.new("CMYK", (90, 30), (0, 255, 255, 0)).save(desk.path.with_name("mo.jpg"))
    assert desk.render().drawn == 2
    assert Image.open(desk.book / "pictures/001.png").getpixel((5, 5)) == (255, 0, 0)
    assert not (desk.book / "pictures/004.png").exists()
    Image.new("RGB", (90, 30), "blue").save(desk.path.with_name("mo.jpg"))
    assert desk.render().drawn == 2


def test_a_candidates_seed_gives_that_reference(desk):
    del desk.story["characters"]["mo"], desk.story["pages"][1:]
    *_, last = locations = draw_candidates(desk.job(), desk.studio, 3)
    assert len(set(locations)) == 3
    desk.story["characters"]["pip"]["seed"] = int(last.removesuffix(".png").rpartition("-")[2])
    desk.render()
    assert Image.open(last).tobytes() == Image.open(desk.book / "characters/pip.png").tobytes()


def test_two_characters_with_one_look_get_their_own_references(desk):
    desk.story["characters"]["mo"]["look"] = "a fox"
    pip, mo = desk.job().character_slots.values()
    assert pip.seed != mo.seed
