"""A real Prefect server with real process workers, on loopback, driven as an operator would."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest

from tests.store.servers import client, free_port, listening, moto, point_at, running, wait_for

FINAL = {"COMPLETED", "FAILED", "CRASHED", "CANCELLED"}
PREFECT = [sys.executable, "-m", "prefect"]
SCENES = ["running in a forest", "sitting on the beach", "jumping in the snow", "waving on the moon"]


def story(pages, title="Pip", model="mini", seed=0):
    lines = [
        f"title: {json.dumps(title)}",
        f"model: {model}",
        f"seed: {seed}",
        "style: a picture book illustration of",
        "characters: {pip: {look: an orange fox in a striped blue shirt}}",
        "generation: {preset: draft, steps: 4, redraws: 0}",
        "pages:",
        *(f"  - {{scene: {scene}, text: Pip was {scene}.}}" for scene in SCENES[:pages]),
    ]
    return "\n".join(lines).encode()


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers = folder, stack, {}
        port = free_port()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")} | {
            "PREFECT_HOME": str(folder / "prefect"),
            "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
            "DO_NOT_TRACK": "1",
            "PREFECT_SERVER_UI_ENABLED": "false",
            "PREFECT_SERVER_SERVICES_CANCELLATION_CLEANUP_LOOP_SECONDS": "3",
            "PREFECT_WORKER_QUERY_SECONDS": "1",
            "STORYGEN_MODEL_FOLDERS": str(folder / "models"),
            "OMP_NUM_THREADS": "1",
            "HF_HUB_OFFLINE": "1",  # With an empty cache, scoring does without its encoders, which is quicker.
            "HF_HUB_CACHE": str(folder / "hub"),
        }
        self.api = stack.enter_context(httpx.Client(base_url=self.env["PREFECT_API_URL"], timeout=60))
        self._start("server", "server", "start", "--host", "127.0.0.1", "--port", str(port))
        wait_for(lambda: listening(port))

    def _start(self, name, *arguments):
        return self.stack.enter_context(running([*PREFECT, *arguments], self.folder / f"{name}.log", env=self.env))

    def start_worker(self, name, pool, *options):
        self.workers[name] = self._start(name, "worker", "start", "--name", name, "--pool", pool, *options)

    def deploy(self, stories, out, **env):
        command = [sys.executable, "-m", "storygen", "deploy", stories, "--out", out]
        return subprocess.run(command, env=self.env | env, cwd=self.folder, capture_output=True, text=True)

    def call(self, method, path, **body):
        def attempt():
            answer = self.api.request(method, path, json=body)
            return answer.status_code != 503 and answer  # SQLite was busy. Prefect's own client tries again too.

        answer = wait_for(attempt).raise_for_status()
        return answer.json() if answer.content else None

    def deployment(self, name):
        return self.call("GET", f"/deployments/name/{name}")

    def trigger(self, deployment, **parameters):
        path = f"/deployments/{self.deployment(deployment)['id']}/create_flow_run"
        return self.call("POST", path, parameters=parameters)["id"]

    def run(self, run_id):
        return self.call("GET", f"/flow_runs/{run_id}")

    def finish(self, run_id, types=FINAL, seconds=400):
        """Wait for the run to end, and return its state's type and message."""
        wait_for(lambda: self.run(run_id)["state_type"] in types, seconds, every=0.5)
        state = self.run(run_id)["state"]
        return state["type"], state["message"]

    def shards(self, run_id):
        runs = self.call("POST", "/flow_runs/filter", flow_runs={"parent_flow_run_id": {"any_": [run_id]}})
        return sorted(runs, key=lambda run: run["created"])

    def artifacts(self, run_id):
        found = self.call("POST", "/artifacts/filter", artifacts={"flow_run_id": {"any_": [run_id]}})
        return {artifact["type"]: artifact["data"] for artifact in found}

    def processes(self, run_id):
        """The name of the worker that has this run, and the run's processes. Only our workers' are looked at."""
        for name, worker in self.workers.items():
            found = []
            for child in psutil.Process(worker.pid).children(recursive=True):
                try:
                    if child.environ().get("PREFECT__FLOW_RUN_ID") == run_id:
                        found.append(child)
                except psutil.Error:
                    continue
            if found:
                return name, found
        return None

    def kill(self, run_id):
        self.processes(run_id)[1][-1].kill()

    @contextmanager
    def gpus_paused(self):
        self.call("PATCH", "/work_pools/storygen-gpu", is_paused=True)
        try:
            yield
        finally:
            self.call("PATCH", "/work_pools/storygen-gpu", is_paused=False)


@contextmanager
def started(folder):
    """Deployed, with the bucket `books`, one worker for batches and two for shards."""
    with ExitStack() as stack:
        point_at(stack.enter_context(pytest.MonkeyPatch.context()), stack.enter_context(moto(folder)))
        client().create_bucket(Bucket="books")
        cluster = Cluster(folder, stack)
        deployed = cluster.deploy("s3://books/stories", "s3://books/out")
        assert deployed.returncode == 0, deployed.stderr
        # The clock must not start a run in the middle of a test.
        cluster.call("POST", f"/deployments/{cluster.deployment('storygen-batch/nightly')['id']}/pause_deployment")
        cluster.start_worker("cpu", "storygen-cpu")
        for name in ("gpu0", "gpu1"):
            cluster.start_worker(name, "storygen-gpu", "--limit", "1")
        yield cluster
