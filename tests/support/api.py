"""The real HTTP server and coordinator for a world, with its counting models and without Dagster."""

import socket
from contextlib import ExitStack, closing

import httpx

from noesis_assets.config.source import SyncOptions
from noesis_assets.resources.store.keys import Keys
from noesis_assets.server.app import serving
from noesis_assets.server.backend import Backend
from noesis_assets.stages.pipeline import run_stages
from noesis_assets.web.coordinator import Coordinator
from tests.support.waiting import eventually


def _publish(workspace, source, caller):
    return [
        problem
        for result in run_stages(workspace, source, SyncOptions()).values()
        for problem in result.problems
    ]


class Api:
    def __init__(self, world):
        self.world = world
        self.key = self.key_for("default")
        self.start()

    def key_for(self, tenant):
        return Keys(self.world.workspace().layout.keys).create(tenant, "tests")[0]

    def start(self):
        self._stack = stack = ExitStack()
        self.coordinator = stack.enter_context(
            closing(Coordinator(self.world.workspace, _publish, self.world.converter))
        )
        self.coordinator.start()
        self.backend = Backend(self.world.workspace, self.coordinator, lambda: True, "http://127.0.0.1:1")
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        stack.enter_context(serving(listener, self.backend))
        self.client = stack.enter_context(httpx.Client(base_url=self.url, trust_env=False, timeout=120))

    def close(self):
        self._stack.close()

    def call(self, method, path, status=200, key=None, **request):
        headers = {"Authorization": f"Bearer {key or self.key}", **request.pop("headers", {})}
        response = self.client.request(method, f"/api/v1/{path}", headers=headers, **request)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    def get(self, route, status=200, key=None, **query):
        return self.call("GET", route, status, key, params=query)

    def post(self, route, status=202, key=None, **body):
        return self.call("POST", route, status, key, json=body)

    def until(self, route, status, key=None):
        return eventually(lambda: (reply := self.get(route, key=key))["status"] == status and reply)

    def review(self, *urls, key=None, **body):
        started = self.post("crawler/fetch-for-review", key=key, urls=urls, **body)
        return self.until(f"crawler/review-session/{started['session_id']}", "ready", key)

    def ingest(self, *urls, session=None, key=None, **body):
        chosen = {"session_id": session["session_id"]} if session else {}
        started = self.post(
            f"crawler/ingest-{'selected' if session else 'direct'}", key=key, urls=urls, **chosen, **body
        )
        return self.until(f"tasks/{started['task_id']}", "done", key)

    def approve(self, *urls, **body):
        return self.ingest(*urls, session=self.review(*urls), **body)

    def found(self, word, key=None, **query):
        return sorted(
            {hit["path"] for hit in self.get("search", key=key, q=word, **{"by": "keyword"} | query)}
        )
