"""The watchdog, on real processes, with its limits cut to seconds."""

import os
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest
from storygen.flows.watchdog import watchdog

from storygen.errors import InputError
from tests.store.servers import wait_for

LIMIT = 2
RUN = """
import os, subprocess, sys, threading, time
from storygen.flows import watchdog
{before}
with watchdog.watchdog() as progressed:
    print(os.getpid(), flush=True)
{inside}
{after}
"""
WORK = """
def work():
    while True:
        progressed()
        time.sleep(0.05)
threading.Thread(target=work, daemon=True).start()
sys.stdin.read()
"""
WRAPPER = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]) and 9)"


def kill(process):
    with suppress(psutil.NoSuchProcess):
        process.kill()


def ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def find_watcher(pid):
    for process in psutil.process_iter(["cmdline"]):
        if (process.info["cmdline"] or [])[3:5] == ["watch", str(pid)]:
            return process
    return None


class Run:
    """Starts a run as a worker does, and like a worker takes it for ended only when its output closes."""

    def __init__(self, stack, inside, before="", after="", wrapped=False, **env):
        code = RUN.format(before=before, inside=textwrap.indent(inside, "    "), after=after)
        command = [sys.executable, "-c", WRAPPER] * wrapped + [sys.executable, "-c", code]
        env = os.environ | {"STORYGEN_STALL_SECONDS": str(LIMIT), "PREFECT__FLOW_RUN_ID": "a-run"} | env
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.top = stack.enter_context(psutil.Popen(command, env=env, text=True, **pipes))
        stack.callback(kill, self.top)
        self.process = psutil.Process(int(self.top.stdout.readline()))
        self.watcher = find_watcher(self.process.pid)
        for process in filter(None, (self.process, self.watcher)):
            stack.callback(kill, process)

    def finish(self):
        errors = self.top.communicate(timeout=60)[1]
        return self.top.returncode, errors


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda *arguments, **options: Run(stack, *arguments, **options)


def test_a_hung_run_is_killed(start):
    status, errors = start("progressed(); time.sleep(600)").finish()
    assert status != 0
    assert f"made no progress for {LIMIT} s" in errors


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_run_that_is_stopped_with_all_its_processes_is_killed(start, wrapped):
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"
    before = f"watchdog.FROZEN_SECONDS = {LIMIT}; {child}"
    run = start(WORK, before, wrapped=wrapped, STORYGEN_STALL_SECONDS="600")
    processes = [run.top, *run.top.children(recursive=True)]
    try:
        for process in processes:
            process.suspend()
        status, errors = run.finish()
        assert status != 0
        assert f"was frozen for {LIMIT} s" in errors
        wait_for(lambda: all(map(ended, [*processes, run.watcher])))
    finally:
        for process in processes:
            kill(process)


def test_a_stopped_wrapper_costs_no_work_and_does_not_outlast_the_run(start):
    run = start(WORK, wrapped=True)
    run.top.suspend()
    assert run.finish() == (0, "")


def test_progress_keeps_a_run_alive_even_across_a_sleep_of_the_machine(start):
    run = start(WORK)
    time.sleep(1.5 * LIMIT)
    run.watcher.suspend()
    run.process.suspend()
    time.sleep(1.5 * LIMIT)
    run.watcher.resume()
    time.sleep(0.1 * LIMIT)  # The watcher wakes first, and finds no heartbeat.
    run.process.resume()
    assert run.finish() == (0, "")


class SlowHub(BaseHTTPRequestHandler):
    """Sends 40 pieces of a file that has 41, and then nothing."""

    piece = bytes(1 << 16)

    def do_HEAD(self):
        self.send_response(200)
        for header in (("ETag", "a" * 40), ("X-Repo-Commit", "b" * 40), ("Content-Length", 41 * len(self.piece))):
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        if "/resolve/" not in self.path:
            self.send_error(404)
            return
        self.do_HEAD()
        with suppress(OSError):
            for _ in range(40):
                self.wfile.write(self.piece)
                self.server.pieces += 1
                time.sleep(LIMIT / 20)
            self.rfile.read()

    def log_message(self, *_):
        pass


def test_a_download_is_progress_until_its_bytes_stop(start, tmp_path):
    with HTTPServer(("127.0.0.1", 0), SlowHub) as hub:
        hub.pieces = 0
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        run = start(
            "hf_hub_download('some/model', 'weights')",
            "from huggingface_hub import constants, hf_hub_download; constants.DOWNLOAD_CHUNK_SIZE = 1 << 16",
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HOME=str(tmp_path),
            HF_HUB_CACHE=str(tmp_path / "hub"),
            HF_HUB_OFFLINE="0",
            HF_TOKEN="",
            NO_PROXY="127.0.0.1",
        )
        errors = run.finish()[1]
        hub.shutdown()
    assert hub.pieces == 40
    assert "made no progress" in errors


def test_the_watcher_ends_with_the_block(start):
    run = start("sys.stdin.readline()", after="sys.stdin.read()", STORYGEN_STALL_SECONDS="600")
    print(file=run.top.stdin, flush=True)
    wait_for(lambda: ended(run.watcher), 30)
    assert run.finish() == (0, "")


def test_the_watcher_ends_with_the_run(start):
    run = start(WORK, STORYGEN_STALL_SECONDS="600")
    run.process.kill()
    assert run.finish()[1] == ""
    wait_for(lambda: ended(run.watcher), 30)


def test_a_run_outlives_its_watcher_and_says_so(start):
    run = start(WORK)
    run.watcher.kill()
    assert "Nothing will end this run" in run.top.stderr.readline()
    assert run.finish()[0] == 0


def test_a_limit_of_0_starts_no_watcher(start):
    run = start(WORK, STORYGEN_STALL_SECONDS="0")
    assert (run.watcher, run.finish()) == (None, (0, ""))


@pytest.mark.parametrize("text", ["20m", "-1", "0.01", "nan", "inf"])
def test_a_wrong_limit_is_named(monkeypatch, text):
    monkeypatch.setenv("STORYGEN_STALL_SECONDS", text)
    with pytest.raises(InputError, match="STORYGEN_STALL_SECONDS"), watchdog():
        pytest.fail("The block must not run.")
