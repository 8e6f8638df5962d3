"""What an interview and a replay return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from asp_policy._base.results import FORMAT, plain
from asp_policy._english.text import extent_of, joined, listed, section, sentence, shown_value
from asp_policy._interview.trace import Entry
from asp_policy._model.model import NONE
from asp_policy._model.verdicts import Missing
from asp_policy._queries.results import CheckResult, CitedRule, DecideResult, questions

_WIDEST_VALUE = 12  # a longer one does not widen the column


@dataclass(frozen=True, slots=True)
class InterviewResult:
    """The answers, and what `check` or `decide` makes of them. It is true only if the claim is `valid`."""

    result: CheckResult | DecideResult
    asked: tuple[Entry, ...] = ()
    fired: tuple[CitedRule, ...] = ()
    finished: bool = True  # nothing is left to ask

    def __bool__(self) -> bool:
        return bool(self.result)

    def __str__(self) -> str:
        return joined(self._parts())

    def to_dict(self) -> dict[str, Any]:
        return {
            "asked": [{"name": entry.name, "value": plain(entry.value)} for entry in self.asked],
            "result": plain(self.result),
            "answers": plain(self.asked),
            "fired": plain(self.fired),
            "finished": self.finished,
            "format": FORMAT,
        }

    def _parts(self) -> list[list[str]]:
        result = self.result
        fired = [f"{rule.name}: {rule.text}" if rule.text else rule.name for rule in self.fired]
        parts = [_outcome(result), _answers(self.asked), section("Fired", listed(fired))]
        if isinstance(result, CheckResult):
            if cited := [rule.name for rule in result.rules]:
                parts.append([f"The verdict rests on: {', '.join(listed(cited))}."])
            if assumed := [rule.name for rule in result.rules if rule.kind == "assume"]:
                parts[-1].append(f"The source document does not state: {', '.join(assumed)}.")
            if result.verdict == "open" and not (result.missing or result.reason):
                parts.append(["No further fact would settle it: the policy itself leaves a choice."])
        unknown = {entry.name for entry in self.asked if entry.answer is None}
        lacking = [item for item in result.missing if item.name in unknown]
        others = [item for item in result.missing if item.name not in unknown]
        parts.append(section("Needed, but unknown", questions(lacking)))
        heading = "May matter once those are known" if self.finished and lacking else "Not yet asked"
        return [*parts, section(heading, questions(others))]


@dataclass(frozen=True, slots=True)
class ReplayResult:
    """What a trace's answers give now. It is true only if the claim is `valid`."""

    interview: InterviewResult
    same_policy: bool = True
    differences: tuple[str, ...] = ()  # from what the trace records; none if it is reproduced
    to_ask: tuple[Missing, ...] = ()  # the next question first

    def __bool__(self) -> bool:
        return bool(self.interview)

    def __str__(self) -> str:
        policy = "The policy is the same" if self.same_policy else "The policy has changed"
        differences = section(f"{policy}, and this differs from the trace", listed(list(self.differences)))
        parts = self.interview._parts()
        if self.to_ask:
            parts[-1] = section("To be asked", questions(self.to_ask))
        return joined([*parts, differences or [f"{policy}, and the trace is reproduced."]])

    def to_dict(self) -> dict[str, Any]:
        own = {"same_policy": self.same_policy, "differences": self.differences, "to_ask": self.to_ask}
        return {**self.interview.to_dict(), **plain(own)}


def status_of(result: CheckResult | DecideResult) -> str:
    if isinstance(result, CheckResult):
        return result.verdict.value
    unsettled = not all(output["settled"] for output in result.outputs.values())
    return "open" if result.status == "ok" and unsettled else result.status


def _outcome(result: CheckResult | DecideResult) -> list[str]:
    if isinstance(result, CheckResult):
        given = f", given {result.given}" if result.given else ""
        return [
            f"{result.verdict}: {result.claim}{given}",
            *([sentence(result.reason)] if result.reason else []),
        ]
    lines = [f"{result.status}: {result.reason}"] if result.reason else []
    lines += [f"{name}{extent_of(output)}" for name, output in result.outputs.items()]
    return lines or ["The policy has no outputs."]


def spelt(value: object) -> str:
    if value is None or value is NONE or isinstance(value, bool):
        return {None: "UNKNOWN", NONE: "NONE", True: "YES", False: "NO"}[value]
    return shown_value(value)


def _answers(entries: tuple[Entry, ...]) -> list[str]:
    values = [spelt(entry.answer) for entry in entries]
    width = max((len(value) for value in values if len(value) <= _WIDEST_VALUE), default=3)
    lines = []
    for entry, value in zip(entries, values, strict=True):
        question = f"{entry.question} [{', '.join(filter(None, [entry.name, entry.source]))}]"
        details = [
            " ".join(text.split()) for text in (entry.evidence and f"> {entry.evidence}", entry.note) if text
        ]
        first, more = ("", [question, value]) if len(value) > width else (value, [question])
        more += details
        lines += [f"  {first:{width}}  {more[0]}", *(f"  {'':{width}}    {line}" for line in more[1:])]
    return lines
