"""Real processes with the real model: Dagster's daemon alone, and `noesis up`."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

from noesis_assets.orchestration.instance import open_instance
from tests.support.repos import commit, git
from tests.support.waiting import eventually

NOESIS = [sys.executable, "-m", "noesis_assets"]


@contextmanager
def running(world, *command, **environment):
    environment = os.environ | environment | {"NOESIS_HOME": str(world.home)}
    process = psutil.Popen(command, cwd=world.home, env=environment, stdout=subprocess.PIPE, text=True)
    try:
        yield process
    finally:
        for member in [*process.children(recursive=True), process] if process.is_running() else ():
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.stdout.close()


@pytest.mark.slow
def test_the_daemon_syncs_an_edit_and_a_commit(world, tmp_path):
    world.model = None
    (repository := tmp_path / "repository").mkdir()
    git(repository, "init")
    world.write("a.md", "walrus")
    world.configure(sources=world.settings["sources"] | {"code": {"location": str(repository), "git": True}})
    world.cli("sync")
    home = world.workspace().home
    daemon = sys.executable, "-m", "dagster._daemon", "run", "-m", "noesis_assets.definitions"
    with running(world, *daemon, DAGSTER_HOME=str(home.dagster_home)), open_instance(home) as instance:
        world.write("a.md", "penguin")
        (repository / "b.md").write_text("otter")
        head = commit(repository)
        eventually(lambda: [run.is_success for run in instance.get_runs()] == [True] * 4, 120)
        causes = {
            run.tags.get("dagster/sensor_name"): run.tags["noesis/cause"] for run in instance.get_runs()
        }
    assert causes == {
        "noesis_filesystem": "1 modified",
        "noesis_git_diff": f"1 added, ..{head[:12]}",
        None: "command",
    }
    assert [world.search(word, by="vector")[0].path for word in ("penguin", "otter")] == ["a.md", "b.md"]


@pytest.mark.slow
def test_up_watches_serves_takes_over_commands_and_leaves_nothing_behind(world):
    world.model = None
    world.configure(sources={})
    world.write("a.md", "walrus")
    key, others = (world.cli("key", "create", *flags).stdout.strip() for flags in ([], ["--tenant", "acme"]))

    def command(*arguments, **environment):
        """Returns its JSON, and whether it loaded LanceDB."""
        call = [sys.executable, "-X", "importtime", *NOESIS[1:], "--json", "--home", world.home, *arguments]
        done = subprocess.run(
            call, cwd=world.root, env=os.environ | environment, capture_output=True, text=True
        )
        return json.loads(done.stdout), "lancedb" in done.stderr

    with running(world, *NOESIS, "up", world.root, "--json", "--port=0", "--dagster-port=0") as up:
        urls = json.loads("".join(up.stdout.readline() for _ in range(5)))
        client = httpx.Client(base_url=urls["url"], trust_env=False, timeout=60)

        def search(key=key, **query):
            return client.get("/api/v1/search", params=query, headers={"Authorization": f"Bearer {key}"})

        assert client.get("/healthz").status_code == 200
        eventually(lambda: search(q="walrus", by="keyword").json())
        world.write("a.md", "penguin")
        eventually(lambda: "penguin" in search(q="bird", by="vector").text)
        assert command("search", "penguin") == (search(q="penguin").json(), False)
        assert search(others, q="penguin").json() == search(q="penguin", path="b*").json() == []
        for wrong in ({"q": " "}, {"q": "a", "k": 0}, {"q": "a", "tags": "x"}, {"q": "a", "source": "x"}):
            assert search(**wrong).status_code == 400
        world.cli("key", "revoke", world.json("key", "list")[0]["id"])
        assert search(q="penguin").status_code == client.get("/api/v1/search?q=a").status_code == 401
        report, is_heavy = command("sync", "a.md")
        assert (report["complete"], report["unchanged"], is_heavy) == (True, 1, False)
        assert command("search", "penguin", "--by=keyword", NOESIS_RETENTION_DAYS="1")[1]
        assert "already running" in world.cli("up", status=2).stderr
        assert "cannot hold" in world.cli("sync", "--max-tokens=1", status=2).stderr

        with open_instance(world.workspace().home) as instance:
            run = eventually(lambda: [run for run in instance.get_runs() if run.is_success])[-1]
        assert (run.tags["noesis/cause"], run.job_name) == ("watcher", "noesis_sync_and_check")

        def dagster_answers():
            with suppress(httpx.TransportError):
                return client.get(f"{urls['dagster_url']}/server_info").is_success

        eventually(dagster_answers)
        family = up.children(recursive=True)
        listening = (c.laddr.ip for p in (up, *family) for c in p.net_connections() if c.status == "LISTEN")
        assert set(listening) == {"127.0.0.1"}
        up.send_signal(signal.SIGTERM)
        assert up.wait(60) == 0
        assert [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
    assert not any(key.encode() in file.read_bytes() for file in world.home.rglob("*") if file.is_file())


@pytest.mark.parametrize("option", ["--port", "--dagster-port"])
def test_a_port_in_use(world, option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = world.cli("up", "--port=0", "--dagster-port=0", option, port, status=2).stderr
    assert refusal == f"Port {port} is in use: choose another with {option}.\n"
