"""What `check` and `decide` return, as frozen plain data in a stable order, and how it reads."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from asp_policy._base.errors import LimitError, printable, shorten
from asp_policy._base.limits import Budget
from asp_policy._base.results import Record, Result
from asp_policy._english.text import (
    _more,
    cells,
    counted,
    extent_of,
    joined,
    listed,
    section,
    sentence,
    shown_value,
)
from asp_policy._model.model import Declaration, Facts, Model, Rule
from asp_policy._model.typed import Typed, require_status
from asp_policy._model.verdicts import Missing, Verdict
from asp_policy._reason.engine import Engine
from asp_policy._reason.witnesses import Witness

_Result = TypeVar("_Result")


_MEANINGS = {
    Verdict.VALID: "It holds, however anything left unstated turns out.",
    Verdict.INVALID: "It does not hold, however anything left unstated turns out.",
    Verdict.OPEN: "These facts do not settle it.",
    Verdict.INCONSISTENT: "The facts and the rules contradict each other, so nothing follows from them.",
    Verdict.UNDECIDED: "No verdict was reached.",
}
_HEADINGS = {
    "applies": "Rules that apply",
    "defeated": "Defaults that an exception defeats",
    "ruled_out": "Rules that these facts rule out",
    "constrains": "Rules that it rests on",
}
WHY_DEPTH = 3  # the levels of rules that a worksheet shows, unless told otherwise
_MOST_EXAMPLES = 8
_MOST_RULES = 10  # that are shown in full
_MOST_FACTS = 12  # that are shown one to a line
_MOST_NAMES = 5
_ZERO = re.compile(r"0(\.0+)?")


@dataclass(frozen=True, slots=True)
class CitedRule(Record):
    name: str
    kind: str
    text: str | None
    line: int
    source: str | None = None
    file: str | None = None  # if it is not the policy's main file

    _optional = ("source", "file")


@dataclass(frozen=True, slots=True)
class Step(Record):
    """The part that a cited rule plays, with the values that it met."""

    rule: str
    role: Literal["applies", "defeated", "ruled_out", "constrains"]
    details: tuple[str, ...] = ()
    defeated_by: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Reason(Record):
    """A cited rule that comes close to the claim, and what it finds in the facts that were supplied."""

    rule: str
    details: tuple[str, ...]


@dataclass(frozen=True, slots=True, repr=False)
class CheckResult(Result):
    """The answer to `Policy.check`. It is true only if the verdict is `valid`."""

    verdict: Verdict
    claim: str
    given: str | None
    policy: dict[str, str | None]
    facts: dict[str, Any] = field(default_factory=dict)
    rules: tuple[CitedRule, ...] = ()
    minimal: bool = True
    missing: tuple[Missing, ...] = ()
    holds_when: Witness | None = None
    fails_when: Witness | None = None
    reason: str | None = None
    steps: tuple[Step, ...] = ()
    valid_if: str | None = None
    no_value: tuple[str, ...] = ()  # names that the claim compares, and that have no value
    because: tuple[Reason, ...] = ()
    data: dict[str, list[dict[str, Any]]] | None = None  # the rows that it rests on, if the policy has data

    _optional = ("data",)

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:
        return check_text(self)

    def __repr__(self) -> str:
        rules = names_of("rules", self.rules)
        return summary(self, self.verdict, [self.claim, rules, names_of("missing", self.missing)])


@dataclass(frozen=True, slots=True, repr=False)
class DecideResult(Result, Typed):
    """The answer to `Policy.decide`. It is no verdict, so it is never true: read `status` and `outputs`."""

    status: Literal["ok", "conditional", "inconsistent", "undecided"]
    given: str | None
    policy: dict[str, str | None]
    outputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    missing: tuple[Missing, ...] = ()
    reason: str | None = None

    _keys = ("status", "outputs", "given", "policy", "missing", "reason")

    @property
    def values(self) -> Mapping[str, Any]:
        """The outputs, as Python's own types. Reading one raises unless it is settled and `ok`."""
        require_status(self.status, self.reason, "ok")
        return self._values(self.outputs)

    def __str__(self) -> str:
        return decide_text(self)

    def __repr__(self) -> str:
        outputs = [
            f"{name} = {shown_value(output['value'])}" if output["settled"] else f"{name} is not settled"
            for name, output in self.outputs.items()
        ]
        return summary(self, self.status, outputs)

    def _repr_html_(self) -> str:
        from asp_policy._base.notebook import table_html, text_html

        outputs = [
            (
                name,
                shown_value(output["value"]) if output["settled"] else extent_of(output).removeprefix(" is "),
            )
            for name, output in self.outputs.items()
        ]
        return (
            text_html(f"{self.status}: {self.reason}" if self.reason else self.status)
            + table_html(["output", "value"], outputs)
            + table_html(["still needed", "question"], [(m.name, m.question or "") for m in self.missing])
        )


