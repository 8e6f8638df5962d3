"""What goes to a worker: the job, with the content of its policies, so that no file need be shared."""

from __future__ import annotations

import hashlib
import io
import pickle
import threading
from importlib.metadata import version
from time import monotonic
from typing import NamedTuple

import polars as pl

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._batch.judge import Judge
from asp_policy._policy import engine_of, policy_of

_MOST_KEPT = 4
_judges: dict[str, Judge] = {}  # a cluster's worker outlives a batch, and may serve several
_lock = threading.Lock()


class Parcel(NamedTuple):
    version: str
    digest: str
    content: bytes


def packed(judge: Judge) -> Parcel:
    policies = [(engine_of(p).model, engine_of(p).memory_mb, engine_of(p).compiled) for p in judge.policies]
    content = pickle.dumps((judge.job, policies))
    return Parcel(version("asppolicy"), hashlib.sha256(content).hexdigest(), content)


def unpacked(parcel: Parcel) -> Judge:
    with _lock:
        if parcel.digest not in _judges:
            if parcel.version != (own := version("asppolicy")):
                message = f"a worker has asppolicy {own}, but the batch was started with {parcel.version}"
                raise error("worker", message, advice="install the same version on every machine")
            if hashlib.sha256(parcel.content).hexdigest() != parcel.digest:
                raise error("worker", "the policy was damaged on its way to a worker")
            job, policies = pickle.loads(parcel.content)
            loaded = [policy_of(model, Budget(1e9, memory), compiled) for model, memory, compiled in policies]
            while len(_judges) >= _MOST_KEPT:
                del _judges[next(iter(_judges))]
            _judges[parcel.digest] = Judge(job, loaded)
        return _judges[parcel.digest]


def answers_for(parcel: Parcel, facts: bytes, in_columns: bool) -> tuple[bytes, float]:
    """A worker's task. It also says how long the judging took."""
    judge, frame = unpacked(parcel), from_bytes(facts)
    started = monotonic()
    answers = judge.whole(frame) if in_columns else judge.one_by_one(frame)
    return to_bytes(answers), monotonic() - started


def to_bytes(frame: pl.DataFrame) -> bytes:
    """As Arrow, which unlike a pickled frame does not depend on the version of Polars."""
    buffer = io.BytesIO()
    frame.write_ipc_stream(buffer, compression="lz4")
    return buffer.getvalue()


def from_bytes(data: bytes) -> pl.DataFrame:
    return pl.read_ipc_stream(data)
