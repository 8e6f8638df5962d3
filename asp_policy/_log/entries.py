"""One decision as it is stored, and the redaction that keeps chosen inputs out of it.

A value also shows in explanations, examples, messages and outputs. So a redacted result is rebuilt from the
parts that cannot hold one, and whatever is not named here is left out.
"""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from hashlib import sha256
from typing import Any

from asp_policy._base.caching import Cache
from asp_policy._base.errors import PolicyError, error, nearest, printable
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._base.results import Result
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Model, Type, identity
from asp_policy._model.program import Program
from asp_policy._model.stored_forms import type_form
from asp_policy._model.values import write_facts

_DEEPEST = 50
_ROWLESS = Cache(32, 0)

_Data = dict[str, Any]

_PLAIN_REQUEST = ("tool", "enforced", "vary", "limit", "thorough")
_EXPRESSIONS = ("claim", "given", "goal")
_PLAIN_RESULT = ("verdict", "status", "policy", "rules", "minimal", "missing", "no_value", "proved", "format")


@dataclass(frozen=True, slots=True)
class Decision(Result):
    """A row of the log. It is true only if its verdict is `valid`."""

    id: str
    time: str  # UTC, to the microsecond
    source: str  # library, guard or server
    method: str
    policy: str | None
    digest: str | None
    claim: str | None
    verdict: str  # or the status, where there is no claim; or `error`
    facts: dict[str, Any]
    request: dict[str, Any]  # what else was asked with it, such as `given` or the tool
    result: dict[str, Any]
    redacted: tuple[str, ...] = ()

    @property
    def data_version(self) -> str | None:
        """The state of the data that it was judged on. None for a policy without data tables."""
        inner = self.result.get("result")  # an interview's
        version: str | None = ((inner or self.result).get("policy") or {}).get("data_version")
        return version

    def __bool__(self) -> bool:
        return self.verdict == "valid"

    def __str__(self) -> str:
        tool = self.request.get("tool")
        subject = ": ".join(str(part) for part in (tool, self.claim) if part) or self.method
        return printable(f"{self.time[:19]}Z  {self.id}  {self.verdict:<12} {self.policy or '-'}  {subject}")


def entry_for(
    model: Model | None,
    method: str,
    request: Mapping[str, object],
    outcome: Mapping[str, Any] | PolicyError,
    *,
    source: str,
    redact: Collection[str] = (),
    id: str | None = None,
) -> Decision:
    """`outcome` is a result's `to_dict()`, or the error that came in its place."""
    if isinstance(outcome, PolicyError):
        result: dict[str, Any] = {"verdict": "error", "errors": [d.to_dict() for d in outcome.diagnostics]}
    else:
        result = dict(outcome)
    if model is not None and model.data:
        result.setdefault("policy", identity(model))
        model = _without_rows(model)
    asked = {key: loggable(value) for key, value in request.items() if key != "facts" and value is not None}
    facts = _canonical(model, request.get("facts"))
    verdict = _verdict_in(result)
    hidden: tuple[str, ...] = ()
    if redact:
        facts, asked, result, hidden = redacted(model, frozenset(redact), facts, asked, result)
    claim = asked.pop("claim") if isinstance(asked.get("claim"), str) else None
    name, digest = (model.name, model.digest) if model else (None, None)
    return Decision(
        id or os.urandom(12).hex(), timestamp(datetime.now(UTC)), source, method, name, digest, claim,
        verdict, facts, asked, result, hidden,
    )  # fmt: skip


def _without_rows(model: Model) -> Model:
    """One model for every state of the data, so that the caches below neither miss nor keep old rows."""
    if (found := _ROWLESS.get(key := (model.name, model.digest))) is None:
        _ROWLESS.put(key, found := replace(model, filled={}))
    return found  # type: ignore[no-any-return]


def timestamp(moment: datetime) -> str:
    """All have one length, so they sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def _verdict_in(result: Mapping[str, Any]) -> str:
    found = result.get("verdict") or result.get("status")
    inner = result.get("result")  # an interview's
    return str(found) if found else _verdict_in(inner) if isinstance(inner, Mapping) else "open"


def _canonical(model: Model | None, facts: object) -> dict[str, Any]:
    """As the engine read them, so that they can be read again. If it refused them, as they came."""
    if model is not None:
        try:
            return write_facts(model, _reader(model).read(facts, Budget()))
        except Exception:  # the query has met the same, and its error is being logged
            facts = _reader(model).paths.named(facts)  # what the policy ignores is none of the log's business
    written = loggable(facts)
    return written if isinstance(written, dict) else {}


@lru_cache(maxsize=32)
def _reader(model: Model) -> FactReader:
    return FactReader(model)


def loggable(value: object, within: tuple[int, ...] = ()) -> Any:
    """JSON data. An object that has no such form is shown by its type alone."""
    if isinstance(value, Enum):
        return loggable(value.value, within)
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        return value if value.bit_length() < 4000 else "<a huge number>"
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Decimal | Fraction | date):
        return str(value)
    if len(within) < _DEEPEST and id(value) not in within:
        within = (*within, id(value))
        if isinstance(value, Mapping):
            return {str(key): loggable(item, within) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return [loggable(item, within) for item in value]
    return f"<{type(value).__name__}>"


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
    return sha256(json.dumps(type_form(declared)).encode()).hexdigest()[:12]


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
