"""Keeps chosen inputs out of the log.

A value also shows in explanations, examples, messages and outputs. So a result is rebuilt from the parts
that cannot hold one, and whatever is not named here is left out.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from asp_policy._engine.graphs import reachable
from asp_policy._engine.program import Program
from asp_policy._errors import error, nearest
from asp_policy._language.model import Model
from asp_policy._limits import Budget

_Data = dict[str, Any]

_PLAIN_REQUEST = ("tool", "enforced", "vary", "limit")
_EXPRESSIONS = ("claim", "given", "goal")
_PLAIN_RESULT = ("verdict", "status", "policy", "rules", "minimal", "missing", "no_value", "proved", "format")


def check_names(redact: Collection[str], models: Iterable[Model]) -> None:
    """A misspelt name would leave its values in the log."""
    known = [name for model in models for name in redactable(model)]
    for name in redact:
        if name not in known:
            message = f"`{name}` cannot be redacted: it is not an input, nor a table's column"
            raise error("usage", message, advice=nearest(name, known))


def redactable(model: Model) -> list[str]:
    columns = [f"{name}.{column}" for name, item in model.inputs.items() for column, _ in item.type.columns]
    return [*model.inputs, *columns]


def redacted(
    model: Model | None, names: frozenset[str], facts: _Data, request: _Data, result: _Data
) -> tuple[_Data, _Data, _Data, tuple[str, ...]]:
    """The facts, the request and the result without those inputs, and which parts of the first two went."""
    redactor = _redactor(model, names)
    kept = {key: request[key] for key in _PLAIN_REQUEST if key in request}
    for key in _EXPRESSIONS:
        # One that was refused may spell a name in any way.
        if isinstance(text := request.get(key), str) and "errors" not in result and not redactor.is_in(text):
            kept[key] = text
    shown = redactor.facts(facts)
    gone = [name for name in facts if name in redactor.inputs and shown.get(name) != facts[name]]
    return shown, kept, redactor.result(result), (*gone, *(f"({key})" for key in request if key not in kept))


@lru_cache(maxsize=32)
def _redactor(model: Model | None, names: frozenset[str]) -> _Redactor:
    return _Redactor(model, names)


class _Redactor:
    def __init__(self, model: Model | None, names: frozenset[str]) -> None:
        self.inputs = model.inputs if model else {}
        self._names = names
        touched = {name.partition(".")[0] for name in names}
        self._outputs = _independent_outputs(model, touched) if model else set()
        telling = touched | (model.outputs.keys() - self._outputs if model else set())
        self._telling = re.compile("|".join(rf"(?<!\w){re.escape(name)}(?!\w)" for name in telling))

    def is_in(self, expression: str) -> bool:
        return self._telling.search(expression) is not None

    def facts(self, facts: _Data) -> _Data:
        kept = {}
        for name, value in facts.items():
            if name not in self.inputs or name in self._names:
                continue
            columns = [c for c, _ in self.inputs[name].type.columns if f"{name}.{c}" not in self._names]
            if not self.inputs[name].type.columns:
                kept[name] = value
            elif isinstance(value, list) and all(isinstance(row, dict) for row in value):
                kept[name] = [{column: row[column] for column in columns if column in row} for row in value]
        return kept

    def result(self, result: _Data) -> _Data:
        kept = {key: result[key] for key in _PLAIN_RESULT if key in result}
        if isinstance(result.get("facts"), dict):
            kept["facts"] = self.facts(result["facts"])
        if isinstance(result.get("outputs"), dict):
            kept["outputs"] = {
                name: item for name, item in result["outputs"].items() if name in self._outputs
            }
        if "steps" in result:
            kept["steps"] = [step | {"details": []} for step in result["steps"] if "role" in step]
        if "errors" in result:
            kept["errors"] = [{"code": problem["code"]} for problem in result["errors"]]
        if "solutions" in result:
            kept["solutions"] = [self.result(solution) for solution in result["solutions"]]
        for key in "conflict", "result":
            if isinstance(result.get(key), dict):
                kept[key] = self.result(result[key])
        return kept


def _independent_outputs(model: Model, inputs: set[str]) -> set[str]:
    """Those that are not computed from the inputs, and the yes-or-no ones, which are the decision itself."""
    hidden = {model.inputs[name].predicates[0] for name in inputs if name in model.inputs}
    program = Program(model, Budget(600))
    # A constraint can tie a choice to any input.
    free = any(part.cyclic or any(clause.choice for clause in part.clauses) for part in program.components)
    return {
        name
        for name, output in model.outputs.items()
        if output.type.kind == "bool"
        or not hidden
        or (not free and reachable(program.reads, output.predicates).isdisjoint(hidden))
    }
