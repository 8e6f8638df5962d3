"""What `diff` returns, and how it reads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from asp_policy._base.results import Record, Result
from asp_policy._english.text import (
    case_lines,
    counted,
    extent_of,
    joined,
    listed,
    section,
    sentence,
    shown_value,
)
from asp_policy._model.model import AMOUNTS, Model, Type
from asp_policy._model.pairing import cell_types, has_same_table
from asp_policy._model.values import show_members, show_value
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
_TIMES = ("date", "datetime")


@dataclass(frozen=True, slots=True)
class Difference(Record):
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

    _keys = ("output", "facts", "old", "new", "kind", "old_rules", "new_rules", "only_in", "outputs")


@dataclass(frozen=True, slots=True)
class OutputImpact(Record):
    """For an amount, the sum and the ends of new less old, over the changed cases in which both have one."""

    name: str
    changed: int
    total: int | str | None = None
    least: int | str | None = None
    greatest: int | str | None = None


@dataclass(frozen=True, slots=True)
class RuleImpact(Record):
    """An edited rule, or a predicate that no named rule derives, and the cases that change through it."""

    name: str
    changed: int
    old_line: int | None
    new_line: int | None


@dataclass(frozen=True, slots=True)
class CaseImpact(Record):
    """What the change does to the caller's cases."""

    count: int
    changed: int
    unsettled: int  # no change was seen, but something is left open
    refused: int  # by both policies
    outputs: tuple[OutputImpact, ...]
    statuses: tuple[tuple[str, str, int], ...]  # the old, the new, and the number of cases
    rules: tuple[RuleImpact, ...]
    first_changed: tuple[str, ...]
    reason: str | None  # why not all were read


@dataclass(frozen=True, slots=True)
class DiffResult(Result):
    """The answer to `Policy.diff`. It is no verdict, so it is never true: read `equivalent`."""

    equivalent: bool | None
    old_policy: dict[str, str | None]
    new_policy: dict[str, str | None]
    differences: tuple[Difference, ...] = ()
    changes: tuple[DeclarationChange, ...] = ()
    reason: str | None = None  # what was left unsettled
    cases: CaseImpact | None = None

    _keys = ("equivalent", "differences", "changes", "reason", "old_policy", "new_policy", "cases")
    _optional = ("cases",)

    def __str__(self) -> str:
        headline = {
            True: "equivalent: the two policies decide every case alike.",
            False: f"different: {counted(len(self.differences), 'difference')}.",
            None: "undecided: no difference was found, but the policies were not proved equivalent.",
        }[self.equivalent]
        if self.equivalent and "data_version" in self.new_policy:
            headline = f"{headline[:-1]}, with the data as it is now."
        parts = [[headline], section("Declarations that changed", [_change(c) for c in self.changes])]
        parts += [_impact(self.cases)] if self.cases else []
        parts += map(_difference, self.differences)
        return joined([*parts, section("Not settled", [sentence(self.reason)] if self.reason else [])])


def _impact(impact: CaseImpact) -> list[str]:
    lines = []
    for output in impact.outputs:
        ends = f"{output.least}" + f" to {output.greatest}" * (output.least != output.greatest)
        amounts = "" if output.total is None else f", by {ends} each and {output.total} in all"
        lines.append(f"{output.name} changes in {counted(output.changed, 'case')}{amounts}")
    lines += [f"{old} becomes {new} in {counted(count, 'case')}" for old, new, count in impact.statuses]
    for rule in impact.rules:
        place = f"line {rule.new_line}" if rule.new_line else f"old line {rule.old_line}"
        lines.append(f"through {rule.name} ({place}): {counted(rule.changed, 'case')}")
    notes = {
        f"the first to change: {', '.join(impact.first_changed)}": impact.first_changed,
        f"left open, so they may change too: {counted(impact.unsettled, 'case')}": impact.unsettled,
        f"refused by both policies: {counted(impact.refused, 'case')}": impact.refused,
        str(impact.reason): impact.reason,
    }
    lines += [text for text, applies in notes.items() if applies]
    heading = f"Cases that change: {impact.changed:,} of {impact.count:,}"
    return [heading, *(f"  {line}" for line in lines)]


def _change(change: DeclarationChange) -> str:
    subject = f"{change.what} {change.name}" if change.name else "the time zone"
    if change.change == "renamed":
        return f"{change.what} {change.old} is now called {change.new}"
    if change.change == "refilled":
        return f"{subject} has other rows: it had {change.old}, and has {change.new}"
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
        is_same = side == "New" and len(rules) > 1 and rules == item.old_rules
        lines += ["  by the same rules"] if is_same else [f"  {line}" for line in listed(cited)]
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


@dataclass(frozen=True, slots=True)
class DeclarationChange:
    """A declaration that was added, removed or retyped. `old` and `new` spell its type.

    Of one that was renamed, as `convert` does, they are its names.
    """

    what: str  # input, data, output or timezone
    name: str | None
    change: str
    old: str | None
    new: str | None


def changes(old: Model, new: Model) -> Iterator[DeclarationChange]:
    sides = (
        ("input", old.inputs, new.inputs),
        ("data", old.data, new.data),
        ("output", old.outputs, new.outputs),
    )
    for what, before, after in sides:
        for name in {**before, **after}:
            types = [side[name].type if name in side else None for side in (before, after)]
            was, now = (_periods(kind) if kind else {} for kind in types)
            periods = any(was[cell] != now[cell] for cell in was.keys() & now.keys())
            first, second = (_declared_as(kind, periods) if kind else None for kind in types)
            if first != second:
                yield DeclarationChange(what, name, _verb(first, second, "retyped"), first, second)
            elif what == "data" and not has_same_table(name, old, new):
                rows = [counted(len(side.filled.get(name, ())), "row") for side in (old, new)]
                yield DeclarationChange(what, name, "refilled", *rows)
    if old.timezone != new.timezone:
        yield DeclarationChange(
            "timezone", None, _verb(old.timezone, new.timezone, "changed"), old.timezone, new.timezone
        )


def _verb(old: str | None, new: str | None, otherwise: str) -> str:
    return "added" if old is None else "removed" if new is None else otherwise


def _periods(declared: Type) -> dict[tuple[str, str], tuple[int | None, int | None]]:
    return {(cell, t.kind): (t.low, t.high) for cell, t in cell_types(declared).items() if t.kind in _TIMES}


def _declared_as(declared: Type, periods: bool = False) -> str:
    """A type as a policy declares it. Every date has a range, so that is left out unless asked for."""
    if declared.optional:
        return f"optional {_declared_as(replace(declared, optional=False), periods)}"
    if declared.kind == "table":
        columns = (f"{name}: {_declared_as(column, periods)}" for name, column in declared.columns)
        return f"table({', '.join(columns)})"
    if declared.kind in ("enum", "set"):
        return f"{declared.kind}({declared.element or ', '.join(show_members(declared))})"
    name = {"decimal": f"number({declared.scale})", "rational": "number"}.get(declared.kind, declared.kind)
    name = f"money({declared.currency})" if declared.currency else name
    ends = ["" if end is None else show_value(declared, end) for end in (declared.low, declared.high)]
    return f"{name} {'..'.join(ends)}" if any(ends) and (periods or declared.kind in AMOUNTS) else name
