"""The results of `solve`, `plan`, `configure` and `suggest` as text."""

from __future__ import annotations

from typing import Any

from asp_policy._queries.report import (
    cells,
    extent_of,
    grounds,
    joined,
    questions,
    section,
    sentence,
    shown_value,
)
from asp_policy._queries.solutions import (
    ConfigureResult,
    PlanResult,
    Solution,
    SolveResult,
    SuggestResult,
    _Search,
)

_MEANINGS = {
    "feasible": "This is the best that was found; a better one, or another as good, may exist.",
    "infeasible": "Nothing meets all the rules.",
    "incomplete": "It depends on facts that are not given, and the solver makes none up.",
    "undecided": "No answer was reached.",
}


def search_text(result: _Search) -> str:
    heading = ", given ".join(filter(None, [result.goal, result.given]))
    parts = [[f"{result.status}: {heading}" if result.goal else result.status]]
    if isinstance(result, SuggestResult) and result.status == "infeasible":
        parts[0].append("No change to those facts makes it valid.")
    elif result.status in _MEANINGS:
        parts[0].append(_MEANINGS[result.status])
    parts.append([sentence(result.reason)] if result.reason else [])
    if isinstance(result, SolveResult):
        for number, solution in enumerate(result.solutions, 1):
            title = f"Solution {number}" if len(result.solutions) > 1 else "Solution"
            parts.append(section(title + _cost(solution), _solution(solution, result.varied)))
    elif isinstance(result, PlanResult) and result.solution:
        lines = [f"{step['step']}: {'; '.join(map(_action, step['actions']))}" for step in result.steps]
        parts.append(
            section(
                f"The shortest plan has length {result.length}{_cost(result.solution)}",
                lines or ["do nothing"],
            )
        )
    elif isinstance(result, ConfigureResult):
        parts += _configuration(result)
    elif isinstance(result, SuggestResult):
        ways = [", and ".join(change.text for change in way.changes) for way in result.suggestions]
        parts.append(
            ["It is valid already."] if ways == [""] else section("Any one of these makes it valid", ways)
        )
    if conflict := result.conflict:
        parts += grounds(conflict.facts, conflict.rules, conflict.steps, conflict.minimal)
    parts.append(section("Still needed", questions(result.missing)))
    return joined(parts)


def _cost(solution: Solution) -> str:
    return f", at a cost of {', '.join(map(str, solution.cost))}" if solution.cost else ""


def _solution(solution: Solution, varied: tuple[str, ...]) -> list[str]:
    lines = [
        f"{name} = {shown_value(value)} (chosen)" for name, value in cells(solution.facts) if name in varied
    ]
    for name, value in solution.outputs.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            lines += [f"{name}:", *(f"  {_action(row)}" for row in value)]
        elif isinstance(value, list) and value and isinstance(value[0], list):
            lines.append(" ".join(f"{name}({','.join(map(str, args))})" if args else name for args in value))
        else:
            lines.append(f"{name} = {shown_value(value)}")
    return lines or ["there are no outputs"]


def _action(action: dict[str, Any] | list[Any]) -> str:
    if isinstance(action, dict):
        return ", ".join(f"{column} {shown_value(cell)}" for column, cell in action.items())
    return ", ".join(map(str, action))


def _configuration(result: ConfigureResult) -> list[list[str]]:
    lines = {
        name: f"{name}{extent_of(output)}".replace(" is not settled:", ":", 1)
        for name, output in result.outputs.items()
    }
    forced = [name for name, output in result.outputs.items() if output["settled"]]
    ruled_out = []
    for choice, conflict in result.ruled_out.items():
        facts = ", ".join(f"{name} = {shown_value(value)}" for name, value in cells(conflict.facts))
        cause = f", as {facts}" if facts else "" if conflict.rules else ", by the goal itself"
        ruled_out.append(choice + cause)
        ruled_out += [
            f"    {rule.name}: {rule.text}" if rule.text else f"    {rule.name}" for rule in conflict.rules
        ]
    return [
        section("Forced", [lines[name] for name in forced]),
        section("Still possible", [line for name, line in lines.items() if name not in forced]),
        section("Ruled out", ruled_out),
    ]
