"""Worker processes on this machine.

`multiprocessing` would run the caller's script again in each one, and give up when one is killed.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import polars as pl

from asp_policy._batch.judge import Judge
from asp_policy._batch.parcels import from_bytes, packed, to_bytes
from asp_policy._batch.pipeline import Timed
from asp_policy._errors import PolicyError, error

_TRIES = 3
KILLS_WORKERS = "each worker that was given this row died, perhaps for lack of memory"


class _Died(Exception):
    pass


class Processes:
    def __init__(self, judge: Judge, size: int) -> None:
        self.size = size
        self._judge, self._parcel = judge, packed(judge)
        self._threads = ThreadPoolExecutor(size, "asppolicy-batch")
        self._children: dict[int, subprocess.Popen[bytes]] = {}  # by the thread that talks to each
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, facts: pl.DataFrame) -> Callable[[], Timed]:
        return self._threads.submit(self._answered, facts).result

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children.values():
                _kill(child)
        self._threads.shutdown(cancel_futures=True)
        for child in self._children.values():
            _bury(child)

    def _answered(self, facts: pl.DataFrame) -> Timed:
        """A piece that kills its worker is halved, until the row that does it is found."""
        for _ in range(1 if facts.height > 1 else _TRIES):
            with suppress(_Died):
                answers, seconds = self._ask(self._child(), to_bytes(facts))
                return from_bytes(answers), seconds
        if facts.height == 1:
            return self._judge.failed(KILLS_WORKERS), 1.0
        first, second = map(self._answered, (facts[: facts.height // 2], facts[facts.height // 2 :]))
        return pl.concat([first[0], second[0]]), first[1] + second[1]

    def _child(self) -> subprocess.Popen[bytes]:
        if child := self._children.get(threading.get_ident()):
            return child
        for _ in range(_TRIES):
            with self._lock:
                if self._closed:
                    break
                child = self._children[threading.get_ident()] = _start()
            with suppress(_Died):
                self._ask(child, self._parcel)
                return child
        raise error("worker", "a worker process cannot be started", advice="use --workers 1, or workers=1")

    def _ask(self, child: subprocess.Popen[bytes], message: object) -> Any:
        assert child.stdin and child.stdout
        try:
            child.stdin.write(pickle.dumps(message))
            child.stdin.flush()
            reply = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            with self._lock:
                del self._children[threading.get_ident()]
            _bury(child)
            raise _Died from None
        if isinstance(reply, PolicyError):
            raise reply
        return reply


def _start() -> subprocess.Popen[bytes]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "POLARS_MAX_THREADS": "1"}
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "asp_policy._batch.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,  # Ctrl-C reaches this process alone, which then ends the others
        )
    except OSError as problem:
        raise error("worker", f"a worker process cannot be started: {problem.strerror}") from None


def _kill(child: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32" and child.returncode is None:
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)  # with any Z3 that it has started
    child.kill()


def _bury(child: subprocess.Popen[bytes]) -> None:
    _kill(child)
    with suppress(OSError), child:  # which closes its pipes, and waits for it
        pass
