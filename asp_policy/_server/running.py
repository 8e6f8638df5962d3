"""Runs the service on uvicorn, until a signal ends it."""

from __future__ import annotations

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from asp_policy._server.connections import KEEP_ALIVE_SECONDS, Connection
from asp_policy._server.service import Service

_FINISHING_SECONDS = 8  # for the queries under way; container runtimes commonly kill after 10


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
