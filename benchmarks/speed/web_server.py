"""A loopback server that costs almost nothing, since it shares the cores with what is measured."""

import asyncio
import multiprocessing
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

# wget2 keeps a connection only when it is told that it may.
_HEAD = (
    b"HTTP/1.1 %b\r\nConnection: keep-alive\r\n"
    b"Content-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"
)

Pages = Callable[[bytes, bytes], bytes | None]
"""From a Host header and a path to HTML."""


@contextmanager
def serving(sockets: Sequence[socket.socket], pages: Pages) -> Iterator[None]:
    process = multiprocessing.get_context("fork").Process(
        target=lambda: asyncio.run(_serve(sockets, pages))
    )
    process.start()
    try:
        yield
    finally:
        process.kill()


async def _serve(sockets: Sequence[socket.socket], pages: Pages) -> None:
    for listening in sockets:
        await asyncio.get_running_loop().create_server(
            lambda: _Http(pages), sock=listening, backlog=4096
        )
    await asyncio.Event().wait()


class _Http(asyncio.Protocol):
    def __init__(self, pages: Pages) -> None:
        self._pages, self._received = pages, b""

    def connection_made(self, transport) -> None:
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        if not self._received.startswith(b"GET "):
            self._transport.close()
        elif self._received.endswith(b"\r\n\r\n"):
            request, self._received = self._received, b""
            host = request.partition(b"\r\nHost: ")[2].partition(b"\r\n")[0]
            body = self._pages(host, request.split(b" ", 2)[1])
            status = b"200 OK" if body else b"404 Not Found"
            self._transport.write(_HEAD % (status, len(body or b"")) + (body or b""))
