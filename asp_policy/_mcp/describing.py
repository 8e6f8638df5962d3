"""A policy, as data and as text, for an agent that is about to give it facts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from asp_policy._errors import printable
from asp_policy._language.json_schema import facts_schema
from asp_policy._language.model import Declaration, Model, Type
from asp_policy._language.values import describe_type
from asp_policy._mcp.shelf import DRAFT
from asp_policy._queries.check import cited_rule
from asp_policy._queries.inquiry import identity
from asp_policy._queries.report import joined, section


def summary(model: Model) -> dict[str, Any]:
    return {**identity(model), "title": model.title, "draft": model.name.startswith(DRAFT)}


def headline(model: Model) -> str:
    return printable(_line(model.name, model.title))


def description(model: Model) -> tuple[dict[str, Any], str]:
    inputs, outputs = _declared(model.inputs), _declared(model.outputs)
    data = summary(model) | {
        "context": model.context,
        "timezone": model.timezone,
        "inputs": inputs,
        "outputs": outputs,
        "rules": [cited_rule(model, rule).to_dict() for rule in model.rules],
        "facts_schema": facts_schema(model),
    }
    parts = [
        [headline(model), *filter(None, [model.context])],
        section("Inputs", [_line(f"{d['name']} ({d['expects']})", d["text"], d["context"]) for d in inputs]),
        section("Outputs", [_line(f"{d['name']} ({d['expects']})", d["text"]) for d in outputs]),
        section("Rules", [_line(f"{rule.kind} {rule.name}", rule.text) for rule in model.rules]),
    ]
    return data, joined(parts)


def _declared(declarations: Mapping[str, Declaration]) -> list[dict[str, Any]]:
    return [
        {"name": name, "expects": _expects(one.type), "text": one.text, "context": one.context}
        for name, one in declarations.items()
    ]


def _expects(declared: Type) -> str:
    """In full, as `describe_type` is for messages, and cuts a long list short."""
    if declared.members:
        return f"{'one' if declared.kind == 'enum' else 'a list of any'} of {', '.join(declared.members)}"
    if declared.columns:
        return "a list of rows with " + "; ".join(f"{name}: {_expects(of)}" for name, of in declared.columns)
    return describe_type(declared)


def _line(label: str, *words: str | None) -> str:
    return ": ".join(filter(None, [label, " ".join(filter(None, words))]))
