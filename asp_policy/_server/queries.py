"""From a request's body to its reply, with the status of each error and the entry for the log.

Workers run this, so it imports no web framework.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, NoReturn

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error, guarded, internal_error
from asp_policy._base.limits import Budget
from asp_policy._interview.questions import place_of
from asp_policy._log.entries import Decision, entry_for
from asp_policy._model.model import Model
from asp_policy._model.paths import Paths
from asp_policy._policy import Policy, engine_of
from asp_policy._server.uploads import read_upload
from asp_policy._service.arguments import HTTP_QUERIES, Schema, bad_request, checked
from asp_policy._service.queries import (
    READING_SECONDS,
    QueryResult,
    QuerySettings,
    Request,
    error_data,
    result_of,
    undecided,
)
from asp_policy._syntax.json_data import parse_json

SENDING_SECONDS = 10.0  # for a request's head to arrive, and again for its body

Headers = Sequence[tuple[bytes, bytes]]

# By a diagnostic's code. Any other means that the engine refused what the request holds.
_STATUS = {
    "bad-request": 400,
    **dict.fromkeys(["no-model", "no-data", "not-installed"], 409),
    "internal": 500,
    **dict.fromkeys(["overloaded", "worker", "stopping", "limit"], 503),
}
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode

# What Python's parser takes, though it is not JSON or not text.
_SUSPECT = re.compile(r"NaN|Infinity|\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


Data = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class ServerSettings(QuerySettings):
    """What the server is started with. Workers get it too, so the token is no part of it."""

    workers: int
    max_slow: int
    max_requests: int
    max_body: int
    log: str | None = None
    redact: tuple[str, ...] = ()
    model_timeout: float = 0.0
    data: Mapping[str, str] = field(default_factory=dict)  # the file that `--data` gives each table


class HttpReply(NamedTuple):
    status: int
    body: bytes
    outcome: str = "error"  # a result's verdict or status
    entry: Decision | None = None  # to be stored before the reply is sent


class HttpError(PolicyError):
    """An error that the service itself raises, and so knows the status of."""

    def __init__(self, status: int, code: str, message: str, advice: str | None = None) -> None:
        super().__init__(Diagnostic(code, message, advice=advice))
        self.status = status


def encoded(data: object) -> bytes:
    return _encode(data).encode()


def refused(problem: PolicyError) -> HttpReply:
    first = problem.diagnostics[0]
    if isinstance(problem, HttpError):
        status = problem.status
    else:
        status = 502 if first.code.startswith("model-") else _STATUS.get(first.code, 422)
    return HttpReply(status, encoded(error_data(problem)))


def read_body(method: str, body: bytes, budget: Budget, schema: Schema | None = None) -> dict[str, Any]:
    document = _parsed(body, budget)
    if not isinstance(document, dict):
        raise bad_request("the body must be a JSON object")
    return checked(method, schema or HTTP_QUERIES[method], document)


def _parsed(body: bytes, budget: Budget) -> object:
    try:
        text = body.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise bad_request("the body is not UTF-8") from None
    if not text:
        raise bad_request("the body is empty", "send a JSON object")
    try:
        document = parse_json(text, "body", budget)
    except LimitError:
        raise
    except PolicyError as problem:
        raise PolicyError(replace(problem.diagnostics[0], code="bad-request")) from None
    if _SUSPECT.search(text):
        _refuse_what_is_not_json(document)
    return document


def _refuse_what_is_not_json(document: object) -> None:
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, float):  # every other number is read as an int or a Decimal
            raise bad_request("JSON has no NaN or Infinity", "write null for what is unknown")
        elif isinstance(value, str) and _SURROGATE.search(value):
            raise bad_request("a string in the body holds half of a surrogate pair")


class NeedsModel(Exception):
    """The request will wait for a model, so it belongs with the workers that are kept for that."""


def _needs_model() -> NoReturn:
    raise NeedsModel


class Queries:
    """`announce` is told the time limit of a request that sets one."""

    def __init__(self, settings: ServerSettings, may_wait: bool, announce: Callable[[float], None]) -> None:
        self._settings, self._may_wait, self._announce = settings, may_wait, announce
        if settings.client and not may_wait:
            self._settings = replace(settings, client=_needs_model)

    def reply(self, method: str, policy: Policy | None, body: bytes) -> HttpReply:
        settings = self._settings
        if policy and method == "read":
            return _uploaded(policy, body, settings.timeout)

        def run(request: Request) -> QueryResult:
            if "timeout" in request and not self._may_wait:
                self._announce(settings.seconds_for(request))
            return result_of(method, policy, request, settings)

        return _replying(settings, method, engine_of(policy).model if policy else None, body, run)


def _uploaded(policy: Policy, body: bytes, seconds: float) -> HttpReply:
    """It decides nothing, so it is not logged."""
    try:
        request = read_body("read", body, Budget(READING_SECONDS))
        return HttpReply(200, encoded(guarded(read_upload)(engine_of(policy), **request, seconds=seconds)))
    except PolicyError as problem:
        return refused(problem)


def cut_short(
    settings: ServerSettings, method: str, model: Model | None, body: bytes, reason: str
) -> HttpReply:
    if method == "read":
        return refused(error("limit", reason))
    return _replying(settings, method, model, body, lambda asked: undecided(method, model, asked, reason))


def _replying(
    settings: ServerSettings,
    method: str,
    model: Model | None,
    body: bytes,
    run: Callable[[Request], QueryResult],
) -> HttpReply:
    try:
        request = read_body(method, body, Budget(READING_SECONDS))
        result = run(request).to_dict()
        judged = result["result"] if method == "interview" else result
        entry = entry_of(model, method, request, result, settings.redact) if settings.log else None
        return HttpReply(200, encoded(result), judged.get("verdict") or judged["status"], entry)
    except NeedsModel:
        raise
    except PolicyError as problem:
        return refused(problem)
    except Exception as failure:
        return refused(internal_error(failure))


def entry_of(
    model: Model | None, method: str, request: Data, result: Data, redact: Sequence[str]
) -> Decision:
    """A step of an interview is logged as the `check` or `decide` that it amounts to, for replaying."""
    if model and method == "interview" and len(result["asked"]) == len(request.get("answers", ())):
        facts = _with_answers(model, request.get("facts", {}), result["answers"])
        request = {"claim": request.get("claim"), "given": request.get("given"), "facts": facts}
        method, result = "decide" if request["claim"] is None else "check", result["result"]
    asked = {key: value for key, value in request.items() if key != "timeout"}
    return entry_for(model, method, asked, result, source="server", redact=redact)


def _with_answers(model: Model, facts: Data, answers: list[Data]) -> Data:
    merged = dict(Paths(model.inputs).named(facts))
    for answer in answers:
        place, value = place_of(model, answer["name"]), answer["value"]
        if (
            value is None and place.type.optional and not answer.get("none")
        ):  # null would say that there is none
            continue
        if place.cell:
            row, column = place.cell
            rows = list(merged[place.input])
            rows[row] = rows[row] | {model.inputs[place.input].type.columns[column][0]: value}
            value = rows
        merged[place.input] = value
    return merged
