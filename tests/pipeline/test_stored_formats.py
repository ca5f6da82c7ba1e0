"""Each folder in data/ is a story and its book as a released version stored them. Add folders; never remake one."""

import shutil
from pathlib import Path

import pytest

import storygen


@pytest.mark.parametrize("stored", sorted((Path(__file__).parent / "data").iterdir()), ids=lambda path: path.name)
def test_a_stored_book_downloads_and_renders_again_without_drawing(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "desk")
    pictures = {path.name: path.read_bytes() for path in (folder / "books/tale/pictures").iterdir()}
    assert (storygen.download("tale", str(folder / "books"), tmp_path) / "book.pdf").is_file()
    story = folder / "tale.yaml"
    story.write_text(story.read_text().replace("title:", "title: More of"))
    (book,) = storygen.render(story, out=folder / "books")
    assert book.drawn == 0
    assert pictures == {path.name: path.read_bytes() for path in (folder / "books/tale/pictures").iterdir()}
