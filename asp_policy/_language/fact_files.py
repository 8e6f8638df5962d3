"""Reads facts from files and from `NAME=VALUE` settings, into the form that `FactReader` takes."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from asp_policy._errors import PolicyError, error
from asp_policy._language.facts import not_a_mapping, shorten, undeclared
from asp_policy._language.json_facts import parse_json
from asp_policy._language.model import Model, Type
from asp_policy._language.text import decode, read_descriptor, read_file, span_at, too_large
from asp_policy._language.typed_text import read_text, read_truth, unpadded
from asp_policy._limits import MAX_FACTS_BYTES, Budget

_STANDARD_INPUT = "standard input"
_STARTS_AS_JSON = r'\s*+(?:\[\s*+)?(?:\{\s*+["}“]|\])'
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


class Unquoted(str):
    """A YAML scalar without quotes. Its input's type says what it means, not its spelling."""

    __slots__ = ()


def load_facts(path: str, model: Model, budget: Budget) -> dict[str, object]:
    """The facts in a JSON or YAML file; `-` is standard input."""
    file = _STANDARD_INPUT if path == "-" else path
    text = _read_standard_input(budget) if path == "-" else read_file(path, MAX_FACTS_BYTES, budget)
    if not text or text.isspace():
        raise error("bad-facts", f"`{file}` is empty", advice="to give no facts, write {}")
    if fence := re.match(r"\s*+(```)", text):
        message = "the facts are wrapped in a Markdown code fence"
        raise error(
            "syntax", message, span_at(text, fence.start(1), file, 3), "remove the lines of backticks"
        )
    extension = os.path.splitext(path)[1].lower()
    if extension == ".json" or (extension not in (".yaml", ".yml") and re.match(_STARTS_AS_JSON, text)):
        facts = parse_json(text, file, budget)
    else:
        facts = _parse_yaml(text, file, budget)
        if facts is None:  # nothing but comments
            return {}
        if isinstance(facts, dict):
            types = {name: declaration.type for name, declaration in model.inputs.items()}
            facts = _interpret(facts, types, budget)
    if not isinstance(facts, dict):
        raise not_a_mapping(facts)
    return facts


def parse_setting(text: str, model: Model) -> tuple[str, object]:
    """The name and the value in `NAME=VALUE`, read by the type of that input."""
    name, equals, value = text.partition("=")
    name = name.strip()
    if not equals or not name:
        raise error("bad-setting", f"`{shorten(text)}` is not of the form NAME=VALUE")
    if name not in model.inputs:
        raise PolicyError(undeclared(name, model))
    return name, parse_typed(value, name, model.inputs[name].type)


def parse_typed(text: str, name: str, declared: Type) -> object:
    """A value that a person types. Unlike a cell, it may be in quotes, and it may not be blank."""
    bare = unpadded(text)
    if not bare:
        empty = {"set": "[]", "table": "[]", "string": "'\"\"'"}.get(declared.kind)
        advice = f"write {name}=null if it is unknown" + (
            f", or {name}={empty} if it is empty" if empty else ""
        )
        raise error("bad-setting", f"`{name}=` has no value", advice=advice)
    if bare == "null":
        return None
    if declared.kind != "set" and re.fullmatch(r'"(?:[^"\\]|\\.)*+"', bare):
        return parse_json(bare, f"--set {name}", Budget())
    return parse_cell(bare, declared, f"--set {name}")


def parse_cell(text: str, declared: Type, source: str) -> object:
    """Bare text of any type. A table, or a set in brackets, is JSON or YAML."""
    value = read_text(text, declared)
    if value is None or declared.kind not in ("set", "table"):
        return value
    bare, budget = unpadded(text), Budget()
    if declared.kind == "set" and not bare.startswith("["):
        return value
    if re.match(_STARTS_AS_JSON, bare):
        return parse_json(bare, source, budget)
    return interpret_value(_parse_yaml(bare, source, budget), declared, budget)


def _parse_yaml(text: str, file: str, budget: Budget) -> object:
    from asp_policy._language.yaml_facts import parse_yaml

    return parse_yaml(text, file, budget, Unquoted)


def _read_standard_input(budget: Budget) -> str:
    if sys.stdin is None or sys.stdin.closed:
        raise error("file", "cannot read standard input: it is closed")
    try:
        descriptor = sys.stdin.fileno()
    except OSError:  # the host program has put a stream in memory in its place
        data = getattr(sys.stdin, "buffer", sys.stdin).read(MAX_FACTS_BYTES + 1)
        if len(data) > MAX_FACTS_BYTES:
            raise too_large(_STANDARD_INPUT, MAX_FACTS_BYTES) from None
        return decode(data.encode() if isinstance(data, str) else data, _STANDARD_INPUT)
    return read_descriptor(descriptor, _STANDARD_INPUT, MAX_FACTS_BYTES, budget)


def _interpret(fields: dict[str, Any], types: dict[str, Type], budget: Budget) -> dict[str, object]:
    """Whatever is undeclared or of the wrong shape is left for `FactReader` to report."""
    return {
        name: interpret_value(value, types[name], budget) if name in types else value
        for name, value in fields.items()
    }


def interpret_value(value: object, declared: Type, budget: Budget) -> object:
    budget.check()
    if isinstance(value, Unquoted):
        if value in _NULLS:
            return None
        return read_truth(str(value)) if declared.kind == "bool" else str(value)
    if isinstance(value, list) and declared.kind == "set":
        return [interpret_value(item, Type("enum"), budget) for item in value]
    if isinstance(value, list) and declared.kind == "table":
        columns = dict(declared.columns)
        return [_interpret(row, columns, budget) if isinstance(row, dict) else row for row in value]
    return value
