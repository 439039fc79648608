"""A web server on loopback, for the tests of downloads and endpoints."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.answer(self)

    do_POST = do_GET

    def reply(self, status, body=b"", headers=(), *, cut=None):
        """Send a reply. With `cut`, the connection drops after that many bytes of the body."""
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:cut])

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(answer):
    """The address of a server that calls `answer(handler)` for each request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer = answer
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
