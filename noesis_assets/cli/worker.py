"""`noesis worker`."""

import os
from typing import TYPE_CHECKING

from noesis_assets.cli.terminal import Terminal
from noesis_assets.cli.wiring import command
from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.extras import require_extra

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace


@command()
def worker(workspace: Workspace, terminal: Terminal) -> None:
    """Work on the steps of Dagster's runs, from the queue at workers.broker, until stopped."""
    require_extra("celery")
    if not workspace.settings.workers.broker:
        raise UsageError("Set workers.broker to a Redis URL, such as redis://localhost:6379/0.")
    from noesis_assets.orchestration.workers import run_worker

    os.environ["NOESIS_HOME"] = str(workspace.home.root)  # each step loads the definitions
    run_worker(workspace, f"noesis-{os.getpid()}@%h")
