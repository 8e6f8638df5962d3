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
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import polars as pl

from asp_policy._base.errors import PolicyError, error
from asp_policy._batch.judge import Judge
from asp_policy._batch.parcels import from_bytes, packed, to_bytes
from asp_policy._batch.pipeline import KILLS_WORKERS, Timed, in_halves

_TRIES = 3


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

    def submit(self, facts: pl.DataFrame, tries: int = 1) -> Callable[[], Timed]:
        # The threads get only bytes: Polars can deadlock if one thread writes a frame that another looks at.
        return partial(self._answered, self._threads.submit(self._attempt, to_bytes(facts)), facts, tries)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            children = list(self._children.values())  # an interrupt can leave a thread that none waits for
        for child in children:
            _kill(child)
        self._threads.shutdown(cancel_futures=True)
        for child in children:
            _bury(child)

    def _attempt(self, facts: bytes) -> tuple[bytes, float]:
        reply: tuple[bytes, float] = self._ask(self._child(), facts)
        return reply

    def _answered(self, future: Future[tuple[bytes, float]], facts: pl.DataFrame, tries: int) -> Timed:
        """A piece that kills its worker is halved, until the row that does it is found."""
        with suppress(_Died):
            answers, seconds = future.result()
            return from_bytes(answers), seconds
        if facts.height > 1:
            return in_halves(self, facts)
        return self.submit(facts, tries + 1)() if tries < _TRIES else (self._judge.failed(KILLS_WORKERS), 1.0)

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
