"""Real PostgreSQL, Redis and S3 servers on loopback, each in a folder of its own."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, closing, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import psycopg2

from tests.support.waiting import eventually

PROGRAMS = ("initdb", "postgres", "redis-server", "weed")
_KEYS = {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": "not-a-secret"}


def lacking():
    """Why the servers cannot be used here, or an empty string."""
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        return f"not on the PATH: {', '.join(missing)}; .ci/run shows how to install them"
    return "" if find_spec("dagster_celery") and find_spec("boto3") else "needs `uv sync --all-extras`"


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def end(process):
    """With all that it started."""
    with suppress(psutil.NoSuchProcess):
        family = [process, *process.children(recursive=True)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


class Servers:
    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="noesis-servers-"))
        self._folder.chmod(0o755)
        self._stack = ExitStack()
        self._stack.callback(shutil.rmtree, self._folder)
        self._postgres, self._redis, self.s3_port, *others = free_ports(10)
        self._databases = iter(range(1000))
        self.aws = _KEYS | {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.s3_port}",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        try:
            self._start_all(others)
        except BaseException:
            self.close()
            raise

    def close(self):
        self._stack.close()

    def database(self):
        """The URL of a new one."""
        name = f"d{uuid.uuid4().hex}"
        self.query(f"CREATE DATABASE {name}")
        return self._url(name)

    def broker(self):
        return f"redis://127.0.0.1:{self._redis}/{next(self._databases)}"

    def bucket(self):
        """The name of a new one."""
        name = f"b{uuid.uuid4().hex}"
        self.s3.create_bucket(Bucket=name)
        return name

    def query(self, sql):
        with closing(psycopg2.connect(self._url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(sql)
        return True

    def _url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self._postgres}/{name}"

    def _start(self, *command, **options):
        with open(self._folder / f"{command[0]}.log", "w") as log:
            process = psutil.Popen(
                list(map(str, command)), cwd=self._folder, stdout=log, stderr=log, **options
            )
        self._stack.callback(end, process)

    def _start_all(self, ports):
        import boto3

        credentials = [{"accessKey": _KEYS["AWS_ACCESS_KEY_ID"], "secretKey": _KEYS["AWS_SECRET_ACCESS_KEY"]}]
        identity = {"name": "tests", "credentials": credentials, "actions": ["Admin"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        self._start(
            *("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.config=s3.json"),
            *(f"-{name}={port}" for name, port in zip([*names, "s3.port.grpc"], ports, strict=True)),
            *(
                f"-s3.port={self.s3_port}",
                "-s3.port.iceberg=0",
                "-master.telemetry=false",
                "-volume.max=1000",
            ),
            "-master.volumeSizeLimitMB=256",
        )
        self._start("redis-server", "--bind", "127.0.0.1", "--port", self._redis, "--databases", 1000)
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        (data := self._folder / "postgres").mkdir()
        if user:
            shutil.chown(data, user)
        subprocess.run(
            ["initdb", "-D", data, "-U", "postgres", "-N"],
            user=user,
            cwd=data,
            check=True,
            capture_output=True,
        )
        self._start(
            "postgres", "-D", data, "-p", self._postgres, "-h", "127.0.0.1", "-k", "", "-F", user=user
        )
        self.s3 = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=self.aws["AWS_ENDPOINT_URL"],
            **{k.lower(): v for k, v in _KEYS.items()},
        )
        eventually(self._answer)

    def _answer(self):
        with suppress(Exception):
            return self.query("SELECT 1") and self.s3.put_object(Bucket=self.bucket(), Key="up", Body=b"up")
        return False
