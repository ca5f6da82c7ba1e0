import os
import shutil
import uuid

import pytest

from storygen.store import Shelf, open_store
from tests.store import servers


def _with_bucket(server, tmp_path_factory):
    with server(tmp_path_factory.mktemp("s3")) as port, pytest.MonkeyPatch.context() as patch:
        servers.point_at(patch, port)
        servers.client().create_bucket(Bucket="books")
        patch.undo()
        yield port


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    yield from _with_bucket(servers.moto, tmp_path_factory)


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    if not shutil.which("weed"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("SeaweedFS's `weed` is not on PATH")
    yield from _with_bucket(servers.seaweedfs, tmp_path_factory)


def _empty_prefix(request, monkeypatch):
    servers.point_at(monkeypatch, request.getfixturevalue(request.param))
    return f"s3://books/{uuid.uuid4().hex}/my shelf"


@pytest.fixture(params=["moto", "seaweedfs"])
def bucket(request, monkeypatch):
    return _empty_prefix(request, monkeypatch)


@pytest.fixture(params=["folder", "moto", "seaweedfs"])
def url(request, monkeypatch, tmp_path):
    return str(tmp_path / "store") if request.param == "folder" else _empty_prefix(request, monkeypatch)


@pytest.fixture
def shelf(url):
    return Shelf(open_store(url), "pip")


@pytest.fixture
def publish(tmp_path):
    """Publish a book given as {path: bytes}."""

    def publish(shelf, contents, **manifest):
        folder = tmp_path / uuid.uuid4().hex
        folder.mkdir()
        files = {path: folder / str(index) for index, path in enumerate(contents)}
        for path, data in contents.items():
            files[path].write_bytes(data)
        return shelf.publish(files, {"title": "Pip", "score": 0.5, "flagged": [], "pages": [{}], **manifest})

    return publish
