"""A reply, and the status of an error."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from asp_policy._base.errors import Diagnostic, PolicyError
from asp_policy._service.errors import error_data

if TYPE_CHECKING:
    from asp_policy._log.entries import Entry

Headers = Sequence[tuple[bytes, bytes]]

# By a diagnostic's code. Any other means that the engine refused what the request holds.
_STATUS = {
    "bad-request": 400,
    **dict.fromkeys(["no-model", "not-installed"], 409),
    "internal": 500,
    **dict.fromkeys(["overloaded", "worker", "stopping", "limit"], 503),
}
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class Reply(NamedTuple):
    status: int
    body: bytes
    outcome: str = "error"  # a result's verdict or status
    entry: Entry | None = None  # to be stored before the reply is sent


class Refusal(PolicyError):
    """An error that the service itself raises, and so knows the status of."""

    def __init__(self, status: int, code: str, message: str, advice: str | None = None) -> None:
        super().__init__(Diagnostic(code, message, advice=advice))
        self.status = status


def encoded(data: object) -> bytes:
    return _encode(data).encode()


def refused(problem: PolicyError) -> Reply:
    first = problem.diagnostics[0]
    if isinstance(problem, Refusal):
        status = problem.status
    else:
        status = 502 if first.code.startswith("model-") else _STATUS.get(first.code, 422)
    return Reply(status, encoded(error_data(problem)))
