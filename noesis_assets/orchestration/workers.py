"""Running a job's steps on Celery workers."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import dagster as dg
from celery import Task, states
from dagster._core.definitions.reconstruct import ReconstructableJob
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, RetryMode, _submit_task
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from noesis_assets.config.home import Home
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.fan_out import terms_of
from noesis_assets.orchestration.partitions import PARTITION_TAG
from noesis_assets.orchestration.step import Step
from noesis_assets.resources.store.locks import Locks, locks_of, working_on
from noesis_assets.stages.workspace import Workspace

_CONFIG = {
    "worker_disable_prefetch": True,  # a step that a busy worker holds back is lost to an idle one
    "result_expires": None,  # a step may take days; its result is deleted when it has been read
    "worker_redirect_stdouts": False,
    "broker_connection_retry_on_startup": True,
}


def celery_executor(home: Home) -> dg.ExecutorDefinition:
    """The broker's URL stays out of the run's configuration, which Dagster's UI shows."""

    @dg.executor(name="noesis_celery", requirements=dg.multiple_process_executor_requirements())
    def create(context: dg.InitExecutorContext) -> Any:
        return _Executor(home)

    return create


def run_worker(workspace: Workspace, name: str) -> None:
    """One step at a time until it is told to end, in a thread, since LanceDB does not bear a fork."""
    locks = _task_locks(workspace.home)

    class Marked(Task):  # type: ignore[misc]
        def __call__(self, *arguments: Any, **named: Any) -> Any:
            if self.AsyncResult(self.request.id).state == states.REVOKED:
                return []
            with locks.marking(self.request.id):
                self.update_state(state=states.STARTED)
                for cached in (
                    ReconstructableJob.get_definition,
                    ReconstructableJob.get_repository_definition,
                ):
                    cached.cache_clear()  # the assets' code versions follow the settings
                events = self.run(*arguments, **named)
                self.update_state(
                    state=states.SUCCESS, meta=events
                )  # so no look falls between mark and result
                return events

    app = make_app(_Executor(workspace.home).app_args())
    create_task(app, base=Marked)
    app.worker_main(
        [
            "worker",
            "--pool=threads",
            "--concurrency=1",
            f"--hostname={name}",
            "--without-gossip",
            "--without-mingle",
        ]
    )


def _task_locks(home: Home) -> Locks:
    return locks_of(Workspace(home).layout.ledger)  # which all tenants share


class _Executor(CeleryExecutor):  # type: ignore[misc]
    def __init__(self, home: Home) -> None:
        broker = home.settings().workers.broker
        super().__init__(RetryMode.ENABLED, broker, broker, config_source=_CONFIG)
        self._home = home

    def execute(self, context: Any, plan: Any) -> Iterator[dg.DagsterEvent]:
        tenant, _, source = context.dagster_run.tags[PARTITION_TAG].partition("/")
        workspace, locks = Workspace(self._home, tenant), _task_locks(self._home)
        context.instance.add_run_tags(
            context.run_id, {jobs.ON_WORKERS: terms_of(workspace, workspace.source(source))}
        )
        warnings.filterwarnings(
            "ignore", "(?s).*must have a unique name"
        )  # each step declares the task again
        with working_on(workspace.layout, source):  # while its steps wait in the queue, the run is not dead
            yield from core_celery_execution_loop(
                context, plan, lambda *step: Step(partial(_submit_task, *step), locks)
            )
