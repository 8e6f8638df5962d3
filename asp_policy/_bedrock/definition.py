"""Reads a definition's types, variables and SMT-LIB rules, and gives its names spellings a policy allows."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from asp_policy._base.errors import PolicyError, error
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget
from asp_policy._syntax.json_data import parse_json
from asp_policy._syntax.problems import short
from asp_policy._syntax.writing import CONSTANT, NO_INPUT, NO_MEMBER, constant, fresh
from asp_policy._syntax.yaml_data import parse_yaml

Expression: TypeAlias = "str | list[Expression]"

_TOKEN = re.compile(r'[()]|\|[^|]*\||"(?:[^"]|"")*"|;[^\n]*|[^\s()|";]+|\S')
_MAX_DEPTH = 100

_LISTS = ("types", "variables", "rules")
# Fields that carry no logic. Any other that is not read is reported.
_REMARKS = {"name", "description", "version", "id", "comment", "source", "metadata", "tags", "createdat"}
_REMARKS |= {"updatedat", "policyarn", "policyid", "definitionhash", "responsemetadata"}
_MAX_WRAPPERS = 6

_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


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


@dataclass(frozen=True, slots=True)
class EnumType:
    name: str
    description: str
    values: dict[str, str]  # each with its description


@dataclass(frozen=True, slots=True)
class BedrockVariable:
    name: str
    type: str
    description: str


@dataclass(frozen=True, slots=True)
class BedrockRule:
    id: str
    expression: str
    text: str


@dataclass(slots=True)
class BedrockDefinition:
    version: str = ""
    types: dict[str, EnumType] = field(default_factory=dict)
    variables: dict[str, BedrockVariable] = field(default_factory=dict)
    rules: list[BedrockRule] = field(default_factory=list)
    unknown_fields: list[str] = field(default_factory=list)


def read_definition(path: str, budget: Budget) -> BedrockDefinition:
    text = read_file(path, MAX_POLICY_BYTES, budget)
    if not text.strip():
        raise _malformed(path, "it is empty")
    if os.path.splitext(path)[1].lower() in (".yaml", ".yml"):
        data = parse_yaml(text, path, budget, str)
    else:
        data = parse_json(text, path, budget)
    found = list(_definitions(data, path, budget, _MAX_WRAPPERS))
    if len(found) > 1:
        raise _malformed(path, f"it holds {len(found)} definitions", "save each in a file of its own")
    if not found:
        advice = "export one with `aws bedrock export-automated-reasoning-policy-version`"
        raise _malformed(path, "it holds no definition, which has `variables` and `rules`", advice)
    return _Reader(path).read(found[0])


def _definitions(data: object, path: str, budget: Budget, depth: int) -> Iterator[dict[str, Any]]:
    """The API, the console, build results and CloudFormation each wrap it in their own way."""
    budget.check()
    if not isinstance(data, dict | list) or depth < 0:
        return
    fields: dict[Any, Any] = data if isinstance(data, dict) else dict(enumerate(data))
    if any(_plain(key) in ("rules", "variables") and isinstance(v, list) for key, v in fields.items()):
        yield fields
        return
    for key, inner in fields.items():
        if _plain(key) == "policydefinition" and isinstance(inner, str):
            inner = parse_json(inner, path, budget)
        if not str(key).startswith("_"):
            yield from _definitions(inner, path, budget, depth - 1)


class _Reader:
    def __init__(self, path: str) -> None:
        self._path = path
        self._definition = BedrockDefinition()

    def read(self, data: dict[str, Any]) -> BedrockDefinition:
        definition = self._definition
        top = self._fields(data, "the definition", *_LISTS)
        definition.version = str(top.get("version") or "")
        for place, fields in self._entries(top, "types", "values"):
            name = self._new_name(fields, "name", place, definition.types)
            values: dict[str, str] = {}
            listed = fields.get("values")
            if isinstance(listed, list):
                fields["values"] = [{"value": one} if isinstance(one, str) else one for one in listed]
            for inner, value in self._entries(fields, "values", "value", within=f"{place}."):
                values[self._new_name(value, "value", inner, values)] = self._text(
                    value, "description", inner
                )
            definition.types[name] = EnumType(name, self._text(fields, "description", place), values)
        for place, fields in self._entries(top, "variables", "type"):
            name = self._new_name(fields, "name", place, definition.variables)
            kind = self._text(fields, "type", place, required=True)
            definition.variables[name] = BedrockVariable(name, kind, self._text(fields, "description", place))
        for place, fields in self._entries(top, "rules", "expression", "alternateexpression"):
            name = self._text(fields, "id", place) or f"rule_{len(definition.rules) + 1}"
            text = self._text(fields, "alternateexpression", place) or self._text(
                fields, "description", place
            )
            definition.rules.append(BedrockRule(name, self._text(fields, "expression", place), text))
        if not definition.variables:
            raise _malformed(self._path, "it has no variables")
        return definition

    def _entries(
        self, parent: dict[str, Any], key: str, *read: str, within: str = ""
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        entries = [] if parent.get(key) is None else parent[key]
        if not isinstance(entries, list):
            raise _malformed(self._path, f"`{within}{key}` must be a list")
        for number, entry in enumerate(entries, 1):
            place = f"{within}{key}[{number}]"
            if not isinstance(entry, dict):
                raise _malformed(self._path, f"`{place}` must be an object")
            yield place, self._fields(entry, f"`{place}`", *read)

    def _fields(self, data: dict[str, Any], place: str, *read: str) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, value in data.items():
            if str(key).startswith(("_", "$")):
                continue
            if _plain(key) in fields:
                raise _malformed(self._path, f"{place} has `{short(str(key))}` twice, spelt in two ways")
            fields[_plain(key)] = value
            if _plain(key) not in (*_REMARKS, *read) and value not in (None, "", [], {}):
                self._definition.unknown_fields.append(f"`{short(str(key))}` of {place}")
        return fields

    def _text(self, fields: dict[str, Any], key: str, place: str, required: bool = False) -> str:
        value = fields.get(key)
        if value is not None and not isinstance(value, str):
            raise _malformed(self._path, f"the `{key}` of `{place}` must be text")
        if required and not (value and value.strip()):
            raise _malformed(self._path, f"`{place}` has no `{key}`")
        return (value or "").strip()

    def _new_name(self, fields: dict[str, Any], key: str, place: str, taken: dict[str, Any]) -> str:
        name = self._text(fields, key, place, required=True)
        if name in taken:
            raise _malformed(self._path, f"`{place}` declares `{short(name)}` again")
        return name


def _plain(key: object) -> str:
    """`policyDefinition`, `PolicyDefinition` and `policy_definition` are one key."""
    return re.sub("[_-]", "", str(key)).lower()


def _malformed(path: str, cause: str, advice: str | None = None) -> PolicyError:
    return error("definition", f"cannot import `{path}`: {cause}", None, advice)


def input_names(names: Iterable[str]) -> dict[str, str]:
    names = list(names)
    taken = {*NO_INPUT, *names}
    legal = {name for name in names if CONSTANT.fullmatch(name)} - NO_INPUT
    return {name: name if name in legal else fresh(constant(name), taken) for name in names}


def member_names(values: Iterable[str]) -> dict[str, str]:
    """Facts match a member in any case and spacing, so values that differ only so are all numbered."""
    wanted = {value: constant(value) for value in values}
    spellings = Counter(key for value, name in wanted.items() for key in {_key(value), _key(name)})
    names = {}
    for value, name in wanted.items():
        if name in NO_MEMBER or spellings[_key(name)] > 1:
            number = 1
            while _key(f"{name}{number}") in spellings:
                number += 1
            name = f"{name}_{number}"
            spellings[_key(name)] = 1
        names[value] = name
    return names


def rule_names(ids: list[str]) -> list[str]:
    taken, seen, names = set(ids), set(), []
    for name in ids:
        names.append(name if _LABEL.fullmatch(name) and name not in seen else fresh(constant(name), taken))
        seen.add(name)
    return names


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()
