"""From a body to its reply. This runs in a worker, but for the reply to a query that was killed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

from asp_policy._base.errors import PolicyError, internal_error
from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._policy import Policy, engine_of
from asp_policy._server.bodies import read_body
from asp_policy._server.records import entry_of
from asp_policy._server.replies import Reply, encoded, refused
from asp_policy._server.settings import Settings
from asp_policy._service.queries import Request, Result, result_of, undecided
from asp_policy._service.settings import READING_SECONDS


class NeedsModel(Exception):
    """The request will wait for a model, so it belongs with the workers that are kept for that."""


def _needs_model() -> NoReturn:
    raise NeedsModel


class Queries:
    """`announce` is told the time limit of a request that sets one."""

    def __init__(self, settings: Settings, may_wait: bool, announce: Callable[[float], None]) -> None:
        self._settings, self._may_wait, self._announce = settings, may_wait, announce
        if settings.client and not may_wait:
            self._settings = replace(settings, client=_needs_model)

    def reply(self, method: str, policy: Policy | None, body: bytes) -> Reply:
        settings = self._settings

        def run(request: Request) -> Result:
            if "timeout" in request and not self._may_wait:
                self._announce(settings.seconds_for(request))
            return result_of(method, policy, request, settings)

        return _replying(settings, method, engine_of(policy).model if policy else None, body, run)


def cut_short(settings: Settings, method: str, model: Model | None, body: bytes, reason: str) -> Reply:
    return _replying(settings, method, model, body, lambda asked: undecided(method, model, asked, reason))


def _replying(
    settings: Settings, method: str, model: Model | None, body: bytes, run: Callable[[Request], Result]
) -> Reply:
    try:
        request = read_body(method, body, Budget(READING_SECONDS))
        result = run(request).to_dict()
        judged = result["result"] if method == "interview" else result
        entry = entry_of(model, method, request, result, settings.redact) if settings.log else None
        return Reply(200, encoded(result), judged.get("verdict") or judged["status"], entry)
    except NeedsModel:
        raise
    except PolicyError as problem:
        return refused(problem)
    except Exception as failure:
        return refused(internal_error(failure))
