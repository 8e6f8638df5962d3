"""A YAML document whose parts know their lines, so that a mistake in a case file can be pointed at."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import yaml

from asp_policy._base.errors import PolicyError, Span, error, nearest, shorten
from asp_policy._base.limits import MAX_DIGITS, Budget
from asp_policy._model.fact_text import Unquoted, interpret_value
from asp_policy._model.model import Type
from asp_policy._syntax.yaml_data import parse_yaml

_Path = tuple[str | int, ...]
_DEEPEST_PLACE = 5  # cases, a case, its outputs, an output, one of its bounds


@dataclass(frozen=True, slots=True)
class Part:
    """A value in the document. Each way to read it refuses any other shape."""

    value: Any
    path: _Path
    places: dict[_Path, Span]
    budget: Budget

    @classmethod
    def parse(cls, text: str, file: str, budget: Budget) -> Part:
        return cls(parse_yaml(text, file, budget, Unquoted), (), _places(text, file, budget), budget)

    @property
    def span(self) -> Span:
        """What an alias or a merge brings in is placed where it is brought in."""
        return next(
            self.places[self.path[:n]] for n in range(len(self.path), -1, -1) if self.path[:n] in self.places
        )

    @property
    def label(self) -> str:
        key = self.path[-1] if self.path else None
        if isinstance(key, int):
            return f"entry {key + 1} of `{shorten(str(self.path[-2]))}`"
        return "a case file" if key is None else f"`{shorten(key)}`"

    @property
    def is_null(self) -> bool:
        return self.typed(Type("string")) is None

    def error(self, message: str, advice: str | None = None) -> PolicyError:
        return error("bad-case", message, self.span, advice)

    def typed(self, declared: Type) -> Any:
        """The value as a file of facts would give it to an input of this type."""
        # Generated case files have always written the text `N/A` without quotes.
        return interpret_value(self.value, declared, self.budget, literal=True)

    def fields(self, known: Collection[str] | None = None, what: str = "a key") -> dict[str, Part]:
        if not isinstance(self.value, dict):
            raise self.error(f"{self.label} must map names to values")
        parts = {key: replace(self, value=value, path=(*self.path, key)) for key, value in self.value.items()}
        for key, part in parts.items():
            if known is not None and key not in known:
                listed = ", ".join(f"`{other}`" for other in list(known)[:20]) or "nothing"
                raise part.error(f"{part.label} is not {what}", nearest(key, known) or f"expected {listed}")
        return parts

    def items(self) -> list[Part]:
        if not isinstance(self.value, list):
            raise self.error(
                f"{self.label} must be a list", "write it in square brackets; [] is the empty one"
            )
        return [replace(self, value=value, path=(*self.path, at)) for at, value in enumerate(self.value)]

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.error(f"{self.label} must be text", "put it in quotes")
        if self.is_null or not self.value.strip():
            raise self.error(f"{self.label} is empty")
        return str(self.value)

    def texts(self) -> tuple[str, ...]:
        """A list, of which one item may stand without the brackets."""
        return tuple(item.text() for item in ([self] if isinstance(self.value, str) else self.items()))

    def one_of(self, options: Collection[str]) -> str:
        if (text := self.text()) not in options:
            listed = ", ".join(f"`{option}`" for option in options)
            raise self.error(f"{self.label} must be one of {listed}", nearest(text, options))
        return text

    def flag(self) -> bool:
        if not isinstance(value := self.typed(Type("bool")), bool):
            raise self.error(f"{self.label} must be true or false")
        return value

    def integer(self, signed: bool = False) -> int:
        text = self.value if isinstance(self.value, str) else ""
        digits = text.removeprefix("-") if signed else text
        if not (digits.isascii() and digits.isdigit() and len(digits) <= MAX_DIGITS):
            raise self.error(f"{self.label} must be a whole number{'' if signed else ' from 0 up'}")
        return int(text)


def _places(text: str, file: str, budget: Budget) -> dict[_Path, Span]:
    """Where each key and each list item starts, in text that is known to parse."""
    lines = text.split("\n")
    places: dict[_Path, Span] = {(): Span(file, 1)}
    path: list[Any] = []  # an index in a list; in a mapping a key, or None where one is due

    def place(event: Any, length: int) -> None:
        mark = event.start_mark
        if len(path) <= _DEEPEST_PLACE and mark.line < len(lines):
            places[tuple(path)] = Span(file, mark.line + 1, mark.column + 1, length, lines[mark.line])

    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        budget.check()
        if isinstance(event, yaml.NodeEvent) and path:
            if path[-1] is None:
                path[-1] = key = getattr(event, "value", "")
                place(event, len(key))
                continue
            if isinstance(path[-1], int):
                path[-1] += 1
                place(event, 1)
        if isinstance(event, yaml.CollectionStartEvent):
            path.append(-1 if isinstance(event, yaml.SequenceStartEvent) else None)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            path.pop()
        if path and isinstance(path[-1], str):
            path[-1] = None
    return places
