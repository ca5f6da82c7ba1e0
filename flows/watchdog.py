"""Ends a run that is frozen or hung, which would otherwise hold its worker's only slot for good.

A thread of the run writes heartbeats into a pipe. A second process, the watcher, reads them and kills the run when they
stop or stop reporting progress. This file is also the watcher's program, so it imports nothing heavy.
"""

import logging
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import IO

import psutil

FROZEN_SECONDS = 90.0
"""How long a run may send no heartbeat. By then the Prefect server has marked it Crashed."""
STALL_SECONDS = 1200.0
"""How long it may make no progress, which must allow for loading and compiling a model."""

_ALIVE, _PROGRESSED, _FINISHED = b".", b"+", b"x"
_PROGRAM = (sys.executable, "-P", __file__)


@contextmanager
def watchdog() -> Iterator[Callable[[], None]]:
    """Kill this process if it freezes inside the block, or goes too long without calling the function that is yielded.

    Any thread may call it. A download from the Hugging Face hub counts as progress for as long as its file grows.
    """
    stall = _stall_seconds()
    progress, finished = threading.Event(), threading.Event()
    if not stall:
        yield progress.set
        return
    from huggingface_hub.constants import HF_HUB_CACHE

    frozen = min(FROZEN_SECONDS, stall)
    interval = frozen / 20
    pipe = _start_watcher(interval, frozen, stall)
    arguments = (pipe, interval, progress, finished, Path(HF_HUB_CACHE))
    thread = threading.Thread(target=_send_heartbeats, args=arguments, name="storygen-watchdog", daemon=True)
    thread.start()
    try:
        yield progress.set
    finally:
        finished.set()
        thread.join(interval)


def _stall_seconds() -> float:
    from storygen.errors import InputError

    text = os.environ.get("STORYGEN_STALL_SECONDS") or str(STALL_SECONDS)
    with suppress(ValueError):
        if (seconds := float(text)) == 0 or 1 <= seconds < math.inf:
            return seconds
    raise InputError(f"STORYGEN_STALL_SECONDS is {text!r}. Give seconds, from 1 up, or 0 for no limit.")


def _start_watcher(interval: float, frozen: float, stall: float) -> IO[bytes]:
    """Start it through a process that exits at once, so that stopping the run and all its descendants misses it."""
    command = [*_PROGRAM, "detach", *map(str, (os.getpid(), interval, frozen, stall))]
    starter = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    assert starter.stdin is not None and starter.stdout is not None
    with starter.stdout:
        starter.stdout.read(1)  # The watcher now knows this process by more than its id, which may be reused.
    starter.wait()
    return starter.stdin


def _send_heartbeats(
    pipe: IO[bytes], interval: float, progress: threading.Event, finished: threading.Event, cache: Path
) -> None:
    downloads: set[tuple[Path, int, int]] = set()
    try:
        with pipe:
            while not finished.wait(interval):
                if progress.is_set():
                    progress.clear()
                    pipe.write(_PROGRESSED)
                else:
                    before, downloads = downloads, _downloads(cache)
                    pipe.write(_PROGRESSED if downloads - before else _ALIVE)
            pipe.write(_FINISHED)  # Closing is not enough, since a forked child may hold the pipe too.
    except OSError:
        logging.getLogger(__name__).warning("The watchdog's process is gone. Nothing will end this run if it hangs.")


def _downloads(cache: Path) -> set[tuple[Path, int, int]]:
    """The cache's partial files. Another worker's count too, because this run may be waiting for the same model."""
    found = set()
    with suppress(OSError):
        for path in cache.glob("*/blobs/*.incomplete"):
            with suppress(OSError):
                status = path.stat()
                found.add((path, status.st_size, status.st_mtime_ns))
    return found


def _detach(arguments: list[str]) -> None:
    command = [*_PROGRAM, "watch", *arguments]
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        subprocess.Popen(command, stdin=sys.stdin, stdout=sys.stdout, stderr=sys.stderr, creationflags=flags)
    else:
        subprocess.Popen(command, start_new_session=True)


def _watch(pid: int, interval: float, frozen: float, stall: float) -> None:
    run = psutil.Process(pid)
    wrappers = list(takewhile(_belongs_to_run, run.parents()))
    os.write(sys.stdout.fileno(), _ALIVE)
    fault = _wait_for_fault(run, interval, frozen, stall)
    if fault:
        # A worker frees the slot only when every process that holds the run's output has ended.
        for process in _with_descendants(run):
            with suppress(psutil.Error):
                process.kill()
    # A stopped wrapper would never notice that the run is over, however it ended.
    for process in _with_descendants(wrappers[-1] if wrappers else run):
        with suppress(psutil.Error):
            if process.status() == psutil.STATUS_STOPPED:
                process.resume()
    if fault:
        print(f"storygen killed process {pid}, which {fault}. See STORYGEN_STALL_SECONDS.", file=sys.stderr)


def _wait_for_fault(run: psutil.Process, interval: float, frozen: float, stall: float) -> str | None:
    """What is wrong with the run, or None once it has left the block or ended."""
    alive, progress, finished = threading.Event(), threading.Event(), threading.Event()

    def read() -> None:
        while (data := os.read(sys.stdin.fileno(), 4096)) and _FINISHED not in data:
            alive.set()
            if _PROGRESSED in data:
                progress.set()
        finished.set()

    threading.Thread(target=read, daemon=True).start()
    silent, idle, then = 0.0, 0.0, time.monotonic()
    while not finished.wait(interval) and _is_running(run):
        now = time.monotonic()
        # A longer gap means that this process did not run either: the machine slept, or its container was paused.
        passed, then = min(now - then, 2 * interval), now
        silent = 0.0 if _take(alive) else silent + passed
        idle = 0.0 if _take(progress) else idle + passed
        if silent >= frozen:
            return f"was frozen for {frozen:g} s"
        if idle >= stall:
            return f"made no progress for {stall:g} s"
    return None


def _take(event: threading.Event) -> bool:
    if happened := event.is_set():
        event.clear()
    return happened


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _belongs_to_run(process: psutil.Process) -> bool:
    """A worker gives the run's id to the command that it starts, and does not have it itself."""
    run_id = os.environ.get("PREFECT__FLOW_RUN_ID")
    with suppress(psutil.Error):
        return bool(run_id and process.environ().get("PREFECT__FLOW_RUN_ID") == run_id)
    return False


def _with_descendants(root: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [root, *(process for process in root.children(recursive=True) if process.pid != os.getpid())]
    return [root]


if __name__ == "__main__":
    if sys.argv[1] == "detach":
        _detach(sys.argv[2:])
    else:
        _watch(int(sys.argv[2]), *map(float, sys.argv[3:]))