class _Unfrozen(Result, Typed):
    __slots__ = DecideResult.__slots__


def settled_results(declared: Mapping[str, Declaration]) -> Callable[..., DecideResult]:
    """Makes `ok` results. A frozen class's constructor is slower than a small policy's compiled rules."""

    def settled(given: str | None, policy: dict[str, str | None], outputs: dict[str, Any]) -> DecideResult:
        result: Any = _Unfrozen()
        result.status, result.given, result.policy = "ok", given, policy
        result.outputs, result.missing, result.reason = outputs, (), None
        result._declared = declared
        result.__class__ = DecideResult
        return result  # type: ignore[no-any-return]

    return settled


def summary(result: object, outcome: str, details: Iterable[str | None]) -> str:
    """A result's `repr`: one line, however much it holds."""
    parts = [shorten(detail) for detail in details if detail]
    told = "; ".join([*parts[:_MOST_NAMES], *_more(len(parts) - _MOST_NAMES)])
    return printable(f"<{type(result).__name__} {outcome}{': ' * bool(told)}{told}>")


def names_of(label: str, items: Sequence[CitedRule | Missing]) -> str | None:
    return f"{label} {', '.join(item.name for item in items)}" if items else None


def check_text(result: CheckResult) -> str:
    given = f", given {result.given}" if result.given else ""
    parts = [[f"{result.verdict}: {result.claim}{given}", _MEANINGS[result.verdict]]]
    if result.verdict == Verdict.INCONSISTENT and result.given and not result.rules:
        parts[0][1] = "What is given contradicts the facts or itself, so nothing follows."
    if result.reason:
        parts.append([sentence(result.reason)])
    parts.append([f"{name} has no value here, so no comparison with it holds." for name in result.no_value])
    parts += grounds(result.facts, result.rules, result.steps, result.minimal, result.because)
    rows = [f"{name}: {shown_value(row)}" for name, some in (result.data or {}).items() for row in some]
    parts.append(section("Rows of data that it rests on", listed(rows)))
    if result.verdict == Verdict.OPEN:
        parts += _open(result)
    else:
        parts.append(section("Facts that would allow a verdict", questions(result.missing)))
    return joined(parts)


def grounds(
    facts: dict[str, Any],
    rules: Sequence[CitedRule],
    steps: Sequence[Step],
    minimal: bool,
    because: Sequence[Reason] = (),
) -> list[list[str]]:
    cited = {rule.name: rule for rule in rules}
    lead = [line for reason in because for line in _rule(cited[reason.rule], reason.details)]
    parts = [section("What decides it", lead), section("Facts that decide it", fact_lines(facts))]
    others = [step for step in steps if all(step.rule != reason.rule for reason in because)]
    others.sort(key=lambda step: list(_HEADINGS).index(step.role))
    shown = others if len(steps) <= _MOST_RULES else [] if because else others[:_MOST_RULES]
    for role, heading in _HEADINGS.items():
        alike = (step for step in shown if step.role == role)
        lines = [line for step in alike for line in _rule(cited[step.rule], step.details, step.defeated_by)]
        parts.append(section(f"Other {heading.lower()}" if because else heading, lines))
    if folded := [step.rule for step in others[len(shown) :]]:
        parts.append(
            [f"Folded: {counted(len(folded), 'more rule')} ({_some(folded)}). The JSON has them all."]
        )
    if assumed := [rule.name for rule in rules if rule.kind == "assume"]:
        parts.append([f"This rests on what the source document does not state: {', '.join(assumed)}."])
    if not minimal and (facts or rules):
        parts.append(["All this is enough, but it could not be proved that all of it is needed."])
    return parts


