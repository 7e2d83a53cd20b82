"""Web sites on loopback."""

import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def page(title, *paragraphs):
    body = "".join(f"<p>{text}</p>" for text in paragraphs)
    return (
        f"<!doctype html><title>{title}</title><script>var nonce</script>"
        '<nav><a href="/">Homepage</a> <a href="/pricing">Pricing</a></nav>'
        f"<main><h1>{title}</h1>{body}</main><footer>Imprint</footer>"
    )


class Site(ThreadingHTTPServer):
    """A page is a body, or a status, headers and a body, or a function of the handler that gives one."""

    request_queue_size = 64

    def __init__(self, latency=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.pages, self.latency = {}, latency
        self.requests = []  # the path, status and time of each
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def put(self, path, content):
        self.pages[path] = content
        return f"http://{self.host}{path}"

    def statuses(self, path):
        return [status for asked, status, _ in self.requests if asked == path]

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client hangs up on what is too large or too slow."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        started, reply = time.monotonic(), self.server.pages.get(self.path, (404, {}, "Not here"))
        time.sleep(self.server.latency)
        if callable(reply) and (reply := reply(self)) is None:
            return
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        body = body if isinstance(body, bytes) else body.encode()
        etag = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
        if status == 200 and self.headers["If-None-Match"] == etag:
            status, body = 304, b""
        self.server.requests.append((self.path, status, started))
        self.send_response(status)
        for name, value in {
            "Content-Type": "text/html",
            "Content-Length": len(body),
            "ETag": etag,
            **headers,
        }.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass
