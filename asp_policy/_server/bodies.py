"""Reads a request's body exactly. The table of its keys also gives the OpenAPI schema."""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from asp_policy._errors import LimitError, PolicyError, error, nearest
from asp_policy._language.facts import shorten
from asp_policy._language.json_facts import parse_json
from asp_policy._limits import Budget

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "object": (dict,),
    "array": (list,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, Decimal),
}
_WORDS = {"array": "a list", "object": "an object", "boolean": "true or false", "integer": "a whole number"}
# What Python's parser takes, though it is not JSON or not text.
_SUSPECT = re.compile(r"NaN|Infinity|\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Key(NamedTuple):
    type: str  # as JSON Schema names it
    meaning: str
    required: bool = False


_CASE = {
    "facts": Key("object", "An input that is left out or null is unknown."),
    "given": Key("string", "What is known in part, such as `cost > 1000`."),
}
_TIME = {"timeout": Key("number", "In seconds. It can only shorten the server's limit.")}

KEYS: dict[str, dict[str, Key]] = {
    "check": {"claim": Key("string", "What to judge.", True), **_CASE, **_TIME},
    "decide": {**_CASE, **_TIME},
    "solve": {
        "goal": Key("string", "What every solution must meet."),
        "vary": Key("array", "The inputs that the solver may choose."),
        "limit": Key("integer", "The most solutions: 1 by default, and 0 for all."),
        **_CASE,
        **_TIME,
    },
    "interview": {
        "claim": Key("string", "What to settle; without it, every output."),
        "answers": Key("array", "The answers so far, in order. A value of null means: not known."),
        "complete": Key("boolean", "Ask every question on the branches reached."),
        **_CASE,
        **_TIME,
    },
    "verify": {
        "question": Key("string", "What was asked.", True),
        "answer": Key("string", "The reply to judge.", True),
        "readings": Key("integer", "Restatements that must agree: 3 by default."),
        **_CASE,
        **_TIME,
    },
    "follows": {
        "constraints": Key("object", "What a constraints file holds, or an IFEval record."),
        "instruction": Key("string", "In place of `constraints`: text for the model to split."),
        "response": Key("string", "The text to check.", True),
        "full": Key("boolean", "Ask the judge even where it cannot change the verdict."),
        **_TIME,
    },
}
POLICY_METHODS = tuple(method for method in KEYS if method != "follows")
_REQUIRED = {method: [name for name, key in keys.items() if key.required] for method, keys in KEYS.items()}


def read_body(method: str, body: bytes, budget: Budget) -> dict[str, Any]:
    """The request, without the keys that are null."""
    document, keys = _parsed(body, budget), KEYS[method]
    if not isinstance(document, dict):
        raise _bad("the body must be a JSON object")
    request = {}
    for name, value in document.items():
        if name not in keys:
            advice = nearest(name, keys) or f"the keys are {', '.join(f'`{key}`' for key in keys)}"
            raise _bad(f"`{shorten(name)}` is not a key of a `{method}` request", advice)
        if value is not None:
            kind = keys[name].type
            if type(value) not in _PYTHON_TYPES[kind]:
                raise _bad(f"`{name}` must be {_WORDS.get(kind, f'a {kind}')}")
            request[name] = value
    for name in _REQUIRED[method]:
        if name not in request:
            raise _bad(f"a `{method}` request needs `{name}`")
    _check_parts(method, request)
    return request


def _check_parts(method: str, request: dict[str, Any]) -> None:
    if request.get("timeout", 1) <= 0:
        raise _bad("`timeout` must be a positive number of seconds")
    for name in request.get("vary", ()):
        if not isinstance(name, str):
            raise _bad("`vary` must be a list of names")
    for answer in request.get("answers", ()):
        if not (
            isinstance(answer, dict) and set(answer) == {"name", "value"} and type(answer["name"]) is str
        ):
            raise _bad('each of `answers` must be {"name": ..., "value": ...}, and the name a string')
    if method == "follows" and ("constraints" in request) == ("instruction" in request):
        raise _bad("a `follows` request needs either `constraints` or `instruction`")


def _parsed(body: bytes, budget: Budget) -> object:
    try:
        text = body.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise _bad("the body is not UTF-8") from None
    if not text:
        raise _bad("the body is empty", "send a JSON object")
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
            raise _bad("JSON has no NaN or Infinity", "write null for what is unknown")
        elif isinstance(value, str) and _SURROGATE.search(value):
            raise _bad("a string in the body holds half of a surrogate pair")


def _bad(message: str, advice: str | None = None) -> PolicyError:
    return error("bad-request", message, advice=advice)
