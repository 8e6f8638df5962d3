"""The queries' arguments, as `arguments.toml` declares them. The schema that clients read checks them too."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from importlib.resources import files
from typing import Any

from asp_policy._base.errors import PolicyError, error, nearest, shorten

Schema = dict[str, Any]

_DECLARED = tomllib.loads(files("asp_policy._service").joinpath("arguments.toml").read_text("utf-8"))
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "a string"),
    "object": ((dict,), "an object"),
    "array": ((list,), "a list"),
    "boolean": ((bool,), "true or false"),
    "integer": ((int,), "a whole number"),
    "number": ((int, Decimal), "a number"),
}


def schema_of(arguments: Mapping[str, Schema], takes: Iterable[str], needs: Iterable[str] = ()) -> Schema:
    return {
        "type": "object",
        "properties": {key: arguments[key] for key in takes},
        "required": list(needs),
        "additionalProperties": False,
    }


ARGUMENTS: dict[str, Schema] = _DECLARED["arguments"]
QUERIES, _ONLY_HTTP = (
    {name: schema_of(ARGUMENTS | entry.pop("own", {}), **entry) for name, entry in _DECLARED[kind].items()}
    for kind in ("queries", "http")
)
HTTP_QUERIES = QUERIES | _ONLY_HTTP
CHANGES = {name: schema_of(ARGUMENTS, **entry) for name, entry in _DECLARED["changes"].items()}
ACTIONS: list[str] = ARGUMENTS["changes"]["items"]["properties"]["action"]["enum"]
POLICY_QUERIES = tuple(name for name in QUERIES if name != "follows")
POLICY_ROUTES = (*POLICY_QUERIES, *_ONLY_HTTP)


def checked(name: str, schema: Schema, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, without those that are null. To ignore a misspelt one would change the question."""
    known = schema["properties"]
    stated = {key: value for key, value in arguments.items() if value is not None or key not in known}
    for key, value in stated.items():
        if type(value) is Decimal and known.get(key, {}).get("type") == "integer":
            stated[key] = _whole(value)
    _check(stated, schema, f"`{name}`")
    if name == "follows" and ("constraints" in stated) == ("instruction" in stated):
        raise bad_request("`follows` needs either `constraints` or `instruction`")
    return stated


def _whole(number: Decimal) -> int | Decimal:
    """To JSON Schema 2.0 is an integer, and some clients write every number so."""
    return int(number) if number.adjusted() < 18 and number == number.to_integral_value() else number


def _check(value: Any, schema: Schema, label: str) -> None:
    if "type" in schema:
        types, words = _TYPES[schema["type"]]
        if type(value) not in types:
            raise bad_request(f"{label} must be {words}")
    if "enum" in schema and value not in schema["enum"]:
        raise bad_request(f"{label} must be one of {listed(schema['enum'])}")
    if "minimum" in schema and value < schema["minimum"]:
        raise bad_request(f"{label} must be at least {schema['minimum']}")
    if "exclusiveMinimum" in schema and value <= schema["exclusiveMinimum"]:
        raise bad_request(f"{label} must be more than {schema['exclusiveMinimum']}")
    for item in value if schema.get("items") else ():
        _check(item, schema["items"], f"an entry of {label}")
    if (known := schema.get("properties")) is not None:
        for key, item in value.items():
            if key not in known:
                advice = nearest(key, known) or f"it takes {listed(known) or 'nothing'}"
                raise bad_request(f"{label} does not take `{shorten(key)}`", advice)
            _check(item, known[key], f"`{key}`")
        for key in schema["required"]:
            if key not in value:
                examples = known[key].get("examples")
                raise bad_request(f"{label} needs `{key}`", examples and f"such as {listed(examples)}")


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def bad_request(message: str, advice: str | None = None) -> PolicyError:
    return error("bad-request", message, advice=advice)
