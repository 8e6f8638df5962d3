"""A response as JSON: the paths that select from it, and the schemas that it must fit.

A schema fetches nothing, its patterns run under a time limit, and the clock is read at each keyword.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, lru_cache, partial
from importlib import import_module
from typing import Any, NoReturn

from asp_policy._base.errors import PolicyError, error, needs
from asp_policy._base.limits import Budget
from asp_policy._follows.measures import Measurement, Unknown, compiled, excerpt, find

Path = tuple[str | int | None, ...]  # keys and indexes; None is the wildcard

_STEP = r"""\.(\*)|\[(\*)\]|\.([^\s.\[\]*]+)|\[(-?\d{1,9})\]|\["([^"\\]*)"\]|\['([^'\\]*)'\]"""

_BUDGET: ContextVar[Budget] = ContextVar("budget")
_DATA = ("const", "enum", "default", "examples", "example", "dependentRequired", "$vocabulary")
# Keywords that have no validator of their own: notes, and those that another keyword reads.
_PASSIVE = frozenset(
    "$id id $anchor $dynamicAnchor $recursiveAnchor $vocabulary $comment $defs definitions title description "  # noqa: SIM905
    "default examples example deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema "
    "exclusiveMinimum exclusiveMaximum".split()
)
# Listed, as the library checks more or fewer by what else is installed.
_FORMATS = ("date", "time", "date-time", "email", "ipv4", "ipv6", "uri", "uri-reference", "uuid")
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies")
_LONGEST_MESSAGE = 200
_ANCHOR = r"(?s)\\.|\[\^?\]?(?:\\.|[^\]])*+\]|(\$)"  # escapes and classes are matched only to be skipped
_FINDERS = {
    "unevaluatedItems": ("find_evaluated_item_indexes_by_schema", list),
    "unevaluatedProperties": ("find_evaluated_property_keys_by_schema", dict),
}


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


def read_json(text: str, budget: Budget, allow_fence: bool) -> Measurement:
    """Of what a path selects, it reads the text: a string passes only if it holds JSON."""
    try:
        parse(str(text), allow_fence, one_reading=False)
    except NotJson as problem:
        return Measurement(0, str(problem))
    return Measurement(1, "is JSON")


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


def _library() -> Any:
    with needs("follows"):
        for formats in "rfc3339_validator", "rfc3986_validator":  # without them it would check fewer
            import_module(formats)
        return import_module("jsonschema")


@lru_cache(64)
def validator(schema_text: str) -> tuple[Any, list[str]]:
    """With it come the keywords and formats that it would pass over, such as a misspelt `requird`."""
    library, schema = _library(), json.loads(schema_text)
    draft = library.Draft202012Validator
    if isinstance(schema, dict) and "$schema" in schema:
        # Dropped, as the library goes back to its own keywords wherever it meets this one.
        named = str(schema.pop("$schema"))
        draft = library.validators.validator_for({"$schema": named}, None)
        if draft in (None, library.Draft3Validator):
            raise _refused(f"{excerpt(named)} is not a draft from 4 to 2020-12")
    try:
        draft.check_schema(schema, format_checker=None)
    except library.SchemaError as problem:
        raise _refused(f"at {problem.json_path}, {problem.message[:_LONGEST_MESSAGE]}") from None
    if '"$schema": "' in json.dumps(schema):
        raise _refused("`$schema` may stand only at its top")
    registry = import_module("referencing").Registry()  # which holds nothing, and retrieves nothing
    keywords = set(_inspected(schema, _resolver(schema, draft)))
    if {"patternProperties", "unevaluatedProperties"} <= keywords:
        raise _refused("`unevaluatedProperties` is not supported together with `patternProperties`")
    checker = _limited(draft)(schema, registry=registry, format_checker=library.FormatChecker(_FORMATS))
    return checker, sorted(keywords - _known(draft))


def _known(draft: Any) -> set[str]:
    known = {*draft.VALIDATORS, *_PASSIVE, *(f"format: {name}" for name in _FORMATS)}
    if "if" in known:
        known |= {"then", "else"}
    if "dependentRequired" in known:
        known |= {"minContains", "maxContains"}
    return known


def _inspected(node: Any, resolver: Any) -> Iterator[str]:
    """The keywords that a schema uses. Its patterns and references are checked on the way."""
    if isinstance(node, list):
        for item in node:
            yield from _inspected(item, resolver)
    for keyword, value in node.items() if isinstance(node, dict) else ():
        if keyword.startswith("x-"):
            continue
        yield f"format: {value}" if keyword == "format" else keyword
        if keyword in ("$ref", "$dynamicRef", "$recursiveRef") and not str(value).startswith("#"):
            raise _refused(f"{excerpt(str(value))} lies outside it; copy that schema into `$defs`")
        if keyword == "$ref":
            _check_target(value, resolver)
        if keyword == "pattern" and isinstance(value, str):
            compiled(value)
        if keyword in _BY_NAME and isinstance(value, dict):
            for name in value if keyword == "patternProperties" else ():
                compiled(name)
            yield from _inspected(list(value.values()), resolver)
        elif keyword not in _DATA:
            yield from _inspected(value, resolver)


def _resolver(schema: Any, draft: Any) -> Any:
    dialect = import_module("referencing.jsonschema").specification_with(draft.ID_OF(draft.META_SCHEMA))
    return import_module("referencing").Registry().resolver_with_root(dialect.create_resource(schema))


