"""Results as text, for someone who has never seen ASP."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from asp_policy._errors import printable
from asp_policy._queries.results import CheckResult, CitedRule, DecideResult, Missing, Step, Verdict, Witness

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
_MOST_RULED_OUT = 6
_MOST_LISTED = 25
_BARE = re.compile(r"[\w.:+-]+")


def check_text(result: CheckResult) -> str:
    given = f", given {result.given}" if result.given else ""
    parts = [[f"{result.verdict}: {result.claim}{given}", _MEANINGS[result.verdict]]]
    if result.verdict == Verdict.INCONSISTENT and result.given and not result.rules:
        parts[0][1] = "What is given contradicts the facts or itself, so nothing follows."
    if result.reason:
        parts.append([sentence(result.reason)])
    parts.append([f"{name} has no value here, so no comparison with it holds." for name in result.no_value])
    parts += grounds(result.facts, result.rules, result.steps, result.minimal)
    if result.verdict == Verdict.OPEN:
        parts += _open(result)
    else:
        parts.append(section("Facts that would allow a verdict", questions(result.missing)))
    return joined(parts)


def grounds(
    facts: dict[str, Any], rules: Sequence[CitedRule], steps: Sequence[Step], minimal: bool
) -> list[list[str]]:
    parts = [
        section(
            "Facts that decide it",
            listed([f"{name} = {shown_value(value)}" for name, value in cells(facts)]),
        )
    ]
    cited = {rule.name: rule for rule in rules}
    for role, heading in _HEADINGS.items():
        alike = [step for step in steps if step.role == role]
        shown = alike[: _MOST_RULED_OUT if role == "ruled_out" else 2 * _MOST_LISTED]
        lines = [line for step in shown for line in _rule(cited[step.rule], step)]
        parts.append(section(heading, lines + _more(len(alike) - len(shown))))
    if assumed := [rule.name for rule in rules if rule.kind == "assume"]:
        parts.append([f"This rests on what the source document does not state: {', '.join(assumed)}."])
    if not minimal and (facts or rules):
        parts.append(["All this is enough, but it could not be proved that all of it is needed."])
    return parts


def _open(result: CheckResult) -> list[list[str]]:
    parts = [section("Ask next", questions(result.missing[:1]))]
    parts.append(section("These may matter too", questions(result.missing[1:])))
    if not result.missing:
        parts.append(["No further fact would settle it: the policy itself leaves a choice."])
    if result.valid_if:
        parts.append([f"It is valid if {result.valid_if}."])
    if result.holds_when and result.fails_when:
        holds, fails = _differences(
            result.holds_when, result.fails_when, [item.name for item in result.missing]
        )
        parts.append(
            [
                f"For example, it holds when {holds},",
                f"and {'fails' if result.fails_when.outputs is not None else 'breaks'} when {fails}.",
            ]
        )
    return parts


def _differences(holds: Witness, fails: Witness, missing: list[str]) -> tuple[str, str]:
    sides = [dict(cells(witness.facts)) for witness in (holds, fails)]
    names = [name for name in sides[0] | sides[1] if sides[0].get(name) != sides[1].get(name)]
    if not names and holds.outputs and fails.outputs:
        sides = [holds.outputs, fails.outputs]
        names = [name for name in holds.outputs if holds.outputs[name] != fails.outputs[name]]
    names = list(dict.fromkeys(names + missing))
    first, second = (
        ", ".join([f"{name} = {shown_value(side[name])}" for name in names if name in side][:8])
        or "the facts are as given"
        for side in sides
    )
    return first, second


def decide_text(result: DecideResult) -> str:
    parts = [[f"{result.status}: {result.reason}"] if result.reason else []]
    parts.append([f"{name}{extent_of(output)}" for name, output in result.outputs.items()])
    parts.append(section("Still needed", questions(result.missing)))
    return joined(parts) or "The policy has no outputs."


def extent_of(output: dict[str, Any]) -> str:
    if output["settled"]:
        return f" = {shown_value(output['value'])}"
    more = ", among others" if output.get("more") else ""
    if "certain" in output:
        others = [item for item in output["possible"] if item not in output["certain"][:1000]]
        extent = f"it may have {shown_value(others)}{more}"
        extent = f"it has {shown_value(output['certain'])}, and {extent[3:]}" if output["certain"] else extent
    elif "possible" in output:
        extent = " or ".join(map(shown_value, output["possible"])) + more
    elif "min" in output:
        ends = [
            f"at {end} {output[key]}"
            for end, key in (("least", "min"), ("most", "max"))
            if output[key] is not None
        ]
        extent = (" and ".join(ends) or "any number") + (", or no value" if output["may_be_null"] else "")
    else:
        return " is not settled"
    names = [item["name"] for item in output["missing"]]
    return f" is not settled: {extent}" + (
        f" (needs {', '.join(names[:5] + _more(len(names) - 5))})" if names else ""
    )


def _rule(rule: CitedRule, step: Step) -> list[str]:
    place = [f"{rule.file}:{rule.line}" if rule.file else f"line {rule.line}", *filter(None, [rule.source])]
    kind = {"assume": ["an assumption"], "domain": ["a limit on cases"]}.get(rule.kind, [])
    lines = [f"{rule.name} ({', '.join(kind + place)})" + (f": {rule.text}" if rule.text else "")]
    by = f"defeated by {', '.join(step.defeated_by)}: " if step.defeated_by else ""
    return lines + [f"    {by}{detail}" for detail in step.details]


def cells(facts: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in facts.items():
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            yield name, value
            continue
        yield f"rows of {name}", len(value)
        for number, row in enumerate(value, 1):
            yield from ((f"{name}[{number}].{column}", cell) for column, cell in row.items())


def shown_value(value: Any) -> str:
    if isinstance(value, list):
        items = [shown_value(item) for item in value[:_MOST_LISTED]] + _more(len(value) - _MOST_LISTED)
        return f"[{', '.join(items)}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {shown_value(cell)}" for key, cell in value.items()) + "}"
    if value is None:
        return "no value"
    return (
        value if isinstance(value, str) and _BARE.fullmatch(value) else json.dumps(value, ensure_ascii=False)
    )


def questions(missing: Iterable[Missing]) -> list[str]:
    return listed([f"{item.name}: {item.question}" if item.question else item.name for item in missing])


def listed(lines: list[str]) -> list[str]:
    return lines[:_MOST_LISTED] + _more(len(lines) - _MOST_LISTED)


def _more(count: int) -> list[str]:
    return [f"and {count} more"] if count > 0 else []


def section(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}:", *(f"  {line}" for line in lines)] if lines else []


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def joined(parts: list[list[str]]) -> str:
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines)
