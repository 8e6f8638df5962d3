"""From a checked request to its result, or to its error."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from asp_policy._base.errors import LimitError, PolicyError, error, shorten
from asp_policy._base.limits import DEFAULT_MEMORY_MB, DEFAULT_TIMEOUT
from asp_policy._base.results import FORMAT
from asp_policy._english.text import joined, section
from asp_policy._interview.interview import Interview
from asp_policy._interview.questions import Question
from asp_policy._interview.results import InterviewResult
from asp_policy._model.load_options import PLAIN, LoadOptions
from asp_policy._model.model import NONE, Model, identity
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of
from asp_policy._queries.results import CheckResult, DecideResult
from asp_policy._queries.search_results import (
    ConfigureResult,
    PlanResult,
    SelectResult,
    SolveResult,
    SuggestResult,
)
from asp_policy._queries.why_result import WhyResult

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient


READING_SECONDS = 10.0  # to parse a request, which comes before its own `timeout` is known

_QUESTION_KEYS = (
    "name",
    "text",
    "kind",
    "expects",
    "options",
    "context",
    "policy_context",
    "row",
    "optional",
)

_SEARCHES: dict[str, Callable[..., QueryResult]] = {
    "solve": SolveResult,
    "configure": ConfigureResult,
    "plan": PlanResult,
    "suggest": SuggestResult,
}

Request = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class QuerySettings:
    """The limits and the language model that a service answers with."""

    timeout: float = DEFAULT_TIMEOUT
    memory_mb: int = DEFAULT_MEMORY_MB
    compiled: bool = True
    require_signoff: bool = False
    loading: LoadOptions = PLAIN  # for the policies that are served, whenever they are loaded
    client: Callable[[], ModelClient] | None = None  # a new one for each query, with its own token budget

    def seconds_for(self, request: dict[str, Any]) -> float:
        """A request's `timeout` can only shorten the limit."""
        return max(float(min(request.get("timeout", self.timeout), self.timeout)), 1e-9)


class BareVerdict(NamedTuple):
    verdict: Verdict
    policy: dict[str, str | None]

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict.value, "policy": self.policy}

    def __str__(self) -> str:
        return self.verdict.value


class InterviewStep(NamedTuple):
    """The service keeps nothing of an interview: each request carries all the answers so far."""

    questions: Sequence[Question]
    result: InterviewResult

    def to_dict(self) -> dict[str, Any]:
        questions = [{key: getattr(one, key) for key in _QUESTION_KEYS} for one in self.questions]
        return {"questions": questions, **self.result.to_dict()}

    def __str__(self) -> str:
        lines = [
            " ".join(filter(None, [f"{one.name} ({one.expects}):", one.text, one.context]))
            for one in self.questions
        ]
        heading = "Not finished. Find out, and add to `answers`"
        return joined([section(heading, lines)]) if lines else str(self.result)


def step(policy: Policy, answers: Sequence[dict[str, Any]] = (), **options: Any) -> InterviewStep:
    interview = Interview(policy, **options)
    for answer in answers:
        if answer.get("none") and answer["value"] is not None:
            raise error("bad-fact", f"the answer to `{shorten(answer['name'])}` has a value, and also `none`")
        interview.answer(answer["name"], NONE if answer.get("none") else answer["value"])
    return InterviewStep(interview.questions(), interview.result())


class QueryResult(Protocol):
    """Its `str()` is for reading."""

    def to_dict(self) -> dict[str, Any]: ...


def result_of(method: str, policy: Policy | None, request: Request, settings: QuerySettings) -> QueryResult:
    """Only `follows` has no policy."""
    options: Request = request | {"timeout": settings.seconds_for(request)}
    try:
        if policy is None:
            return _follows(settings, **options)
        match method:
            case "check":
                return policy.check(**options)
            case "verdict":
                return BareVerdict(policy.verdict(**options), identity(engine_of(policy).model))
            case "decide":
                return policy.decide(**options)
            case "why":
                return policy.why(**options)
            case "select":
                asked = request["claim"], request["vary"], request.get("given")
                return SelectResult("ok", *asked, identity(engine_of(policy).model), policy.select(**options))
            case "solve":
                return policy.solve(**options)
            case "configure":
                return policy.configure(**options)
            case "plan":
                return policy.plan(**options)
            case "suggest":
                return policy.suggest(facts=options.pop("facts", None), **options)
            case "interview":
                return step(policy, **options)
            case _:
                client = _client(settings, "`verify`")
                from asp_policy._verify.api import verify

                return verify(policy, client=client, **options)
    except LimitError as limit:
        model = None if policy is None else engine_of(policy).model
        return undecided(method, model, request, limit.diagnostics[0].message)


def undecided(method: str, model: Model | None, request: Request, reason: str) -> QueryResult:
    """The result of a query that was cut short before it could say anything."""
    if model is None:
        from asp_policy._follows.api import FollowsResult

        return FollowsResult(Verdict.UNDECIDED, reason=reason)
    policy, given = identity(model), request.get("given")
    if method == "verdict":
        return BareVerdict(Verdict.UNDECIDED, policy)
    if method == "select":
        return SelectResult("undecided", request["claim"], request["vary"], given, policy, reason=reason)
    if method in _SEARCHES:
        goal = request.get("goal", request.get("claim"))
        return _SEARCHES[method](status="undecided", policy=policy, goal=goal, given=given, reason=reason)
    if method == "why":
        return WhyResult(request["name"], "undecided", given, policy, reason=reason)
    if method == "verify":
        from asp_policy._verify.api import VerifyResult

        return VerifyResult(Verdict.UNDECIDED, request["question"], request["answer"], policy, reason)
    result = (
        CheckResult(Verdict.UNDECIDED, request["claim"], given, policy, reason=reason)
        if "claim" in request
        else DecideResult("undecided", given, policy, reason=reason)
    )
    return InterviewStep((), InterviewResult(result, finished=False)) if method == "interview" else result


def _follows(
    settings: QuerySettings, constraints: Any = None, instruction: str | None = None, **options: Any
) -> QueryResult:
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


def error_data(problem: PolicyError) -> dict[str, Any]:
    """The one shape of an error. It has no key that a result has, but for `format`."""
    first, diagnostics = problem.diagnostics[0], [one.to_dict() for one in problem.diagnostics]
    described = {"code": first.code, "message": first.message, "diagnostics": diagnostics}
    return {"error": described, "format": FORMAT}
