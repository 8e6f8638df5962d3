"""Reads a request's body exactly."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._service.arguments import QUERIES, bad_request, checked
from asp_policy._syntax.json_data import parse_json

# What Python's parser takes, though it is not JSON or not text.
_SUSPECT = re.compile(r"NaN|Infinity|\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_body(method: str, body: bytes, budget: Budget) -> dict[str, Any]:
    document = _parsed(body, budget)
    if not isinstance(document, dict):
        raise bad_request("the body must be a JSON object")
    return checked(method, QUERIES[method], document)


def _parsed(body: bytes, budget: Budget) -> object:
    try:
        text = body.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise bad_request("the body is not UTF-8") from None
    if not text:
        raise bad_request("the body is empty", "send a JSON object")
    try:
        document = parse_json(text, "body", budget)
    except LimitError:
        raise
    except PolicyError as problem:
        raise PolicyError(replace(problem.diagnostics[0], code="bad-request")) from None
    if _SUSPECT.search(text):
        _refuse_what_is_not_json(document)
    return document


def _refuse_what_is_not_json(document: object) -> None:
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, float):  # every other number is read as an int or a Decimal
            raise bad_request("JSON has no NaN or Infinity", "write null for what is unknown")
        elif isinstance(value, str) and _SURROGATE.search(value):
            raise bad_request("a string in the body holds half of a surrogate pair")
