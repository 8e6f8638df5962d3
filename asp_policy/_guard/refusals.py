"""What the agent gets in place of a tool's result."""

from __future__ import annotations

from typing import Any

from asp_policy._base.errors import PolicyError, printable
from asp_policy._english.text import cells, section, shown_value
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.results import CheckResult, questions

_MOST_RULES = 10
_ROLES = ("applies", "constrains", "defeated", "ruled_out")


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
    steps = sorted(result.steps, key=lambda step: _ROLES.index(step.role))
    rules = []
    for step in steps[:_MOST_RULES]:
        rules.append(": ".join(filter(None, (step.rule, cited[step.rule].text))))
        rules += [f"    {detail}" for detail in step.details]
    rules += [f"and {len(steps) - _MOST_RULES} more"] * (len(steps) > _MOST_RULES)
    values = [f"{name} = {shown_value(value)}" for name, value in cells(result.facts)]
    headline = (
        "the policy forbids it." if result.verdict == Verdict.INVALID else "its facts contradict the policy."
    )
    return [headline, *section("Rules", rules), *section("Values", values[:50])]
