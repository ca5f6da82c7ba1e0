"""Measures what Prefect adds to a render.

python -m benchmarks.flows

It starts the tests' cluster on loopback: moto's S3, a Prefect server, and workers that look for runs every second.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from storygen.store import open_store
from tests.flows.cluster import Cluster, started, story

ROOT = "s3://books"
REPEATS = 3


def by_cli(cluster: Cluster, stories: str, out: str) -> None:
    command = [sys.executable, "-m", "storygen", "render", stories, "--out", out]
    subprocess.run(command, env=cluster.env, capture_output=True, check=True)


def by_batch(cluster: Cluster, stories: str, out: str) -> None:
    state, message = cluster.finish(cluster.trigger("storygen-batch/on-demand", stories=[stories], out=out))
    assert state == "COMPLETED", message


def by_book(cluster: Cluster, stories: str, out: str) -> None:
    state, message = cluster.finish(cluster.trigger("storygen-book/on-demand", story=stories, out=out))
    assert state == "COMPLETED", message


def compare(title: str, ways: dict[str, Callable[[str, str], None]], stories: str, out: str) -> None:
    """`out` may name the {way} and the {turn}, so that each run starts from an empty store."""
    seconds: dict[str, list[float]] = {way: [] for way in ways}
    for turn in range(REPEATS):
        for way, render in ways.items():
            start = time.perf_counter()
            render(stories, out.format(way=way, turn=turn))
            seconds[way].append(time.perf_counter() - start)
    print(title)
    for way, times in seconds.items():
        print(f"  {way:6}{statistics.median(times):6.1f} s  ({min(times):.1f} to {max(times):.1f})")


def measure(cluster: Cluster) -> None:
    ways = {"cli": partial(by_cli, cluster), "batch": partial(by_batch, cluster)}
    open_store(ROOT).put("pip.yaml", story(4))
    all_ways = ways | {"book": partial(by_book, cluster)}
    compare("One new book of 4 pages", all_ways, f"{ROOT}/pip.yaml", ROOT + "/{way}{turn}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, started(Path(scratch)) as cluster:
        measure(cluster)


if __name__ == "__main__":
    main()
