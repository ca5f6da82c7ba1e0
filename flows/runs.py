"""What the flows ask of Prefect: tasks without caching, shard runs, and notes on the current run."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from uuid import UUID

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId, FlowRunFilterParentFlowRunId
from prefect.client.schemas.objects import TERMINAL_STATES, FlowRun
from prefect.context import FlowRunContext

T = TypeVar("T")
_MOST_RUNS_A_REQUEST = 200


def step(stage: str, book: str, work: Callable[[], T]) -> T:
    """Run `work` here and now as a task. It takes no arguments, which Prefect would walk and hash."""

    @task(name=stage, task_run_name=lambda: f"{stage} {book}", cache_policy=NO_CACHE, persist_result=False)
    def run() -> T:
        return work()

    return run()


def this_run() -> FlowRun:
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None
    return context.flow_run


def label(name: str, value: str) -> None:
    """Note something on the current run. The note outlives a crash, and needs no shared result storage."""
    with get_client(sync_client=True) as client:
        client.update_flow_run_labels(this_run().id, {name: value})


def read_runs(ids: Sequence[UUID]) -> dict[UUID, FlowRun]:
    """The runs that still exist."""
    runs: dict[UUID, FlowRun] = {}
    with get_client(sync_client=True) as client:
        for start in range(0, len(ids), _MOST_RUNS_A_REQUEST):
            chosen = FlowRunFilterId(any_=list(ids[start : start + _MOST_RUNS_A_REQUEST]))
            runs |= {run.id: run for run in client.read_flow_runs(flow_run_filter=FlowRunFilter(id=chosen))}
    return runs


def has_live_children() -> bool:
    live: Any = {"type": {"not_any_": list(TERMINAL_STATES)}}
    children = FlowRunFilter(parent_flow_run_id=FlowRunFilterParentFlowRunId(any_=[this_run().id]), state=live)
    with get_client(sync_client=True) as client:
        return bool(client.read_flow_runs(flow_run_filter=children, limit=1))
