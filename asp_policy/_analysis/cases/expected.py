"""The outputs that a case expects, in the form in which `decide` gives them."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import PolicyError
from asp_policy._model.facts import FactReader
from asp_policy._model.located import Part
from asp_policy._model.model import NUMERIC, Model
from asp_policy._model.values import describe_type, write_value

_LISTS = ("set", "table", "atoms")


class OutputReader:
    """Reads an output's value as a fact of the same type would be read, so `12.5` is `12.50`."""

    def __init__(self, model: Model) -> None:
        self._outputs = model.outputs
        typed = {name: output for name, output in model.outputs.items() if output.type.kind != "atoms"}
        self._reader = FactReader(replace(model, inputs=typed))

    def expectations(self, part: Part) -> dict[str, dict[str, Any]]:
        """For each output, the keys of its entry in `decide` that the case pins down."""
        fields = part.fields(self._outputs, "an output of this policy")
        return {name: self._expectation(name, field) for name, field in fields.items()}

    def values(self, part: Part) -> dict[str, Any]:
        fields = part.fields(self._outputs, "an output of this policy")
        return {name: self._value(name, field) for name, field in fields.items()}

    def _expectation(self, name: str, part: Part) -> dict[str, Any]:
        if not isinstance(part.value, dict):
            return {"settled": True, "value": self._value(name, part)}
        kind = self._outputs[name].type.kind
        keys = ["certain", "possible"] if kind in _LISTS else ["possible"]
        keys = ["min", "max", "may_be_null"] if kind in NUMERIC else keys
        expectation: dict[str, Any] = {"settled": False}
        for key, field in part.fields([*keys, "settled"], f"a key of an unsettled {kind}").items():
            if key == "settled":
                if field.flag():
                    raise field.error("`settled` can only be false", "write a settled output's value alone")
            elif key == "may_be_null":
                expectation[key] = field.flag()
            elif key == "possible" and kind not in _LISTS:
                expectation[key] = [self._value(name, item) for item in field.items()]
            else:
                expectation[key] = self._value(name, field)
        if not part.value:
            raise part.error(f"nothing is expected of `{name}`", "write its value, or {settled: false}")
        return expectation

    def _value(self, name: str, part: Part) -> Any:
        declared = self._outputs[name].type
        if declared.kind == "atoms":
            return [_arguments(item) for item in part.items()]
        try:
            value = self._reader.read({name: part.typed(declared)}, part.budget).get(name)
        except PolicyError as problem:
            raise PolicyError(*(replace(d, span=part.span) for d in problem.diagnostics)) from None
        if value is None and declared.kind in ("bool", *_LISTS):
            raise part.error(f"`{name}` is null, but must be {describe_type(declared)}")
        if isinstance(value, tuple) and any(None in row for row in value):
            raise part.error(f"a row of `{name}` lacks a cell", "an expected row has every column")
        return write_value(declared, value)


def _arguments(atom: Part) -> list[int | str]:
    parts = [atom] if isinstance(atom.value, str) else atom.items()
    is_number = [(text := part.text()).isascii() and text.removeprefix("-").isdigit() for part in parts]
    return [
        p.integer(signed=True) if number else p.text() for p, number in zip(parts, is_number, strict=True)
    ]


def same(expected: Any, actual: Any) -> bool:
    """Lists of members, rows and possible values have no order."""
    if isinstance(expected, list) and isinstance(actual, list):
        return set(map(json.dumps, expected)) == set(map(json.dumps, actual))
    return bool(expected == actual)


def written(output: dict[str, Any]) -> Any:
    """An entry of `decide`, or an expectation, as a case file spells it."""
    if output["settled"]:
        return output["value"]
    extent = {key: value for key, value in output.items() if key not in ("settled", "missing", "more")}
    return extent or {"settled": False}
