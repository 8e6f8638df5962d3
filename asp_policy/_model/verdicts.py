"""The five verdicts, and the table that gives each from what is possible."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, TypeAlias

# What some completion may have: a world in which the claim holds; one in which it fails; no answer set, or a
# faulty one; an answer set, faulty or not.
Outcome: TypeAlias = Literal["holds", "fails", "breaks", "answered"]


class Verdict(StrEnum):
    """A string, which is true only if it is `valid`."""

    VALID = "valid"
    INVALID = "invalid"
    OPEN = "open"
    INCONSISTENT = "inconsistent"
    UNDECIDED = "undecided"

    def __bool__(self) -> bool:
        return self is Verdict.VALID


@dataclass(frozen=True, slots=True)
class Missing:
    """An unknown that can change the verdict."""

    name: str
    question: str | None


def verdict_from(possible: Callable[[Outcome], bool | None]) -> Verdict | None:
    """The verdict table. It asks only what it needs, and `possible` answers None where it cannot tell.

    There is no verdict if an answer that matters is None, or if there are answer sets but only faulty ones.
    """
    if (holds := possible("holds")) is None:
        return None
    if fails := possible("fails"):
        return Verdict.OPEN if holds else Verdict.INVALID
    if not holds:
        return Verdict.INCONSISTENT if fails is False and possible("answered") is False else None
    if breaks := possible("breaks"):
        return Verdict.OPEN
    return Verdict.VALID if fails is False and breaks is False else None
