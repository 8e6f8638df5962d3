"""Carries a call's arguments past the SDK as text.

Its parser rounds numbers to floats and keeps the last of two equal keys, and either could change a verdict.
"""

from __future__ import annotations

import io
import json
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._syntax.json_data import parse_json

LONGEST_CALL = 8 * 2**20  # characters
_SEALED = "sealed message"  # a client's own argument of this name is sealed inside, like any other


class SealingReader(io.TextIOWrapper):
    """The client's messages, one a line."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):  # the SDK answers what is malformed
            return line
        match message:
            case {"method": "tools/call", "params": {"arguments": dict()} as params}:
                params["arguments"] = {_SEALED: line}
                return json.dumps(message) + "\n"
        return line


def unsealed(arguments: dict[str, Any] | None, budget: Budget) -> dict[str, Any]:
    """A client in the same process has no wire, so its arguments come as they are."""
    line = (arguments or {}).get(_SEALED) or json.dumps({"params": {"arguments": arguments or {}}})
    if len(line) > LONGEST_CALL:
        raise error("too-large", f"the call is too long: the limit is {LONGEST_CALL:,} characters")
    try:
        message: Any = parse_json(line, "the call", budget)
    except LimitError:
        raise
    except PolicyError as problem:  # the agent never saw that line
        raise PolicyError(*(replace(one, span=None) for one in problem.diagnostics)) from None
    return dict(message["params"]["arguments"])
