"""`replay`: a trace's answers put to a policy again, with no oracle."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from asp_policy._base.errors import guarded
from asp_policy._english.text import shown_value
from asp_policy._interview.interview import Interview
from asp_policy._interview.results import InterviewResult, ReplayResult
from asp_policy._interview.resuming import OUTDATED
from asp_policy._interview.trace import Trace, read_trace
from asp_policy._interview.trace_file import TraceFile
from asp_policy._model.model import identity
from asp_policy._model.verdicts import Missing
from asp_policy._policy import Policy, as_policy, engine_of

_MOST_TO_ASK = 24


@guarded
def replay(policy: Policy, trace: str | os.PathLike[str], *, timeout: float | None = None) -> ReplayResult:
    """Works the result out anew from the answers, and says what differs from the trace or must be asked.

    The file is only read, and the result that it records is never trusted.
    """
    as_policy(policy)
    recorded = read_trace(TraceFile(trace).name, engine_of(policy).budget(timeout))
    interview = object.__new__(Interview)
    interview._begin(policy, Trace(identity(engine_of(policy).model)), recorded, timeout)
    to_ask = tuple(Missing(q.name, q.text) for q in interview.questions(speculate=_MOST_TO_ASK))
    result = interview.result()
    same_policy = recorded.policy["digest"] == policy.digest
    differences = [
        *_changes(recorded, result, same_policy),
        *(w.message for w in interview.warnings if w.code == OUTDATED),
    ]
    return ReplayResult(result, same_policy, tuple(differences), to_ask)


def _changes(recorded: Trace, now: InterviewResult, same_policy: bool) -> Iterator[str]:
    if recorded.result is not None:
        old, new = _findings(recorded.result), _findings(now.result.to_dict())
        for what in old | new:
            if old.get(what) != new.get(what):
                yield f"{what} was {_shown(old.get(what))}, and is now {_shown(new.get(what))}"
        if not now.finished:
            yield "the interview was over, and now there is more to ask"
    elif now.finished and not same_policy:
        yield "the trace has no result, and now nothing is left to ask"
    fired = [rule.name for rule in now.fired]
    yield from (f"`{name}` no longer fires" for name in recorded.fired if name not in fired)
    yield from (f"`{name}` now fires" for name in fired if name not in recorded.fired)


def _findings(result: dict[str, Any]) -> dict[str, Any]:
    """What a result decides, without what explains it."""
    found = {f"the {key}": {"value": result[key]} for key in ("verdict", "status") if key in result}
    outputs = result.get("outputs")
    for name, output in outputs.items() if isinstance(outputs, dict) else ():
        if isinstance(output, dict):
            found[f"`{name}`"] = {
                key: part for key, part in output.items() if key not in ("settled", "missing")
            }
    return found


def _shown(finding: dict[str, Any] | None) -> str:
    if finding is None:
        return "absent"
    return shown_value(finding["value"]) if "value" in finding else f"not settled {shown_value(finding)}"
