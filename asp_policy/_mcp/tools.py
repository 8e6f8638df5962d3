"""What each tool does. One that is no query is a method, with the name and arguments in `tools.toml`."""

from __future__ import annotations

from typing import Any, NamedTuple

from asp_policy import _signoff
from asp_policy._base.errors import error
from asp_policy._base.results import FORMAT
from asp_policy._mcp.clock import Clock
from asp_policy._mcp.describing import description_text, headline
from asp_policy._mcp.shelf import Shelf, is_draft
from asp_policy._policy import Policy, engine_of
from asp_policy._service.arguments import POLICY_QUERIES, QUERIES
from asp_policy._service.describing import description, listing, summary
from asp_policy._service.queries import Result, result_of
from asp_policy._service.settings import QuerySettings


class Reply(NamedTuple):
    data: dict[str, Any]
    text: str


class Call:
    def __init__(self, shelf: Shelf, settings: QuerySettings, clock: Clock) -> None:
        self._shelf, self._settings, self._clock = shelf, settings, clock

    def __call__(self, tool: str, arguments: dict[str, Any]) -> Reply:
        if tool not in QUERIES:
            arguments.pop("timeout", None)  # the clock has it
            return getattr(self, tool)(**arguments)  # type: ignore[no-any-return]
        policy = self._to_judge(arguments.pop("policy", None)) if tool in POLICY_QUERIES else None
        return _reply(result_of(tool, policy, arguments, self._settings), policy)

    def list_policies(self) -> Reply:
        summaries = list(map(_summary, self._shelf.policies()))
        text = "\n".join(map(headline, summaries)) or "There is no policy. Load a draft with `load_draft`."
        return Reply(listing(summaries), text)

    def describe(self, policy: str | None = None) -> Reply:
        data = description(engine_of(found := self._find(policy)).model)
        return _marked(found, data, description_text(data))

    # Writing a policy

    def load_draft(self, text: str, name: str = "policy", language: str = "lp") -> Reply:
        with self._clock.budget() as budget:
            draft, dropped = self._shelf.load(name, text, language, budget, self._settings.compiled)
        data = _summary(draft) | {
            "warnings": [warning.to_dict() for warning in draft.warnings],
            "dropped": dropped,
            "format": FORMAT,
        }
        room = f" `{dropped}` was dropped to make room." if dropped else ""
        return Reply(data, "\n\n".join([f"Loaded as `{draft.name}`.{room}", *map(str, draft.warnings)]))

    def lint(self, policy: str | None = None) -> Reply:
        found = self._find(policy)
        return _reply(found.lint(), found)

    def test(self, cases: str, policy: str | None = None) -> Reply:
        from asp_policy._mcp.cases import run_text

        found = self._find(policy)
        return _reply(run_text(found, cases, self._clock), found)

    def diff(self, new: str, old: str | None = None) -> Reply:
        return _reply(self._find(old).diff(self._find(new)), None)

    # What they share

    def _find(self, name: str | None) -> Policy:
        return self._clock.timing(self._shelf.find(name))

    def _to_judge(self, name: str | None) -> Policy:
        policy = self._find(name)
        if self._settings.require_signoff:
            if is_draft(policy):
                message = f"`{policy.name}` is not signed off, and only policies that are can judge here"
                raise error("signoff", message, advice="try a draft with `lint`, `test` and `diff`")
            _signoff.require_signoff(engine_of(policy).model)  # it may have been withdrawn since the start
        return policy


def _summary(policy: Policy) -> dict[str, Any]:
    return _marked(policy, summary(engine_of(policy).model), "").data


def _reply(result: Result, about: Policy | None) -> Reply:
    return _marked(about, result.to_dict(), str(result))


def _marked(policy: Policy | None, data: dict[str, Any], text: str) -> Reply:
    if policy is None or not is_draft(policy):
        return Reply(data, text)
    return Reply(data | {"draft": True}, f"This is about `{policy.name}`, which is not in force.\n\n{text}")
