"""A response as JSON, and the paths that select from it."""

from __future__ import annotations

import json
import re
from typing import Any, NoReturn

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._follows.measures import Reading, Unknown, excerpt

Path = tuple[str | int | None, ...]  # keys and indexes; None is the wildcard

_STEP = r"""\.(\*)|\[(\*)\]|\.([^\s.\[\]*]+)|\[(-?\d{1,9})\]|\["([^"\\]*)"\]|\['([^'\\]*)'\]"""


class NotJson(Exception):
    pass


class _Fraction(float):
    """Keeps its spelling, so that a text checker sees `1.50` and not `1.5`."""

    __slots__ = ("spelling",)

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


class Selected(str):
    """What a path selects. Text checkers see a string's own text, and any other value as JSON."""

    value: Any

    @classmethod
    def of(cls, value: Any) -> Selected:
        text = value.spelling if isinstance(value, _Fraction) else value
        selected = cls(text if isinstance(text, str) else json.dumps(value, ensure_ascii=False))
        selected.value = value
        return selected


def parse(text: str, allow_fence: bool, one_reading: bool = True) -> Any:
    """With `one_reading`, a repeated key is `Unknown`: a reader might take the value that was not checked."""
    if isinstance(text, Selected):
        return text.value
    text = text.strip()
    if allow_fence and len(text) > 6 and text.startswith("```") and text.endswith("```"):
        text = text[7 if text[3:7].lower() == "json" else 3 : -3].strip()
    try:
        return json.loads(
            text,
            parse_float=_Fraction,
            parse_constant=_no_constant,
            object_pairs_hook=_object if one_reading else None,
        )
    except json.JSONDecodeError as problem:
        if text.startswith("```") and not allow_fence:
            raise NotJson("is not JSON: it is in a Markdown code fence") from None
        cause = problem.msg[0].lower() + problem.msg[1:].removesuffix(" at")
        raise NotJson(f"is not JSON: {cause} at line {problem.lineno}, column {problem.colno}") from None
    except (RecursionError, ValueError):
        raise Unknown("the JSON is too deeply nested, or has too long a number") from None


def _no_constant(name: str) -> NoReturn:
    raise NotJson(f"is not JSON: it has {name}")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise Unknown("the JSON gives a key twice, so it can be read in two ways")
    return fields


def read_json(text: str, budget: Budget, allow_fence: bool) -> Reading:
    """Of what a path selects, it reads the text: a string passes only if it holds JSON."""
    try:
        parse(str(text), allow_fence, one_reading=False)
    except NotJson as problem:
        return Reading(0, str(problem))
    return Reading(1, "is JSON")


def parse_path(text: str) -> Path:
    steps: list[str | int | None] = []
    at = 1
    while at < len(text):
        step = re.compile(_STEP).match(text, at)
        if not step:
            message = f"the JSON path {excerpt(text)} cannot be read from {excerpt(text[at:])}"
            raise error("bad-scope", message, advice="""a path is $ and then .key, ["key"], [0] or [*]""")
        steps.append(None if step[1] or step[2] else int(step[4]) if step[4] else step[step.lastindex or 0])
        at = step.end()
    return tuple(steps)


def children(value: Any, step: str | int | None) -> list[tuple[str, Any]]:
    """What one step selects, each with its part of the path."""
    if step is None and isinstance(value, dict):
        return [(spelt(key), item) for key, item in value.items()]
    if step is None and isinstance(value, list):
        return [(spelt(at), item) for at, item in enumerate(value)]
    in_list = isinstance(step, int) and isinstance(value, list) and -len(value) <= step < len(value)
    return [(spelt(step), value[step])] if in_list or (isinstance(value, dict) and step in value) else []


def spelt(step: str | int | None) -> str:
    if isinstance(step, str):
        return f".{step}" if step.isidentifier() and len(step) < 60 else f"[{excerpt(step)}]"
    return "[*]" if step is None else f"[{step}]"
