"""Stand-ins for an embedding model and an LLM: in process, and behind an OpenAI-style server on loopback."""

import hashlib
import json
import re
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from noesis_assets.domain.errors import ModelError
from noesis_assets.domain.spending import Price
from noesis_assets.resources.embedder.base import Embedded
from noesis_assets.resources.llm import Reply


def vector_of(text, model="counting", width=32):
    """A bag of words, so that like texts are near each other and each model's vectors are its own."""
    vector = np.full(width, 0.01, dtype=np.float32)
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(f"{model} {word}".encode()) % width] += 1
    return vector / np.linalg.norm(vector)


class CountingEmbedder:
    concurrency = 1
    price = Price(1e-6)

    def __init__(self, name="counting", width=32, batch_size=40):
        self.name, self.width, self.batch_size = name, width, batch_size
        self.texts = []
        self.batches_left = None  # fails after this many more batches

    def prepare(self):
        pass

    def count_tokens(self, texts):
        return len(texts)

    def embed(self, texts):
        if self.batches_left is not None:
            if self.batches_left <= 0:
                raise ModelError("The model is down.")
            self.batches_left -= 1
        self.texts += texts
        return Embedded(np.stack([vector_of(text, self.name, self.width) for text in texts]), len(texts))


def reply_to(prompt):
    """Any change in the prompt changes it, so no cascade stops early. It repeats words in capitals."""
    markers = " ".join(sorted(set(re.findall(r"\bMARK\w+", prompt))))
    return f"Summary {hashlib.sha256(prompt.encode()).hexdigest()[:16]} {markers}".strip()


class CountingLlm:
    price = Price(1e-6, 2e-6)
    max_output_tokens = 50

    def __init__(self, name="writer", concurrency=1):
        self.name, self.concurrency = name, concurrency
        self.prompts = []  # those that were answered
        self.fails = lambda prompt: False

    def prepare(self):
        pass

    def count_tokens(self, prompt):
        return len(prompt) // 4

    def write(self, prompt):
        if self.fails(prompt):
            raise ModelError("The LLM is down.")
        self.prompts.append(prompt)
        return Reply(reply_to(prompt), self.count_tokens(prompt), 10)


class ModelServer(ThreadingHTTPServer):
    """`respond(inputs)` may return a status and headers to fail with; `tamper(items)` alters a reply."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []  # the time and the inputs of every request
        self.spans = []  # when each request came, and when its reply had been sent
        self.texts = []  # those that were answered
        self.respond = lambda inputs: None
        self.tamper = lambda items: items
        self.width = 32
        self.prompts = []
        self.choice = lambda prompt: (reply_to(prompt), "stop")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        started = time.monotonic()
        self._answer()
        self.server.spans.append((started, time.monotonic()))

    def _answer(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "documents" in body:
            return self._rerank(body["documents"])
        inputs = body["input"] if "input" in body else [body["messages"][0]["content"]]
        server.requests.append((time.monotonic(), inputs))
        if failure := server.respond(inputs):
            return self._send(*failure, {"error": {"message": f"cannot take {inputs[0]}"}})
        if "messages" in body:
            return self._chat(body["model"], inputs[0], body.get("stream"))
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

    def _rerank(self, texts):
        """The longest text is the best."""
        results = [{"index": index, "relevance_score": len(text) / 1e4} for index, text in enumerate(texts)]
        return self._send(200, {}, {"id": "0", "results": self.server.tamper(results), "meta": {}})

    def _stream(self, model, text, ending, usage):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        deltas = [({"content": text[n : n + 3]}, None) for n in range(0, len(text), 3)] + [({}, ending)]
        parts = [{"choices": [{"index": 0, "delta": delta, "finish_reason": end}]} for delta, end in deltas]
        for part in [*parts, {"choices": [], "usage": usage}]:
            data = json.dumps(
                {"id": "0", "object": "chat.completion.chunk", "model": model, "created": 0} | part
            )
            self.wfile.write(f"data: {data}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def _chat(self, model, prompt, stream):
        self.server.prompts.append(prompt)
        text, ending = self.server.choice(prompt)
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": ending}
        usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": 10}
        if stream:
            return self._stream(model, text, ending, usage)
        reply = {"id": "0", "object": "chat.completion", "model": model, "choices": [choice], "usage": usage}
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
