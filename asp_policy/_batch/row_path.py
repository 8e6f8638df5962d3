"""Judges one row, with `verdict`, `check` and `decide`. This is what defines the result of a batch."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from time import monotonic
from typing import Any

from asp_policy._base.errors import PolicyError, printable
from asp_policy._base.limits import Budget
from asp_policy._batch.chunks import PROBLEM
from asp_policy._batch.job import Job
from asp_policy._batch.results import ERROR, one_line
from asp_policy._batch.spelling import fact
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of

_Answer = dict[str, str | None]
_json = json.JSONEncoder(ensure_ascii=False).encode


class RowPath:
    def __init__(self, job: Job, policies: Sequence[Policy]) -> None:
        self._job, self._policies = job, policies
        self._added = job.added(engine_of(policies[0]).model)

    def answer(self, row: Mapping[str, Any]) -> _Answer:
        """The added columns that are not null."""
        answer = self._judged(self._policies[0], row, in_full=True)
        for old in self._policies[1:]:
            answer |= {f"old_{key}": text for key, text in self._judged(old, row, in_full=False).items()}
        return answer

    def _judged(self, policy: Policy, row: Mapping[str, Any], in_full: bool) -> _Answer:
        job, model = self._job, engine_of(policy).model
        if row[PROBLEM] is not None:
            return {"verdict": ERROR, "message": row[PROBLEM]}
        try:
            facts = {
                name: fact(cell, name, model.inputs[name].type, job.spellings[name])
                for name, cell in row.items()
                if cell is not None and name in model.inputs
            }
            answer = self._checked(policy, facts, job.explain and in_full, job.missing and in_full)
            if job.outputs and in_full:
                answer = self._with_outputs(policy, facts, answer)
        except PolicyError as problem:
            return {"verdict": ERROR, "message": one_line(problem)}
        return answer

    def _checked(self, policy: Policy, facts: dict[str, object], explain: bool, missing: bool) -> _Answer:
        job = self._job
        if not explain:
            started = monotonic()
            verdict = policy.verdict(job.claim, facts, job.given, job.timeout)
            answer: _Answer = (
                {"verdict": verdict.value, "missing": "[]"} if missing else {"verdict": verdict.value}
            )
            if verdict == Verdict.UNDECIDED and monotonic() - started >= job.timeout:
                return answer | {"message": one_line(Budget(job.timeout).out_of_time())}
            if not (verdict == Verdict.UNDECIDED or (missing and verdict == Verdict.OPEN)):
                return answer
        result = policy.check(job.claim, facts, job.given, job.timeout)
        answer = {"verdict": result.verdict.value}
        if result.reason and (explain or result.verdict == Verdict.UNDECIDED or not result.minimal):
            answer["message"] = printable(result.reason)
        elif not result.minimal:
            answer["message"] = "a limit was reached, so the explanation may cite more than it needs"
        if missing:
            answer["missing"] = _json([item.name for item in result.missing])
        if explain:
            answer["cited_facts"] = _json(result.facts)
            answer["cited_rules"] = _json([rule.name for rule in result.rules])
        return answer

    def _with_outputs(self, policy: Policy, facts: dict[str, object], answer: _Answer) -> _Answer:
        result = policy.decide(facts, self._job.given, self._job.timeout)
        unsettled = []
        for column in self._added:
            if column.output is not None:
                output = result.outputs.get(column.output, {})
                # A value that holds only where the case does not break is no value to act on.
                if result.status == "ok" and output["settled"]:
                    answer[column.name] = _json(output["value"])
                else:
                    unsettled.append(column.output)
        if result.reason and "message" not in answer:
            answer["message"] = printable(result.reason)
        return answer | {"unsettled": _json(unsettled)}
