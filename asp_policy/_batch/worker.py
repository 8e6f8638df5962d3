"""A worker process. It reads a parcel and then pieces from standard input, and ends when that is closed."""

from __future__ import annotations

import os
import pickle
import sys
import threading
from queue import SimpleQueue
from typing import Any

from asp_policy._base.errors import PolicyError, guarded
from asp_policy._batch.parcels import answers_for, unpacked


def _listen(messages: SimpleQueue[Any]) -> None:
    """In a thread of its own, so that even a busy worker does not outlive a parent that was killed."""
    try:
        while True:
            messages.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for a reply
    messages: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(messages,), daemon=True).start()
    parcel, facts = messages.get(), None
    while True:
        reply: object
        try:
            reply = (
                bool(guarded(unpacked)(parcel))
                if facts is None
                else guarded(answers_for)(parcel, facts, False)
            )
        except PolicyError as problem:
            reply = problem
        replies.write(pickle.dumps(reply))
        replies.flush()
        facts = messages.get()


if __name__ == "__main__":
    serve()
