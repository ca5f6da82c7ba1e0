"""Finding stories, and the bounds on what they read."""

import os
import unicodedata

import pytest

from storygen.errors import InputError
from storygen.store import find_stories, open_store


def fill(url, *keys):
    for key in keys:
        open_store(url).put(key, key.encode())


def test_a_folder_gives_its_own_yaml_files_once(url):
    fill(url, "b.YML", "a b.yaml", ".hidden.yaml", "._a.yaml", "a.yaml~", "~$a.yaml", "a.png", "templates/mine.yaml")
    files = find_stories([f"{url}/", f"{url}/a b.yaml"])
    assert [(file.name, file.read(100)) for file in files] == [("a b", b"a b.yaml"), ("b", b"b.YML")]
    assert [file.url for file in find_stories([files[0].url])] == [files[0].url]
    assert (files[0].folder is None) == url.startswith("s3:")


def test_messages_use_the_path_as_typed(tmp_path, monkeypatch):
    fill(str(tmp_path), "stories/a.yaml")
    monkeypatch.chdir(tmp_path)
    [file] = find_stories(["stories"])
    assert (file.origin, file.url) == ("stories/a.yaml", str(tmp_path / "stories/a.yaml"))


def test_nothing_found_is_an_error(url):
    fill(url, "deeper/a.yaml")
    with pytest.raises(InputError, match="Sub-folders are not searched"):
        find_stories([url])
    with pytest.raises(InputError, match="There is no file"):
        find_stories([f"{url}/absent.yaml"])[0].read(100)


@pytest.mark.parametrize("other", ["zoé.yml", "ZOÉ.yaml", unicodedata.normalize("NFD", "zoé.yaml")])
def test_two_stories_with_one_stem_are_refused(tmp_path, other):
    fill(str(tmp_path), "one/zoé.yaml", f"two/{other}")
    with pytest.raises(InputError, match="would be stored as the same book"):
        find_stories([str(tmp_path / "one"), str(tmp_path / "two")])


def test_a_story_over_the_limit_is_refused(url):
    fill(url, "a.yaml")
    [file] = find_stories([url])
    assert file.read(6) == b"a.yaml"
    with pytest.raises(InputError, match="larger than the limit of 5 bytes"):
        file.read(5)


def test_a_confined_story_reads_only_in_its_folder(url):
    fill(url, "stories/a.yaml", "stories/art/pip.png", "private.png")
    [file] = find_stories([f"{url}/stories"], confine=not url.startswith("s3:"))
    assert file.read_beside("./art/pip.png") == file.read_beside("art\\pip.png") == b"stories/art/pip.png"
    for path in ("../private.png", "art/../../private.png", "..\\private.png", "/private.png"):
        with pytest.raises(InputError, match="outside the story's folder"):
            file.read_beside(path)
    with pytest.raises(InputError, match="There is no file"):
        file.read_beside("art/pop.png")


def test_only_an_authors_own_story_follows_paths_and_links_outside(tmp_path):
    fill(str(tmp_path), "stories/a.yaml", "private.png")
    (tmp_path / "stories/link.png").symlink_to(tmp_path / "private.png")
    [free], [confined] = (find_stories([str(tmp_path / "stories")], confine=confine) for confine in (False, True))
    for path in ("link.png", "../private.png", str(tmp_path / "private.png")):
        assert free.read_beside(path) == b"private.png"
        with pytest.raises(InputError, match="outside the story's folder"):
            confined.read_beside(path)


@pytest.mark.parametrize("confine", [False, True])
@pytest.mark.parametrize("path", ["pipe", "loop", ".", "a\0b", "x" * 5000])
def test_what_is_not_a_file_is_refused(tmp_path, path, confine):
    fill(str(tmp_path), "a.yaml")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError):
        find_stories([str(tmp_path)], confine=confine)[0].read_beside(path)
