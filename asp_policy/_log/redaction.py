"""Keeps chosen inputs out of the log.

A value also shows in explanations, examples, messages and outputs. So a result is rebuilt from the parts
that cannot hold one, and whatever is not named here is left out.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import asdict
from functools import lru_cache
from hashlib import sha256
from typing import Any

from asp_policy._base.errors import error, nearest
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._model.model import Model, Type
from asp_policy._model.program import Program

_Data = dict[str, Any]

_PLAIN_REQUEST = ("tool", "enforced", "vary", "limit")
_EXPRESSIONS = ("claim", "given", "goal")
_PLAIN_RESULT = ("verdict", "status", "policy", "rules", "minimal", "missing", "no_value", "proved", "format")


def check_names(redact: Collection[str], models: Iterable[Model]) -> None:
    """A misspelt name would leave its values in the log."""
    known = [name for model in models for name in _redactable(model)]
    for name in redact:
        if name not in known:
            message = f"`{name}` cannot be redacted: it is not an input, nor a table's column"
            advice = "policies with other inputs can each have a DecisionLog on the same file"
            raise error("usage", message, advice=nearest(name, known) or advice)


def _redactable(model: Model) -> list[str]:
    columns = [f"{name}.{column}" for name, item in model.inputs.items() for column, _ in item.type.columns]
    return [*model.inputs, *columns]


def fingerprint(declared: Type) -> str:
    """With it, a replay can tell whether a value that it cannot see would still be accepted."""
    return sha256(json.dumps(asdict(declared)).encode()).hexdigest()[:12]


def redacted(
    model: Model | None, names: frozenset[str], facts: _Data, request: _Data, result: _Data
) -> tuple[_Data, _Data, _Data, tuple[str, ...]]:
    """The facts, the request and the result without those inputs, and which parts went."""
    redactor = _redactor(model, names)
    kept = {key: request[key] for key in _PLAIN_REQUEST if key in request}
    for key in _EXPRESSIONS:
        # One that was refused may spell a name in any way.
        if isinstance(text := request.get(key), str) and "errors" not in result and not redactor.is_in(text):
            kept[key] = text
    shown = redactor.facts(facts)
    gone = [name for name in facts if name in redactor.inputs and shown.get(name) != facts[name]]
    parts = [key for key in request if key not in kept] + ["facts"] * bool(facts.keys() - redactor.inputs)
    if gone:
        kept["types"] = {name: fingerprint(redactor.inputs[name].type) for name in gone}
    outputs = redactor.safe_outputs(shown)
    parts += ["outputs"] * any(name not in outputs for name in result.get("outputs") or ())
    return shown, kept, redactor.result(result, outputs), (*gone, *(f"({part})" for part in parts))


@lru_cache(maxsize=32)
def _redactor(model: Model | None, names: frozenset[str]) -> _Redactor:
    return _Redactor(model, names)


class _Redactor:
    def __init__(self, model: Model | None, names: frozenset[str]) -> None:
        self.inputs = model.inputs if model else {}
        self._names = names
        touched = {name.partition(".")[0] for name in names}
        self._touched = touched & self.inputs.keys()
        self._outputs = _independent_outputs(model, self._touched) if model else {}
        telling = touched | (model.outputs.keys() - self._outputs.keys() if model else set())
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

    def safe_outputs(self, facts: _Data) -> set[str]:
        """An unknown input can be tied to a redacted one by `given`, a goal or a constraint."""
        whole = {
            name
            for name, value in facts.items()
            if all(
                row.get(column) is not None for column, _ in self.inputs[name].type.columns for row in value
            )
            and value is not None
        }
        return {name for name, inputs in self._outputs.items() if inputs <= whole}

    def result(self, result: _Data, outputs: set[str]) -> _Data:
        kept = {key: result[key] for key in _PLAIN_RESULT if key in result}
        if isinstance(result.get("facts"), dict):
            kept["facts"] = self.facts(result["facts"])
        if isinstance(result.get("outputs"), dict):
            kept["outputs"] = {name: item for name, item in result["outputs"].items() if name in outputs}
        if "steps" in result:
            kept["steps"] = [step | {"details": []} for step in result["steps"] if "role" in step]
        if "errors" in result:
            kept["errors"] = [{"code": problem["code"]} for problem in result["errors"]]
        if "solutions" in result:
            kept["solutions"] = [self._solution(solution, outputs) for solution in result["solutions"]]
        for key in "conflict", "result":
            if isinstance(result.get(key), dict):
                kept[key] = self.result(result[key], outputs)
        return kept

    def _solution(self, solution: _Data, outputs: set[str]) -> _Data:
        """What the solver chooses, it may have worked out from a redacted value."""
        if not self._touched:
            return solution
        decisions = {name for name in outputs if not self._outputs[name]}
        return self.result({"outputs": solution.get("outputs")}, decisions)


def _independent_outputs(model: Model, hidden: set[str]) -> dict[str, set[str]]:
    """Those that are not computed from the hidden inputs, each with the inputs that it must be sure of.

    Yes-or-no outputs are the decision itself, and are always among them.
    """
    program = Program(model, Budget(600))
    # A constraint can tie a choice to any input.
    free = any(part.cyclic or any(clause.choice for clause in part.clauses) for part in program.components)
    found: dict[str, set[str]] = {}
    for name, output in model.outputs.items():
        read = reachable(program.reads, output.predicates)
        inputs = {each for each, declared in model.inputs.items() if declared.predicates[0] in read}
        if output.type.kind == "bool" or not hidden:
            found[name] = set()
        elif not free and inputs.isdisjoint(hidden):
            found[name] = inputs
    return found
