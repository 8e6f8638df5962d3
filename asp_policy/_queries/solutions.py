"""What `solve`, `plan`, `configure` and `suggest` return. None is a verdict, so none is ever true."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from asp_policy._queries.results import FORMAT, CitedRule, Missing, Step

Status = Literal["optimal", "feasible", "infeasible", "unbounded", "incomplete", "undecided"]


@dataclass(frozen=True, slots=True)
class Solution:
    facts: dict[str, Any]
    outputs: dict[str, Any]
    cost: tuple[int, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"cost": list(self.cost)}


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


@dataclass(frozen=True, slots=True, kw_only=True)
class _Search:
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
        from asp_policy._queries.search_report import search_text

        return search_text(self)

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


@dataclass(frozen=True, slots=True, kw_only=True)
class SolveResult(_Search):
    """The answer to `Policy.solve`."""

    status: Status
    solutions: tuple[Solution, ...] = ()
    varied: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return self._dict(
            solutions=[solution.to_dict() for solution in self.solutions], varied=list(self.varied)
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class PlanResult(_Search):
    """The answer to `Policy.plan`. Each of `steps` has its `step` and the `actions` taken in it."""

    status: Status
    length: int | None = None
    steps: tuple[dict[str, Any], ...] = ()
    solution: Solution | None = None

    def to_dict(self) -> dict[str, Any]:
        solution = self.solution and self.solution.to_dict()
        return self._dict(length=self.length, steps=deepcopy(list(self.steps)), solution=solution)


@dataclass(frozen=True, slots=True, kw_only=True)
class ConfigureResult(_Search):
    """The answer to `Policy.configure`. `outputs` is as in `decide`, over the worlds that meet the goal."""

    status: Literal["ok", "infeasible", "undecided"]
    outputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    ruled_out: dict[str, Conflict] = field(
        default_factory=dict
    )  # by the claim that cannot be added to the goal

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


@dataclass(frozen=True, slots=True, kw_only=True)
class SuggestResult(_Search):
    """The answer to `Policy.suggest`. Its `goal` is the claim."""

    status: Literal["optimal", "feasible", "infeasible", "undecided"]
    suggestions: tuple[Suggestion, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return self._dict(suggestions=[suggestion.to_dict() for suggestion in self.suggestions])
