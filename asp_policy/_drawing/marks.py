"""What a trace adds to a picture."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from asp_policy._base.errors import PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._english.text import shown_value
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Facts, Model
from asp_policy._policy import Policy, engine_of

if TYPE_CHECKING:
    from asp_policy._interview.trace import Trace


@dataclass(frozen=True, slots=True)
class Marks:
    answers: dict[str, str]  # by input, as they are shown
    truths: Facts  # the known `bool` inputs
    fired: frozenset[str]
    outputs: dict[str, Any]  # those that the trace's result settles


def marks_of(source: object, policy: Policy, budget: Budget) -> Marks:
    trace, model = _trace(source, budget), engine_of(policy).model
    if trace.policy.get("digest") != model.digest:
        message = f"the trace was made with another policy than `{model.name}`, or another version of it"
        advice = "`asppolicy replay` says what differs, and resuming the interview brings it up to date"
        raise error("bad-trace", message, advice=advice)
    values = {name: value for name, value in trace.facts.items() if value is not None}
    values |= {entry.name: entry.value for entry in trace.asked}
    bools = {name for name, declared in model.inputs.items() if declared.type.kind == "bool"}
    truths = FactReader(model).read({name: values[name] for name in bools & values.keys()}, budget)
    for name in sorted(bools.intersection(re.findall(r"[\w']+", trace.given or "")) - truths.keys()):
        budget.check()
        verdict = policy.verdict(name, truths, trace.given, max(budget.remaining(), 0.001))
        if verdict in ("valid", "invalid"):
            truths[name] = values[name] = verdict == "valid"
    answers = {name: shown(truths.get(name, value)) for name, value in values.items()}
    for cell in values:
        if "[" in cell:
            answers.setdefault(cell.partition("[")[0], "asked about")
    return Marks(answers, truths, frozenset(trace.fired), _settled(trace, model))


def shown(value: object) -> str:
    if value is None or isinstance(value, bool):
        return {True: "YES", False: "NO", None: "UNKNOWN"}[value]
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return f"= {len(value)} row{'s' * (len(value) > 1)}"
    return f"= {shown_value(value)}"


def _trace(source: object, budget: Budget) -> Trace:
    from asp_policy._interview.trace import read_trace

    if isinstance(source, str | os.PathLike):
        return read_trace(source, budget)
    from asp_policy._interview.interview import Interview

    if not isinstance(source, Interview):
        raise error("usage", f"a trace must be an Interview or a path, not {type(source).__name__}")
    with suppress(PolicyError):  # a fault leaves no result, but the answers can still be shown
        source.result()
    return source._trace()


def _settled(trace: Trace, model: Model) -> dict[str, Any]:
    result = trace.result or {}
    claim, verdict, outputs = (trace.claim or "").strip(), result.get("verdict"), result.get("outputs")
    if claim in model.outputs and verdict in ("valid", "invalid"):
        return {claim: verdict == "valid"}
    return {
        name: output.get("value")
        for name, output in (outputs.items() if isinstance(outputs, dict) else ())
        if isinstance(output, dict) and output.get("settled") is True
    }
