"""What each tool does. A method is named after its tool, and takes the arguments in `tools.toml`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from asp_policy._errors import LimitError, error
from asp_policy._interview.api import Interview, InterviewResult
from asp_policy._limits import DEFAULT_MEMORY_MB, DEFAULT_TIMEOUT
from asp_policy._mcp.clock import Clock
from asp_policy._mcp.describing import description, headline, summary
from asp_policy._mcp.shelf import Shelf, is_draft
from asp_policy._policy import Policy
from asp_policy._queries.inquiry import identity
from asp_policy._queries.report import joined, section
from asp_policy._queries.results import FORMAT, CheckResult, DecideResult, Verdict

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

_QUESTION_KEYS = ("name", "text", "kind", "expects", "options", "context", "policy_context", "row")


@dataclass(frozen=True)
class Settings:
    timeout: float = DEFAULT_TIMEOUT
    memory_mb: int = DEFAULT_MEMORY_MB
    compiled: bool = True
    require_signoff: bool = False
    client: Callable[[], ModelClient] | None = None  # a new one for each call, with its own token budget


class Reply(NamedTuple):
    data: dict[str, Any]
    text: str


class Call:
    def __init__(self, shelf: Shelf, settings: Settings, clock: Clock) -> None:
        self._shelf, self._settings, self._clock = shelf, settings, clock

    def list_policies(self) -> Reply:
        models = [policy._engine.model for policy in self._shelf.policies()]
        text = "\n".join(map(headline, models)) or "There is no policy. Load a draft with `load_draft`."
        return Reply({"policies": list(map(summary, models)), "format": FORMAT}, text)

    def describe(self, policy: str | None = None) -> Reply:
        found = self._find(policy)
        data, text = description(found._engine.model)
        return _marked(found, data | {"format": FORMAT}, text)

    # Judging

    def check(self, policy: str | None = None, **case: Any) -> Reply:
        return self._judged(policy, lambda found: found.check(**case))

    def decide(self, policy: str | None = None, **case: Any) -> Reply:
        return self._judged(policy, lambda found: found.decide(**case))

    def solve(self, policy: str | None = None, **case: Any) -> Reply:
        return self._judged(policy, lambda found: found.solve(**case))

    def interview(self, policy: str | None = None, answers: Sequence[Any] = (), **case: Any) -> Reply:
        found = self._to_judge(policy)
        try:
            interview = Interview(found, **case)
            for answer in answers:
                interview.answer(answer["name"], answer["value"])
            questions, result = interview.questions(), interview.result()
        except LimitError as limit:
            questions, result = [], _cut_short(found, case, limit.diagnostics[0].message)
        asked = [{key: getattr(question, key) for key in _QUESTION_KEYS} for question in questions]
        lines = [
            " ".join(filter(None, [f"{one.name} ({one.expects}):", one.text, one.context]))
            for one in questions
        ]
        text = (
            joined([section("Not finished. Find out, and add to `answers`", lines)]) if lines else str(result)
        )
        return _marked(found, {"questions": asked, **result.to_dict()}, text)

    def verify(self, policy: str | None = None, **texts: Any) -> Reply:
        client = self._client("`verify`")
        from asp_policy._verify.api import verify

        return self._judged(policy, lambda found: verify(found, client=client, **texts))

    def follows(
        self, response: str, constraints: Any = None, instruction: str | None = None, full: bool = False
    ) -> Reply:
        from asp_policy._follows.api import Constraints, follows

        if (constraints is None) == (instruction is None):
            raise error("usage", "`follows` needs either `constraints` or `instruction`")
        if instruction is None:
            demands = Constraints.of(constraints)
            judged = any(item.check is None for item in demands._items)
            client = self._client("the judge") if judged and self._settings.client else None
        else:
            client = self._client("splitting an instruction")
            demands = Constraints.from_instruction(instruction, client=client)
        result = follows(demands, response, client=client, full=full, timeout=self._clock.seconds)
        return Reply(result.to_dict(), str(result))

    # Writing a policy

    def load_draft(self, text: str, name: str = "policy", language: str = "lp") -> Reply:
        with self._clock.budget() as budget:
            draft, dropped = self._shelf.load(name, text, language, budget, self._settings.compiled)
        data = summary(draft._engine.model) | {
            "warnings": [warning.to_dict() for warning in draft.warnings],
            "dropped": dropped,
            "format": FORMAT,
        }
        room = f" `{dropped}` was dropped to make room." if dropped else ""
        return Reply(data, "\n\n".join([f"Loaded as `{draft.name}`.{room}", *map(str, draft.warnings)]))

    def lint(self, policy: str | None = None) -> Reply:
        result = (found := self._find(policy)).lint()
        return _marked(found, result.to_dict(), str(result))

    def test(self, cases: str, policy: str | None = None) -> Reply:
        from asp_policy._mcp.cases import run_text

        result = run_text(found := self._find(policy), cases, self._clock)
        return _marked(found, result.to_dict(), str(result))

    def diff(self, new: str, old: str | None = None) -> Reply:
        result = self._find(old).diff(self._find(new))
        return Reply(result.to_dict(), str(result))

    # What they share

    def _find(self, name: str | None) -> Policy:
        return self._clock.timing(self._shelf.find(name))

    def _to_judge(self, name: str | None) -> Policy:
        policy = self._find(name)
        if self._settings.require_signoff and is_draft(policy):
            message = f"`{policy.name}` is not signed off, and this server judges only by policies that are"
            raise error("signoff", message, advice="try a draft with `lint`, `test` and `diff`")
        return policy

    def _judged(self, name: str | None, query: Callable[[Policy], Any]) -> Reply:
        result = query(policy := self._to_judge(name))
        return _marked(policy, result.to_dict(), str(result))

    def _client(self, purpose: str) -> ModelClient:
        if self._settings.client is None:
            message = f"{purpose} needs a language model, and the server was started without one"
            raise error("no-model", message, advice="start it with --model, or with ANTHROPIC_API_KEY set")
        return self._settings.client()


def _marked(policy: Policy, data: dict[str, Any], text: str) -> Reply:
    if not is_draft(policy):
        return Reply(data, text)
    return Reply(data | {"draft": True}, f"This is about `{policy.name}`, which is not in force.\n\n{text}")


def _cut_short(policy: Policy, case: dict[str, Any], reason: str) -> InterviewResult:
    who, given = identity(policy._engine.model), case.get("given")
    if "claim" in case:
        result = CheckResult(Verdict.UNDECIDED, case["claim"], given, who, reason=reason)
        return InterviewResult(result, finished=False)
    return InterviewResult(DecideResult("undecided", given, who, reason=reason), finished=False)
