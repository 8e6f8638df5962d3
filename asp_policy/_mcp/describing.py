"""A policy's description as text, for an agent to read."""

from __future__ import annotations

from typing import Any

from asp_policy._base.errors import printable
from asp_policy._english.text import joined, section


def headline(summary: dict[str, Any]) -> str:
    return printable(_line(summary["name"], summary["title"]))


def description_text(data: dict[str, Any]) -> str:
    inputs = [_line(f"{d['name']} ({d['expects']})", d["text"], d["context"]) for d in data["inputs"]]
    outputs = [_line(f"{d['name']} ({d['expects']})", d["text"]) for d in data["outputs"]]
    rules = [_line(f"{rule['kind']} {rule['name']}", rule["text"]) for rule in data["rules"]]
    head = [headline(data), *filter(None, [data["context"]])]
    return joined([head, section("Inputs", inputs), section("Outputs", outputs), section("Rules", rules)])


def _line(label: str, *words: str | None) -> str:
    return ": ".join(filter(None, [label, " ".join(filter(None, words))]))
