"""The formula that combines constraints: `not`, `and`, `or`, `implies` and `iff`, binding in that order."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from asp_policy._base.errors import PolicyError, error, nearest
from asp_policy._base.limits import MAX_CLAIM_CHARS

OPERATORS = ("iff", "implies", "or", "and", "not")  # the loosest first
_DEEPEST = 40


class Node(NamedTuple):
    operator: str  # `implies` is rewritten, so it is never one
    parts: tuple[Formula, ...]


Formula: TypeAlias = Node | int  # a constraint is its position


def parse_formula(text: str, positions: Mapping[str, int]) -> Formula:
    if len(text) > MAX_CLAIM_CHARS:
        raise _mistake(f"is longer than {MAX_CLAIM_CHARS:,} characters")
    tokens = re.findall(r"[()]|[^\s()]+", text)[::-1]

    def take(operator: str) -> bool:
        return bool(tokens) and tokens[-1].lower() == operator and bool(tokens.pop())

    def parse(level: int, depth: int) -> Formula:
        if depth > _DEEPEST:
            raise _mistake(f"is nested more than {_DEEPEST} deep")
        operator = OPERATORS[level]
        if operator == "not":
            return Node("not", (parse(level, depth + 1),)) if take("not") else operand(depth)
        parts = [parse(level + 1, depth)]
        while take(operator):
            parts.append(parse(level + 1, depth))
        if len(parts) > 2 and operator in ("iff", "implies"):
            raise _mistake(f"has a chain of `{operator}`, which can be read in two ways", "add brackets")
        if len(parts) == 2 and operator == "implies":
            return Node("or", (Node("not", (parts[0],)), parts[1]))
        return parts[0] if len(parts) == 1 else Node(operator, tuple(parts))

    def operand(depth: int) -> Formula:
        if take("("):
            inner = parse(0, depth + 1)
            if not take(")"):
                raise unexpected("a closing bracket")
            return inner
        if not tokens or tokens[-1].lower() in (*OPERATORS, ")"):
            raise unexpected("a constraint's id")
        if (name := tokens.pop()) not in positions:
            raise _mistake(f"names `{name[:60]}`, which is no constraint's id", nearest(name, positions))
        return positions[name]

    def unexpected(wanted: str) -> PolicyError:
        return _mistake(
            f"has `{tokens[-1][:60]}` where {wanted} is due" if tokens else f"ends where {wanted} is due"
        )

    formula = parse(0, 0)
    if tokens:
        raise unexpected("`and`, `or`, `implies` or `iff`")
    return formula


def _mistake(message: str, advice: str | None = None) -> PolicyError:
    return error("bad-formula", f"the formula {message}", advice=advice)


def uses(formula: Formula, wanted: frozenset[bool] = frozenset([True])) -> Iterator[tuple[int, bool]]:
    """Each mention of a constraint, with whether the formula can gain by its holding, or by its failing."""
    if isinstance(formula, int):
        yield from ((formula, value) for value in sorted(wanted))
        return
    if formula.operator in ("not", "iff"):
        wanted = frozenset([True, False] if formula.operator == "iff" else [not value for value in wanted])
    for part in formula.parts:
        yield from uses(part, wanted)


def requirements(formula: Formula) -> list[Formula]:
    """The parts that must each hold."""
    if isinstance(formula, Node) and formula.operator == "and":
        return [requirement for part in formula.parts for requirement in requirements(part)]
    return [formula]
