"""Conditions, and the named rules in which they are written out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from asp_policy._base.limits import Budget
from asp_policy._syntax.writing import NO_INPUT, fresh, property_lines, quoted

_MOST_BODIES = 4  # beyond this, alternatives get a name and are not multiplied out
_WIDTH = 110


@dataclass(frozen=True, slots=True, eq=False)
class Junction:
    every: bool
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Unless:
    part: Condition


# Text is one literal. Alternatives and `Unless` bind their own variables, so that they can be given a name.
Condition: TypeAlias = str | Junction | Unless

ALWAYS, NEVER = Junction(True, ()), Junction(False, ())


def all_of(*parts: Condition) -> Condition:
    return _joined(ALWAYS, NEVER, parts)


def any_of(parts: Iterable[Condition]) -> Condition:
    return _joined(NEVER, ALWAYS, parts)


def _joined(neutral: Junction, decisive: Junction, parts: Iterable[Condition]) -> Condition:
    kept = tuple(dict.fromkeys(part for part in parts if part is not neutral))
    if decisive in kept or not kept:
        return decisive if kept else neutral
    return kept[0] if len(kept) == 1 else Junction(neutral.every, kept)


def unless(part: Condition) -> Condition:
    return NEVER if part is ALWAYS else ALWAYS if part is NEVER else Unless(part)


class Rules:
    """The text of a policy's rules. Each statement goes under the rule that was last begun."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.lines: list[str] = []
        self.names: list[str] = []
        self.predicates = set(NO_INPUT)
        self.reached: Condition = (
            ALWAYS  # where what is being written is evaluated; constraints hold only there
        )
        self._labels: set[str] = set()
        self._helpers: dict[Condition, str] = {}
        self._heading = "", "", "", "", ""
        self._is_open = False

    def begin(self, name: str, text: str, source: str, context: str = "", kind: str = "rule") -> None:
        """Nothing is written unless a statement follows."""
        self.resume((kind, name, text, source, context))

    @property
    def heading(self) -> tuple[str, str, str, str, str]:
        return self._heading

    def resume(self, heading: tuple[str, str, str, str, str]) -> None:
        self._heading, self._is_open = heading, False

    def declare(self, line: str) -> None:
        self.lines += ["", line]
        self._is_open = False

    @contextmanager
    def only_if(self, condition: Condition) -> Iterator[None]:
        outer, self.reached = self.reached, all_of(self.reached, condition)
        try:
            yield
        finally:
            self.reached = outer

    def helper(self) -> str:
        return fresh(f"{self._heading[1]}_part", self.predicates)

    def add(self, head: str, condition: Condition) -> int:
        """Returns the number of statements that derive the head."""
        if not head and self.reached is not ALWAYS and condition is not NEVER:
            # By name, so that its variables cannot meet those of an aggregate.
            condition = NEVER if self.reached is NEVER else all_of(self._named(self.reached), condition)
        bodies = self._bodies(condition)
        for body in bodies:
            if not self._is_open:
                kind, name, text, source, context = self._heading
                self.names.append(name := fresh(name, self._labels))
                self.lines += ["", f"%@ {kind} {name} {quoted(text)}"]
                self.lines += property_lines("context", context) + property_lines("source", source)
                self._is_open = True
            is_long = len(head) + sum(len(literal) + 2 for literal in body) + 3 > _WIDTH
            gap = "\n    " if is_long else " "
            if body or not head:
                self.lines.append(f"{head} :-{gap}{f',{gap}'.join(body or ['#true'])}.".lstrip())
            else:
                self.lines.append(f"{head}.")
        return len(bodies)

    def _bodies(self, condition: Condition) -> list[tuple[str, ...]]:
        self.budget.check()
        if isinstance(condition, str):
            return [(condition,)]
        if isinstance(condition, Unless):
            if isinstance(condition.part, str) and (
                found := re.fullmatch(r"(\w+)\([A-Z]\w*\)", condition.part)
            ):
                return [(f"not {found[1]}(_)",)]
            return [(f"not {self._named(condition.part)}",)]
        if not condition.every:
            return list(dict.fromkeys(body for part in condition.parts for body in self._bodies(part)))
        bodies: list[tuple[str, ...]] = [()]
        for part in _conjuncts(condition):
            is_named = isinstance(part, Junction) and part in self._helpers
            options = self._bodies(self._helpers[part] if is_named else part)
            if len(options) > 1 and len(options) * len(bodies) > _MOST_BODIES:
                options = [(self._named(part),)]
            bodies = [tuple(dict.fromkeys(body + option)) for body in bodies for option in options]
        return bodies

    def _named(self, condition: Condition) -> str:
        if condition not in self._helpers:
            name = self.helper()
            self.add(name, condition)
            self._helpers[condition] = name
        return self._helpers[condition]

    def forget_helpers(self) -> None:
        """So that no decision rests on the statements of another, which may be left out."""
        self._helpers.clear()


def _conjuncts(condition: Condition) -> list[Condition]:
    found: dict[Condition, None] = {}

    def visit(part: Condition) -> None:
        if part not in found:
            found[part] = None
            for inner in part.parts if isinstance(part, Junction) and part.every else ():
                visit(inner)

    visit(condition)
    return [part for part in found if not (isinstance(part, Junction) and part.every)]
