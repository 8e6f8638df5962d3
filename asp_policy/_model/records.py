"""Reads JSON or YAML into dataclasses, and refuses whatever has another shape."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import yaml

from asp_policy._base.errors import PolicyError, Span, error, nearest, shorten
from asp_policy._base.files import read_file, span_at
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._model.fact_text import Unquoted
from asp_policy._model.located import Part

FORMAT = 1

_Record = TypeVar("_Record")
_Path = tuple[str | int, ...]
_NULLS = ("", "~", "null", "Null", "NULL")
_hints = cache(get_type_hints)


class Sheet:
    """A parsed file. `what` names its kind in messages: "a file of questions"."""

    def __init__(self, path: str, what: str, budget: Budget, data: object = None) -> None:
        self._file, self._what, self._budget = path, what, budget
        self._places: dict[_Path, Span] = {}
        self.data: Any = self._parse(read_file(path, MAX_FACTS_BYTES, budget)) if data is None else data
        if not isinstance(self.data, Mapping) or "format" not in self.data:
            raise self.error((), f"`{path}` is not {what}: it does not say which `format` it has")
        if (version := self._read(int, self.data["format"], ("format",))) != FORMAT:
            message = f"`{path}` has format {version}, but only format {FORMAT} can be read"
            raise self.error(("format",), message, "upgrade asppolicy" if version > FORMAT else None)

    def read(self, kind: type[_Record]) -> _Record:
        content = {key: value for key, value in self.data.items() if key != "format"}
        return self._read(kind, content, ())  # type: ignore[no-any-return]

    def error(self, path: _Path, message: str, advice: str | None = None) -> PolicyError:
        spans = (self._places.get(path[:n]) for n in range(len(path), 0, -1))
        span = next(filter(None, spans), None)
        named = message if span or f"`{self._file}`" in message else f"in `{self._file}`, {message}"
        return error("bad-record", named, span, advice)

    def _parse(self, text: str) -> Any:
        if not re.match(r'\s*\{\s*"', text):
            document = Part.parse(text, self._file, self._budget)
            self._places = document.places
            return document.value
        try:
            return json.loads(text, object_pairs_hook=self._once_each)
        except json.JSONDecodeError as problem:
            span = span_at(text, problem.pos, self._file)
            raise error("syntax", f"this is not valid JSON: {problem.msg}", span) from None
        except (ValueError, RecursionError):
            raise self.error((), "a number is too long, or the values are nested too deep") from None

    def _once_each(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise self.error((), f"`{shorten(key)}` is given twice")
            found[key] = value
        return found

    def _read(self, kind: Any, value: Any, path: _Path) -> Any:
        self._budget.check()
        origin, parts = get_origin(kind), get_args(kind)
        if kind is Any:
            return _plain(value)
        if origin in (Union, UnionType):
            return None if _is_null(value) else self._read(parts[0], value, path)
        if origin is tuple and (isinstance(value, list | tuple) or _is_null(value)):
            items = () if _is_null(value) else value
            return tuple(self._read(parts[0], item, (*path, at)) for at, item in enumerate(items))
        if origin is dict and (isinstance(value, Mapping) or _is_null(value)):
            pairs = () if _is_null(value) else value.items()
            return {str(key): self._read(parts[1], item, (*path, key)) for key, item in pairs}
        if is_dataclass(kind) and isinstance(value, Mapping):
            return self._record(kind, value, path)
        if kind is str and isinstance(value, str) and not _is_null(value):
            return str(value)
        if kind is str and isinstance(value, bool | int | float):
            return json.dumps(value)
        if origin is Literal and isinstance(value, str) and value in parts:
            return str(value)
        if kind in (bool, int) and type(plain := _plain(value)) is kind:
            return plain
        raise self.error(path, f"{_label(path)} must be {_describe(kind)}")

    def _record(self, kind: Any, value: Mapping[str, Any], path: _Path) -> Any:
        hints = _hints(kind)
        for key in value:
            if key not in hints:
                message = f"`{shorten(str(key))}` has no place here in {self._what}"
                raise self.error((*path, key), message, nearest(str(key), hints))
        for field in fields(kind):
            if field.name not in value and field.default is MISSING and field.default_factory is MISSING:
                raise self.error(path, f"{_label(path)} has no `{field.name}`")
        return kind(**{str(key): self._read(hints[key], item, (*path, key)) for key, item in value.items()})


def data_of(record: Any) -> Any:
    """A dataclass as JSON data."""
    if is_dataclass(record):
        return {field.name: data_of(getattr(record, field.name)) for field in fields(record)}
    if isinstance(record, Mapping):
        return {key: data_of(value) for key, value in record.items()}
    return [data_of(item) for item in record] if isinstance(record, list | tuple) else record


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """Only plain words go without quotes, so that every reader takes the rest for the text that it is."""
    is_word = re.fullmatch(r"[A-Za-z][\w -]*", text, re.ASCII)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if is_word else '"')


def _list(dumper: _Dumper, items: list[Any]) -> yaml.SequenceNode:
    is_flat = not any(isinstance(item, list | dict) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_flat)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)


def to_yaml(data: object, *, inline: bool) -> str:
    """`inline` puts it all on one line."""
    return yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=inline, width=2**30
    )


def _is_null(value: object) -> bool:
    return value is None or (isinstance(value, Unquoted) and value in _NULLS)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,999}", value):
        return int(value)
    return None if value in _NULLS else str(value)


def _label(path: _Path) -> str:
    if not path:
        return "the file"
    key = path[-1]
    return f"entry {key + 1} of {_label(path[:-1])}" if isinstance(key, int) else f"`{shorten(key)}`"


def _describe(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "one of " + ", ".join(f"`{option}`" for option in get_args(kind))
    names = {str: "text", bool: "true or false", int: "a whole number", tuple: "a list"}
    return names.get(get_origin(kind) or kind, "a mapping from names to values")
