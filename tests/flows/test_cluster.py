"""The flows, deployed to a real server, drawing on mini and delivering to S3."""

import hashlib
import json
import time

import pytest

from storygen.store import download, list_books, open_store
from tests.flows.cluster import story
from tests.store.servers import SECRET, wait_for

BATCH = "storygen-batch/on-demand"


@pytest.fixture
def place(cluster, request):
    """Upload stories, and return the parameters that render them."""

    def place(**stories):
        root = f"s3://books/{request.node.name}"
        for name, text in stories.items():
            open_store(root).put(f"stories/{name}.yaml", text)
        return {"stories": [f"{root}/stories"], "out": f"{root}/out"}

    return place


def pictures(out):
    return open_store(out).list(".storygen/pictures")


def choices(out, name):
    return [path for path in open_store(out).list(f"{name}/.storygen/slots") if path.endswith("choice.json")]


def drawn(shard):
    return int(shard["state"]["message"].removeprefix("Pictures drawn: ").rstrip("."))


def assert_whole(out, name, pages, tmp_path):
    folder = download(name, out, tmp_path)
    files = json.loads((folder / "manifest.json").read_text())["files"]
    assert {"book.pdf", "scores.json", "report.html", "characters/pip.png"} <= files.keys()
    assert sorted(path.name for path in (folder / "pictures").iterdir()) == [f"{n + 1:03}.png" for n in range(pages)]
    assert all(hashlib.sha256((folder / path).read_bytes()).hexdigest() == files[path]["sha256"] for path in files)
    assert (folder / "book.pdf").read_bytes().startswith(b"%PDF")


def test_two_workers_draw_one_book_and_bad_stories_fail_alone(cluster, place, tmp_path):
    batch = place(pip=story(4, "Pip | <b>[x](y)"), broken=b"title: No pages", twin=story(1), TWIN=story(1))
    run = cluster.trigger(BATCH, **batch, shard_pages=2)
    with cluster.gpus_paused():
        wait_for(lambda: cluster.shards(run))
        time.sleep(3)
        [first] = cluster.shards(run)  # The second waits for the reference.
    worker, [*_, process] = wait_for(lambda: cluster.processes(first["id"]))
    wait_for(lambda: choices(batch["out"], "pip"))  # The reference is settled.
    process.suspend()  # Keeps this worker busy, however quick the machine.
    try:
        second = wait_for(lambda: cluster.shards(run)[1:])[0]
        assert wait_for(lambda: cluster.processes(second["id"]))[0] != worker
    finally:
        process.resume()

    state, message = cluster.finish(run)
    assert (state, message[:32]) == ("FAILED", "1 made, 0 up to date, 3 failed; ")
    assert "broken.yaml" in message
    assert "would be stored as the same book" in message
    assert [drawn(shard) for shard in cluster.shards(run)] == [3, 2]
    assert [book.name for book in list_books(batch["out"])] == ["pip"]
    assert_whole(batch["out"], "pip", 4, tmp_path)

    artifacts = cluster.artifacts(run)
    assert artifacts["progress"] == 100
    assert "| pip | Pip &#124; &#60;b&#62;&#91;x&#93;(y) | made | 4 |" in artifacts["markdown"]
    logs = "".join(log.read_text() for log in cluster.folder.glob("*.log"))
    assert SECRET not in logs + artifacts["markdown"] + (tmp_path / "pip/manifest.json").read_text()

    # Nightly runs take turns, and the next finds nothing to draw.
    batch["stories"] = [f"{batch['stories'][0]}/pip.yaml"]
    nightly = cluster.deployment("storygen-batch/nightly")
    assert cluster.call("GET", f"/work_queues/{nightly['work_queue_id']}")["concurrency_limit"] == 1
    again = cluster.trigger("storygen-batch/nightly", **batch)
    state, message = cluster.finish(again)
    assert (state, message[:20], cluster.shards(again)) == ("COMPLETED", "0 made, 1 up to date", [])


