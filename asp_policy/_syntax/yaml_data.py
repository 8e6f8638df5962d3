"""Parses a YAML file of facts into lists, dicts and text.

PyYAML's own loaders guess each scalar's type, let a repeated key win, and recurse in C. Its stream of
events does none of these.
"""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from asp_policy._base.errors import PolicyError, Span, error, shorten
from asp_policy._base.files import span_at
from asp_policy._base.limits import MAX_NESTING, Budget
from asp_policy._syntax.json_data import MAX_VALUES, repeated_key, too_deep, too_many_values

MAX_ALIASED_VALUES = 1_000_000

_CORE = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", f"{_CORE}str")
_TAGS = {None, *_TEXT_TAGS, *(_CORE + name for name in ("int", "float", "bool", "timestamp", "seq", "map"))}
_CURLY_QUOTES = tuple("“”„‘’")


def parse_yaml(text: str, file: str, budget: Budget, unquoted: Callable[[str], str]) -> object:
    """The one document in `text`, or None. Each value that has no quotes goes through `unquoted`."""
    builder = _Builder(text, file, budget, unquoted)
    try:
        return builder.document()
    except yaml.MarkedYAMLError as problem:
        raise builder.syntax_error(problem) from None
    except (yaml.YAMLError, ValueError, OverflowError) as problem:
        control = yaml.reader.Reader.NON_PRINTABLE.search(text)
        span = span_at(text, control.start(), file) if control else None
        cause = getattr(problem, "reason", None) or problem
        raise error("syntax", f"this is not valid YAML: {cause}", span) from None


class _TimedText(io.StringIO):
    """The parser reads in pieces, so even one endless comment meets the deadline."""

    def __init__(self, text: str, budget: Budget) -> None:
        super().__init__()
        self._text, self._budget, self._offset = text, budget, 0

    def read(self, size: int | None = -1, /) -> str:
        self._budget.check()
        start = self._offset
        self._offset = len(self._text) if size is None or size < 0 else start + size
        return self._text[start : self._offset]


class _Builder:
    def __init__(self, text: str, file: str, budget: Budget, unquoted: Callable[[str], str]) -> None:
        self._text, self._file, self._budget, self._unquoted = text, file, budget, unquoted
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        self._events: Iterator[Any] = yaml.parse(_TimedText(text, budget), loader)
        self._anchors: dict[str, tuple[object, int]] = {}  # with its size, aliases expanded
        self._size = 0
        self._aliased = 0

    def document(self) -> object:
        found = None
        for event in self._events:
            self._budget.check()
            if not isinstance(event, yaml.DocumentStartEvent):
                continue
            first = next(self._events)
            if isinstance(first, yaml.ScalarEvent) and not first.value:  # a stray `---`
                continue
            if found is not None:
                message = "a second YAML document starts here"
                raise self._error(message, event, "a file holds the facts of one case")
            found = self._value(first, 1)
        return found

    def syntax_error(self, problem: yaml.MarkedYAMLError) -> PolicyError:
        span = self._span(problem.problem_mark or problem.context_mark)
        cause = " ".join(filter(None, (problem.problem, problem.context)))
        advice = None
        if "nesting depth" in cause:  # some builds of libyaml have a limit of their own
            return too_deep(span)
        if "\t" in span.text[: span.column]:
            cause, advice = "it has a tab where only spaces may stand", "indent with spaces"
        elif "\xa0" in span.text:
            cause, advice = "this line has a no-break space", "replace it with a plain space"
        elif "mapping values" in cause:
            advice = (
                "check the indentation, put a space after each key's colon, and quote text that holds `: `"
            )
        elif problem.context_mark and problem.context_mark.line + 1 != span.line:
            cause += f" that starts on line {problem.context_mark.line + 1}"
        return error("syntax", f"this is not valid YAML: {cause}", span, advice)

    def _value(self, event: Any, depth: int) -> object:
        self._budget.check()
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag not in _TAGS:
            tag = shorten(event.tag.replace(_CORE, "!!"))
            raise self._error(f"the YAML tag `{tag}` is not allowed in facts", event, "write the value alone")
        if depth > MAX_NESTING:
            raise too_deep(self._span(event.start_mark))
        start = self._size
        self._size += 1
        if self._size > MAX_VALUES:
            raise too_many_values(self._file)
        self._anchors.pop(event.anchor, None)
        value: object
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth)
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - start
        return value

    def _scalar(self, event: Any) -> str:
        text: str = event.value
        self._size += len(text) // 100  # so that aliases cannot multiply a long text for free
        if event.style or event.tag in _TEXT_TAGS:
            return text
        text = text.strip()  # of no-break spaces, which YAML takes for letters
        if text.startswith(_CURLY_QUOTES):
            message = "YAML takes curly quotes for part of the text"
            raise self._error(message, event, 'use straight quotes: "')
        return self._unquoted(text)

    def _sequence(self, depth: int) -> list[object]:
        items = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event, depth + 1))
        return items

    def _mapping(self, depth: int) -> dict[str, object]:
        fields: dict[str, object] = {}
        merged: dict[str, object] = {}
        lines: dict[str, int] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._value(event, depth + 1)
            if not isinstance(key, str):
                raise self._error("a key must be a name, not a list or a mapping", event)
            if key in lines:
                raise repeated_key(key, lines[key], self._span(event.start_mark, len(key)))
            lines[key] = event.start_mark.line + 1
            value = self._value(next(self._events), depth + 1)
            if key != "<<":
                fields[str(key)] = value
                continue
            for defaults in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(defaults, dict):
                    raise self._error("`<<` merges only mappings", event)
                merged |= defaults
        return merged | fields if merged else fields

    def _alias(self, event: Any) -> object:
        if event.anchor not in self._anchors:
            message = f"the alias `*{shorten(event.anchor)}` names no value that ends before it"
            raise self._error(message, event, "if this is text, put it in quotes")
        value, size = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(f"the aliases expand to more than {MAX_ALIASED_VALUES:,} values", event)
        return value

    def _error(self, message: str, event: Any, advice: str | None = None) -> PolicyError:
        return error("bad-facts", message, self._span(event.start_mark), advice)

    def _span(self, mark: Any, length: int = 1) -> Span:
        line = re.match(rf"(?:.*+\n){{{mark.line}}}+(.*)", self._text)
        return Span(self._file, mark.line + 1, mark.column + 1, length, line[1] if line else "")
