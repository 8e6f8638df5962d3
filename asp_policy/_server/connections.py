"""Runs the service on uvicorn, until a signal ends it.

uvicorn limits neither the size of a request's head nor the time that it takes, so `Connection` adds both.
"""

from __future__ import annotations

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Callable
from http import HTTPStatus

import httptools
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from asp_policy._server.queries import SENDING_SECONDS, HttpError, refused
from asp_policy._server.service import Service

KEEP_ALIVE_SECONDS = 75  # longer than proxies and clients keep a connection, so that they close it first
IS_GONE = "asppolicy.is_gone"  # in a request's scope: a function that says whether its client has left
_LARGEST_HEAD = 64 * 1024

_FINISHING_SECONDS = 8  # for the queries under way; container runtimes commonly kill after 10


class Connection(HttpToolsProtocol):
    _between = True  # the last request has been read, and the next one's head has not
    _head_bytes = 0
    _clock: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head(KEEP_ALIVE_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_clock()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._between:
            self._head_bytes += len(data)
        self._feed(data)
        if self._head_bytes > _LARGEST_HEAD:
            self._refuse(HttpError(431, "too-large", f"the headers are larger than {_LARGEST_HEAD:,} bytes"))
        elif self._head_bytes == len(data):
            self._await_head(SENDING_SECONDS)
        elif self._clock is None and self.cycle is not None and self.cycle.response_complete:
            self._await_head(KEEP_ALIVE_SECONDS)  # this is the rest of a body that was refused

    def _feed(self, data: bytes) -> None:
        """Java's client and `curl --http2` offer an upgrade, at which the parser would skip the body."""
        self._unset_keepalive_if_required()
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserError:
                return self._refuse(HttpError(400, "bad-request", "this is not an HTTP request"))
            except httptools.HttpParserUpgrade as offer:
                method, version = self.parser.get_method(), self.parser.get_http_version().encode()
                if method == b"CONNECT":
                    return self._refuse(HttpError(400, "bad-request", "this server is not a proxy"))
                lines = [name + b": " + value for name, value in self.headers if name != b"upgrade"]
                head = [b"%b %b HTTP/%b" % (method, self.url, version), *lines, b""]
                data = b"\r\n".join([*head, data[offer.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._between, self._head_bytes = False, 0
            self._stop_clock()
            self.scope[IS_GONE] = self.transport.is_closing  # type: ignore[literal-required]
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._between = True
            super().on_message_complete()

    def _await_head(self, seconds: float) -> None:
        self._stop_clock()
        self._clock = self.loop.call_later(seconds, self._give_up)

    def _give_up(self) -> None:
        if self.cycle is not None and not self.cycle.response_complete:
            self._await_head(SENDING_SECONDS)
        elif self._head_bytes:
            self._refuse(
                HttpError(408, "timeout", f"the headers did not arrive within {SENDING_SECONDS:g} s")
            )
        else:
            self.transport.close()

    def _stop_clock(self) -> None:
        if self._clock is not None:
            self._clock.cancel()
            self._clock = None

    def _refuse(self, refusal: HttpError) -> None:
        if not self.transport.is_closing():
            body = refused(refusal).body
            head = [
                f"HTTP/1.1 {refusal.status} {HTTPStatus(refusal.status).phrase}",
                "content-type: application/json",
                f"content-length: {len(body)}",
                "connection: close",
            ]
            self.transport.write("\r\n".join([*head, "", ""]).encode() + body)
            self.transport.close()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service, ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._service, self._ready = service, ready

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            await super().serve(sockets)
        finally:
            self._service.stop()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._service.start()
        await super().startup(sockets)
        gc.freeze()  # a full collection of all that is imported would stall every request
        self._ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(_FINISHING_SECONDS, self._service.stop)
        await super().shutdown(sockets)


def run(app: ASGIApp, service: Service, listener: socket.socket, ready: Callable[[], None]) -> None:
    config = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_FINISHING_SECONDS + 1,
    )
    server = _Server(config, service, ready)
    # uvicorn raises the signal again once it has stopped, and a stop that was asked for is no failure.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda *_: service.reload())
    try:
        server.run([listener])
    finally:
        service.close()
