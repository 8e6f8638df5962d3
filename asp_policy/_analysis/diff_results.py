"""What `diff` returns, and how it reads."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Any

from asp_policy._analysis.interfaces import Change
from asp_policy._analysis.prose import case_lines, counted
from asp_policy._base.results import FORMAT
from asp_policy._english.text import extent_of, joined, listed, section, sentence, shown_value
from asp_policy._queries.results import CitedRule

_HEADINGS = {
    "value": "`{}` differs",
    "added": "`{}` is a new output",
    "removed": "`{}` is no longer an output",
    "retyped": "`{}` is now another kind of value",
    "scope": "They do not take the same cases",
    "breaking": "They do not break on the same cases",
    "combination": "They do not allow the same outputs together",
    "cost": "They do not put the same cost on a result",
}
_STATUSES = {
    "ok": "it gets a result",
    "rejected": "a fact is not of its declared type",
    "excluded": "it cannot occur",
    "conflict": "the rules contradict each other",
    "fault": "a rule is at fault",
    "partly faulty": "some choices put a rule at fault",
}


@dataclass(frozen=True, slots=True)
class Difference:
    """Where a policy leaves a choice, `outputs` are values that the side `only_in` allows, or prefers."""

    kind: str
    output: str | None
    facts: dict[str, Any]
    old: Any
    new: Any
    old_rules: tuple[CitedRule, ...] = ()
    new_rules: tuple[CitedRule, ...] = ()
    only_in: str | None = None
    outputs: dict[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "output": self.output,
            "facts": deepcopy(self.facts),
            "old": deepcopy(self.old),
            "new": deepcopy(self.new),
            "kind": self.kind,
            "old_rules": [rule.to_dict() for rule in self.old_rules],
            "new_rules": [rule.to_dict() for rule in self.new_rules],
            "only_in": self.only_in,
            "outputs": deepcopy(self.outputs),
        }


@dataclass(frozen=True, slots=True)
class DiffResult:
    """The answer to `Policy.diff`. It is no verdict, so it is never true: read `equivalent`."""

    equivalent: bool | None
    old_policy: dict[str, str | None]
    new_policy: dict[str, str | None]
    differences: tuple[Difference, ...] = ()
    changes: tuple[Change, ...] = ()
    reason: str | None = None  # what was left unsettled

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        headline = {
            True: "equivalent: the two policies decide every case alike.",
            False: f"different: {counted(len(self.differences), 'difference')}.",
            None: "undecided: no difference was found, but the policies were not proved equivalent.",
        }[self.equivalent]
        parts = [[headline], section("Declarations that changed", [_change(c) for c in self.changes])]
        parts += map(_difference, self.differences)
        return joined([*parts, section("Not settled", [sentence(self.reason)] if self.reason else [])])

    def to_dict(self) -> dict[str, Any]:
        return {
            "equivalent": self.equivalent,
            "differences": [difference.to_dict() for difference in self.differences],
            "changes": [asdict(change) for change in self.changes],
            "reason": self.reason,
            "old_policy": dict(self.old_policy),
            "new_policy": dict(self.new_policy),
            "format": FORMAT,
        }


def _change(change: Change) -> str:
    subject = f"{change.what} {change.name}" if change.name else "the time zone"
    if change.change == "renamed":
        return f"{change.what} {change.old} is now called {change.new}"
    if change.old and change.new:
        return f"{subject} was {change.old}, and is now {change.new}"
    return f"{subject} was {change.change}: {change.old or change.new}"


def _difference(item: Difference) -> list[str]:
    lines = section("In this case", case_lines(item.facts))
    if item.outputs:
        lead = "With these outputs" if item.kind != "value" else f"Only the {item.only_in} policy allows"
        lines += section(lead, [f"{name} = {shown_value(value)}" for name, value in item.outputs.items()])
    for side, value, rules in ("Old", item.old, item.old_rules), ("New", item.new, item.new_rules):
        lines.append(f"{side}: {_outcome(item, side, value)}")
        cited = [f"{r.name} ({r.file or 'line'} {r.line})" + (f": {r.text}" if r.text else "") for r in rules]
        lines += [f"  {line}" for line in listed(cited)]
    return section(_HEADINGS[item.kind].format(item.output), lines)


def _outcome(item: Difference, side: str, value: Any) -> str:
    if item.kind in ("scope", "breaking"):
        return _STATUSES[value]
    if item.kind == "cost" and value == "undefined":
        return "a preference is at fault, so there is no cost"
    if item.output is None:
        return f"the least cost is {shown_value(value)}" if item.kind == "cost" else str(value)
    if (item.kind, side) in (("added", "Old"), ("removed", "New")):
        return "there is no such output"
    settled = {"settled": True, "value": value}
    return item.output + extent_of(
        {"settled": False, "missing": [], **value} if isinstance(value, dict) else settled
    )
