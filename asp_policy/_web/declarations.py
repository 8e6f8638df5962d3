"""Inputs and outputs as data, from which a client builds its controls and words its values."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from asp_policy._model.model import AMOUNTS, Declaration, Type
from asp_policy._model.values import describe_type, show_members, write_value


def described(declaration: Declaration) -> dict[str, Any]:
    return _typed(declaration.name, declaration.type) | {
        "text": declaration.text,
        "context": declaration.context,
        **({"section": declaration.section} if declaration.section else {}),
    }


def _typed(name: str, declared: Type) -> dict[str, Any]:
    bounds = {"min": declared.low, "max": declared.high} if declared.kind in AMOUNTS else {}
    return {
        "name": name,
        "kind": declared.kind,
        "optional": declared.optional,
        "expects": _expects(declared),
        "members": list(declared.members),
        "columns": [_typed(*column) for column in declared.columns],
        **({"currency": declared.currency} if declared.currency else {}),
        **{end: write_value(declared, cell) for end, cell in bounds.items() if cell is not None},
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
