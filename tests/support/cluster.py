"""A deployment in small: Dagster on PostgreSQL, a store and a source in S3, and workers with a home each."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import dagster as dg
import psutil
import tomlkit

from tests.support.servers import end
from tests.support.waiting import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"
PARTITION = "default/docs"


class Cluster:
    def __init__(self, servers, folder, **settings):
        self.servers, self.bucket, self.workers = servers, servers.bucket(), []
        self._folder, self._stack, self._processes = folder, ExitStack(), []
        self.settings = {"sources": {"docs": {"location": f"s3://{self.bucket}/docs"}}} | settings
        database = servers.database()
        self.environment = servers.aws | {
            "DAGSTER_POSTGRES_URL": database.replace("postgresql", "postgresql+psycopg2"),
            "DAGSTER_MAX_CONCURRENT_RUNS": "4",
            "NOESIS_STORE__URI": f"s3://{self.bucket}/store",
            "NOESIS_STORE__LOCKS": database,
            "NOESIS_WORKERS__BROKER": servers.broker(),
        }
        self.home = self._new_home("control")

    def close(self):
        self._stack.close()

    def configure(self, **settings):
        self.settings |= settings
        for file in self._folder.glob("*/noesis.toml"):
            file.write_text(tomlkit.dumps(self.settings))

    def put(self, path, content):
        self.servers.s3.put_object(Bucket=self.bucket, Key=f"docs/{path}", Body=content)

    def instance(self):
        """The process must have `environment`."""
        return self._stack.enter_context(dg.DagsterInstance.from_config(str(self.home / ".noesis/dagster")))

    def start(self, home, *command):
        own = {
            "NOESIS_HOME": home,
            "DAGSTER_HOME": home / ".noesis/dagster",
            "XDG_CACHE_HOME": home / "cache",
        }
        with open(home / "log", "a") as log:
            process = psutil.Popen(
                [sys.executable, "-m", *command],
                cwd=home,
                env=os.environ | self.environment | own,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self._stack.callback(end, process)
        self._processes.append(process)
        return process

    def add_workers(self, count):
        homes = [self._new_home(f"worker{len(self.workers) + number}") for number in range(count)]
        self.workers += [self.start(home, "noesis_assets", "worker") for home in homes]
        for home in homes:
            self.wait_until(lambda home=home: "[queues]" in (home / "log").read_text())

    def wait_until(self, is_so, seconds=120):
        """Fails at once, with the logs, when a process fails that nobody has waited for."""
        watched = [each for each in self._processes if each.returncode is None]
        eventually(lambda: is_so() or any((each.poll() or 0) > 0 for each in watched), seconds)
        assert is_so(), [log.read_text()[-3000:] for log in self._folder.glob("*/log")]

    def launch(self, instance):
        """Returns the process of a run."""
        instance.add_dynamic_partitions("noesis_sources", [PARTITION])
        job = ["-m", "noesis_assets.definitions", "-j", "noesis_sync"]
        return self.start(
            self.home, "dagster", "job", "execute", *job, "--tags", f'{{"dagster/partition": "{PARTITION}"}}'
        )

    def _new_home(self, name):
        (dagster := self._folder / name / ".noesis/dagster").mkdir(parents=True)
        shutil.copy(DEPLOY / "dagster.yaml", dagster)
        (self._folder / name / "noesis.toml").write_text(tomlkit.dumps(self.settings))
        return self._folder / name
