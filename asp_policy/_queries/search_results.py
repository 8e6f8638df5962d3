"""What `select`, `solve`, `plan`, `configure` and `suggest` return, and how it reads. None is ever true."""

from __future__ import annotations

import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from asp_policy._base.errors import printable
from asp_policy._base.limits import Exact
from asp_policy._base.results import FORMAT, Result, Shown, plain
from asp_policy._english.text import cells, counted, extent_of, joined, section, sentence, shown_value
from asp_policy._model.typed import Case, Typed, require_status
from asp_policy._model.values import write_cost
from asp_policy._model.verdicts import Missing
from asp_policy._queries.results import CitedRule, Step, grounds, names_of, questions, summary
from asp_policy._syntax.spelling import show_exactly

Status = Literal["optimal", "feasible", "infeasible", "unbounded", "incomplete", "undecided"]

_MEANINGS = {
    "feasible": "This is the best that was found; a better one, or another as good, may exist.",
    "infeasible": "Nothing meets all the rules.",
    "incomplete": "It depends on facts that are not given, and the solver makes none up.",
    "undecided": "No answer was reached.",
}


@dataclass(frozen=True, slots=True)
class Solution(Case):
    facts: dict[str, Any]
    outputs: dict[str, Any]
    cost: tuple[Exact, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "facts": plain(self.facts),
            "outputs": plain(self.outputs),
            "cost": list(map(write_cost, self.cost)),
        }


@dataclass(frozen=True, slots=True)
class Conflict:
    """Facts and rules that leave no world in which the goal holds."""

    facts: dict[str, Any]
    rules: tuple[CitedRule, ...]
    minimal: bool
    steps: tuple[Step, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "facts": deepcopy(self.facts),
            "rules": [rule.to_dict() for rule in self.rules],
            "minimal": self.minimal,
            "steps": [step.to_dict() for step in self.steps],
        }


@dataclass(frozen=True, slots=True)
class SelectResult(Result):
    """What the command and the services give for `select`. Unless `status` is `ok`, `values` is None."""

    status: Literal["ok", "undecided"]
    claim: str
    vary: str
    given: str | None
    policy: dict[str, str | None]
    values: list[Any] | None = None
    reason: str | None = None

    def __str__(self) -> str:
        if self.values is None:
            return printable(f"undecided: {self.reason}")
        return (
            "\n".join(printable(v) if isinstance(v, str) else json.dumps(v) for v in self.values)
            or "No value makes the claim valid."
        )


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class _Search(Shown, Typed):
    status: str
    policy: dict[str, str | None]
    goal: str | None = None
    given: str | None = None
    conflict: Conflict | None = None
    missing: tuple[Missing, ...] = ()
    reason: str | None = None

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return search_text(self)

    def __repr__(self) -> str:
        rules = names_of("rules", self.conflict.rules if self.conflict else ())
        return summary(
            self, self.status, [self.goal, self._found(), rules, names_of("missing", self.missing)]
        )

    def _found(self) -> str | None:
        return None

    def _dict(self, **own: Any) -> dict[str, Any]:
        return {
            "status": self.status,
            **own,
            "conflict": self.conflict and self.conflict.to_dict(),
            "missing": [asdict(item) for item in self.missing],
            "goal": self.goal,
            "given": self.given,
            "policy": dict(self.policy),
            "reason": self.reason,
            "format": FORMAT,
        }


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class SolveResult(_Search):
    """The answer to `Policy.solve`."""

    status: Status
    solutions: tuple[Solution, ...] = ()
    varied: tuple[str, ...] = ()

    @property
    def values(self) -> Mapping[str, Any]:
        """The first solution's outputs, as Python's own types. It raises unless `optimal` or `feasible`."""
        require_status(self.status, self.reason, "optimal", "feasible")
        return self.solutions[0].values

    def _found(self) -> str | None:
        return counted(len(self.solutions), "solution") + _cost(self.solutions[0]) if self.solutions else None

    def to_dict(self) -> dict[str, Any]:
        return self._dict(
            solutions=[solution.to_dict() for solution in self.solutions], varied=list(self.varied)
        )


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class PlanResult(_Search):
    """The answer to `Policy.plan`. Each of `steps` has its `step` and the `actions` taken in it."""

    status: Status
    length: int | None = None
    steps: tuple[dict[str, Any], ...] = ()
    solution: Solution | None = None

    @property
    def values(self) -> Mapping[str, Any]:
        """The solution's outputs, as Python's own types. It raises unless `optimal` or `feasible`."""
        require_status(self.status, self.reason, "optimal", "feasible")
        assert self.solution
        return self.solution.values

    def _found(self) -> str | None:
        return f"length {self.length}{_cost(self.solution)}" if self.solution else None

    def to_dict(self) -> dict[str, Any]:
        solution = self.solution and self.solution.to_dict()
        return self._dict(length=self.length, steps=deepcopy(list(self.steps)), solution=solution)


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ConfigureResult(_Search):
    """The answer to `Policy.configure`. `outputs` is as in `decide`, over the worlds that meet the goal."""

    status: Literal["ok", "infeasible", "undecided"]
    outputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    ruled_out: dict[str, Conflict] = field(
        default_factory=dict
    )  # by the claim that cannot be added to the goal

    @property
    def values(self) -> Mapping[str, Any]:
        """The outputs, as Python's own types. Reading one raises unless it is forced."""
        require_status(self.status, self.reason, "ok")
        return self._values(self.outputs)

    def _found(self) -> str | None:
        forced = sum(output["settled"] for output in self.outputs.values())
        return f"{forced} of {counted(len(self.outputs), 'output')} forced" if self.outputs else None

    def to_dict(self) -> dict[str, Any]:
        ruled_out = [{"choice": choice, **conflict.to_dict()} for choice, conflict in self.ruled_out.items()]
        return self._dict(outputs=deepcopy(self.outputs), ruled_out=ruled_out)


@dataclass(frozen=True, slots=True)
class Change:
    name: str
    old: Any
    new: Any
    text: str


@dataclass(frozen=True, slots=True)
class Suggestion:
    changes: tuple[Change, ...]
    facts: dict[str, Any]  # with the changes made

    def to_dict(self) -> dict[str, Any]:
        return {"changes": [asdict(change) for change in self.changes], "facts": deepcopy(self.facts)}


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class SuggestResult(_Search):
    """The answer to `Policy.suggest`. Its `goal` is the claim."""

    status: Literal["optimal", "feasible", "infeasible", "undecided"]
    suggestions: tuple[Suggestion, ...] = ()

    def _found(self) -> str | None:
        return counted(len(self.suggestions), "suggestion") if self.suggestions else None

    def to_dict(self) -> dict[str, Any]:
        return self._dict(suggestions=[suggestion.to_dict() for suggestion in self.suggestions])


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
    return f", at a cost of {', '.join(map(show_exactly, solution.cost))}" if solution.cost else ""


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
