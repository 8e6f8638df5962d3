"""A policy as data, for a client that is about to give it facts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from asp_policy._base.results import FORMAT
from asp_policy._model.model import Declaration, Model, identity
from asp_policy._model.values import facts_schema, show_members
from asp_policy._queries.results import cited_rule
from asp_policy._syntax.tree import Aggregate, Constant, Cost, Disjunction
from asp_policy._web.declarations import described


def summary(model: Model) -> dict[str, Any]:
    return {**identity(model), "title": model.title}


def listing(summaries: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {"policies": list(summaries), "format": FORMAT}


def description(model: Model) -> dict[str, Any]:
    return {
        **summary(model),
        "context": model.context,
        "timezone": model.timezone,
        "inputs": [described(declaration) for declaration in model.inputs.values()],
        "outputs": [described(declaration) for declaration in model.outputs.values()],
        **({"data": [_table(model, table) for table in model.data.values()]} if model.data else {}),
        "rules": [cited_rule(model, rule).to_dict() for rule in model.rules],
        **({"choices": choices} if (choices := _choices(model)) else {}),
        "claims": simple_claims(model),
        "facts_schema": facts_schema(model),
        "format": FORMAT,
    }


def simple_claims(model: Model) -> list[str]:
    """Those that need no number or text to be chosen."""
    outputs = [(name, output.type) for name, output in model.outputs.items()]
    claims = [name for name, declared in outputs if declared.kind == "bool"]
    for name, declared in outputs:
        claims += [
            f"{name} = {one}" if declared.kind == "enum" else f"{name}({one})"
            for one in show_members(declared)
        ]
    return claims


def _choices(model: Model) -> dict[str, Any] | None:
    """If some rule leaves a choice: for each entry of a solution's `cost`, the rules that add to it."""
    if not any(isinstance(statement.head, Aggregate | Disjunction) for statement in model.statements):
        return None
    levels: dict[int, dict[str, None]] = {}
    for statement in model.statements:
        if isinstance(cost := statement.head, Cost):
            if not (isinstance(cost.priority, Constant) and isinstance(cost.priority.value, int)):
                return {"costs": None}
            names = [] if statement.rule is None else [model.rules[statement.rule].name]
            levels.setdefault(cost.priority.value, {}).update(dict.fromkeys(names))
    return {"costs": [list(levels[priority]) for priority in sorted(levels, reverse=True)]}


def _table(model: Model, declared: Declaration) -> dict[str, Any]:
    """`rows` is None for a table that was never filled."""
    table = model.filled.get(declared.name)
    return described(declared) | {"rows": None if table is None else len(table)}
