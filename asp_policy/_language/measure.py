"""Measures a statement before clingo parses it: deep terms crash its parser, and pools multiply."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from asp_policy._limits import MAX_NESTING

_TOKEN = re.compile(r"not\b|[#\w\"']+|\.\.|\*\*|:-|:~|\S")
_OPERATORS = frozenset({"+", "-", "*", "/", "\\", "**", "&", "?", "^", "~", ".."})
_OPENERS = frozenset("({[")
_CLOSERS = frozenset(")}]")
_SEPARATORS = frozenset({",", ";", ":", ":-", ":~", "<", ">", "=", "!", ".", "|", "not"})
_HUGE = 10**12


@dataclass(slots=True)
class _Group:
    """What is known so far of the text in one pair of brackets."""

    opener: str
    operators: int = 0  # in the term being read
    inner: int = 0  # the depth of that term's deepest bracket
    depth: int = 0  # of the terms before it
    copies: int = 1  # of the pool alternative being read, once its own pools are expanded
    size: int = 0  # the tokens in all those copies
    earlier_copies: int = 0  # likewise for the alternatives before it
    earlier_size: int = 0

    def end_term(self) -> None:
        self.depth = max(self.depth, self.operators + self.inner)
        self.operators = self.inner = 0

    def end_alternative(self) -> None:
        self.earlier_copies += self.copies
        self.earlier_size += self.size
        self.copies, self.size = 1, 0

    def absorb(self, inner: _Group) -> None:
        inner.end_term()
        inner.end_alternative()
        self.inner = max(self.inner, inner.depth + 1)
        # A pool between braces adds elements; anywhere else it copies what is around it.
        copies = 1 if inner.opener == "{" else inner.earlier_copies
        self.size = min(_HUGE, self.size * copies + inner.earlier_size * self.copies)
        self.copies = min(_HUGE, self.copies * copies)


class Measure(NamedTuple):
    too_deep_at: int | None  # the offset at which a term passes the limit
    expanded_size: int  # roughly the tokens in the statement once its pools are expanded
    has_pool: bool


def measure(text: str) -> Measure:
    """`text` holds no comment, and no string with punctuation in it."""
    stack = [_Group("")]
    after_operand = has_pool = False
    for found in _TOKEN.finditer(text):
        token, group = found[0], stack[-1]
        closes_bar = token == "|" and after_operand and group.opener == "|"
        if token in _OPENERS or (token == "|" and not after_operand):
            stack.append(_Group(token))
            after_operand = False
        elif (token in _CLOSERS or closes_bar) and len(stack) > 1:
            stack.pop()
            stack[-1].absorb(group)
            after_operand = True
        else:
            group.size += group.copies
            after_operand = token not in _OPERATORS and token not in _SEPARATORS and token != "#show"
            if token in _OPERATORS:
                group.operators += 1
            elif token in _SEPARATORS:
                group.end_term()
                if token == ";" and group.opener:
                    group.end_alternative()
                    has_pool = has_pool or group.opener != "{"
        if len(stack) - 1 + stack[-1].operators + stack[-1].inner > MAX_NESTING:
            return Measure(found.start(), 0, has_pool)
    return Measure(None, stack[0].size, has_pool)
