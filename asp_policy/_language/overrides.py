"""Gives a constant a value after loading, as clingo's `-c name=value` does."""

from __future__ import annotations

from dataclasses import fields, is_dataclass, replace
from typing import Any

from asp_policy._errors import Span
from asp_policy._language.model import Model
from asp_policy._language.syntax import Constant
from asp_policy._limits import Budget


def with_constant(model: Model, name: str, value: int, budget: Budget) -> Model | None:
    """None if no rule mentions the constant."""
    target = Constant((name,))

    def substituted(part: Any) -> Any:
        if isinstance(part, Constant):
            return Constant(value) if part == target else part
        if isinstance(part, tuple):
            items = [substituted(item) for item in part]
            return part if all(new is old for new, old in zip(items, part, strict=True)) else tuple(items)
        if not is_dataclass(part) or isinstance(part, Span | type):
            return part
        budget.check()
        parts = {field.name: substituted(getattr(part, field.name)) for field in fields(part)}
        return (
            part if all(new is getattr(part, key) for key, new in parts.items()) else replace(part, **parts)
        )

    statements = substituted(model.statements)
    return None if statements is model.statements else replace(model, statements=statements)
