"""Which parts of a response a constraint is about."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._follows import json_values, measures, prose
from asp_policy._follows.measures import Outcome, Unknown, counted, excerpt

UNITS = {
    "paragraph": (prose.paragraphs, measures.PARAGRAPHS),
    "sentence": (prose.sentences, measures.SENTENCES),
    "line": (prose.lines, measures.LINES),
    "bullet": (prose.bullets, measures.BULLETS),
}
_MOST_STEPS = 30


class Step(NamedTuple):
    """One of `UNITS`, or `json` to read the text as JSON, or `member` to go into a JSON value."""

    unit: str
    which: str | int | None = None  # a unit's counts from 1, or from -1 backwards; None is all of them
    quantifier: str | None = None  # `each` or `any`, where it selects all


Scope = tuple[Step, ...]


def parse_scope(parts: Sequence[str]) -> Scope:
    scope = tuple(step for part in parts for step in _steps(part.strip()))
    if len(scope) > _MOST_STEPS:
        raise error("bad-scope", f"a scope has at most {_MOST_STEPS} steps")
    return scope


def _steps(text: str) -> list[Step]:
    if path := re.fullmatch(r"(?s)(?:(each|any) +)?(\$.*)", text):
        members = json_values.parse_path(path[2])
        if path[1] and None not in members:
            raise error("bad-scope", f"`{path[1]}` needs a path with [*], not {excerpt(path[2])}")
        return [
            Step("json"),
            *(Step("member", at, (path[1] or "each") if at is None else None) for at in members),
        ]
    units, text = "|".join(UNITS), " ".join(text.lower().split())
    if text == "text":
        return []
    if named := re.fullmatch(rf"(each|any|first|last) ({units})", text):
        index = {"first": 1, "last": -1}.get(named[1])
        return [Step(named[2], index, None if index else named[1])]
    if numbered := re.fullmatch(rf"({units}) (-?[1-9][0-9]{{0,8}})", text):
        return [Step(numbered[1], int(numbered[2]))]
    advice = (
        "write `paragraph 2` (counted from 1), `first line`, `last sentence`, `each bullet`, `any line`, "
        "`$.key` or `text`, or a list of these, outermost first"
    )
    raise error("bad-scope", f"{excerpt(text)} is not a scope", advice=advice)


def within(scope: Scope, text: str, test: Callable[[str], Outcome], budget: Budget) -> Outcome:
    """The outcome over the parts selected. It is `absent`, never true, if there is nothing to test."""
    return _Walk(test, budget).visit(scope, text, "", False)


class _Walk(NamedTuple):
    test: Callable[[str], Outcome]
    budget: Budget

    def visit(self, scope: Scope, part: Any, place: str, is_value: bool) -> Outcome:
        self.budget.check()
        if scope and scope[0].unit == "member":
            members = json_values.children(part, scope[0].which)
            named = ((place + name, value) for name, value in members)
            missing = f"there is no {place}{json_values.spelt(scope[0].which)}"
            return self._over(scope, named, True) or Outcome(False, missing, absent=True)
        text = json_values.Selected.of(part) if is_value else part
        prefix = f"{place}: " if place else ""
        if not scope:
            outcome = self.test(text)
            return Outcome(outcome.holds, prefix + outcome.detail)
        step, outer = scope[0], f"{place}, " if place else ""
        if step.unit == "json":
            try:
                return self.visit(scope[1:], json_values.parse(text, allow_fence=True), f"{outer}$", True)
            except json_values.NotJson as problem:
                return Outcome(False, f"{place or 'the response'} {problem}", absent=True)
            except Unknown as reason:
                return Outcome(None, f"{prefix}{reason}")
        split, count = UNITS[step.unit]
        named = ((f"{outer}{step.unit} {at}", piece) for at, piece in _chosen(split(text), step.which))
        if found := self._over(scope, named, False):
            return found
        wanted = step.unit if step.which in (None, -1) else f"{step.unit} {step.which}"
        has = count.read(text, self.budget).detail
        return Outcome(False, f"there is no {wanted}: {place or 'the response'} has {has}", absent=True)

    def _over(self, scope: Scope, parts: Iterable[tuple[str, Any]], are_values: bool) -> Outcome | None:
        """One part can settle it. Failing that, so does a part that is unknown, then one that is absent."""
        settling = scope[0].quantifier == "any"
        weakest, seen = None, 0
        for place, part in parts:
            outcome = self.visit(scope[1:], part, place, are_values)
            if outcome.holds is settling and not outcome.absent:
                return outcome
            if weakest is None or _doubt(outcome) > _doubt(weakest):
                weakest = outcome
            seen += 1
        if weakest is None or _doubt(weakest) or seen == 1:
            return weakest
        noun = "value{s}" if are_values else scope[0].unit + "{s}"
        summary = f"{'none of' if settling else 'all'} {counted(seen, noun).detail}"
        return weakest._replace(detail=f"{summary} ({weakest.detail})")


def _doubt(outcome: Outcome) -> int:
    return 2 if outcome.holds is None else outcome.absent


def _chosen(pieces: Iterator[str], index: str | int | None) -> Iterable[tuple[int, str]]:
    numbered = enumerate(pieces, 1)
    if not isinstance(index, int):
        return numbered
    if index > 0:
        return next(([pair] for pair in numbered if pair[0] == index), [])
    return list(numbered)[index : index + 1 or None]
