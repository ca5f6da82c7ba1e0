"""Publishing: whole books, whatever fails and whoever else is writing."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from storygen.errors import InputError, StoreError
from storygen.store import Shelf, download, open_store
from storygen.store import shelf as shelf_module
from storygen.store.base import sha256


def edition(mark, pages):
    pictures = {f"pictures/{page:03}.png": f"{mark} page {page}".encode() for page in range(1, pages + 1)}
    return {"book.pdf": f"{mark} pdf".encode(), **pictures}


def visible(store, name="pip"):
    paths = [path for path in store.list(name) if not path.startswith(".storygen/") and path != "manifest.json"]
    return {path: store.get(f"{name}/{path}") for path in paths}


def downloaded(url, folder):
    return visible(open_store(str(download("pip", url, folder).parent)))


class Watched:
    """A store that calls `before(method, *arguments)` ahead of each operation."""

    def __init__(self, store, before):
        self.store, self.before = store, before

    def __getattr__(self, method):
        def call(*arguments):
            self.before(method, *arguments)
            return getattr(self.store, method)(*arguments)

        return call


def test_blobs_are_verified(shelf):
    digest = shelf.put_blob(b"picture")
    assert shelf.get_blob(digest) == b"picture"
    shelf.store.put(f"pip/.storygen/blobs/{digest}", b"rotten")
    with pytest.raises(StoreError, match="missing or damaged"):
        shelf.get_blob(digest)


def test_records(shelf):
    assert (shelf.get_record("pages/a"), shelf.records()) == (None, [])
    shelf.put_record("pages/a", {"n": 1})
    shelf.put_record("pages/a", {"n": "é"})
    assert shelf.put_record("pages/a", {"n": 3}, replace=False) == {"n": "é"}
    shelf.put_record("references/b", {})
    assert (shelf.records(), shelf.records("pa")) == (["pages/a", "references/b"], ["pages/a"])
    shelf.store.put("pip/.storygen/records/pages/a", b'{"n')
    assert shelf.get_record("pages/a") is None
    assert shelf.put_record("pages/a", {"n": 4}, replace=False) == shelf.get_record("pages/a") == {"n": 4}


@pytest.mark.parametrize("url", ["folder", "seaweedfs"], indirect=True)  # moto's conditional write is not atomic.
def test_racing_writers_agree_on_one_record(shelf):
    start = threading.Barrier(6)

    def claim(number):
        start.wait()
        return shelf.put_record("reference", {"by": number}, replace=False)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(claim, range(6))) == [shelf.get_record("reference")] * 6


def test_only_changes_are_written_and_the_manifest_comes_last(shelf, publish):
    first = edition("a", 2)
    publish(shelf, first)
    second = {**first, "book.pdf": b"new pdf", "pictures/002.png": b"new picture"}
    shelf.put_blob(b"new picture")
    calls = []
    manifest = publish(Shelf(Watched(shelf.store, lambda *call: calls.append(call)), "pip"), second)

    written = [call[1 if call[0] == "put" else 2] for call in calls if call[0] in ("put", "copy")]
    assert [key for key in written if ".storygen" not in key] == [
        "pip/book.pdf",
        "pip/pictures/002.png",
        "pip/manifest.json",
    ]
    uploaded = [call[2] for call in calls if call[0] == "put"]
    assert [data for data in second.values() if data in uploaded] == [b"new pdf"]
    assert manifest == shelf.manifest()
    assert (manifest["format_version"], manifest["files"]["book.pdf"]) == (1, {"sha256": sha256(b"new pdf"), "size": 7})


def test_removed_pages_go_and_a_persons_files_stay(shelf, publish):
    publish(shelf, edition("a", 3))
    own = {"notes.txt": b"mine", "pictures/favourite.png": b"a page 2", "pictures/003.png": b"retouched"}
    for path, data in own.items():
        shelf.store.put(f"pip/{path}", data)
    publish(shelf, edition("b", 1))
    assert visible(shelf.store) == edition("b", 1) | own


def test_a_deleted_file_is_noticed_and_restored(shelf, publish):
    manifest = publish(shelf, edition("a", 1))
    assert shelf.is_whole(manifest)
    shelf.store.delete("pip/book.pdf")
    assert not shelf.is_whole(manifest)
    assert shelf.is_whole(publish(shelf, edition("a", 1)))


def test_old_outputs_are_pruned_and_pictures_are_not(shelf, publish, monkeypatch):
    picture = shelf.put_blob(b"a page 1")
    publish(shelf, edition("a", 1))
    publish(shelf, {"book.pdf": b"b"})
    assert len(shelf.store.list("pip/.storygen/outputs")) == 2
    monkeypatch.setattr(shelf_module, "GRACE_SECONDS", 0)
    publish(shelf, {"book.pdf": b"c"})
    assert list(shelf.store.list("pip/.storygen/outputs")) == [sha256(b"c")]
    assert len(shelf.store.list("pip/.storygen/editions")) == 1
    assert shelf.get_blob(picture) == b"a page 1"


def test_dying_at_any_write_leaves_a_whole_book(tmp_path, publish):
    old, new, seen = edition("a", 2), edition("b", 3), []
    for fatal in itertools.count():
        url, writes = str(tmp_path / f"store{fatal}"), itertools.count()

        def die(method, *arguments, fatal=fatal, writes=writes):
            if method in ("put", "copy", "delete") and next(writes) == fatal:
                raise StoreError("died")

        shelf = Shelf(open_store(url), "pip")
        publish(shelf, old)
        try:
            publish(Shelf(Watched(shelf.store, die), "pip"), new)
            break
        except StoreError:
            seen.append(downloaded(url, tmp_path / f"out{fatal}"))
        assert seen[-1] in (old, new)
        assert not shelf.is_whole(shelf.manifest()) or visible(shelf.store) == seen[-1]
        publish(shelf, old)
        assert visible(shelf.store) == old
    assert (seen[0], seen[-1]) == (old, new)


def test_runs_at_once_leave_a_whole_book(shelf, url, publish, tmp_path):
    def run(seed):
        rng = random.Random(seed)
        stalling = Watched(shelf.store, lambda *call: time.sleep(rng.choice([0] * 12 + [0.001, 0.02])))
        publish(Shelf(stalling, "pip"), edition(seed, 1 + seed % 3), title=seed)

    for turn in range(3 if url.startswith("s3:") else 12):
        shelf = Shelf(open_store(f"{url}/{turn}"), "pip")
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(run, range(3 * turn, 3 * turn + 3)))
        winner = shelf.manifest()["title"]
        assert visible(shelf.store) == edition(winner, 1 + winner % 3)
        assert downloaded(shelf.store.url, tmp_path / "out") == visible(shelf.store)
        assert shelf.is_whole(shelf.manifest())


def test_a_whole_run_between_any_two_steps_of_another(tmp_path, publish):
    editions, winners = {"a": edition("a", 1), "b": edition("b", 2)}, []
    for moment in itertools.count(1):
        store, steps = open_store(str(tmp_path / f"store{moment}")), itertools.count()

        def interrupt(*call, store=store, steps=steps, moment=moment):
            if next(steps) == moment:
                publish(Shelf(store, "pip"), editions["b"], title="b")

        publish(Shelf(Watched(store, interrupt), "pip"), editions["a"], title="a")
        if next(steps) <= moment:
            break
        winners.append(Shelf(store, "pip").manifest()["title"])
        assert visible(store) == editions[winners[-1]]
    assert set(winners) == {"a", "b"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"format_version": 2}', "Upgrade storygen"),
        (b'{"name": "my web app"}', "is not storygen's"),
        (b"{", "damaged"),
    ],
)
def test_a_manifest_that_is_not_understood_is_not_overwritten(tmp_path, publish, content, cause):
    shelf = Shelf(open_store(str(tmp_path)), "pip")
    shelf.store.put("pip/manifest.json", content)
    with pytest.raises(StoreError, match=cause):
        publish(shelf, edition("a", 1))
    assert shelf.store.get("pip/manifest.json") == content


@pytest.mark.parametrize("name", ["..", ".", "", "a/b", "../a", "..\\a"])
def test_a_name_cannot_leave_the_store(tmp_path, name):
    with pytest.raises(InputError, match="cannot name a book"):
        Shelf(open_store(str(tmp_path)), name)
