"""A policy as data, for clients that build a form from it."""

from __future__ import annotations

from typing import Any

from asp_policy._language.json_schema import facts_schema
from asp_policy._language.model import Declaration, Model, Type
from asp_policy._language.values import describe_type
from asp_policy._queries.check import cited_rule
from asp_policy._queries.results import FORMAT


def summary(model: Model) -> dict[str, Any]:
    return {"name": model.name, "digest": model.digest, "title": model.title}


def description(model: Model) -> dict[str, Any]:
    return {
        **summary(model),
        "context": model.context,
        "timezone": model.timezone,
        "inputs": [_declared(declaration) for declaration in model.inputs.values()],
        "outputs": [_declared(declaration) for declaration in model.outputs.values()],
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
            f"{name} = {one}" if declared.kind == "enum" else f"{name}({one})" for one in declared.members
        ]
    return claims


def _declared(declaration: Declaration) -> dict[str, Any]:
    return _typed(declaration.name, declaration.type) | {
        "text": declaration.text,
        "context": declaration.context,
    }


def _typed(name: str, declared: Type) -> dict[str, Any]:
    return {
        "name": name,
        "kind": declared.kind,
        "expects": describe_type(declared),
        "members": list(declared.members),
        "columns": [_typed(*column) for column in declared.columns],
    }
