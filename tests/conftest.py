import os
from contextlib import closing

import pytest

from noesis_assets.process import tune_process
from tests.support.api import Api
from tests.support.models import CountingLlm, ModelServer
from tests.support.servers import Servers, lacking
from tests.support.sites import Site
from tests.support.world import SHARED_CONVERTER, World


def pytest_configure():
    tune_process()


def pytest_addoption(parser):
    parser.addoption("--histories", type=int, default=8, help="how many random histories to try")
    parser.addoption("--edits", type=int, default=18, help="how many edits to make before `gc`")
    parser.addoption("--every-write", action="store_true", help="kill before each write in every crash test")
    parser.addoption("--kills", type=int, default=5, help="how many syncs to kill at a random moment")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("NOESIS_", "OPENAI_", "DAGSTER_", "AWS_"))]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def _end_workers():
    yield
    SHARED_CONVERTER.close()


@pytest.fixture(scope="session")
def _servers():
    if reason := lacking():
        pytest.skip(reason)
    with closing(Servers()) as servers:
        yield servers


@pytest.fixture
def servers(_servers, monkeypatch, tmp_path):
    """PostgreSQL, Redis and S3, with the environment that leads to the last."""
    for name, value in (_servers.aws | {"XDG_CACHE_HOME": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)
    return _servers


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture
def coded(world):
    """A world with summaries, written by a counting LLM."""
    world.llm = CountingLlm()
    world.configure(summaries={"enabled": True})
    return world


@pytest.fixture
def site(world):
    """A web site that the world may fetch, with no pause between requests."""
    with closing(Site()) as site:
        world.configure(web={"allow_hosts": [site.host], "delay_seconds": 0})
        yield site


@pytest.fixture
def api(world):
    with closing(Api(world)) as api:
        yield api


@pytest.fixture
def server():
    server = ModelServer()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def served(world, server):
    """A world whose model is reached through litellm, as the command line reaches it."""
    world.model = None
    world.configure(
        embedding={"model": "openai/first", "api_base": server.url, "batch_size": 10, "attempts": 2}
    )
    return world
