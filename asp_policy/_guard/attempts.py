"""One call, from its arguments to running it or refusing. The same steps serve sync and async tools."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from asp_policy._errors import PolicyError, error
from asp_policy._guard.blame import against_all_facts
from asp_policy._guard.conversations import Conversation, PastCall, ToolCall, copied
from asp_policy._guard.refusals import Refusal, refusal
from asp_policy._guard.tools import Tool
from asp_policy._limits import Budget
from asp_policy._log.api import DecisionLog
from asp_policy._policy import Policy
from asp_policy._queries.results import CheckResult


@dataclass(frozen=True)
class Settings:
    policy: Policy
    log: DecisionLog | None
    log_only: bool
    seconds: float

    def refuse(self, tool: str, problem: PolicyError) -> Refusal:
        """For a call that cannot run in any mode."""
        try:
            return refusal(tool, problem, self.record("refuse", {"tool": tool, "enforced": True}, problem))
        except PolicyError as unwritten:
            return refusal(tool, PolicyError(*problem.diagnostics, *unwritten.diagnostics))

    def record(
        self, method: str, request: dict[str, object], outcome: CheckResult | PolicyError
    ) -> str | None:
        if self.log is None:
            return None
        try:
            data = outcome if isinstance(outcome, PolicyError) else outcome.to_dict()
            return self.log._record(self.policy, method, request, data, "guard").id
        except Exception as failure:
            raise _as_error(failure, "writing the decision log") from failure


class Attempt:
    def __init__(self, settings: Settings, tool: Tool, conversation: Conversation, arguments: dict[str, Any]):
        self._settings = settings
        self._tool = tool
        self._conversation = conversation
        self._arguments = arguments
        self._budget = Budget(settings.seconds)
        self._number: int | None = None  # in the history, once it is admitted
        self._refusal: Refusal | None = None

    def decide(self) -> Refusal | None:
        """None lets the tool run."""
        while True:
            call = ToolCall(self._tool.name, self._arguments, self._conversation)
            try:
                found: list[object] | Exception = [_now(lookup(call)) for lookup in self._tool.lookups]
            except Exception as failure:
                found = failure
            if self._settle(call, found):
                return self._refusal

    async def decide_async(self) -> Refusal | None:
        while True:
            call = ToolCall(self._tool.name, self._arguments, self._conversation)
            try:
                async with asyncio.timeout(self._budget.remaining()):
                    found: list[object] | Exception = [
                        await awaited(each(call)) for each in self._tool.lookups
                    ]
            except Exception as failure:
                found = failure if self._budget.remaining() > 0 else self._budget.out_of_time()
            if await asyncio.to_thread(self._settle, call, found):
                return self._refusal

    @contextmanager
    def running(self) -> Iterator[list[Any]]:
        """Goes around the tool, whose result is put in the list."""
        assert self._number is not None and self._refusal is None
        results: list[Any] = []
        try:
            yield results
        finally:
            self._conversation._finish(self._number, "done" if results else "failed", *results or [None])

    def _settle(self, call: ToolCall, found: list[object] | Exception) -> bool:
        """False if the history moved on meanwhile, so that the call must be judged again."""
        tool, settings = self._tool, self._settings
        past = PastCall(tool.name, copied(self._arguments))
        if tool.claim is None:
            self._number = self._conversation._admit(past, None)
            return True
        facts, outcome = self._judged(tool.claim, found)
        is_result = isinstance(outcome, CheckResult)
        if settings.log_only or (is_result and outcome):
            seen = call._seen[0] if call._seen and is_result else None
            self._number = self._conversation._admit(past, seen)
            if self._number is None:
                return False
        request = {"claim": tool.claim, "facts": facts, "tool": tool.name, "arguments": self._arguments}
        try:
            method = "refuse" if facts is None else "check"
            id = settings.record(method, request | {"enforced": not settings.log_only}, outcome)
        except PolicyError as unwritten:
            if self._number is not None:
                self._conversation._withdraw(self._number)
            self._refusal = refusal(tool.name, unwritten)
        else:
            self._refusal = self._refused(facts, outcome, id) if self._number is None else None
        return True

    def _judged(
        self, claim: str, found: list[object] | Exception
    ) -> tuple[Mapping[str, object] | None, CheckResult | PolicyError]:
        try:
            if isinstance(found, Exception):
                raise found
            facts = self._tool.facts_of(self._arguments, [dict(self._conversation.facts), *found])
            self._budget.check()
        except Exception as failure:
            return None, _as_error(failure, "finding the facts")
        policy = self._settings.policy
        try:
            if self._settings.log is None and (
                verdict := policy.verdict(claim, facts, None, self._seconds())
            ):
                return facts, CheckResult(verdict, claim, None, {})  # nobody would read its explanation
            return facts, policy.check(claim, facts, timeout=self._seconds())
        except PolicyError as problem:
            return facts, problem

    def _seconds(self) -> float:
        return max(self._budget.remaining(), 1e-9)

    def _refused(self, facts: object, outcome: CheckResult | PolicyError, id: str | None) -> Refusal:
        told = outcome
        if isinstance(outcome, CheckResult):
            with suppress(Exception):  # the call is refused either way
                told = against_all_facts(self._settings.policy, outcome, facts, self._seconds())
        refused = refusal(self._tool.name, told, id)
        refused.result = outcome if isinstance(outcome, CheckResult) else None
        return refused


async def awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def _now(value: Any) -> Any:
    if inspect.iscoroutine(value):
        value.close()
        raise error("lookup", "an async lookup needs an async tool, or `acall`")
    return value


def _as_error(failure: Exception, doing: str) -> PolicyError:
    """The agent is told only the kind of an exception, whose message may hold what it should not see."""
    if isinstance(failure, PolicyError):
        return failure
    problem = error("lookup", f"{doing} failed with {type(failure).__name__}")
    problem.__cause__ = failure
    return problem
