"""Builds one function from generated text, in which nothing that a user wrote can appear."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

# With no quote there is no string, and with no underscore no way to Python's insides.
_ALPHABET = re.compile(r"[a-zA-Z0-9 \n()\[\]{},.:=<>!+*/%&|^-]*")
_BUILTINS = (bool, dict, float, int, len, list, max, min, round, str, type)
_LONGEST_LITERAL = 64  # bits


class Source:
    """The text holds our own words and whole numbers. All else is a constant, referred to by number."""

    def __init__(self, *parameters: str) -> None:
        self._lines = [f"def run({', '.join(parameters)}):"]
        self._globals: dict[str, Any] = {"__builtins__": {}, **{kind.__name__: kind for kind in _BUILTINS}}
        self._names: dict[int, str] = {}

    def add(self, *lines: str) -> None:
        self._lines += [f" {line}" for line in lines]

    def constant(self, value: object) -> str:
        if id(value) not in self._names:
            name = self._names[id(value)] = f"k{len(self._names)}"
            self._globals[name] = value
        return self._names[id(value)]

    def number(self, value: int) -> str:
        return f"{value:d}" if value.bit_length() <= _LONGEST_LITERAL else self.constant(value)

    def unpack(self, names: Iterable[str], sequence: str) -> None:
        if targets := ",".join(names):
            self.add(f"{targets}, = {sequence}")

    def function(self) -> Callable[..., Any]:
        text = "\n".join(self._lines)
        if not _ALPHABET.fullmatch(text):
            raise ValueError("generated code holds a character that it never needs")
        exec(compile(text, "<compiled policy>", "exec"), self._globals)
        return self._globals.pop("run")  # type: ignore[no-any-return]
