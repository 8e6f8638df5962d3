"""Reads the JSON and YAML files that users keep, and refuses what has another shape, with its place.

A `Part` is read piece by piece, or all at once into a dataclass.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from decimal import Decimal
from functools import cache, cached_property
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from asp_policy._base.errors import LimitError, PolicyError, Span, error, nearest, shorten
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_DIGITS, MAX_FACTS_BYTES, Budget
from asp_policy._model.fact_text import Unquoted, interpret_value
from asp_policy._model.model import Type
from asp_policy._syntax.json_data import parse_json

FORMAT = 1

_Record = TypeVar("_Record")
_Path = tuple[str | int, ...]
_NULLS = ("", "~", "null", "Null", "NULL")
_DEEPEST_PLACE = 5  # cases, a case, its outputs, an output, one of its bounds
_hints = cache(get_type_hints)


@dataclass
class Document:
    file: str
    what: str  # its kind, in messages: "a file of questions"
    budget: Budget
    text: str = ""  # without which no part has a place
    code: str = "bad-record"  # of its errors
    holds: str = "values of one record"
    by_program: bool = (
        False  # so keys that a later release adds are passed over, and no number counts as text
    )

    def parse(self, is_json: bool | None = None) -> Part:
        """By default, the text shows whether it is JSON or YAML."""
        try:
            if re.match(r'\s*+\{\s*+"', self.text) if is_json is None else is_json:
                return Part(parse_json(self.text, self.file, self.budget), self)
            from asp_policy._syntax.yaml_data import parse_yaml

            return Part(parse_yaml(self.text, self.file, self.budget, Unquoted), self)
        except LimitError:
            raise
        except PolicyError as problem:
            first = problem.diagnostics[0]
            message, advice = (self._reworded(words) for words in (first.message, first.advice or ""))
            raise PolicyError(replace(first, message=message, advice=advice or None)) from None

    def _reworded(self, words: str) -> str:
        """The parsers speak of facts."""
        words = words.replace("facts of one case", self.holds)
        return re.sub(r"(?<=the |.in )facts\b", self.holds.split()[0], words)

    @cached_property
    def places(self) -> dict[_Path, Span]:
        return _places(self.text, self.file, self.budget) if self.text else {}


@dataclass(frozen=True, slots=True)
class Part:
    """A value in a document. Each way to read it refuses any other shape."""

    value: Any
    document: Document
    path: _Path = ()

    @classmethod
    def parse(cls, text: str, file: str, budget: Budget) -> Part:
        """A case file."""
        return Document(file, "a case file", budget, text, "bad-case", "cases of one policy").parse(False)

    @property
    def span(self) -> Span:
        """What an alias or a merge brings in is placed where it is brought in."""
        spans = (self.document.places.get(self.path[:n]) for n in range(len(self.path), 0, -1))
        return next(filter(None, spans), Span(self.document.file, 1))

    @property
    def label(self) -> str:
        if not self.path:
            return self.document.what
        if isinstance(key := self.path[-1], int):
            return f"entry {key + 1} of {replace(self, path=self.path[:-1]).label}"
        return f"`{shorten(key)}`"

    @property
    def is_null(self) -> bool:
        return self.typed(Type("string")) is None

    def at(self, *path: str | int) -> Part:
        """A place further in, for an error."""
        return Part(None, self.document, (*self.path, *path))

    def error(self, message: str, advice: str | None = None) -> PolicyError:
        if self.document.text:
            return error(self.document.code, message, self.span, advice)
        file = f"`{self.document.file}`"
        return error(
            self.document.code, message if file in message else f"in {file}, {message}", None, advice
        )

    def versioned(self) -> Part:
        """The rest of a document that has our `format`. Ask first, as a later one may have other keys."""
        file = self.document.file
        if not isinstance(self.value, Mapping) or "format" not in self.value:
            message = f"`{file}` is not {self.document.what}: it does not say which format it has"
            raise self.error(message, f"if it is the right file, start it with `format: {FORMAT}`")
        part = self._child("format", self.value["format"])
        if (version := part.integer()) != FORMAT:
            message = f"`{file}` has format {version}, but only format {FORMAT} can be read"
            raise part.error(message, "upgrade asppolicy" if version > FORMAT else None)
        return replace(self, value={key: value for key, value in self.value.items() if key != "format"})

    def typed(self, declared: Type) -> Any:
        """The value as a file of facts would give it to an input of this type."""
        # Generated case files have always written the text `N/A` without quotes.
        return interpret_value(self.value, declared, self.document.budget, literal=True)

    def fields(self, known: Collection[str] | None = None, what: str = "a key") -> dict[str, Part]:
        if not isinstance(self.value, Mapping):
            raise self.error(f"{self.label} must map names to values")
        parts = {str(key): self._child(str(key), value) for key, value in self.value.items()}
        for key, part in parts.items():
            if known is not None and key not in known:
                listed = ", ".join(f"`{other}`" for other in list(known)[:20]) or "nothing"
                raise part.error(f"{part.label} is not {what}", nearest(key, known) or f"expected {listed}")
        return parts

    def items(self) -> list[Part]:
        if not isinstance(self.value, list | tuple):
            raise self.error(
                f"{self.label} must be a list", "write it in square brackets; [] is the empty one"
            )
        return [self._child(at, value) for at, value in enumerate(self.value)]

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.error(f"{self.label} must be text", "put it in quotes")
        if self.is_null or not self.value.strip():
            raise self.error(f"{self.label} is empty")
        return str(self.value)

    def texts(self) -> tuple[str, ...]:
        """A list, of which one item may stand without the brackets."""
        return tuple(item.text() for item in ([self] if isinstance(self.value, str) else self.items()))

    def one_of(self, options: Collection[str]) -> str:
        if (text := self.text()) not in options:
            listed = ", ".join(f"`{option}`" for option in options)
            raise self.error(f"{self.label} must be one of {listed}", nearest(text, options))
        return text

    def flag(self) -> bool:
        if not isinstance(value := self.typed(Type("bool")), bool):
            raise self.error(f"{self.label} must be true or false")
        return value

    def integer(self, signed: bool = False) -> int:
        text = str(self.value) if isinstance(self.value, str | int) else ""
        digits = text.removeprefix("-") if signed else text
        if not (digits.isascii() and digits.isdigit() and len(digits) <= MAX_DIGITS):
            raise self.error(f"{self.label} must be a whole number{'' if signed else ' from 0 up'}")
        return int(text)

    def read(self, kind: type[_Record]) -> _Record:
        """As a dataclass, or as the type of one of its fields."""
        return self._read(kind)  # type: ignore[no-any-return]

    def _child(self, key: str | int, value: object) -> Part:
        return Part(value, self.document, (*self.path, key))

    def _read(self, kind: Any) -> Any:
        self.document.budget.check()
        value, origin, options = self.value, get_origin(kind), get_args(kind)
        is_null = value is None or (isinstance(value, Unquoted) and value in _NULLS)
        if kind is Any:
            return _plain(value)
        if origin in (Union, UnionType):
            return None if is_null else self._read(options[0])
        if origin is tuple:
            return () if is_null else tuple(item._read(options[0]) for item in self.items())
        if origin is dict:
            return {} if is_null else {key: part._read(options[1]) for key, part in self.fields().items()}
        if is_dataclass(kind):
            return self._record(kind)
        if origin is Literal:
            return self.one_of(options)
        if kind is str and isinstance(value, str) and not is_null:
            return str(value)
        if kind is str and isinstance(value, int | float | Decimal) and not self.document.by_program:
            return json.dumps(_plain(value))
        if kind is not str and type(plain := _plain(value)) is kind:
            return plain
        wanted = {str: "text", bool: "true or false", int: "a whole number"}[kind]
        raise self.error(f"{self.label} must be {wanted}")

    def _record(self, kind: Any) -> Any:
        hints = _hints(kind)
        parts = self.fields(
            None if self.document.by_program else hints, f"a key here in {self.document.what}"
        )
        for field in fields(kind):
            if field.name not in parts and field.default is MISSING and field.default_factory is MISSING:
                raise self.error(f"{self.label} has no `{field.name}`")
        return kind(**{key: part._read(hints[key]) for key, part in parts.items() if key in hints})


def open_record(path: str, what: str, budget: Budget, data: object = None) -> Part:
    """A file, or else the `data` that stands for it, without its `format`."""
    if data is not None:
        return Part(data, Document(path, what, budget)).versioned()
    return Document(path, what, budget, read_file(path, MAX_FACTS_BYTES, budget)).parse().versioned()


def _places(text: str, file: str, budget: Budget) -> dict[_Path, Span]:
    """Where each key and each list item starts, in text that is known to parse."""
    import yaml

    lines = text.split("\n")
    places: dict[_Path, Span] = {}
    path: list[Any] = []  # an index in a list; in a mapping a key, or None where one is due

    def place(event: Any, length: int) -> None:
        mark = event.start_mark
        if len(path) <= _DEEPEST_PLACE and mark.line < len(lines):
            places[tuple(path)] = Span(file, mark.line + 1, mark.column + 1, length, lines[mark.line])

    def events() -> Iterator[Any]:
        with suppress(yaml.YAMLError, ValueError):  # not all JSON is YAML
            yield from yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))

    for event in events():
        budget.check()
        if isinstance(event, yaml.NodeEvent) and path:
            if path[-1] is None:
                path[-1] = key = getattr(event, "value", "")
                place(event, len(key))
                continue
            if isinstance(path[-1], int):
                path[-1] += 1
                place(event, 1)
        if isinstance(event, yaml.CollectionStartEvent):
            path.append(-1 if isinstance(event, yaml.SequenceStartEvent) else None)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            path.pop()
        if path and isinstance(path[-1], str):
            path[-1] = None
    return places


def data_of(record: Any) -> Any:
    """A dataclass as JSON data."""
    if is_dataclass(record):
        return {field.name: data_of(getattr(record, field.name)) for field in fields(record)}
    if isinstance(record, Mapping):
        return {key: data_of(value) for key, value in record.items()}
    return [data_of(item) for item in record] if isinstance(record, list | tuple) else record


def to_yaml(data: object, *, inline: bool) -> str:
    """`inline` puts it all on one line."""
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    def text(dumper: Dumper, text: str) -> yaml.ScalarNode:
        """Only plain words go without quotes, so that every reader takes the rest for the text that it is."""
        is_word = re.fullmatch(r"[A-Za-z][\w -]*", text, re.ASCII)
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if is_word else '"')

    def sequence(dumper: Dumper, items: list[Any]) -> yaml.SequenceNode:
        is_flat = not any(isinstance(item, list | dict) for item in items)
        return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_flat)

    Dumper.add_representer(str, text)
    Dumper.add_representer(list, sequence)
    return yaml.dump(
        data, Dumper=Dumper, sort_keys=False, allow_unicode=True, default_flow_style=inline, width=2**30
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if str(value).lstrip("-").isdigit() else float(value)
    if not isinstance(value, Unquoted):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,999}", value):
        return int(value)
    return None if value in _NULLS else str(value)
