"""Dagster's webserver and daemon, for a home."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from noesis_assets.live import keeper

LOOPBACK = "127.0.0.1"
WATCHED = "NOESIS_UP"  # tells the sensors that they are only the safety net
# The location has the name that it has in workspace.yaml, so that the sensors keep their state.
_WORKSPACE = {
    "load_from": [{"python_module": {"module_name": "noesis_assets.definitions", "location_name": "noesis"}}]
}


class DagsterServices:
    def __init__(self, home: str, instance: str, port: int) -> None:
        self.log = f"{instance}/services.log"
        self._port = port
        with open(f"{instance}/workspace.yaml", "w") as file:
            json.dump(_WORKSPACE, file)
        dagster = [sys.executable, "-m", "dagster", "dev", "-w", "workspace.yaml", "--log-level", "warning"]
        self._keeper = subprocess.Popen(
            [
                sys.executable,
                "-P",
                keeper.__file__,
                self.log,
                *dagster,
                "--host",
                LOOPBACK,
                "--port",
                str(port),
            ],
            cwd=instance,  # Dagster would load a .env from the user's folder
            env=os.environ | {"NOESIS_HOME": home, "DAGSTER_HOME": instance, "PYTHONUTF8": "1", WATCHED: "1"},
            stdin=subprocess.PIPE,
            start_new_session=True,
        )

    @property
    def is_running(self) -> bool:
        return self._keeper.poll() is None

    def reload(self) -> None:
        """Makes the UI's code versions follow the settings."""
        query = json.dumps({"query": "mutation { reloadWorkspace { __typename } }"})
        for _ in range(60):  # it may still be starting
            with (
                suppress(OSError, HTTPException),
                closing(HTTPConnection(LOOPBACK, self._port, 60)) as server,
            ):
                server.request("POST", "/graphql", query, {"Content-Type": "application/json"})
                server.getresponse().read()
                return
            time.sleep(1)

    def close(self) -> None:
        self._keeper.communicate()
