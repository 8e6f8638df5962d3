"""The shape of the caller's own objects, from JSON Schema, samples or tool definitions.

It gives the paths that an input may be read `from`, and checks a declaration against them.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error, nearest, shorten
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Declaration, Model, Type
from asp_policy._syntax.json_data import parse_json
from asp_policy._syntax.yaml_data import parse_yaml
from asp_policy._translate.outline import one_line
from asp_policy._translate.tables import slug

ARGUMENTS = "arguments"  # the key under which a tool's arguments stand

_MOST_PATHS = 5000
_DEEPEST = 12
_MOST_SAMPLES = 24  # values of one path
_SAMPLES_SHOWN = 3  # where they are too many to be all that there are
_LONGEST_VALUE = 60
_KEY = re.compile(r'[^."\\\[\]]+')

_JSON_TYPES = {
    bool: "boolean",
    int: "integer",
    Decimal: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_READS = {
    "bool": {"boolean"},
    "int": {"integer"},
    "decimal": {"integer", "number"},
    "rational": {"integer", "number"},
    "set": {"array"},
    "table": {"array"},
}


@dataclass(frozen=True, slots=True)
class Field:
    path: str  # keys joined by dots; `[]` stands for each item of a list
    types: tuple[str, ...] = ()  # JSON's
    values: tuple[str, ...] = ()  # as JSON text
    closed: bool = False  # it has no other values
    note: str = ""
    tools: tuple[str, ...] = ()  # of which it is an argument

    def __str__(self) -> str:
        is_all = self.closed or len(self.values) < _MOST_SAMPLES
        values = ", ".join(self.values if is_all else self.values[:_SAMPLES_SHOWN])
        parts = [f"{self.path}: {' or '.join(self.types) or 'anything'}"]
        parts += [f"{'one of' if self.closed else 'such as'} {values}"] * bool(values)
        parts += [f"of {', '.join(self.tools)}"] * bool(self.tools)
        return "; ".join([*parts, *filter(None, [self.note])])


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str = ""

    @property
    def claim(self) -> str:
        return f"{self._stem}_allowed"

    @property
    def refusals(self) -> str:
        return f"{self._stem}_refusals"

    @property
    def _stem(self) -> str:
        return slug(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.name)) or "tool"


@dataclass(frozen=True, slots=True)
class Schema:
    fields: tuple[Field, ...] = ()
    tools: tuple[Tool, ...] = ()
    notes: tuple[str, ...] = ()  # what each file says of the whole

    def __bool__(self) -> bool:
        return bool(self.fields or self.tools)

    def misfits(self, declared: Declaration, model: Model) -> Iterator[str]:
        """Why the input cannot be read from where it says. One with no `from` is not in the schema."""
        fields = {field.path: field for field in self.fields}
        path = ".".join(declared.path)
        if not path:
            if declared.column_paths:
                yield "its columns have `from`, so the table needs one too"
            return
        places = {path: declared.type}
        if declared.type.kind == "set":
            places[f"{path}[]"] = declared.type.member_type
        for column, kind in declared.type.columns:
            places[f"{path}[].{'.'.join(dict(declared.column_paths).get(column, (column,)))}"] = kind
        for place, kind in places.items():
            if place not in fields or "[]" in path:
                advice = nearest(place, fields) or "leave `from` out if the fact is not there"
                yield f"the schema has no readable path `{shorten(place)}`; {advice}"
            elif cause := _misfit(fields[place], replace(declared, type=kind), model):
                yield f"`{place}` {cause}"


def _misfit(field: Field, declared: Declaration, model: Model) -> str | None:
    kind: Type = declared.type
    alone = replace(declared, path=(), column_paths=())
    reader = FactReader(replace(model, inputs={declared.name: alone}))
    # Text may spell a number or a yes, which its values then show.
    readable = _READS.get(kind.kind, {"string"}) | {"null"} | ({"string"} if field.values else set())
    if wrong := set(field.types) - readable:
        return f"holds JSON's {' or '.join(sorted(wrong))}, which this type cannot read"
    for value in field.values:
        try:
            reader.read({declared.name: json.loads(value, parse_float=Decimal)}, Budget())
        except LimitError:
            raise
        except PolicyError as problem:
            return f"can be {value}, but {problem.diagnostics[0].message}"
    return None


def read_schema(paths: Iterable[str], budget: Budget) -> Schema:
    shapes = _Shapes(budget)
    for path in paths:
        shapes.read(path)
    if len({tool.claim for tool in shapes.tools.values()}) < len(shapes.tools):
        raise error("schema", "two tools have names that differ only in case or punctuation")
    return Schema(tuple(shapes.fields.values()), tuple(shapes.tools.values()), tuple(shapes.notes))


def json_values(path: str, budget: Budget) -> list[Any]:
    """The one value of a file of JSON or YAML, or each of JSON Lines."""
    text, extension = read_file(path, MAX_FACTS_BYTES, budget), os.path.splitext(path)[1].lower()
    if not text.strip():
        raise error("file", f"`{path}` is empty")
    if extension in (".yaml", ".yml"):
        return [_typed(parse_yaml(text, path, budget, _Bare))]
    if extension in (".jsonl", ".ndjson"):  # each after blank lines, so that an error names its line
        lines = enumerate(text.split("\n"))
        return [parse_json("\n" * at + line, path, budget) for at, line in lines if line.strip()]
    return [parse_json(text, path, budget)]


class _Bare(str):
    """A YAML scalar without quotes."""


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_typed, value))
    if isinstance(value, _Bare) and re.fullmatch(r"true|false|null|-?(0|[1-9]\d{0,99})(\.\d+)?", value):
        return json.loads(value, parse_float=Decimal)
    return str(value) if isinstance(value, str) else value


class _Shapes:
    def __init__(self, budget: Budget) -> None:
        self._budget, self._file = budget, ""
        self.fields: dict[str, Field] = {}
        self.tools: dict[str, Tool] = {}
        self.notes: list[str] = []
        self._found = 0

    def read(self, file: str) -> None:
        self._file, self._found = file, 0
        for value in json_values(file, self._budget):
            for key in "result", "tools":  # as MCP's `tools/list` answers, or a request to a model has them
                inner = value.get(key) if isinstance(value, dict) else None
                if (isinstance(inner, dict) and "tools" in inner) or _are_tools(inner):
                    value = inner
            for item in value if isinstance(value, list) else [value]:
                if _are_tools([item]):
                    self._tool(item)
                elif _is_schema(item):
                    self.notes += filter(None, [_note(item)])
                    is_list = item.get("type") == "array" and "items" in item
                    self._schema("", item["items"] if is_list else item, item, (), ())
                elif isinstance(item, dict):
                    self._sample("", item, 0)
        if not self._found:
            advice = "give a JSON Schema with `properties`, a sample object, or a list of tool definitions"
            raise error("schema", f"`{file}` names no field and no tool", advice=advice)

    def _tool(self, tool: Mapping[str, Any]) -> None:
        self._found += 1
        self.tools[tool["name"]] = Tool(one_line(tool["name"]), _note(tool))
        schema = tool.get("input_schema", tool.get("inputSchema"))
        self._schema(ARGUMENTS, schema, schema, (one_line(tool["name"]),), ())

    def _schema(
        self, path: str, schema: Any, root: Any, tools: tuple[str, ...], refs: tuple[str, ...]
    ) -> None:
        if not isinstance(schema, dict) or path.count(".") + path.count("[") + len(refs) > 2 * _DEEPEST:
            return
        named = schema.get("type", "object" if "properties" in schema else [])
        types = [str(name) for name in (named if isinstance(named, list) else [named])]
        listed = [schema["const"]] if "const" in schema else schema.get("enum")
        values = listed if isinstance(listed, list) else []
        types += [_type_of(value) for value in values] + ["null"] * (schema.get("nullable") is True)
        examples = schema["examples"] if isinstance(schema.get("examples"), list) else []
        bounds = (f"{key} {schema[key]}" for key in ("format", "minimum", "maximum") if key in schema)
        note = "; ".join(filter(None, [*map(one_line, bounds), _note(schema)]))
        self._add(Field(path, tuple(types), _texts(values or examples), bool(values), note, tools))
        if isinstance(ref := schema.get("$ref"), str) and ref not in refs:
            self._schema(path, self._target(ref, root), root, tools, (*refs, ref))
        for key in "allOf", "anyOf", "oneOf":
            for branch in schema[key] if isinstance(schema.get(key), list) else ():
                self._schema(path, branch, root, tools, refs)
        for key, inner in _children(path, schema.get("properties")):
            self._schema(key, inner, root, tools, refs)
        self._schema(f"{path}[]", schema.get("items"), root, tools, refs)

    def _target(self, ref: str, root: Any) -> Any:
        target = root if ref.startswith("#") else None
        for key in ref.split("/")[1:]:
            target = (
                target.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
            )
        if target is None:
            message = f"`{self._file}` refers to `{shorten(ref)}`, which is not in it"
            raise error("schema", message, advice="put the definition in the same file")
        return target

    def _sample(self, path: str, value: Any, depth: int) -> None:
        self._add(Field(path, (_type_of(value),), _texts([value])))
        items = [(f"{path}[]", item) for item in value] if isinstance(value, list) else _children(path, value)
        for key, item in items if depth < _DEEPEST else ():
            self._sample(key, item, depth + 1)

    def _add(self, new: Field) -> None:
        self._budget.check()
        if new.path in ("", ARGUMENTS):
            return
        self._found += 1
        old = self.fields.get(new.path, Field(new.path))
        # A branch that takes any text opens a list of members that another branch closes.
        is_open = any("string" in field.types and not field.closed for field in (old, new))
        closed = (old.closed or new.closed) and not is_open
        values = _union(old.values, new.values)
        self.fields[new.path] = Field(
            new.path,
            _union(old.types, new.types),
            values if closed else values[:_MOST_SAMPLES],
            closed,
            old.note or new.note,
            _union(old.tools, new.tools),
        )
        if len(self.fields) > _MOST_PATHS:
            advice = "give one case as the sample, and not a store of records under their ids"
            raise error("schema", f"`{self._file}` has more than {_MOST_PATHS:,} paths", advice=advice)


def _are_tools(items: Any) -> bool:
    return (
        isinstance(items, list)
        and bool(items)
        and all(
            isinstance(item, dict)
            and isinstance(item.get("name"), str)
            and {"input_schema", "inputSchema"} & {*item}
            for item in items
        )
    )


def _is_schema(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if {"$schema", "$ref", "$defs", "allOf", "anyOf", "oneOf"} & {*item}:
        return True
    described = item.get("items" if item.get("type") == "array" else "properties")
    if not isinstance(described, dict):
        return False
    return item.get("type") in ("object", "array") or any(
        isinstance(part, dict) and {"type", "enum", "$ref", "anyOf"} & {*part} for part in described.values()
    )


def _children(path: str, value: Any) -> list[tuple[str, Any]]:
    """Without the keys that no path can spell."""
    pairs = value.items() if isinstance(value, dict) else ()
    return [(f"{path}.{k}".lstrip("."), item) for k, item in pairs if _KEY.fullmatch(k) and k.isprintable()]


def _type_of(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "null")


def _texts(values: Sequence[Any]) -> tuple[str, ...]:
    scalars = (v for v in values if isinstance(v, str | int | Decimal) and not isinstance(v, bool))
    texts = (
        json.dumps(v, ensure_ascii=not v.isprintable()) if isinstance(v, str) else str(v) for v in scalars
    )
    return tuple(text for text in texts if len(text) <= _LONGEST_VALUE)


def _note(item: Mapping[str, Any]) -> str:
    return one_line(item["description"])[:1500] if isinstance(item.get("description"), str) else ""


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*first, *second]))
