"""Reads facts from files and from bare text, such as a `--set` or a cell, into what `FactReader` takes.

JSON tells `true` from `"true"` and `null` from `"null"`. Bare text cannot, so the input's type decides.
"""

from __future__ import annotations

import os
import re
import unicodedata
from typing import Any

from asp_policy._base.errors import PolicyError, error, shorten
from asp_policy._base.files import decode, read_input, span_at
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._model.facts import UNKNOWN, not_a_mapping, undeclared, unknown
from asp_policy._model.model import Model, Type
from asp_policy._model.paths import Paths
from asp_policy._syntax.json_data import parse_json

# As people type them, and as databases and spreadsheets in other languages save them.
_TRUE = (
    "true t yes y on 1 wahr ja vrai oui verdadero vero verdadeiro waar sant sand tosi prawda pravda истина"
)
_FALSE = "false f no n off 0 falsch nein faux non falso onwaar falskt falsk epätosi fałsz nepravda ложь"
_BOOLS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)

# What databases and spreadsheets, in any language, write where they have no value.
# The form's script has a copy of both patterns.
NO_VALUE = (
    r"null|Null|NULL|[(\[<](?:null|NULL)[)\]>]|\\N|#{3,}|Err:[0-9]{3}"
    r"|#[¡¿]?[A-ZÀ-ÞĀ-žА-Я][A-ZÀ-ÞĀ-žА-Я0-9/._ ]*[!?]"
    r"|#(?:N/A(?: .*)?|Error|Deleted|NV|N/D|N/B|N\.A\.|I/T|Н/Д|SAKNAS|PUUTTUU|YOK|HIÁNYZIK"
    r"|NENÍ_K_DISPOZICI|GETTING_DATA)"
)
# Any other type refuses these, but a string would take them for a value.
NO_TEXT = r"N/A|n/a|NaN|nan|NaT|<NA>"
_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"

_is_no_value = re.compile(NO_VALUE).fullmatch
_is_no_text = re.compile(NO_TEXT).fullmatch

_STARTS_AS_JSON = r'\s*+(?:\[\s*+)?(?:\{\s*+["}“]|\])'
_NULLS = frozenset({"null", "Null", "NULL"})


def read_text(text: str, declared: Type) -> object:
    """A scalar, as `FactReader` takes it. What is amiss is left as it is, as is a set that is known."""
    text = unpadded(text)
    if not text or (_is_no_value(text) and {text, text.lower()}.isdisjoint(declared.members)):
        return None if text in _NULLS else unknown(declared)
    match declared.kind:
        case "string" if _is_no_text(text):
            return unknown(declared)
        case "bool":
            return _BOOLS.get(text.casefold(), text)
        case "set" if declared.element == "string" and _is_no_text(text):
            return None
    return text


def unpadded(text: str) -> str:
    while (bare := text.strip().strip(_INVISIBLE)) != text:
        text = bare
    return text


class Unquoted(str):
    """A YAML scalar without quotes. Its input's type says what it means, not its spelling."""

    __slots__ = ()


def load_facts(path: str, model: Model, budget: Budget) -> dict[str, object]:
    """The facts in a JSON or YAML file, under the inputs' own names; `-` is standard input."""
    data, file = read_input(path, MAX_FACTS_BYTES, budget)
    text = decode(data, file)
    if not text or text.isspace():
        raise error("bad-facts", f"`{file}` is empty", advice="to give no facts, write {}")
    if fence := re.match(r"\s*+(```)", text):
        message = "the facts are wrapped in a Markdown code fence"
        raise error(
            "syntax", message, span_at(text, fence.start(1), file, 3), "remove the lines of backticks"
        )
    extension = os.path.splitext(path)[1].lower()
    if extension == ".json" or (extension not in (".yaml", ".yml") and re.match(_STARTS_AS_JSON, text)):
        facts = Paths(model.inputs).named(parse_json(text, file, budget))
    else:
        facts = Paths(model.inputs).named(_parse_yaml(text, file, budget))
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
        advice = f"write {name}=null if {'there is none' if declared.optional else 'it is unknown'}" + (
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
    if not isinstance(value, str) or declared.kind not in ("set", "table"):
        return value
    from asp_policy._model.set_text import refuse_stray, split_members

    bare, budget = unpadded(text), Budget()
    if declared.kind == "set" and not bare.startswith("["):
        if unicodedata.normalize("NFC", bare) in declared.members:  # it may hold a comma
            return [bare]
        return split_members(bare, declared, unpadded)
    if re.match(_STARTS_AS_JSON, bare):
        return parse_json(bare, source, budget)
    value = _parse_yaml(bare, source, budget)
    for member in value if isinstance(value, list) else ():
        if isinstance(member, Unquoted):
            refuse_stray(member, declared)
    return interpret_value(value, declared, budget)


def _parse_yaml(text: str, file: str, budget: Budget) -> object:
    from asp_policy._syntax.yaml_data import parse_yaml

    return parse_yaml(text, file, budget, Unquoted)


def _interpret(
    fields: dict[str, Any], types: dict[str, Type], budget: Budget, literal: bool = False
) -> dict[str, object]:
    """Whatever is undeclared or of the wrong shape is left for `FactReader` to report."""
    read = {
        name: interpret_value(value, types[name], budget, literal) if name in types else value
        for name, value in fields.items()
    }
    return {name: value for name, value in read.items() if value is not UNKNOWN}


def interpret_value(value: object, declared: Type, budget: Budget, literal: bool = False) -> object:
    """YAML's unquoted scalars are bare text. If `literal`, only YAML's own nulls are unknown."""
    budget.check()
    if isinstance(value, Unquoted):
        if not value or value == "~" or value in _NULLS:
            return None if value else unknown(declared)
        is_kept = declared.kind in ("set", "table") or (literal and declared.kind == "string")
        return str(value) if is_kept else read_text(str(value), declared)
    if isinstance(value, list) and declared.kind == "set":
        return [interpret_value(item, declared.member_type, budget, literal=True) for item in value]
    if isinstance(value, list) and declared.kind == "table":
        columns = dict(declared.columns)
        return [_interpret(row, columns, budget, literal) if isinstance(row, dict) else row for row in value]
    return value
