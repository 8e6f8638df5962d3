"""What passes between the server and a worker: pickles, each after its length."""

from __future__ import annotations

import pickle
import struct
from typing import Any

LENGTH = struct.Struct("<Q")

# What a worker says, each with one value.
READY, DONE, DEADLINE = range(3)


def framed(message: Any) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data
