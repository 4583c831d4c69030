"""One loopback server for many sites, told apart by their Host header."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class WebServer(ThreadingHTTPServer):
    request_queue_size = 1024
    pages: Mapping[str, Mapping[str, str]] = {}
    """HTML by site and path. Fill it once `suffix` is known."""

    @property
    def suffix(self) -> str:
        """What ends the name of a site on this server. The crawler takes it as loopback."""
        return f".localhost:{self.server_port}"

    def handle_error(self, request: object, client_address: object) -> None:
        """The crawler tries https first, and hangs up."""


class _Handler(BaseHTTPRequestHandler):
    server: WebServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A TLS greeting starts with byte 22 and may hold no line end to stop the request line.
        if self.rfile.peek(1)[:1] != b"\x16":  # type: ignore[attr-defined]
            super().handle()

    def do_GET(self) -> None:
        html = self.server.pages.get(self.headers["Host"], {}).get(self.path)
        body = (html or "").encode()
        self.send_response(HTTPStatus.NOT_FOUND if html is None else HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def serving(port: int = 0) -> Iterator[WebServer]:
    with WebServer(("127.0.0.1", port), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
