"""Creates the work pools, the deployments of prefect.yaml and the automations. Running it again updates them."""

from contextlib import suppress
from importlib import resources
from typing import Any

import httpx
import yaml
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectAlreadyExists
from prefect.flows import Flow, load_flow_from_entrypoint
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker
from pydantic import ValidationError

from storygen.errors import InputError, StorygenError

from . import automations
from .batch import render_batch
from .book import render_book
from .parameters import require_shared


def deploy(stories: list[str], out: str, cron: str | None = None, timezone: str | None = None) -> list[str]:
    """Render `stories` into `out` every night, and on demand. Returns the names of the deployments.

    `cron` and `timezone` replace those of prefect.yaml: 02:00 UTC.
    """
    for location in (*stories, out):
        require_shared(location)
    defaults = {render_batch.name: {"stories": stories, "out": out}, render_book.name: {"out": out}}
    specs = yaml.safe_load(resources.files(__package__).joinpath("prefect.yaml").read_bytes())["deployments"]
    deployments = [_deployment(spec, defaults, cron, timezone) for spec in specs]
    if not get_current_settings().api.url:
        raise InputError("PREFECT_API_URL is not set. Point it at your Prefect server, such as http://HOST:4200/api.")
    try:
        with get_client(sync_client=True) as client:
            pools = {spec["work_pool"]["name"] for spec in specs}
            for pool in pools:
                _create_pool(client, pool)
            for deployment in deployments:
                deployment.apply()
                if deployment.schedules:
                    # A queue's limit, unlike a deployment's, holds no lease that a server restart could break.
                    queue = client.read_work_queue_by_name(str(deployment.work_queue_name), deployment.work_pool_name)
                    client.update_work_queue(queue.id, concurrency_limit=1)
            for automation in (automations.dead_worker(pools), automations.crashed_run(defaults)):
                if existing := client.read_automations_by_name(automation.name):
                    client.update_automation(existing[0].id, automation)
                else:
                    client.create_automation(automation)
    except httpx.HTTPError as error:
        cause = error.response.reason_phrase if isinstance(error, httpx.HTTPStatusError) else "no answer"
        raise StorygenError(
            f"Cannot deploy to the Prefect server: {cause}. Check PREFECT_API_URL and PREFECT_API_AUTH_STRING."
        ) from error
    return [deployment.full_name for deployment in deployments]


def _create_pool(client: SyncPrefectClient, name: str) -> None:
    template = ProcessWorker.get_default_base_job_template()
    with suppress(ObjectAlreadyExists):  # An operator may have tuned it.
        client.create_work_pool(WorkPoolCreate(name=name, type=ProcessWorker.type, base_job_template=template))


def _deployment(spec: Any, defaults: dict[str, Any], cron: str | None, timezone: str | None) -> RunnerDeployment:
    flow: Flow[..., Any] = load_flow_from_entrypoint(spec["entrypoint"])
    pool = spec["work_pool"]
    try:
        schedules = [
            DeploymentScheduleCreate(
                slug=given["slug"],
                schedule=CronSchedule(cron=cron or given["cron"], timezone=timezone or given["timezone"]),
                active=True,
            )
            for given in spec.get("schedules", [])
        ]
    except ValidationError as error:
        problem = error.errors()[0]
        example = '"0 2 * * *"' if problem["loc"] == ("cron",) else "Europe/Paris"
        raise InputError(
            f"{problem['input']!r} is not a valid {problem['loc'][0]}. Write one like {example}."
        ) from None
    return RunnerDeployment.from_flow(
        flow,
        spec["name"],
        schedules=schedules,
        parameters=defaults.get(flow.name),
        work_pool_name=pool["name"],
        work_queue_name=pool.get("work_queue_name"),
        job_variables=pool["job_variables"],
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
