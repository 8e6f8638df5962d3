"""The shape that a reply must have, and the check that it has it."""

from __future__ import annotations

import json
from typing import Any, TypeVar

from asp_policy._base.errors import needs

with needs("llm"):
    from pydantic import BaseModel, ConfigDict, ValidationError

_PROBLEMS_SHOWN = 5
_END = "end_of_item"


class Reply(BaseModel):
    """The base of every reply, and of its parts."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)


Shape = TypeVar("Shape", bound=Reply)


class Unreadable(Exception):
    """Says what is wrong with a reply, in words that go back to the model."""


def schema_of(shape: type[Reply]) -> dict[str, Any]:
    """The JSON Schema that a model gets.

    A list whose items end in free text can be cut short, so each nested object ends in a short field,
    which `read_reply` drops. To reorder the real fields instead would put a conclusion before the
    text that it is drawn from, and change the keys of recordings, which hash earlier replies.
    """
    schema = shape.model_json_schema()
    for part in schema.get("$defs", {}).values():
        part["properties"][_END] = {"type": "boolean", "description": "Always true."}
        part["required"].append(_END)
    return schema


def read_reply(shape: type[Shape], text: str) -> Shape:
    try:
        return shape.model_validate_json(json.dumps(json.loads(text, object_pairs_hook=_fields)))
    except ValidationError as problem:
        found = problem.errors(include_url=False, include_input=False)[:_PROBLEMS_SHOWN]
        places = (".".join(map(str, each["loc"]))[:80] or "the reply" for each in found)
        raise Unreadable(
            "; ".join(f"{place}: {each['msg'][:200]}" for place, each in zip(places, found, strict=True))
        ) from None
    except (ValueError, RecursionError):
        raise Unreadable("it is not one JSON object") from None


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two values for one key a parser keeps the last, which would be a guess."""
    if len({key for key, _ in pairs}) < len(pairs):
        raise Unreadable("an object has the same key twice")
    return {key: value for key, value in pairs if key != _END}
