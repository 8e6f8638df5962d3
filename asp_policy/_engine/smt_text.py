"""The smallest pieces of SMT-LIB text. Node 7 is the constant `n7`."""

from __future__ import annotations

from collections.abc import Iterable


def literal_text(literal: int) -> str:
    return f"n{literal}" if literal > 0 else f"(not n{-literal})"


def numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def total(parts: Iterable[str]) -> str:
    return f"(+ 0 {' '.join(parts)} 0)"