def test_killing_a_shard_and_its_batch_loses_nothing(cluster, place, tmp_path):
    batch = place(a=story(1), b=story(2, seed=1))
    run = cluster.trigger(BATCH, **batch, fresh=True)
    [first] = wait_for(lambda: cluster.shards(run))
    wait_for(lambda: [path for path in open_store(batch["out"]).list("b") if path.endswith("/1.json")], 300, every=0.05)
    cluster.kill(first["id"])
    stored = pictures(batch["out"])
    wait_for(lambda: cluster.shards(run)[1:])
    cluster.kill(run)

    assert cluster.finish(run, {"COMPLETED", "FAILED"})[0] == "COMPLETED"
    assert cluster.run(run)["run_count"] == 2
    crashed, second = cluster.shards(run)
    assert (crashed["state_type"], drawn(second)) == ("CRASHED", 2)
    assert stored.items() <= pictures(batch["out"]).items()  # Not even written again.
    for name, pages in (("a", 1), ("b", 2)):
        assert_whole(batch["out"], name, pages, tmp_path)


def test_an_edit_in_mid_run_is_drawn_and_a_bad_model_is_not_retried(cluster, place):
    (model := cluster.folder / "models/hopeless").mkdir(parents=True)
    (model / "model_index.json").write_text("{}")
    batch = place(pip=story(2), hopeless=story(1, model=model))
    with cluster.gpus_paused():
        run = cluster.trigger(BATCH, **batch)
        wait_for(lambda: cluster.shards(run))
        place(pip=story(1, "Shorter"))
    state, message = cluster.finish(run)
    assert (state, message[:30]) == ("FAILED", "1 made, 0 up to date, 1 failed")
    shards = [(shard["parameters"]["pieces"][0]["book"], shard) for shard in cluster.shards(run)]
    assert [shard["state_type"] for name, shard in shards if name == "hopeless"] == ["FAILED"]
    assert [drawn(shard) for name, shard in shards if name == "pip"] == [0, 2]
    assert [(book.title, book.pages) for book in list_books(batch["out"]) if book.name == "pip"] == [("Shorter", 1)]


def test_a_shard_that_always_crashes_is_given_up(cluster, place):
    shard = cluster.deployment("storygen-shard/gpu")
    cluster.call("PATCH", f"/deployments/{shard['id']}", job_variables={"command": "false"})
    try:
        run = cluster.trigger(BATCH, **place(a=story(1), b=story(1)))
        state, message = cluster.finish(run)
    finally:
        cluster.call("PATCH", f"/deployments/{shard['id']}", job_variables=shard["job_variables"])
    assert state == "FAILED"
    assert "a: Gave up after 3 attempts" in message
    assert [len(shard["parameters"]["pieces"]) for shard in cluster.shards(run)] == [2, 2, 1, 1]


def test_cancelling_a_batch_cancels_its_shards(cluster, place):
    with cluster.gpus_paused():
        run = cluster.trigger(BATCH, **place(pip=story(1)))
        [shard] = wait_for(lambda: cluster.shards(run))
        cluster.call("POST", f"/flow_runs/{run}/set_state", state={"type": "CANCELLING"})
        assert (cluster.finish(run)[0], cluster.finish(shard["id"])[0]) == ("CANCELLED", "CANCELLED")


def test_the_book_flow_renders_into_a_folder_and_refuses_a_wrong_store(cluster, place, tmp_path):
    url = place(pip=story(1))["stories"][0] + "/pip.yaml"
    good, relative, mistyped = (
        cluster.trigger("storygen-book/on-demand", story=url, out=out)
        for out in (str(tmp_path / "books"), "books", "s3://mistyped")
    )
    assert "is a relative path" in cluster.finish(relative)[1]
    assert "There is no such bucket" in cluster.finish(mistyped)[1]
    assert cluster.finish(good)[0] == "COMPLETED"
    assert_whole(str(tmp_path / "books"), "pip", 1, tmp_path / "copy")
