"""The server's end of a worker process."""

from __future__ import annotations

import asyncio
import multiprocessing
import os
import pickle
import socket
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, cast

from asp_policy._server import worker
from asp_policy._server.settings import Settings
from asp_policy._server.wire import LENGTH, framed

# Imported once, by the process that forks the workers, so that a new one is ready in milliseconds.
_PRELOADED = [
    "asp_policy._cli",
    "asp_policy._server.worker",
    "asp_policy._queries.check",
    "asp_policy._queries.decide",
    "asp_policy._queries.solve",
    "asp_policy._reason.compiled",
    "clingo",
    "lark",
    "z3",
]


@cache
def _context() -> Any:
    if sys.platform == "win32":
        return multiprocessing.get_context("spawn")
    # The fork server is started with `-c`, and would otherwise import from the current folder.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(filter(None, sys.path)))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    return context


class Process(asyncio.Protocol):
    """`heard` is called with what the worker says, and `ended` once, unless it is killed from here."""

    def __init__(self, heard: Callable[[Process, int, Any], None], ended: Callable[[Process], None]) -> None:
        self.holds: dict[str, bytes] = {}  # by a policy's name, the parcel that it was last sent
        self._heard, self._ended = heard, ended
        self._child: Any = None
        self._transport: asyncio.Transport | None = None
        self._buffer = bytearray()
        self._killed = False

    async def start(self, settings: Settings, may_wait: bool) -> None:
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                self._child = _context().Process(target=worker.work, args=(theirs, settings, may_wait))
                self._child.daemon = True
                await asyncio.to_thread(self._child.start)
            await asyncio.get_running_loop().create_connection(lambda: self, sock=ours)
        except (OSError, EOFError):
            self.connection_lost(None)

    def send(self, message: object) -> None:
        assert self._transport is not None
        if not self._transport.is_closing():  # or `ended` is about to be called
            self._transport.write(framed(message))

    def cpu_seconds(self) -> float:
        """Used so far, or 0 where the system does not tell."""
        try:
            with open(f"/proc/{self._child.pid}/stat", "rb") as status:
                user, system = status.read().rpartition(b")")[2].split()[11:13]
        except (OSError, ValueError):
            return 0.0
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def kill(self) -> None:
        if not self._killed and self._child is not None and self._child.pid:
            worker.kill(self._child.pid)
        self._killed = True
        if self._transport is not None:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if self._killed:
            self._transport.abort()

    def data_received(self, data: bytes) -> None:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= LENGTH.size and not self._killed:
            end = LENGTH.size + LENGTH.unpack_from(buffer)[0]
            if len(buffer) < end:
                return
            kind, value = pickle.loads(buffer[LENGTH.size : end])
            del buffer[:end]
            self._heard(self, kind, value)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._killed:
            self.kill()
            self._ended(self)
