"""What the worker processes of `batch` and `serve` share: their messages, and how they are killed.

No library's pool fits. In pebble's, a worker runs the caller's script again, and one that is killed leaves
its Z3 process running. In loky's, the death of one worker fails the tasks of all the others.
"""

from __future__ import annotations

import os
import pickle
import signal
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

_LENGTH = struct.Struct("<Q")


def framed(message: object) -> bytes:
    """A message as it is sent: its pickle, after the pickle's length."""
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


def receive(stream: IO[bytes]) -> Any:
    """Waits for the next message. Raises EOFError if the other process has ended."""
    try:
        return pickle.loads(stream.read(_LENGTH.unpack(stream.read(_LENGTH.size))[0]))
    except (struct.error, pickle.UnpicklingError):
        raise EOFError from None


def take_messages(buffer: bytearray) -> Iterator[Any]:
    """Takes each whole message out of the bytes that have arrived so far."""
    while len(buffer) >= _LENGTH.size:
        end = _LENGTH.size + _LENGTH.unpack_from(buffer)[0]
        if len(buffer) < end:
            return
        message = pickle.loads(buffer[_LENGTH.size : end])
        del buffer[:end]
        yield message


def kill_worker(pid: int) -> None:
    """A worker leads a process group, so any Z3 process that it has started ends with it."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)