def _check_target(reference: str, resolver: Any) -> None:
    try:
        target = resolver.lookup(reference).contents
    except (import_module("referencing.exceptions").Unresolvable, ValueError, TypeError):
        target = None
    if not isinstance(target, dict | bool):
        raise _refused(f"{excerpt(reference)} leads nowhere")


def _refused(cause: str) -> PolicyError:
    return error("bad-schema", f"the JSON Schema cannot be used: {cause}")


@cache
def _limited(draft: Any) -> Any:
    def timed(keyword: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            _BUDGET.get().check()
            return keyword(*arguments)

        return run

    keywords = draft.VALIDATORS | {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "uniqueItems": _unique_items,
        "multipleOf": _multiple_of,
    }
    for name in _FINDERS.keys() & keywords.keys():
        finder, kind = _FINDERS[name]
        find = getattr(import_module(keywords[name].__module__), finder)
        keywords[name] = partial(_unevaluated, find, kind)
    # Those finders follow references without a keyword, but ask of each schema whether it is a boolean.
    types = draft.TYPE_CHECKER.redefine("boolean", timed(lambda checker, value: isinstance(value, bool)))
    timed_keywords = {name: timed(keyword) for name, keyword in keywords.items()}
    return _library().validators.extend(draft, timed_keywords, type_checker=types)


def _matches(pattern: str, text: str) -> bool:
    return find(_anchored(pattern), text, _BUDGET.get()) is not None


@lru_cache(256)
def _anchored(pattern: str) -> str:
    """In JSON Schema `$` is the very end, where Python's also matches before a last newline."""
    if re.search(r"\(\?[a-z]*m", pattern):
        return pattern
    return re.sub(_ANCHOR, lambda part: r"\Z" if part[1] else part[0], pattern)


def _pattern(checker: Any, pattern: str, value: Any, schema: Any) -> Iterator[Any]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield _library().ValidationError(f"{excerpt(value)} does not match /{pattern}/")


def _pattern_properties(checker: Any, parts: Any, value: Any, schema: Any) -> Iterator[Any]:
    for key in value if isinstance(value, dict) else ():
        for pattern, part in parts.items():
            if _matches(pattern, key):
                yield from checker.descend(value[key], part, path=key)


def _additional_properties(checker: Any, part: Any, value: Any, schema: Any) -> Iterator[Any]:
    for key in value if isinstance(value, dict) else ():
        if key in schema.get("properties", ()):
            continue
        if any(_matches(pattern, key) for pattern in schema.get("patternProperties", ())):
            continue
        if part is False:
            yield _library().ValidationError(f"the key {excerpt(key)} is not allowed")
        else:
            yield from checker.descend(value[key], part, path=key)


def _unevaluated(
    find: Callable[..., Any], kind: type, checker: Any, part: Any, value: Any, schema: Any
) -> Iterator[Any]:
    """The library looks each member up in a list, which takes quadratic time."""
    container: Any = value if isinstance(value, kind) else ()
    evaluated = set(find(checker, container, schema)) if container else ()
    for key in container if kind is dict else range(len(container)):
        if key in evaluated:
            continue
        if part is False:
            yield _library().ValidationError(f"{spelt(key)} is not allowed")
        else:
            yield from checker.descend(value[key], part, path=key)


def _multiple_of(checker: Any, step: float, value: Any, schema: Any) -> Iterator[Any]:
    """In decimals: the library divides floats, by which 19.99 is no multiple of 0.01."""
    if checker.is_type(value, "number"):
        if not math.isfinite(value):
            raise OverflowError
        if Fraction(repr(value)) % Fraction(repr(step)):
            yield _library().ValidationError(f"{value} is not a multiple of {step}")


def _unique_items(checker: Any, unique: bool, value: Any, schema: Any) -> Iterator[Any]:
    """The library compares objects in pairs, which takes quadratic time."""
    if unique and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
        yield _library().ValidationError("an item is repeated")


def _hashable(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("list", *map(_hashable, value))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return repr(value)  # and not the number itself, as numbers with one hash are easy to write


def read_schema(text: str, budget: Budget, schema_text: str, allow_fence: bool) -> Measurement:
    try:
        value = parse(text, allow_fence)
    except NotJson as problem:
        return Measurement(0, str(problem))
    checker, unchecked = validator(schema_text)
    if unchecked:
        raise Unknown(f"the schema has {excerpt(unchecked[0])}, which cannot be checked; mend or remove it")
    token = _BUDGET.set(budget)
    try:
        fault = next(checker.iter_errors(value), None)
    except (RecursionError, OverflowError):
        raise Unknown("the JSON or its schema is too deeply nested, or has too large a number") from None
    except import_module("referencing.exceptions").Unresolvable as problem:
        raise _refused(f"{excerpt(str(problem.ref))} leads nowhere") from None
    finally:
        _BUDGET.reset(token)
    if fault is None:
        return Measurement(1, "fits the schema")
    message = (
        fault.message if len(fault.message) <= _LONGEST_MESSAGE else f"...{fault.message[-_LONGEST_MESSAGE:]}"
    )
    return Measurement(0, f"does not fit the schema at {fault.json_path[:_LONGEST_MESSAGE]}: {message}")
