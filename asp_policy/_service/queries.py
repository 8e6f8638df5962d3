"""From a checked request to its result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from asp_policy._base.errors import LimitError, error
from asp_policy._interview.results import InterviewResult
from asp_policy._model.model import Model, identity
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of
from asp_policy._queries.results import CheckResult, DecideResult
from asp_policy._queries.search_results import SolveResult
from asp_policy._service.interviews import Step, step
from asp_policy._service.settings import QuerySettings

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

Request = dict[str, Any]


class Result(Protocol):
    """Its `str()` is for reading."""

    def to_dict(self) -> dict[str, Any]: ...


def result_of(method: str, policy: Policy | None, request: Request, settings: QuerySettings) -> Result:
    """Only `follows` has no policy."""
    options: Request = request | {"timeout": settings.seconds_for(request)}
    try:
        if policy is None:
            return _follows(settings, **options)
        match method:
            case "check":
                return policy.check(**options)
            case "decide":
                return policy.decide(**options)
            case "solve":
                return policy.solve(**options)
            case "interview":
                return step(policy, **options)
            case _:
                client = _client(settings, "`verify`")
                from asp_policy._verify.api import verify

                return verify(policy, client=client, **options)
    except LimitError as limit:
        model = None if policy is None else engine_of(policy).model
        return undecided(method, model, request, limit.diagnostics[0].message)


def undecided(method: str, model: Model | None, request: Request, reason: str) -> Result:
    """The result of a query that was cut short before it could say anything."""
    if model is None:
        from asp_policy._follows.api import FollowsResult

        return FollowsResult(Verdict.UNDECIDED, reason=reason)
    policy, given = identity(model), request.get("given")
    if method == "solve":
        goal = request.get("goal")
        return SolveResult(status="undecided", policy=policy, goal=goal, given=given, reason=reason)
    if method == "verify":
        from asp_policy._verify.api import VerifyResult

        return VerifyResult(Verdict.UNDECIDED, request["question"], request["answer"], policy, reason)
    result = (
        CheckResult(Verdict.UNDECIDED, request["claim"], given, policy, reason=reason)
        if "claim" in request
        else DecideResult("undecided", given, policy, reason=reason)
    )
    return Step((), InterviewResult(result, finished=False)) if method == "interview" else result


def _follows(
    settings: QuerySettings, constraints: Any = None, instruction: str | None = None, **options: Any
) -> Result:
    from asp_policy._follows.api import Constraints, follows

    if instruction is None:
        demands = Constraints.of(constraints)
        judged = any(item.check is None for item in demands._items)
        client = _client(settings, "the judge") if judged and settings.client else None
    else:
        client = _client(settings, "splitting an instruction")
        demands = Constraints.from_instruction(instruction, client=client)
    return follows(demands, client=client, **options)


def _client(settings: QuerySettings, purpose: str) -> ModelClient:
    if settings.client is None:
        message = f"{purpose} needs a language model, and the server was started without one"
        raise error("no-model", message, advice="start it with --model, or with ANTHROPIC_API_KEY set")
    return settings.client()
