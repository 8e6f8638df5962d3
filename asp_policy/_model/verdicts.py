"""The five verdicts, and the table that gives each from what is possible."""

from __future__ import annotations

from enum import StrEnum


class Verdict(StrEnum):
    """A string, which is true only if it is `valid`."""

    VALID = "valid"
    INVALID = "invalid"
    OPEN = "open"
    INCONSISTENT = "inconsistent"
    UNDECIDED = "undecided"

    def __bool__(self) -> bool:
        return self is Verdict.VALID
