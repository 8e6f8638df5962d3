"""The loop that hands a generator what is broken, until a response passes or the attempts run out."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._follows.constraints import Constraint, Constraints
from asp_policy._follows.inspection import Inspection
from asp_policy._follows.measures import Outcome
from asp_policy._follows.results import Attempt, FollowsResult, RepairResult
from asp_policy._llm.errors import ModelError
from asp_policy._llm.prompts import prompt
from asp_policy._model.verdicts import Verdict

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

Generator = Callable[[Attempt | None], str]


def run_repair(
    constraints: Constraints,
    generate: Generator,
    most: int,
    client: ModelClient | None,
    limits: Budget,
    full: bool = False,
) -> RepairResult:
    """Once there is an attempt to show, a model's failure ends the loop and loses nothing."""
    if (impossible := Inspection(constraints, client, limits).impossibility()) is not None:
        return RepairResult(impossible, reason="the instruction is impossible")
    attempts: list[Attempt] = []
    reason = None
    while reason is None and not (attempts and attempts[-1].result):
        try:
            response = _generated(generate, attempts[-1] if attempts else None)
        except ModelError as problem:
            if not attempts:
                raise
            reason = problem.diagnostics[0].message
            break
        inspection = Inspection(constraints, client, limits)
        try:
            result = inspection.run(response, full)
        except ModelError as problem:
            reason = problem.diagnostics[0].message
            result = inspection.cut_short(reason)
        attempts.append(Attempt(response, result, _feedback(constraints, inspection, result)))
        reason = reason or _why_stop(result, len(attempts), most)
    return RepairResult(attempts[-1].result, tuple(attempts), reason)


def _why_stop(result: FollowsResult, made: int, most: int) -> str | None:
    if result.verdict not in (Verdict.VALID, Verdict.INVALID):
        return result.reason or "nothing is known to be broken, so there is nothing to repair"
    return (
        f"the limit of {most} attempt{'s' * (most > 1)} was reached" if made == most and not result else None
    )


def _generated(generate: Generator, previous: Attempt | None) -> str:
    try:
        response = generate(previous)
    except PolicyError:
        raise
    except Exception as failure:
        raise error("generator", f"the generator failed: {type(failure).__name__}: {failure}") from failure
    if not isinstance(response, str):
        raise error("generator", f"the generator must return text, not {type(response).__name__}")
    return response


def _feedback(constraints: Constraints, inspection: Inspection, result: FollowsResult) -> str:
    if result.verdict is not Verdict.INVALID:
        return ""
    items = constraints._items
    positions = [at for at, item in enumerate(items) if item.id in result.broken]
    with suppress(LimitError):
        positions = sorted({*positions, *inspection.to_repair()})
    positions += [at for at, item in enumerate(items) if item.soft and inspection.outcomes[at].holds is False]
    lines = [_line(items[at], inspection.outcomes[at]) for at in positions]
    if formula := constraints._data.get("formula"):
        lines.append(
            f"The constraints combine as: {formula if isinstance(formula, str) else '; '.join(formula)}"
        )
    return prompt(__package__, "feedback", broken="\n".join(lines))


def _line(item: Constraint, outcome: Outcome) -> str:
    status = (
        "holds, which counts against it" if outcome.holds else "is only preferred" if item.soft else "fails"
    )
    meaning = item.summary or item.criterion
    return f"- {item.id}{f' ({meaning})' if meaning else ''} {status}: {outcome.detail}"


def model_generator(constraints: Constraints, client: ModelClient, first: str | None) -> Generator:
    """The model writes each response, but for a `first` one that is given."""
    from asp_policy._llm.prompts import quoted
    from asp_policy._llm.replies import Reply
    from asp_policy._llm.requests import Request

    class Draft(Reply):
        response: str

    data = {key: value for key, value in constraints._data.items() if key in ("constraints", "formula")}
    task = quoted("constraints", json.dumps(data, ensure_ascii=False))
    if instruction := constraints._data.get("instruction"):
        task = f"{quoted('instruction', instruction)}\n\n{task}"
    turns: list[tuple[Draft, str]] = []

    def generate(previous: Attempt | None) -> str:
        if previous is None and first is not None:
            return first
        if previous is not None:
            turns.append((Draft(response=previous.response), previous.feedback))
        system = prompt(__package__, "write")
        request = Request(reply=Draft, system=system, prompt=task, max_tokens=8000, turns=tuple(turns))
        return client._ask(request).response

    return generate
