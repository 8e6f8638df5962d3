"""What the texts of `lint` and `diff` share."""

from __future__ import annotations

from typing import Any

from asp_policy._english.text import cells, listed, shown_value


def case_lines(facts: dict[str, Any]) -> list[str]:
    return listed([f"{name} = {shown_value(value)}" for name, value in cells(facts)])


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
