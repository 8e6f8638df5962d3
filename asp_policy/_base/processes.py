"""A worker process: the messages that it exchanges, its own loop, and how it is started and killed.

A worker keeps one object, its *handler*, and calls that object's methods as it is told to. Its first message
says how to make the handler. It answers each message once, and it ends when its parent does.
"""

from __future__ import annotations

import os
import pickle
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, NoReturn

from asp_policy._base.errors import PolicyError, guarded

Call = tuple[Any, ...]  # the name of a handler's method, and then its arguments
DONE, FAILED, DEADLINE, NEWS = range(4)  # what a worker says, each with one value

_LENGTH = struct.Struct("<Q")
_parent: IO[bytes]  # in a worker


def framed(message: object) -> bytes:
    """A message as it is sent: its pickle, after the pickle's length."""
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


def receive(stream: IO[bytes]) -> bytes:
    """Waits for the next message's pickle. Raises EOFError if the other process has ended."""
    head = stream.read(_LENGTH.size)
    if len(head) == _LENGTH.size and len(data := stream.read(size := _LENGTH.unpack(head)[0])) == size:
        return data
    raise EOFError


def take_messages(buffer: bytearray) -> Iterator[Any]:
    """Takes each whole message out of the bytes that have arrived so far."""
    while len(buffer) >= _LENGTH.size:
        if len(buffer) < (end := _LENGTH.size + _LENGTH.unpack_from(buffer)[0]):
            return
        message = pickle.loads(buffer[_LENGTH.size : end])
        del buffer[:end]
        yield message


def set_time_limit(seconds: float) -> None:
    """In a worker, tells its pool how long the present task may take."""
    _say(DEADLINE, seconds)


def tell(news: object) -> None:
    """In a `Child`, sends a part of the answer ahead. Its parent waits for the next by asking nothing."""
    _say(NEWS, news)


def _say(kind: int, value: object) -> None:
    _parent.write(framed((kind, value)))
    _parent.flush()


def serve(next_message: Callable[[], bytes], parent: IO[bytes]) -> NoReturn:
    """A message is a list of calls, and its answer is the result of the last."""
    global _parent
    _parent, handler = parent, None

    @guarded
    def perform(calls: Iterable[Call]) -> object:
        nonlocal handler
        result = None
        for method, *arguments in calls:
            if handler is None:
                handler = method(*arguments)
            else:
                result = getattr(handler, method)(*arguments)
        return result

    with suppress(OSError, EOFError):
        while True:
            try:
                _say(DONE, perform(pickle.loads(next_message())))
            except PolicyError as problem:
                _say(FAILED, problem)
    os._exit(0)


def serve_standard_streams() -> NoReturn:
    messages: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        """In a thread of its own, so that even a busy worker does not outlive a parent that was killed."""
        try:
            while True:
                messages.put(receive(sys.stdin.buffer))
        finally:
            os._exit(0)

    parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for an answer
    threading.Thread(target=listen, daemon=True).start()
    serve(messages.get, parent)


class Child:
    """A worker in a new interpreter. Under `multiprocessing`, it would run the caller's script again."""

    def __init__(self, label: str) -> None:
        """`label` shows in the system's list of processes."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as p; p.serve_standard_streams()", label],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "POLARS_MAX_THREADS": "1"},
            start_new_session=True,  # Ctrl-C reaches this process alone, which then ends the worker
        )
        self.pid = self._process.pid

    def ask(self, message: bytes) -> tuple[int, Any] | None:
        """Waits for the answer to a `framed` message. None if the worker has died."""
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(message)
            self._process.stdin.flush()
            return pickle.loads(receive(self._process.stdout))  # type: ignore[no-any-return]
        except (OSError, EOFError, ValueError):
            return None

    def kill(self) -> None:
        """Another thread may be waiting in `ask`."""
        self._process.kill()
        self._process.wait()
        with suppress(OSError), self._process:
            pass  # leaving the block closes the pipes
