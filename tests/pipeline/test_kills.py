"""A run that is killed after any write to the store resumes to the same book."""

import itertools
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

import storygen
from tests.pipeline.standins import WRITES, watching
from tests.pipeline.test_keeping import PAINTED

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork"),
]


def killed(monkeypatch, work, writes):
    """Do the work in a child process that gets SIGKILL after this many writes. Returns whether it got that far."""
    if (pid := os.fork()) == 0:
        count = itertools.count()
        try:
            with watching(
                monkeypatch, lambda *_: next(count) == writes and os.kill(os.getpid(), signal.SIGKILL), WRITES
            ):
                work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def visible(author):
    paths = [path for path in author.book.rglob("*.*") if ".storygen" not in path.parts and path.is_file()]
    return {path.relative_to(author.book): path.read_bytes() for path in paths}


def resumes_alike(author, monkeypatch, temporary, work, resume, every=1):
    """Kill `work` at each write in turn, each time from the store as it is now."""
    out, start = Path(author.out), Path(author.out + "-start")
    out.mkdir(exist_ok=True)
    shutil.copytree(out, start)
    work()
    expected = visible(author)
    for writes in itertools.count(0, every):
        shutil.rmtree(out)
        shutil.copytree(start, out)
        if not killed(monkeypatch, work, writes):
            return writes
        resume()
        assert visible(author) == expected, writes
        assert author.is_up_to_date()
        assert not [*temporary.iterdir(), *out.rglob(".storygen-tmp-*"), *out.glob("*/.storygen/pending/*")]
    raise AssertionError


def test_a_first_render_with_redraws(author, monkeypatch, temporary):
    """Every page fails the real gate, as noise does, so each is redrawn."""
    author.story["pages"] = [{"scene": "running"}, {"scene": "waving"}]
    author.story["generation"]["redraws"] = 1
    del author.story["characters"]["mo"]
    assert resumes_alike(author, monkeypatch, temporary, author.render, author.render) > 30
    assert len(author.stored_pictures()) > 3


def test_a_painted_picture_and_moved_pages(author, monkeypatch, temporary):
    del author.story["pages"][2:]
    author.render()
    author.write("pictures/001.png", PAINTED)
    author.story["pages"].reverse()
    assert resumes_alike(author, monkeypatch, temporary, author.render, author.render) > 15
    assert author.pictures()[1] == PAINTED


def test_a_migration(author, monkeypatch, temporary, tmp_path):
    shutil.copytree(Path(__file__).parent / "data/0.1.0", tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(author, "save", lambda: author.path)
    before = author.pictures()

    def render():
        assert author.render().drawn == 0

    assert resumes_alike(author, monkeypatch, temporary, render, render) > 40
    assert (author.pictures(), author.of_pages("try")) == (before, [2, 1])


def test_a_removal_can_be_asked_for_again(author, monkeypatch, temporary):
    del author.story["pages"][1:]
    author.render()
    start = shutil.copytree(author.out, author.out + "-start")
    for writes in itertools.count():
        shutil.copytree(start, author.out, dirs_exist_ok=True)
        if not killed(monkeypatch, lambda: storygen.remove("tale", author.out), writes):
            break
        if storygen.list_books(author.out):
            storygen.remove("tale", author.out)
        assert not [*author.stored_pictures(), *author.book.rglob("*.*")], writes
    assert writes > 20
