"""A worker process. It does one task at a time, and ends when the server does."""

from __future__ import annotations

import gc
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

from asp_policy._base.limits import Budget
from asp_policy._policy import Policy, policy_of
from asp_policy._server.loading import attempt_load
from asp_policy._server.queries import NeedsModel, Queries
from asp_policy._server.settings import Settings
from asp_policy._server.wire import DEADLINE, DONE, LENGTH, READY, framed

LOAD = "load"  # the one task that is no query


def work(connection: socket.socket, settings: Settings, may_wait: bool) -> None:
    _end_with_the_server()
    gc.freeze()  # so that collections leave alone the pages that workers share
    connection.setblocking(True)
    tasks = connection.makefile("rb")
    queries = Queries(settings, may_wait, lambda seconds: connection.sendall(framed((DEADLINE, seconds))))
    policies: dict[str, Policy] = {}
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        connection.sendall(framed((READY, None)))
        while len(head := tasks.read(LENGTH.size)) == LENGTH.size:
            method, name, parcel, argument = pickle.loads(tasks.read(LENGTH.unpack(head)[0]))
            if parcel is not None:
                budget = Budget(
                    1e9, settings.memory_mb
                )  # it has loaded once, and the server watches the clock
                policies[name] = policy_of(pickle.loads(parcel), budget, settings.compiled)
            result: Any
            try:
                if method == LOAD:
                    result = attempt_load(argument, settings)
                else:
                    result = tuple(queries.reply(method, None if name is None else policies[name], argument))
            except NeedsModel:
                result = None
            connection.sendall(framed((DONE, result)))
    os._exit(0)


def kill(pid: int) -> None:
    """Ends a worker, with any solver process that it started."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def _end_with_the_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()  # Ctrl-C reaches the server alone, which lets the workers finish
    if sys.platform == "linux":
        import fcntl

        # The kernel kills the group as this pipe closes, even if native code keeps the thread below waiting.
        with suppress(OSError):
            fcntl.fcntl(server.sentinel, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(server.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(server.sentinel, fcntl.F_SETFL, os.O_ASYNC)

    def follow() -> None:
        server.join()
        kill(os.getpid())

    threading.Thread(target=follow, daemon=True).start()
