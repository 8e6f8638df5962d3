"""From a request to its reply. This runs in a worker, but for the reply to a query that was killed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from asp_policy._errors import LimitError, PolicyError, error, internal_error
from asp_policy._interview.api import Interview, InterviewResult
from asp_policy._language.model import Model
from asp_policy._limits import Budget
from asp_policy._policy import Policy
from asp_policy._queries.inquiry import identity
from asp_policy._queries.results import CheckResult, DecideResult, Verdict
from asp_policy._queries.solutions import SolveResult
from asp_policy._server.bodies import read_body
from asp_policy._server.records import entry_of
from asp_policy._server.replies import Reply, encoded, refused
from asp_policy._server.settings import Settings

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

Data = dict[str, Any]

_QUESTION_KEYS = ("name", "text", "kind", "expects", "options", "context", "policy_context", "row")
_READING_SECONDS = 10.0


class NeedsModel(Exception):
    """The request will wait for a model, so it belongs with the workers that are kept for that."""


class Queries:
    """`announce` is told a time limit that is shorter than the server's."""

    def __init__(self, settings: Settings, may_wait: bool, announce: Callable[[float], None]) -> None:
        self._settings, self._may_wait, self._announce = settings, may_wait, announce

    def reply(self, method: str, policy: Policy | None, body: bytes) -> Reply:
        model = policy._engine.model if policy else None

        def run(request: Data) -> Data:
            timeout = self._settings.timeout
            if request.get("timeout", timeout) < timeout:
                timeout = max(float(request["timeout"]), 1e-9)
                if not self._may_wait:
                    self._announce(timeout)
            try:
                return self._result(method, policy, request, timeout)
            except LimitError as limit:
                return _undecided(method, model, request, limit.diagnostics[0].message)

        return _replying(self._settings, method, model, body, run)

    def _result(self, method: str, policy: Policy | None, request: Data, timeout: float) -> Data:
        if policy is None:
            return self._follows(request, timeout)
        facts, given = request.get("facts"), request.get("given")
        match method:
            case "check":
                return policy.check(request["claim"], facts, given, timeout).to_dict()
            case "decide":
                return policy.decide(facts, given, timeout).to_dict()
            case "solve":
                goal, vary, limit = request.get("goal"), request.get("vary", ()), request.get("limit", 1)
                return policy.solve(facts, goal, vary, limit, given=given, timeout=timeout).to_dict()
            case "interview":
                return _interview(policy, request, timeout)
            case _:
                return self._verify(policy, request, timeout)

    def _verify(self, policy: Policy, request: Data, timeout: float) -> Data:
        client = self._client("`verify`")
        from asp_policy._verify.api import verify

        options = {key: request[key] for key in ("facts", "given", "readings") if key in request}
        question, answer = request["question"], request["answer"]
        return verify(policy, question, answer, client=client, timeout=timeout, **options).to_dict()

    def _follows(self, request: Data, timeout: float) -> Data:
        from asp_policy._follows.api import Constraints, follows

        if "instruction" in request:
            client: ModelClient | None = self._client("splitting an instruction")
            constraints = Constraints.from_instruction(request["instruction"], client=client)
        else:
            constraints = Constraints.of(request["constraints"])
            judged = any(item.check is None for item in constraints._items)
            client = self._client("the judge") if judged and self._settings.client else None
        full = request.get("full", False)
        return follows(constraints, request["response"], client=client, full=full, timeout=timeout).to_dict()

    def _client(self, purpose: str) -> ModelClient:
        if self._settings.client is None:
            message = f"{purpose} needs a language model, and the server was started without one"
            raise error("no-model", message, advice="start it with --model, or with ANTHROPIC_API_KEY set")
        if not self._may_wait:
            raise NeedsModel
        return self._settings.client()


def cut_short(settings: Settings, method: str, model: Model | None, body: bytes, reason: str) -> Reply:
    return _replying(settings, method, model, body, lambda asked: _undecided(method, model, asked, reason))


def _replying(
    settings: Settings, method: str, model: Model | None, body: bytes, run: Callable[[Data], Data]
) -> Reply:
    try:
        request = read_body(method, body, Budget(_READING_SECONDS))
        result = run(request)
        judged = result["result"] if method == "interview" else result
        entry = entry_of(model, method, request, result, settings.redact) if settings.log else None
        return Reply(200, encoded(result), judged.get("verdict") or judged["status"], entry)
    except NeedsModel:
        raise
    except PolicyError as problem:
        return refused(problem)
    except Exception as failure:
        return refused(internal_error(failure))


def _interview(policy: Policy, request: Data, timeout: float) -> Data:
    options = {key: request[key] for key in ("claim", "facts", "given", "complete") if key in request}
    interview = Interview(policy, timeout=timeout, **options)
    for answer in request.get("answers", ()):
        interview.answer(answer["name"], answer["value"])
    questions = [{key: getattr(one, key) for key in _QUESTION_KEYS} for one in interview.questions()]
    return {"questions": questions, **interview.result().to_dict()}


def _undecided(method: str, model: Model | None, request: Data, reason: str) -> Data:
    if model is None:
        from asp_policy._follows.api import FollowsResult

        return FollowsResult(Verdict.UNDECIDED, reason=reason).to_dict()
    policy, given = identity(model), request.get("given")
    if method == "solve":
        goal = request.get("goal")
        return SolveResult(status="undecided", policy=policy, goal=goal, given=given, reason=reason).to_dict()
    if method == "verify":
        from asp_policy._verify.api import VerifyResult

        question, answer = request["question"], request["answer"]
        return VerifyResult(Verdict.UNDECIDED, question, answer, policy, reason).to_dict()
    result = (
        CheckResult(Verdict.UNDECIDED, request["claim"], given, policy, reason=reason)
        if "claim" in request
        else DecideResult("undecided", given, policy, reason=reason)
    )
    if method == "interview":
        return {"questions": [], **InterviewResult(result, finished=False).to_dict()}
    return result.to_dict()