def fact_lines(facts: dict[str, Any]) -> list[str]:
    """Where there are many, a table's row takes one line, and the amounts that are 0 share another."""
    pairs = list(cells(facts))
    if len(pairs) <= _MOST_FACTS:
        return [f"{name} = {shown_value(value)}" for name, value in pairs]
    zeros = [name for name, value in facts.items() if _ZERO.fullmatch(str(value))]
    zeros = zeros if len(zeros) > _MOST_NAMES else []
    lines = []
    for name, value in facts.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            rows = [f"{name}[{at}] = {shown_value(row)}" for at, row in enumerate(value, 1) if row]
            lines += [f"rows of {name} = {len(value)}", *rows[:_MOST_NAMES], *_more(len(rows) - _MOST_NAMES)]
        elif name not in zeros:
            lines.append(f"{name} = {shown_value(value)}")
    return listed(lines) + [f"0 for each of {_some(zeros)}"] * bool(zeros)


def _some(names: list[str]) -> str:
    return " ".join([", ".join(names[:_MOST_NAMES]), *_more(len(names) - _MOST_NAMES)])


def _open(result: CheckResult) -> list[list[str]]:
    parts = [section("Ask next", questions(result.missing[:1]))]
    parts.append(section("These may matter too", questions(result.missing[1:])))
    if not result.missing:
        parts.append(["No further fact would settle it: the policy itself leaves a choice."])
    if result.valid_if:
        parts.append([f"It is valid if {result.valid_if}."])
    if result.holds_when and result.fails_when:
        holds, fails, is_cut = _differences(
            result.holds_when, result.fails_when, [item.name for item in result.missing]
        )
        parts.append(
            [
                f"For example, it holds when {holds},",
                f"and {'fails' if result.fails_when.outputs is not None else 'breaks'} when {fails}.",
                *["Other unknown facts have example values too, which the result's JSON shows."] * is_cut,
            ]
        )
    return parts


def _differences(holds: Witness, fails: Witness, missing: list[str]) -> tuple[str, str, bool]:
    """What differs, then what else was made up and may matter; and whether that is too much to show."""
    sides = [dict(cells(witness.facts)) for witness in (holds, fails)]
    names = [name for name in sides[0] | sides[1] if sides[0].get(name) != sides[1].get(name)]
    if not names and holds.outputs and fails.outputs:
        sides = [holds.outputs, fails.outputs]
        names = [name for name in holds.outputs if holds.outputs[name] != fails.outputs[name]]
    tables = set(missing)
    made_up = [name for name in sides[0] | sides[1] if name.partition("[")[0] in tables]
    names = list(dict.fromkeys(names + missing + made_up))
    first, second = (
        ", ".join([f"{name} = {shown_value(side[name])}" for name in names if name in side][:_MOST_EXAMPLES])
        or "the facts are as given"
        for side in sides
    )
    return first, second, any(sum(name in side for name in names) > _MOST_EXAMPLES for side in sides)


def decide_text(result: DecideResult) -> str:
    parts = [[f"{result.status}: {result.reason}"] if result.reason else []]
    parts.append([f"{name}{extent_of(output)}" for name, output in result.outputs.items()])
    parts.append(section("Still needed", questions(result.missing)))
    return joined(parts) or "The policy has no outputs."


def _rule(rule: CitedRule, details: Sequence[str], defeated_by: Sequence[str] = ()) -> list[str]:
    place = [f"{rule.file}:{rule.line}" if rule.file else f"line {rule.line}", *filter(None, [rule.source])]
    kind = {"assume": ["an assumption"], "domain": ["a limit on cases"]}.get(rule.kind, [])
    lines = [f"{rule.name} ({', '.join(kind + place)})" + (f": {rule.text}" if rule.text else "")]
    by = f"defeated by {', '.join(defeated_by)}: " if defeated_by else ""
    return lines + [f"    {by}{detail}" for detail in details]


def questions(missing: Iterable[Missing]) -> list[str]:
    return listed([f"{item.name}: {item.question}" if item.question else item.name for item in missing])


def cited_rule(model: Model, rule: Rule) -> CitedRule:
    file = None
    if rule.span.file != model.file:
        file = os.path.relpath(rule.span.file, os.path.dirname(model.file) or ".").replace(os.sep, "/")
    return CitedRule(rule.name, rule.kind, rule.text, rule.span.line, rule.source, file)


def with_facts(
    engine: Engine, facts: object, budget: Budget, blank: _Result, query: Callable[[Facts], _Result]
) -> _Result:
    """`blank` is the undecided result, for a limit that is reached while the facts are read."""
    try:
        known = engine.reader.read(facts, budget)
    except LimitError as limit:
        return replace(blank, reason=limit.diagnostics[0].message)  # type: ignore[type-var]
    return query(known)
