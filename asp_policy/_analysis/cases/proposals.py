"""Proposed cases: what the policy gives today on each probe, written as a case file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import yaml

from asp_policy._analysis.cases.contrast import Condition, Probe
from asp_policy._analysis.cases.expected import written
from asp_policy._analysis.cases.files import FORMAT
from asp_policy._base.errors import LimitError, PolicyError, printable
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._engine import Engine, Inquiry, Undecidable
from asp_policy._model.model import Model, identity
from asp_policy._model.values import show_value, write_facts
from asp_policy._queries.decide import decide
from asp_policy._queries.results import DecideResult
from asp_policy._queries.solve import solve
from asp_policy._reason.witnesses import as_cell
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import Cost

_MOST_LISTED = 40
_WIDTH = 100


@dataclass(frozen=True, slots=True)
class Proposal:
    policy: dict[str, str | None]
    cases: tuple[dict[str, Any], ...]  # as a case file has them
    probed: int  # how many variations the cases tell from the policy
    idle: tuple[str, ...]  # the notes of those that no case can
    unprobed: tuple[tuple[str, str], ...]  # the notes of the rest, each with the reason
    scope: str | None  # the sizes that were tried, if they are not all

    def warning(self) -> str:
        total = self.probed + len(self.idle) + len(self.unprobed)
        return f"{len(self.unprobed)} of {total} points could not be probed; the end of the file says which"

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": "feasible" if self.cases and self.unprobed else "undecided" if self.unprobed else "ok",
            "policy": dict(self.policy),
            "cases": list(self.cases),
            "probed": self.probed,
            "without_effect": list(self.idle),
            "unprobed": [{"note": note, "reason": reason} for note, reason in self.unprobed],
            "format": FORMAT,
        }

    def to_yaml(self) -> str:
        opening = [
            f"Proposed cases for {self.policy['name']}. They expect what it gives today, right or wrong.",
            "Check each against what you intend, and then delete its `confirmed: false`.",
        ]
        scope = f" with {self.scope}" if self.scope else ""
        closing = [f"Points that these cases probe: {self.probed}."]
        if self.idle:
            closing += [f"Points that decide no output{scope}: {len(self.idle)}.", *_some(list(self.idle))]
        if self.unprobed:
            closing.append(f"Points that could not be probed: {len(self.unprobed)}.")
            closing += _some([f"{note} ({reason})" for note, reason in self.unprobed])
        cases = [_dumped([case]) for case in self.cases]
        body = "cases:\n" + "\n".join(cases) if cases else "cases: []\n"
        return f"{_comment(opening)}format: {FORMAT}\n{body}\n{_comment(closing)}"


def _some(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_LISTED} more, which --json lists"] * (len(lines) > _MOST_LISTED)
    return [f"  {line}" for line in lines[:_MOST_LISTED] + more]


def _comment(lines: list[str]) -> str:
    return "".join(f"# {printable(line)}\n" for line in lines)


def _dumped(cases: list[dict[str, Any]]) -> str:
    """Each of a case's keys gets a line. Text that is not ASCII is escaped, so that it stays as it is."""
    node: Any = yaml.SafeDumper(None, default_flow_style=True, sort_keys=False).represent_data(cases)  # type: ignore[arg-type]
    for collection in node, *node.value:
        collection.flow_style = False
    for key, value in node.value[0].value:
        if key.value == "outputs" and any(isinstance(entry, yaml.MappingNode) for _, entry in value.value):
            value.flow_style = False
    return str(yaml.serialize(node, Dumper=yaml.SafeDumper, width=_WIDTH))


def expectations(engine: Engine, probe: Probe, is_first: bool, budget: Budget) -> dict[str, Any]:
    """A case, but for its name and note. Only the first on the same facts repeats what `decide` gives."""
    model = engine.model
    case: dict[str, Any] = {"facts": write_facts(model, probe.facts)}
    try:
        if is_first:
            case |= _decided(engine, probe, budget)
        weighs = any(isinstance(statement.head, Cost) for statement in model.statements)
        if probe.goal or (weighs and "outputs" in case):
            case["solve"] = _solved(engine, probe, budget)
    except LimitError:
        raise
    except PolicyError as problem:
        if problem.diagnostics[0].code != "fault":
            raise Undecidable(f"gives a case that cannot be put: {problem.diagnostics[0].message}") from None
        return {"facts": case["facts"], "error": problem.diagnostics[0].message}
    return case


def _decided(engine: Engine, probe: Probe, budget: Budget) -> dict[str, Any]:
    question = engine.question(None, None, tuple(engine.model.outputs))
    blank = DecideResult("undecided", None, identity(engine.model))
    result = decide(Inquiry(engine, question, probe.facts, budget), blank)
    if result.status == "undecided":
        raise limit_reached(str(result.reason))
    outputs = {
        name: {"settled": False} if output.get("more") else written(output)
        for name, output in result.outputs.items()
    }
    status = {} if result.status == "ok" and outputs else {"status": result.status}
    return status | ({"outputs": outputs} if outputs else {})


def _solved(engine: Engine, probe: Probe, budget: Budget) -> dict[str, Any]:
    goal = " and ".join(_spelt(engine.model, condition) for condition in probe.goal) or None
    result = solve(engine, probe.facts, goal, None, (), 1, budget, explain=False)
    if result.status in ("undecided", "feasible"):
        raise limit_reached(str(result.reason))
    cost = list(result.solutions[0].cost) if result.solutions else None
    return {
        key: value for key, value in {"goal": goal, "status": result.status, "cost": cost}.items() if value
    }


def _spelt(model: Model, condition: Condition) -> str:
    name, args, holds = condition
    declared = model.outputs[name].type
    if args is None:
        return f"{name} = null"
    if declared.kind in ("bool", "atoms", "set"):
        values = list(map(show, args))
    else:
        types = [kind for _, kind in declared.columns] or [declared]
        values = [show_value(kind, as_cell(kind, arg)) for kind, arg in zip(types, args, strict=True)]
        if not declared.columns:
            return f"{name} = {values[0]}"
    return "not " * (not holds) + (f"{name}({', '.join(values)})" if values else name)
