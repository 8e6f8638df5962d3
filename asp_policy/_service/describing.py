"""A policy as data, for a client that is about to give it facts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from asp_policy._base.results import FORMAT
from asp_policy._model.model import Declaration, Model, Type, identity
from asp_policy._model.values import describe_type, facts_schema, show_members
from asp_policy._queries.results import cited_rule


def summary(model: Model) -> dict[str, Any]:
    return {**identity(model), "title": model.title}


def listing(summaries: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {"policies": list(summaries), "format": FORMAT}


def description(model: Model) -> dict[str, Any]:
    return {
        **summary(model),
        "context": model.context,
        "timezone": model.timezone,
        "inputs": [_declared(declaration) for declaration in model.inputs.values()],
        "outputs": [_declared(declaration) for declaration in model.outputs.values()],
        **({"data": [_table(model, table) for table in model.data.values()]} if model.data else {}),
        "rules": [cited_rule(model, rule).to_dict() for rule in model.rules],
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


def _declared(declaration: Declaration) -> dict[str, Any]:
    return _typed(declaration.name, declaration.type) | {
        "text": declaration.text,
        "context": declaration.context,
    }


def _table(model: Model, declared: Declaration) -> dict[str, Any]:
    """`rows` is None for a table that was never filled."""
    table = model.filled.get(declared.name)
    return _declared(declared) | {"rows": None if table is None else len(table)}


def _typed(name: str, declared: Type) -> dict[str, Any]:
    return {
        "name": name,
        "kind": declared.kind,
        "optional": declared.optional,
        "expects": _expects(declared),
        "members": list(declared.members),
        "columns": [_typed(*column) for column in declared.columns],
    }


def _expects(declared: Type) -> str:
    """In full, as `describe_type` is for messages, and cuts a long list short."""
    if declared.optional:
        return f"{_expects(replace(declared, optional=False))}, or null if there is none"
    if declared.members:
        return (
            f"{'one' if declared.kind == 'enum' else 'a list of any'} of {', '.join(show_members(declared))}"
        )
    if declared.columns:
        return "a list of rows with " + "; ".join(f"{name}: {_expects(of)}" for name, of in declared.columns)
    return describe_type(declared)
