"""One call of a sync or an async tool: its lookups, its verdict, and the refusal that may take its place."""

from __future__ import annotations

import asyncio
import inspect
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any

from asp_policy._base.errors import PolicyError, error, printable
from asp_policy._base.limits import Budget
from asp_policy._english.text import section
from asp_policy._guard.blame import against_all_facts
from asp_policy._guard.tools import Conversation, Lookup, PastCall, Tool, ToolCall, copied, is_async
from asp_policy._log.api import DecisionLog
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy
from asp_policy._queries.results import CheckResult, fact_lines, questions

_TIED_TO_A_THREAD = (
    "lookups run in other threads: connect within the lookup, or give `Guard` `same_thread=True`"
)

# The guard for which the current thread or task is looking something up.
LOOKING_FOR: ContextVar[object] = ContextVar("looking_for", default=None)

_MOST_RULES = 10
_ROLES = ("applies", "constrains", "defeated", "ruled_out")


@dataclass(frozen=True)
class GuardSettings:
    policy: Policy
    log: DecisionLog | None
    log_only: bool
    seconds: float
    lookups_apart: bool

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


class GuardedCall:
    def __init__(
        self, settings: GuardSettings, tool: Tool, conversation: Conversation, arguments: dict[str, Any]
    ):
        self._settings = settings
        self._tool = tool
        self._conversation = conversation
        self._given = arguments  # which the tool gets, and which its caller can still change
        self._arguments = copied(arguments)
        self._budget = Budget(settings.seconds)
        self._number: int | None = None  # in the history, once it is admitted
        self._refusal: Refusal | None = None
        self._abandoned = False

    def decide(self) -> Refusal | None:
        """None lets the tool run."""
        with self._withdrawn_if_stopped():
            while True:
                call = ToolCall(self._tool.name, self._arguments, self._conversation)
                found = look_up(self._tool.lookups, call, self._budget, self._settings.lookups_apart)
                if self._settle(call, found):
                    return self._last_look()

    async def decide_async(self) -> Refusal | None:
        lookups, apart = self._tool.lookups, self._settings.lookups_apart
        with self._withdrawn_if_stopped():
            while True:
                call = ToolCall(self._tool.name, self._arguments, self._conversation)
                found = await look_up_async(lookups, call, self._budget, apart)
                if await asyncio.to_thread(self._settle, call, found):
                    return self._last_look()

    @contextmanager
    def running(self) -> Iterator[list[Any]]:
        """Goes around the tool, whose result is put in the list."""
        assert self._number is not None and self._refusal is None
        results: list[Any] = []
        try:
            yield results
        finally:
            self._conversation._finish(self._number, "done" if results else "failed", *results or [None])

    @contextmanager
    def _withdrawn_if_stopped(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._abandoned = True  # a thread may still be judging it
            self._withdraw()
            raise

    def _withdraw(self) -> None:
        if self._number is not None:
            self._conversation._withdraw(self._number)

    def _last_look(self) -> Refusal | None:
        enforced = self._tool.claim is not None and not self._settings.log_only
        if self._refusal is None and enforced and self._given != self._arguments:
            self._withdraw()
            problem = error("arguments", "the arguments were changed while the call was being judged")
            return self._settings.refuse(self._tool.name, problem)
        return self._refusal

    def _admit(self, seen: int | None) -> None:
        self._number = self._conversation._admit(PastCall(self._tool.name, copied(self._arguments)), seen)
        if self._abandoned:
            self._withdraw()

    def _settle(self, call: ToolCall, found: list[object] | Exception) -> bool:
        """False if the history moved on meanwhile, so that the call must be judged again."""
        tool, settings = self._tool, self._settings
        if tool.claim is None:
            self._admit(None)
            return True
        facts, outcome = self._judged(tool.claim, call, found)
        is_result = isinstance(outcome, CheckResult)
        if settings.log_only or (is_result and outcome):
            self._admit(call._seen[0] if call._seen and is_result else None)
            if self._number is None:
                return False
        if settings.log is not None and is_result and outcome:  # now it is sure to be stored
            outcome = self._checked(tool.claim, facts)
            if not (settings.log_only or (isinstance(outcome, CheckResult) and outcome)):
                self._withdraw()
                self._number = None
        request = {"claim": tool.claim, "facts": facts, "tool": tool.name, "arguments": self._arguments}
        try:
            method = "refuse" if facts is None else "check"
            id = settings.record(method, request | {"enforced": not settings.log_only}, outcome)
        except PolicyError as unwritten:
            self._withdraw()
            self._refusal = refusal(tool.name, unwritten)
        else:
            self._refusal = self._refused(facts, outcome, id) if self._number is None else None
        return True

    def _judged(
        self, claim: str, call: ToolCall, found: list[object] | Exception
    ) -> tuple[Mapping[str, object] | None, CheckResult | PolicyError]:
        """A `valid` result has no explanation yet, since only a log would read one."""
        policy = self._settings.policy
        try:
            if isinstance(found, Exception):
                raise found
            facts, overruled = self._tool.facts_of(self._arguments, call, found, policy)
            self._budget.check()
        except Exception as failure:
            return None, _as_error(failure, "finding the facts")
        try:
            verdict = policy.verdict(claim, facts, None, self._seconds())
        except PolicyError as problem:
            return facts, problem
        result = CheckResult(verdict, claim, None, {}) if verdict else self._checked(claim, facts)
        if isinstance(result, CheckResult) and result and overruled:
            # The tool would act on a value that was not judged.
            return None, error("arguments", f"the arguments contradict what is known of `{overruled[0]}`")
        return facts, result

    def _checked(self, claim: str, facts: object) -> CheckResult | PolicyError:
        try:
            return self._settings.policy.check(claim, facts, timeout=self._seconds())
        except PolicyError as problem:
            return problem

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


def _as_error(failure: Exception, doing: str) -> PolicyError:
    """The agent is told only the kind of an exception, whose message may hold what it should not see."""
    if isinstance(failure, PolicyError):
        return failure
    # sqlite3, Django and others refuse a connection that another thread made, and each says so in words.
    advice = _TIED_TO_A_THREAD if re.search(r"(same|different) thread", str(failure)) else None
    problem = error("lookup", f"{doing} failed with {type(failure).__name__}", advice=advice)
    problem.__cause__ = failure
    return problem


def look_up(lookups: Sequence[Lookup], call: ToolCall, budget: Budget, apart: bool) -> list[Any] | Exception:
    """`apart` runs each in a thread, which can be left behind. A connection may be tied to the caller's."""
    try:
        with _looking(call):
            return [
                _now(_started(lookup, call).result(_wait(budget)) if apart else lookup(call))
                for lookup in lookups
            ]
    except Exception as failure:
        return failure if budget.remaining() > 0 else budget.out_of_time()


async def look_up_async(
    lookups: Sequence[Lookup], call: ToolCall, budget: Budget, apart: bool
) -> list[Any] | Exception:
    async def one(lookup: Lookup) -> Any:
        if apart and not is_async(lookup):
            return await awaited(await asyncio.wrap_future(_started(lookup, call)))
        return await awaited(lookup(call))

    try:
        with _looking(call):
            async with asyncio.timeout(budget.remaining()):
                return [await one(lookup) for lookup in lookups]
    except Exception as failure:
        return failure if budget.remaining() > 0 else budget.out_of_time()


async def awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


@contextmanager
def _looking(call: ToolCall) -> Iterator[None]:
    token = LOOKING_FOR.set(call._conversation._guard)
    try:
        yield
    finally:
        LOOKING_FOR.reset(token)


def _wait(budget: Budget) -> float:
    return min(budget.remaining(), threading.TIMEOUT_MAX)


def _started(lookup: Lookup, call: ToolCall) -> Future[Any]:
    """Not in a pool, which lookups that hang would fill, and which Python waits for as it exits."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(lookup(call))
        except BaseException as failure:
            future.set_exception(failure)

    threading.Thread(target=copy_context().run, args=[run], name="asppolicy-lookup", daemon=True).start()
    return future


def _now(value: Any) -> Any:
    if inspect.iscoroutine(value):
        value.close()
        raise error("lookup", "an async lookup needs an async tool, or `acall`")
    return value


class Refusal(str):
    """Text that tells the agent why its call was not run. It is never true."""

    verdict: str  # or `error`
    result: CheckResult | None
    error: PolicyError | None
    id: str | None  # in the decision log

    def __bool__(self) -> bool:
        return False

    def __reduce__(self) -> tuple[Any, ...]:
        return Refusal, (str.__str__(self),), self.__dict__


def refusal(tool: str, outcome: CheckResult | PolicyError, id: str | None = None) -> Refusal:
    if isinstance(outcome, PolicyError):
        lines = ["the call could not be checked."]
        lines += [f"  {d.message}{f' ({d.advice})' if d.advice else ''}" for d in outcome.diagnostics[:5]]
    else:
        lines = _explained(outcome)
    refused = Refusal("\n".join(map(printable, [f"`{tool[:100]}` was not run: {lines[0]}", *lines[1:]])))
    refused.result, refused.error = (None, outcome) if isinstance(outcome, PolicyError) else (outcome, None)
    refused.verdict = "error" if isinstance(outcome, PolicyError) else outcome.verdict.value
    refused.id = id
    return refused


def _explained(result: CheckResult) -> list[str]:
    if result.verdict in (Verdict.OPEN, Verdict.UNDECIDED):
        headline = "more must be known first." if result.missing else "the policy does not settle it."
        reason = [f"  {result.reason}"] if result.reason else []
        needed = [f"It is allowed if {result.valid_if}."] if result.valid_if else []
        return [headline, *reason, *section("Find out", questions(result.missing)), *needed]
    cited = {rule.name: rule for rule in result.rules}
    steps = result.because or sorted(result.steps, key=lambda step: _ROLES.index(step.role))
    rules = []
    for step in steps[:_MOST_RULES]:
        rules.append(": ".join(filter(None, (step.rule, cited[step.rule].text))))
        rules += [f"    {detail}" for detail in step.details]
    rules += [f"and {len(steps) - _MOST_RULES} more"] * (len(steps) > _MOST_RULES)
    headline = (
        "the policy forbids it." if result.verdict == Verdict.INVALID else "its facts contradict the policy."
    )
    return [headline, *section("Rules", rules), *section("Values", fact_lines(result.facts))]
