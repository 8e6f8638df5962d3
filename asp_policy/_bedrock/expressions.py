"""Reads SMT-LIB's bracketed expressions."""

from __future__ import annotations

import re
from typing import TypeAlias

from asp_policy._syntax.problems import short

Expression: TypeAlias = "str | list[Expression]"

_TOKEN = re.compile(r'[()]|\|[^|]*\||"(?:[^"]|"")*"|;[^\n]*|[^\s()|";]+|\S')
_MAX_DEPTH = 100


class NotCarried(Exception):
    """Why a rule has no equivalent, and what the user can do about it."""

    def __init__(self, reason: str, advice: str | None = None) -> None:
        self.reason = reason
        self.advice = advice


def parse(text: str) -> Expression:
    open_lists: list[list[Expression]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            open_lists.append([])
            if len(open_lists) > _MAX_DEPTH:
                raise NotCarried(f"its brackets are nested more than {_MAX_DEPTH} deep")
        elif token in ('"', "|") or (token == ")" and len(open_lists) == 1):
            raise NotCarried(f"it has a `{token}` without a partner")
        elif token == ")":
            closed = open_lists.pop()
            open_lists[-1].append(closed)
        elif token[0] != ";":
            open_lists[-1].append(token)
    if len(open_lists) > 1:
        raise NotCarried("it has a `(` without a partner")
    if not open_lists[0]:
        raise NotCarried("it has no expression")
    if len(open_lists[0]) > 1:
        raise NotCarried(
            "it is not one SMT-LIB expression", "write it as Bedrock exports it: `(=> a (> b 1))`"
        )
    return open_lists[0][0]


def shown(expression: Expression) -> str:
    return f"`{short(_written(expression))}`"


def _written(expression: Expression) -> str:
    return expression if isinstance(expression, str) else f"({' '.join(map(_written, expression))})"
