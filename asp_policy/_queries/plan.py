"""`plan`: solves with a growing horizon, so that the first plan found is the shortest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from asp_policy._base.errors import LimitError, error, nearest
from asp_policy._base.limits import Budget
from asp_policy._model.model import Facts, Model, identity, with_constant
from asp_policy._queries.search_results import PlanResult, Solution
from asp_policy._queries.solve import solve
from asp_policy._reason.engine import Engine

_TIME_COLUMNS = ("step", "time")


def plan(
    engine: Engine,
    facts: Facts,
    goal: str | None,
    given: str | None,
    horizon: str,
    actions: str | None,
    budget: Budget,
    progress: Callable[[int], object] | None = None,
    explain: bool = True,
) -> PlanResult:
    """`progress` is told each horizon that proves too short."""
    model = engine.model
    actions = _actions(model, actions)
    result = PlanResult(status="undecided", policy=identity(model), goal=goal, given=given)
    tried = ""
    try:
        for length, is_last, stage, known in _horizons(engine, facts, horizon, budget):
            solved = solve(stage, known, goal, given, (), 1, budget, explain=explain and is_last)
            result = replace(result, conflict=solved.conflict, missing=solved.missing, reason=solved.reason)
            if solved.solutions:
                best = solved.solutions[0]
                return replace(
                    result,
                    status=solved.status,
                    length=length,
                    steps=_steps(model, actions, best),
                    solution=best,
                )
            if solved.status != "infeasible":
                return replace(result, status=solved.status, reason=solved.reason and tried + solved.reason)
            tried = f"there is no plan with `{horizon}` up to {length}, and then "
            if progress:
                progress(length)
    except LimitError as limit:
        return replace(result, reason=tried + limit.diagnostics[0].message)
    return replace(result, status="infeasible", reason=tried.removesuffix(", and then "))


def _horizons(
    engine: Engine, facts: Facts, name: str, budget: Budget
) -> Iterator[tuple[int, bool, Engine, Facts]]:
    """Each length in turn, whether it is the last, and the policy and facts that have it as their horizon."""
    model = engine.model
    if not isinstance(name, str):
        raise error("usage", f"the horizon must be a name, not {name!r}")
    if name in model.inputs and model.inputs[name].type.kind == "int":
        declared, supplied = model.inputs[name].type, facts.get(name)
        last = supplied if isinstance(supplied, int) else declared.high
        first = max(declared.low or 0, 0)
        for length in count(first) if last is None else range(min(first, last), last + 1):
            yield length, length == last, engine, facts | {name: length}
        return
    for length in count():
        stage = None if name in model.inputs else with_constant(model, name, length, budget)
        if stage is None:
            advice = nearest(name, model.inputs) or "name the horizon with --horizon, and give it no #const"
            raise error(
                "usage",
                f"the horizon `{name}` is neither an int input nor a constant in the rules",
                advice=advice,
            )
        yield length, False, Engine(stage, budget), facts


def _actions(model: Model, name: str | None) -> str:
    lists = [output.name for output in model.outputs.values() if output.type.kind in ("table", "atoms")]
    if name is None and len(lists) == 1:
        return lists[0]
    if name not in lists:
        choices = ", ".join(f"`{other}`" for other in lists) or "none"
        raise error(
            "usage",
            "the actions must be named, as an output table or a shown predicate",
            advice=f"this policy has: {choices}",
        )
    return name


def _steps(model: Model, actions: str, solution: Solution) -> tuple[dict[str, Any], ...]:
    """The time is the column named `step` or `time`, or else the last."""
    columns = [name for name, _ in model.outputs[actions].type.columns]
    time = next((name for name in _TIME_COLUMNS if name in columns), columns[-1] if columns else -1)
    steps: dict[Any, list[Any]] = {}
    for row in solution.outputs[actions]:
        if row:
            action = row.copy()
            steps.setdefault(action.pop(time), []).append(action)
    return tuple(
        {"step": step, "actions": steps[step]}
        for step in sorted(steps, key=lambda step: (type(step) is str, step))
    )
