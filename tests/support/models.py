"""Stand-ins for an embedding model: one in process, and one behind an OpenAI-style server on loopback."""

import json
import re
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from noesis_assets.domain.errors import ModelError
from noesis_assets.resources.embedder.base import Embedded


def vector_of(text, model="counting", width=32):
    """A bag of words, so that like texts are near each other and each model's vectors are its own."""
    vector = np.full(width, 0.01, dtype=np.float32)
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(f"{model} {word}".encode()) % width] += 1
    return vector / np.linalg.norm(vector)


class CountingEmbedder:
    concurrency = 1

    def __init__(self, name="counting", width=32, batch_size=40):
        self.name, self.width, self.batch_size = name, width, batch_size
        self.texts = []
        self.batches_left = None  # fails after this many more batches

    def prepare(self):
        pass

    def embed(self, texts):
        if self.batches_left is not None:
            if self.batches_left <= 0:
                raise ModelError("The model is down.")
            self.batches_left -= 1
        self.texts += texts
        return Embedded(np.stack([vector_of(text, self.name, self.width) for text in texts]), len(texts))


class ModelServer(ThreadingHTTPServer):
    """`respond(inputs)` may return a status and headers to fail with; `tamper(items)` alters a reply."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []  # the time and the inputs of every request
        self.texts = []  # those that were answered
        self.respond = lambda inputs: None
        self.tamper = lambda items: items
        self.width = 32
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        inputs = body["input"]
        server.requests.append((time.monotonic(), inputs))
        if failure := server.respond(inputs):
            return self._send(*failure, {"error": {"message": f"cannot take {inputs[0]}"}})
        server.texts += inputs
        items = [
            {
                "object": "embedding",
                "index": i,
                "embedding": vector_of(text, body["model"], server.width).tolist(),
            }
            for i, text in enumerate(inputs)
        ]
        usage = {"prompt_tokens": 10 * len(inputs), "total_tokens": 10 * len(inputs)}
        reply = {"object": "list", "model": body["model"], "data": server.tamper(items), "usage": usage}
        return self._send(200, {}, reply)

    def _send(self, status, headers, reply):
        data = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass
